# build/simulator/libcuda.so.1 takes the driver's place when its folder is in LD_LIBRARY_PATH.
file(GLOB sources CONFIGURE_DEPENDS cuda/simulator/*.c)
add_library(cuda_simulator SHARED ${sources})
target_link_libraries(cuda_simulator PRIVATE weft_headers m)
set_target_properties(cuda_simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
add_dependencies(${program} cuda_simulator)
