# The conversions of every format are checked natively, since a routine for each would take too long to compile.
target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src/device/format.c)
target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src)
