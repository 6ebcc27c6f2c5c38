cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
    set(CMAKE_C_COMPILER clang-19)
endif()
project(weft VERSION 0.1.0 LANGUAGES C)

set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -gline-tables-only")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(WEFT_WARNINGS -Wall -Wextra -Wshadow -Werror -Wno-unused-parameter -Wno-missing-field-initializers)
# Results must not depend on where the compiler chooses to fuse.
set(WEFT_SEMANTICS -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
add_compile_options(${WEFT_WARNINGS} ${WEFT_SEMANTICS})
add_compile_definitions(_GNU_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
add_link_options(-fuse-ld=lld)
if(WEFT_SANITIZE)
    # Code without branches adds an offset to a base that may be null, and checks before it follows the result.
    add_compile_options(-O1 -fsanitize=${WEFT_SANITIZE} -fno-sanitize=function,pointer-overflow -fno-sanitize-recover=all
        -Wno-pass-failed)
    # The runtime finds C++'s exception functions only at start, and libraries that we load later throw.
    add_link_options(-fsanitize=${WEFT_SANITIZE} -l:libstdc++.so.6)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(DIRECTX REQUIRED DirectX-Headers>=1.606)
add_library(directx INTERFACE)
target_include_directories(directx SYSTEM INTERFACE ${DIRECTX_INCLUDE_DIRS})
target_compile_definitions(directx INTERFACE COBJMACROS CONST_VTABLE)

include(cmake/embed.cmake)
enable_testing()
foreach(part src src/api tools/client tools/scene tools/weft examples bench tests packaging)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
        add_subdirectory(${part})
    endif()
endforeach()
