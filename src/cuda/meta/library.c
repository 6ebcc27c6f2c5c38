/* Loads cuBLAS and cuDNN, and keeps their handles. */
#include "cuda/meta/meta.h"
#include "util/log.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { CREATE, SET_STREAM };

struct gpu_handle {
    struct gpu_handle *next;
    CUcontext context;
    void *handle;
};

static bool find_functions(struct gpu_library *library)
{
    void *file = NULL;
    for (const char *const *name = library->files; *name && !file; name++)
        file = dlopen(*name, RTLD_LAZY);
    for (size_t i = 0; file && library->symbols[i]; i++)
        if (!(library->functions[i] = dlsym(file, library->symbols[i])))
            return false;
    return file;
}

HRESULT gpu_library_load(struct gpu_library *library)
{
    pthread_mutex_lock(&library->lock);
    bool loaded = library->loaded = library->loaded || find_functions(library);
    pthread_mutex_unlock(&library->lock);
    return loaded ? S_OK
                  : FAIL(DXGI_ERROR_UNSUPPORTED,
                         "CreateMetaCommand: on CUDA the command needs %s, such as %s, in the "
                         "library path (%s)",
                         library->name, library->files[0], dlerror());
}

HRESULT gpu_library_check(const struct gpu_library *library, int status, const char *call)
{
    return status ? FAIL(DXGI_ERROR_DRIVER_INTERNAL_ERROR, "ExecuteMetaCommand: %s's %s fails with status %d",
                         library->name, call, status)
                  : S_OK;
}

static HRESULT find_handle(struct gpu_library *library, CUcontext context, void **out)
{
    struct gpu_handle *handle = library->handles;
    while (handle && handle->context != context)
        handle = handle->next;
    if (!handle) {
        if (!(handle = calloc(1, sizeof *handle)))
            return FAIL(E_OUTOFMEMORY, "ExecuteMetaCommand: no memory for %s", library->name);
        int status = ((int (*)(void **))library->functions[CREATE])(&handle->handle);
        if (status) {
            free(handle);
            return gpu_library_check(library, status, library->symbols[CREATE]);
        }
        handle->context = context;
        handle->next = library->handles;
        library->handles = handle;
    }
    *out = handle->handle;
    return S_OK;
}

HRESULT gpu_library_enter(struct gpu_library *library, struct stream *stream, void **handle)
{
    pthread_mutex_lock(&library->lock);
    HRESULT hr = find_handle(library, cuda_device(stream->device)->context, handle);
    if (SUCCEEDED(hr))
        hr = gpu_library_check(
            library, ((int (*)(void *, CUstream))library->functions[SET_STREAM])(*handle, cuda_stream(stream)),
            library->symbols[SET_STREAM]);
    if (FAILED(hr))
        gpu_library_leave(library);
    return hr;
}

void gpu_library_leave(struct gpu_library *library) { pthread_mutex_unlock(&library->lock); }
