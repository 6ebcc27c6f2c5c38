/* The CUDA driver, loaded on first use. Only what weft calls is declared, so building needs no CUDA toolkit. */
#pragma once

#include "util/d3d.h"

typedef int CUresult;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUmemPoolHandle_st *CUmemoryPool;

enum { CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY = 2, CUDA_ERROR_DEINITIALIZED = 4 };
enum {
    CU_STREAM_NON_BLOCKING = 1,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_LIMIT_STACK_SIZE = 0
};
enum { CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2, CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE };
enum { CU_JIT_ERROR_LOG_BUFFER = 5, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
enum { CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8 };
enum {
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM = 91,
};

enum {
    CU_MEM_ALLOCATION_TYPE_PINNED = 1,
    CU_MEM_LOCATION_TYPE_DEVICE = 1,
    CU_MEM_ALLOC_GRANULARITY_MINIMUM = 0,
    CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
};
typedef struct {
    int type, id;
} CUmemLocation;
typedef struct {
    int type, handle_types;
    CUmemLocation location;
    void *windows_attributes;
    uint8_t flags[8];
} CUmemAllocationProp;
typedef struct {
    int type, handle_types;
    CUmemLocation location;
    void *windows_attributes;
    uint8_t reserved[64];
} CUmemPoolProps;
typedef struct {
    CUmemLocation location;
    int flags;
} CUmemAccessDesc;

/* Name, the suffix of its symbol, and parameters. With unified addressing a device pointer is a plain pointer. */
#define CUDA_FUNCTIONS(X)                                                                                           \
    X(cuInit, , unsigned flags)                                                                                     \
    X(cuDriverGetVersion, , int *version)                                                                           \
    X(cuGetErrorString, , CUresult error, const char **text)                                                        \
    X(cuDeviceGetCount, , int *count)                                                                               \
    X(cuDeviceGet, , int *device, int ordinal)                                                                      \
    X(cuDeviceGetName, , char *name, int size, int device)                                                          \
    X(cuDeviceGetAttribute, , int *value, int attribute, int device)                                                \
    X(cuDeviceTotalMem, _v2, size_t *bytes, int device)                                                             \
    X(cuDevicePrimaryCtxRetain, , CUcontext *context, int device)                                                   \
    X(cuCtxPushCurrent, _v2, CUcontext context)                                                                     \
    X(cuCtxPopCurrent, _v2, CUcontext *context)                                                                     \
    X(cuCtxGetLimit, , size_t *value, int limit)                                                                    \
    X(cuCtxSetLimit, , int limit, size_t value)                                                                     \
    X(cuMemAlloc, _v2, void **pointer, size_t size)                                                                 \
    X(cuMemFree, _v2, void *pointer)                                                                                \
    X(cuMemHostAlloc, , void **pointer, size_t size, unsigned flags)                                                \
    X(cuMemFreeHost, , void *pointer)                                                                               \
    X(cuMemHostRegister, _v2, void *pointer, size_t size, unsigned flags)                                           \
    X(cuMemHostUnregister, , void *pointer)                                                                         \
    X(cuMemPoolCreate, , CUmemoryPool *pool, const CUmemPoolProps *properties)                                      \
    X(cuMemPoolDestroy, , CUmemoryPool pool)                                                                        \
    X(cuMemPoolSetAttribute, , CUmemoryPool pool, int attribute, void *value)                                       \
    X(cuMemAllocFromPoolAsync, , void **pointer, size_t size, CUmemoryPool pool, CUstream stream)                   \
    X(cuMemFreeAsync, , void *pointer, CUstream stream)                                                             \
    X(cuMemGetAllocationGranularity, , size_t *bytes, const CUmemAllocationProp *properties, int option)            \
    X(cuMemAddressReserve, , void **pointer, size_t size, size_t alignment, void *hint, uint64_t flags)             \
    X(cuMemAddressFree, , void *pointer, size_t size)                                                               \
    X(cuMemCreate, , uint64_t *handle, size_t size, const CUmemAllocationProp *properties, uint64_t flags)          \
    X(cuMemRelease, , uint64_t handle)                                                                              \
    X(cuMemMap, , void *at, size_t size, size_t offset, uint64_t handle, uint64_t flags)                            \
    X(cuMemUnmap, , void *at, size_t size)                                                                          \
    X(cuMemSetAccess, , void *at, size_t size, const CUmemAccessDesc *access, size_t count)                         \
    X(cuPointerGetAttributes, , unsigned count, int *attributes, void **values, const void *pointer)                \
    X(cuMemsetD8Async, , void *to, unsigned char value, size_t size, CUstream stream)                               \
    X(cuMemcpyAsync, , void *to, const void *from, size_t size, CUstream stream)                                    \
    X(cuStreamCreate, , CUstream *stream, unsigned flags)                                                           \
    X(cuStreamDestroy, _v2, CUstream stream)                                                                        \
    X(cuStreamSynchronize, , CUstream stream)                                                                       \
    X(cuModuleLoadDataEx, , CUmodule *module, const void *image, unsigned count, const int *options, void **values) \
    X(cuModuleUnload, , CUmodule module)                                                                            \
    X(cuModuleGetFunction, , CUfunction *function, CUmodule module, const char *name)                               \
    X(cuFuncSetAttribute, , CUfunction function, int attribute, int value)                                          \
    X(cuLaunchKernel, , CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,   \
      unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters, void **extra)

#define CUDA_MEMBER(name, suffix, ...) CUresult (*name)(__VA_ARGS__);
extern struct cuda_driver {
    CUDA_FUNCTIONS(CUDA_MEMBER)
} cuda_driver;
#undef CUDA_MEMBER

/* NULL once the driver is ready; otherwise why it is not. Thread-safe, and tried only once. */
const char *cuda_driver_load(void);

/* Calls the driver, and logs a failure: E_OUTOFMEMORY, or else DXGI_ERROR_DEVICE_REMOVED. */
#define CUDA(name, ...) cuda_check(cuda_driver.name(__VA_ARGS__), #name)
HRESULT cuda_check(CUresult result, const char *call);
