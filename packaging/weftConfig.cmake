# find_package(weft) gives weft::d3d12 and weft::dxcore, with Microsoft's headers and GUIDs, and weft::weft, the program.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
pkg_check_modules(weft_directx QUIET IMPORTED_TARGET DirectX-Headers>=1.606)
if(NOT weft_directx_FOUND)
    set(weft_NOT_FOUND_MESSAGE "weft needs Microsoft's DirectX-Headers 1.606 or later (Debian: directx-headers-dev)")
    set(weft_FOUND FALSE)
    return()
endif()
if(TARGET weft::weft)
    return()
endif()

get_filename_component(weft_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
foreach(weft_library d3d12 dxcore)
    add_library(weft::${weft_library} SHARED IMPORTED)
    set_target_properties(weft::${weft_library} PROPERTIES
        IMPORTED_LOCATION "${weft_prefix}/lib/weft/lib${weft_library}.so"
        IMPORTED_SONAME lib${weft_library}.so
        INTERFACE_INCLUDE_DIRECTORIES "${weft_prefix}/include"
        INTERFACE_LINK_LIBRARIES PkgConfig::weft_directx)
endforeach()
add_executable(weft::weft IMPORTED)
set_target_properties(weft::weft PROPERTIES IMPORTED_LOCATION "${weft_prefix}/bin/weft")
