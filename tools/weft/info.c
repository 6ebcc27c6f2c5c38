/* `weft info`: the adapters, and what the chosen one reports through CheckFeatureSupport. */
#include "api/dxcore/dxcore.h"
#include "commands.h"

#include <dlfcn.h>
#include <stdio.h>

static const char usage[] = "Usage: weft info\n"
                            "Lists the adapters, and the capabilities of the one that WEFT_ADAPTER chooses.\n";

static void print_adapter(struct client *client, IDXCoreAdapter *adapter)
{
    char name[256];
    LUID luid, chosen = ID3D12Device5_GetAdapterLuid(client->device);
    uint64_t dedicated, shared;
    CHECK(client, adapter->lpVtbl->GetProperty(adapter, DXCORE_DRIVER_DESCRIPTION, sizeof name, name));
    CHECK(client, adapter->lpVtbl->GetProperty(adapter, DXCORE_INSTANCE_LUID, sizeof luid, &luid));
    CHECK(client, adapter->lpVtbl->GetProperty(adapter, DXCORE_DEDICATED_ADAPTER_MEMORY, sizeof dedicated, &dedicated));
    CHECK(client, adapter->lpVtbl->GetProperty(adapter, DXCORE_SHARED_SYSTEM_MEMORY, sizeof shared, &shared));
    printf("%c %s, %.1f GiB\n", memcmp(&luid, &chosen, sizeof luid) == 0 ? '*' : ' ', name,
           (dedicated ?: shared) / 0x1p30);
}

static void print_adapters(struct client *client)
{
    void *library = dlopen(client_format(client, "%s/libdxcore.so", client_library_folder(client)), RTLD_NOW);
    if (!library)
        client_fail(client, "%s", dlerror());
    __typeof__(DXCoreCreateAdapterFactory) *create_factory = dlsym(library, "DXCoreCreateAdapterFactory");
    IDXCoreAdapterFactory *factory;
    CHECK(client, create_factory(&IID_IDXCoreAdapterFactory, (void **)&factory));
    client_own(client, factory);
    IDXCoreAdapterList *list;
    CHECK(client, factory->lpVtbl->CreateAdapterList(factory, 1, &DXCORE_ADAPTER_ATTRIBUTE_D3D12_CORE_COMPUTE,
                                                     &IID_IDXCoreAdapterList, (void **)&list));
    client_own(client, list);
    puts("\nAdapters (* is in use; WEFT_ADAPTER chooses)");
    for (uint32_t i = 0; i < list->lpVtbl->GetAdapterCount(list); i++) {
        void *adapter;
        CHECK(client, list->lpVtbl->GetAdapter(list, i, &IID_IDXCoreAdapter, &adapter));
        print_adapter(client, client_own(client, adapter));
    }
}

#define FEATURE(variable, name, ...)                      \
    D3D12_FEATURE_DATA_##name variable = { __VA_ARGS__ }; \
    CHECK(client, ID3D12Device5_CheckFeatureSupport(client->device, D3D12_FEATURE_##name, &variable, sizeof variable))
#define LINE(label, format, ...) printf("  %-26s" format "\n", label, __VA_ARGS__)

static const char *yes_or_no(BOOL value) { return value ? "yes" : "no"; }

static void print_capabilities(struct client *client)
{
    static const D3D_FEATURE_LEVEL known[] = { D3D_FEATURE_LEVEL_11_0, D3D_FEATURE_LEVEL_11_1, D3D_FEATURE_LEVEL_12_0,
                                               D3D_FEATURE_LEVEL_12_1, D3D_FEATURE_LEVEL_12_2 };
    FEATURE(levels, FEATURE_LEVELS, COUNT(known), known);
    FEATURE(model, SHADER_MODEL, D3D_HIGHEST_SHADER_MODEL);
    FEATURE(options, D3D12_OPTIONS);
    FEATURE(options1, D3D12_OPTIONS1);
    FEATURE(options4, D3D12_OPTIONS4);
    FEATURE(options5, D3D12_OPTIONS5);
    uint32_t meta_commands = 0;
    CHECK(client, ID3D12Device5_EnumerateMetaCommands(client->device, &meta_commands, NULL));
    puts("\nCapabilities");
    LINE("Feature level", "%d_%d", levels.MaxSupportedFeatureLevel >> 12, levels.MaxSupportedFeatureLevel >> 8 & 15);
    LINE("Shader model", "%d.%d", model.HighestShaderModel >> 4, model.HighestShaderModel & 15);
    LINE("Ray tracing tier", "%d.%d", options5.RaytracingTier / 10, options5.RaytracingTier % 10);
    LINE("Render pass tier", "%d", options5.RenderPassesTier);
    LINE("Resource binding tier", "%d", options.ResourceBindingTier);
    LINE("Resource heap tier", "%d", options.ResourceHeapTier);
    LINE("Tiled resources tier", "%d", options.TiledResourcesTier);
    LINE("Wave lanes", "%u to %u", options1.WaveLaneCountMin, options1.WaveLaneCountMax);
    LINE("16-bit types", "%s", yes_or_no(options4.Native16BitShaderOpsSupported));
    LINE("64-bit integers", "%s", yes_or_no(options1.Int64ShaderOps));
    LINE("Double precision", "%s", yes_or_no(options.DoublePrecisionFloatShaderOps));
    LINE("Meta commands", "%u", meta_commands);
}

int command_info(struct client *client, int argc, char **argv)
{
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return fputs(usage, stdout) < 0;
    if (argc > 1)
        client_fail(client, "info takes no arguments, but got %s", argv[1]);
    client_open(client, NULL);
    printf("weft %s in %s\n", WEFT_VERSION, client_library_folder(client));
    print_adapters(client);
    print_capabilities(client);
    return 0;
}
