target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src/compiler/cache.c)
target_link_libraries(${program} PRIVATE weft)
