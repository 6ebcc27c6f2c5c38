target_link_libraries(${program} PRIVATE dxcore weft_headers)
