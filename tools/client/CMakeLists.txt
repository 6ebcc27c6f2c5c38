file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(client STATIC ${sources})
target_include_directories(client PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(client PUBLIC directx ${DIRECTX_LINK_LIBRARIES} m)
