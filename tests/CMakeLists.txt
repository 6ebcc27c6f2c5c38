# Each folder's *.c become the program test_AREA. A folder's area.cmake can add to that target, ${program}; an area
# that tests inner parts links weft_internal there.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB sources CONFIGURE_DEPENDS harness/*.c)
file(RELATIVE_PATH tests_from_program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_CURRENT_SOURCE_DIR})
add_library(harness STATIC ${sources})
target_include_directories(harness PUBLIC .)
target_compile_definitions(harness PRIVATE TESTS_FROM_PROGRAM="${tests_from_program}")
target_link_libraries(harness PUBLIC client stb PkgConfig::CMOCKA Threads::Threads)

file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas harness)
foreach(area ${areas})
    set(program test_${area})
    file(GLOB sources CONFIGURE_DEPENDS ${area}/*.c)
    add_executable(${program} ${sources})
    target_link_libraries(${program} PRIVATE harness $<TARGET_NAME_IF_EXISTS:d3d12>)
    # A relative command keeps working when the build folder moves.
    add_test(NAME ${area} COMMAND ../bin/${program})
    set_tests_properties(${area} PROPERTIES TIMEOUT 600)
    file(GLOB extra CONFIGURE_DEPENDS ${area}/area.cmake)
    if(extra)
        include(${extra})
    endif()
endforeach()

file(RELATIVE_PATH script ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tools/shaders.sh)
add_test(NAME shaders_are_current COMMAND ${script} --check)
