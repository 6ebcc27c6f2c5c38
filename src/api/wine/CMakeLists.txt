# wine/d3d12.dll and wine/dxgi.dll: Winelib modules, which are ELF libraries with a PE export table.
find_program(WINEGCC NAMES winegcc winegcc-stable)
find_path(WINE_INCLUDE wine/windows/dxgi1_6.h PATH_SUFFIXES wine)
if(NOT WINEGCC OR NOT WINE_INCLUDE)
    message(STATUS "Without winegcc and Wine's headers (wine64-tools, libwine-dev), Windows programs will not run")
    return()
endif()
pkg_check_modules(STB REQUIRED stb)
find_library(STB_ARCHIVE libstb.a REQUIRED)
add_compile_options(-fshort-wchar)
add_compile_definitions(ABI_STRUCTS_BY_POINTER COBJMACROS CONST_VTABLE)
include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

# The COM layer, which calls no Win32. Both modules build on its base.
list(TRANSFORM api_base_sources PREPEND ${PROJECT_SOURCE_DIR}/src/api/)
list(REMOVE_ITEM api_sources ${api_base_sources} ${PROJECT_SOURCE_DIR}/src/api/abi.c)
add_library(wine_base OBJECT ${api_base_sources})
add_library(wine_layer OBJECT ${api_sources})
foreach(target wine_base wine_layer)
    target_compile_options(${target} PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/convention.h)
    target_link_libraries(${target} PRIVATE directx)
endforeach()

set(direct3d_include ${DIRECTX_INCLUDE_DIRS})
list(FILTER direct3d_include EXCLUDE REGEX "wsl/stubs")
# Wine lacks some of the empty annotation macros that Microsoft's headers use; their stubs have them all.
find_file(DIRECTX_STUBS basetsd.h PATHS ${DIRECTX_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${DIRECTX_STUBS} annotations REGEX "^#define _[A-Z][A-Za-z0-9_]*_(\\(.*\\))?$")
list(JOIN annotations "\n" annotations)
file(CONFIGURE OUTPUT include/annotations.h CONTENT "${annotations}\n")
math(EXPR driver_version "${PROJECT_VERSION_MAJOR} << 48 | ${PROJECT_VERSION_MINOR} << 32 | ${PROJECT_VERSION_PATCH} << 16")

# Builds NAME.dll from the folder of that name and the given object libraries.
function(add_wine_module name)
    file(GLOB sources CONFIGURE_DEPENDS *.c ${name}/*.c)
    add_library(wine_${name} OBJECT ${sources})
    target_include_directories(wine_${name} SYSTEM PRIVATE
        win32 ${CMAKE_CURRENT_BINARY_DIR}/include ${direct3d_include} ${WINE_INCLUDE}/wine/windows ${STB_INCLUDE_DIRS})
    target_compile_definitions(wine_${name} PRIVATE _WIN32 _WIN64 WINE_UNICODE_NATIVE WEFT_DRIVER_VERSION=${driver_version})
    foreach(target wine_${name} ${ARGN})
        list(APPEND objects $<TARGET_OBJECTS:${target}>)
    endforeach()
    set(spec ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${name}.spec)
    set(module ${PROJECT_BINARY_DIR}/wine/${name}.dll)
    add_custom_command(OUTPUT ${module} COMMAND_EXPAND_LISTS VERBATIM
        COMMAND ${WINEGCC} -shared -o ${name}.dll.so ${spec} ${objects} -L${CMAKE_LIBRARY_OUTPUT_DIRECTORY} -lweft
            ${DIRECTX_LINK_LIBRARIES} ${STB_ARCHIVE} -lm -lntdll -luser32 -lgdi32 -Wl,--as-needed
        COMMAND ${CMAKE_COMMAND} -E rename ${name}.dll.so ${module}
        DEPENDS ${spec} ${objects})
    add_custom_target(${name}.dll ALL DEPENDS ${module})
    add_dependencies(${name}.dll weft wine_${name} ${ARGN})
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/wine)
add_wine_module(d3d12 wine_base wine_layer)
add_wine_module(dxgi wine_base)
