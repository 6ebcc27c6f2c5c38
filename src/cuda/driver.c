#include "cuda/driver.h"

#include "util/log.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* The first to read the PTX version that weft writes. */
enum { DRIVER_VERSION_MIN = 11070 };

struct cuda_driver cuda_driver;
static char absence[400];

static const char *error_text(CUresult result)
{
    const char *text = NULL;
    cuda_driver.cuGetErrorString(result, &text);
    return text ? text : "unknown error";
}

static bool find_functions(void *library)
{
#define CUDA_FIND(name, suffix, ...) (cuda_driver.name = (__typeof__(cuda_driver.name))dlsym(library, #name #suffix)) &&
    return library && CUDA_FUNCTIONS(CUDA_FIND) true;
}

static void load(void)
{
    int version = 0;
    CUresult result;
    if (!find_functions(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)))
        snprintf(absence, sizeof absence, "NVIDIA's driver could not be loaded (%s)", dlerror());
    else if ((result = cuda_driver.cuInit(0)) || (result = cuda_driver.cuDriverGetVersion(&version)))
        snprintf(absence, sizeof absence, "NVIDIA's driver did not start (%s)", error_text(result));
    else if (version < DRIVER_VERSION_MIN)
        snprintf(absence, sizeof absence, "NVIDIA's driver is for CUDA %d.%d, and 11.7 or later is needed",
                 version / 1000, version % 1000 / 10);
}

const char *cuda_driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return absence[0] ? absence : NULL;
}

HRESULT cuda_check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return S_OK;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL(E_OUTOFMEMORY, "%s: the GPU's driver has no memory left", call);
    if (result == CUDA_ERROR_DEINITIALIZED)
        return FAIL(DXGI_ERROR_DEVICE_REMOVED, "%s: the process is exiting, and the GPU's driver has shut down", call);
    return FAIL(DXGI_ERROR_DEVICE_REMOVED, "the GPU reports to %s: %s (error %d)", call, error_text(result), result);
}
