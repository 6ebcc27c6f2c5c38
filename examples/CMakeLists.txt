# This folder also builds alone, against an installed weft.
cmake_minimum_required(VERSION 3.16)
project(hello_triangle C)
if(NOT TARGET weft::d3d12)
    find_package(weft REQUIRED)
endif()
add_executable(hello_triangle hello_triangle.c)
target_link_libraries(hello_triangle PRIVATE weft::d3d12)
