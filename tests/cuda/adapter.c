/* Choosing the CUDA adapter. */
#include "harness/test.h"

#include <dlfcn.h>

HOST_TEST(without_a_driver_the_cuda_adapter_is_refused_with_the_reason)
{
    if (dlopen("libcuda.so.1", RTLD_NOW))
        SKIP("this machine has a CUDA driver");
    set_variable("WEFT_ADAPTER", "cuda");
    capture_messages();
    ID3D12Device *device = NULL;
    EXPECT_RESULT(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device),
                  DXGI_ERROR_UNSUPPORTED);
    assert_null(device);
    EXPECT_MESSAGE(t, "WEFT_ADAPTER", "driver could not be loaded", "libcuda.so.1");
}
