# The COM layer, compiled once for each ABI. abi.h holds the differences.
file(GLOB api_sources CONFIGURE_DEPENDS *.c debug/*.c)
list(APPEND api_sources ${PROJECT_SOURCE_DIR}/src/util/table.c)
set(api_base_sources object.c destruction_notifier.c private_data.c text.c)

function(add_api_library name)
    add_library(${name} SHARED ${ARGN})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_link_libraries(${name} PRIVATE weft ${DIRECTX_LINK_LIBRARIES} m Threads::Threads)
    target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL,--as-needed,-z,nodelete)
    if(NOT WEFT_SANITIZE)
        target_link_options(${name} PRIVATE LINKER:--no-undefined)
    endif()
endfunction()

add_api_library(d3d12 ${api_sources})

add_api_library(vkd3d-proton-d3d12 ${api_sources})
target_compile_options(vkd3d-proton-d3d12 PRIVATE -fshort-wchar)
target_compile_definitions(vkd3d-proton-d3d12 PRIVATE ABI_STRUCTS_BY_POINTER)

add_api_library(dxcore dxcore/adapter.c dxcore/factory.c ${api_base_sources})

option(WEFT_WINE "Build the modules for Windows programs, if Wine's tools are installed" ON)
if(WEFT_WINE AND NOT WEFT_SANITIZE)
    add_subdirectory(wine)
endif()

# What an installed package calls it.
add_library(weft::d3d12 INTERFACE IMPORTED GLOBAL)
target_link_libraries(weft::d3d12 INTERFACE d3d12 ${DIRECTX_LINK_LIBRARIES})
target_include_directories(weft::d3d12 INTERFACE ${DIRECTX_INCLUDE_DIRS})
