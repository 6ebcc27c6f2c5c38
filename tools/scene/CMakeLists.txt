pkg_check_modules(STB REQUIRED stb)
add_library(stb INTERFACE)
target_include_directories(stb SYSTEM INTERFACE ${STB_INCLUDE_DIRS})
target_link_libraries(stb INTERFACE -l:libstb.a m)

pkg_check_modules(ASSIMP REQUIRED assimp)
string(REGEX MATCH "^[0-9]+" assimp_major ${ASSIMP_VERSION})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(scene STATIC ${sources})
target_include_directories(scene SYSTEM PRIVATE ${ASSIMP_INCLUDE_DIRS})
target_compile_definitions(scene PRIVATE ASSIMP_LIBRARY="libassimp.so.${assimp_major}")
target_link_libraries(scene PUBLIC client stb)
