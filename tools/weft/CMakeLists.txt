add_subdirectory(../client ../client)
add_subdirectory(../scene ../scene)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft-cli ${sources})
set_target_properties(weft-cli PROPERTIES OUTPUT_NAME weft)
weft_embed(weft-cli tracer_dxil tracer/tracer.dxil)
target_link_libraries(weft-cli PRIVATE scene weft_headers)
add_dependencies(weft-cli d3d12 dxcore)
