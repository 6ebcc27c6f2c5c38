/* The program's entry point, and the client library's Windows side. */
#define INITGUID
#include "client/private.h"
#include "program.h"

#include <d3d12sdklayers.h>
#include <stdio.h>

void client_load_library(struct client *client, const char *library)
{
    if (!(client->library = LoadLibraryA("d3d12.dll")))
        client_fail(client, "cannot load d3d12.dll: error %lu", GetLastError());
}

void *client_symbol(struct client *client, const char *name) { return (void *)GetProcAddress(client->library, name); }

const WCHAR *client_wide(struct client *client, const char *ascii)
{
    if (!ascii)
        return NULL;
    WCHAR *wide = client_alloc(client, (strlen(ascii) + 1) * sizeof *wide);
    mbstowcs(wide, ascii, strlen(ascii));
    return wide;
}

D3D12_RESOURCE_DESC client_resource_desc(struct client *client, ID3D12Resource *resource)
{
    return *ID3D12Resource_GetDesc(resource, &(D3D12_RESOURCE_DESC){ 0 });
}

D3D12_CPU_DESCRIPTOR_HANDLE client_cpu_start(struct client *client, ID3D12DescriptorHeap *heap)
{
    return *ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap, &(D3D12_CPU_DESCRIPTOR_HANDLE){ 0 });
}

D3D12_GPU_DESCRIPTOR_HANDLE client_gpu_start(struct client *client, ID3D12DescriptorHeap *heap)
{
    return *ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(heap, &(D3D12_GPU_DESCRIPTOR_HANDLE){ 0 });
}

static void fail(const char *message)
{
    puts(message);
    exit(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(struct client *, const char *);
    } checks[] = {
        { "slots", check_slots },       { "events", check_events },
        { "adapters", check_adapters }, { "mistakes", check_swap_chain_mistakes },
        { "frames", present_frames },   { "window", check_window },
    };
    struct client client = { .fail = fail };
    for (size_t i = 0; argc > 1 && i < COUNT(checks); i++)
        if (strcmp(argv[1], checks[i].name) == 0) {
            client_open(&client, NULL);
            checks[i].run(&client, argv[2]);
            client_close(&client);
            puts("passed");
            return 0;
        }
    fail("no such check");
}
