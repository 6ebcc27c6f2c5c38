target_link_libraries(${program} PRIVATE m)
