/* All of the client that is particular to Linux: finding libraries, and their two ABIs. */
#include "client/private.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

char *client_program_path(struct client *client, const char *relative)
{
    char program[PATH_MAX] = { 0 };
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        client_fail(client, "cannot read /proc/self/exe: %s", strerror(errno));
    return client_format(client, "%.*s/%s", (int)(strrchr(program, '/') - program), program, relative);
}

char *client_library_folder(struct client *client)
{
    char folder[PATH_MAX];
    if (!realpath(client_program_path(client, "../lib/weft"), folder) &&
        !realpath(client_program_path(client, "../lib"), folder))
        client_fail(client, "cannot find weft's libraries in %s: %m", client_program_path(client, "../lib"));
    return client_format(client, "%s", folder);
}

void client_load_library(struct client *client, const char *library)
{
    const char *path = library ? library : client_format(client, "%s/libd3d12.so", client_library_folder(client));
    const char *name = strrchr(path, '/') ? strrchr(path, '/') : path;
    client->windows_layout = strstr(name, "vkd3d");
    if (!(client->library = dlopen(path, RTLD_NOW)))
        client_fail(client, "%s", dlerror());
}

void *client_symbol(struct client *client, const char *name)
{
    void *symbol = dlsym(client->library, name);
    if (!symbol)
        client_fail(client, "%s", dlerror());
    return symbol;
}

#define STRUCT_GETTER(name, type, interface_, method)                                          \
    type name                                                                                  \
    {                                                                                          \
        if (!client->windows_layout)                                                           \
            return interface_->lpVtbl->method(interface_);                                     \
        type result;                                                                           \
        ((type * (*)(void *, type *))(void *)interface_->lpVtbl->method)(interface_, &result); \
        return result;                                                                         \
    }

STRUCT_GETTER(client_resource_desc(struct client *client, ID3D12Resource *resource), D3D12_RESOURCE_DESC, resource,
              GetDesc)
STRUCT_GETTER(client_cpu_start(struct client *client, ID3D12DescriptorHeap *heap), D3D12_CPU_DESCRIPTOR_HANDLE, heap,
              GetCPUDescriptorHandleForHeapStart)
STRUCT_GETTER(client_gpu_start(struct client *client, ID3D12DescriptorHeap *heap), D3D12_GPU_DESCRIPTOR_HANDLE, heap,
              GetGPUDescriptorHandleForHeapStart)

const WCHAR *client_wide(struct client *client, const char *ascii)
{
    if (!ascii)
        return NULL;
    size_t width = client->windows_layout ? 2 : 4;
    char *wide = client_alloc(client, (strlen(ascii) + 1) * width);
    for (size_t i = 0; ascii[i]; i++)
        wide[i * width] = ascii[i];
    return (const WCHAR *)wide;
}
