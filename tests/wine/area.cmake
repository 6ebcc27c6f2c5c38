# The Windows program that these tests run is built with MinGW, on the same client library as the rest.
add_dependencies(${program} weft-cli)
find_program(MINGW_CC x86_64-w64-mingw32-gcc)
if(NOT MINGW_CC OR NOT TARGET d3d12.dll)
    return()
endif()
file(GLOB windows_sources CONFIGURE_DEPENDS ${area}/program/*.c)
foreach(name bindings device owned pipelines resources structures)
    list(APPEND windows_sources ${PROJECT_SOURCE_DIR}/tools/client/${name}.c)
endforeach()
file(GLOB_RECURSE windows_headers ${area}/program/*.h ${PROJECT_SOURCE_DIR}/tools/client/*.h)
set(includes ${DIRECTX_INCLUDE_DIRS})
list(FILTER includes INCLUDE REGEX "directx$")
set(windows_program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_wine.exe)
add_custom_command(OUTPUT ${windows_program} DEPENDS ${windows_sources} ${windows_headers} VERBATIM
    COMMAND ${MINGW_CC} -Wall -Werror -Wno-missing-braces -Wno-format -D_GNU_SOURCE -DCOBJMACROS
        -I${CMAKE_CURRENT_SOURCE_DIR}/${area}/program -I${PROJECT_SOURCE_DIR}/tools -I${PROJECT_SOURCE_DIR}/include
        -isystem ${includes} ${windows_sources} -o ${windows_program} -static -ld3d12 -ldxgi -lgdi32 -lpthread)
target_sources(${program} PRIVATE ${windows_program})
target_compile_definitions(${program} PRIVATE HAS_WINDOWS_PROGRAM)
add_dependencies(${program} d3d12.dll dxgi.dll)
