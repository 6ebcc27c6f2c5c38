target_link_libraries(${program} PRIVATE dxcore weft_headers)

# A sanitized library cannot be loaded into a program that is not.
if(NOT WEFT_SANITIZE)
    file(RELATIVE_PATH script ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_LIST_DIR}/opengl.sh)
    add_test(NAME opengl_through_mesa COMMAND ${script} ../lib)
    set_tests_properties(opengl_through_mesa PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
