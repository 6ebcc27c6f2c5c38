target_link_libraries(${program} PRIVATE weft)
