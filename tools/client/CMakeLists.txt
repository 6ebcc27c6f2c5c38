file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(client STATIC ${sources})
target_include_directories(client PUBLIC ..)
target_link_libraries(client PUBLIC directx ${DIRECTX_LINK_LIBRARIES} m)
