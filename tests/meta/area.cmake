target_link_libraries(${program} PRIVATE z m)
