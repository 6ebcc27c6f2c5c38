/* A texture's layout (device/layout.h), and its subresources as surfaces and as footprints in a buffer. */
#include "core/resource.h"
#include "util/log.h"

static bool series_fits(const struct level_chain *chain, uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number + 1 < end; number++) {
        struct level level = level_shape(chain, number);
        if (level_start(chain->series, number - first + 1) - level_start(chain->series, number - first) <
            level_cells(&level))
            return false;
    }
    return true;
}

/* The edge term stays 0 where the levels halve evenly. Twice the sum of the first level's sides always suffices. */
static void choose_series(struct level_chain *chain, uint32_t first, uint32_t end)
{
    if (first + 1 >= end)
        return;
    struct level level = level_shape(chain, first);
    chain->series.area = divide_up(4ull * level_cells(&level), 3);
    while (!series_fits(chain, first, end))
        chain->series.edge += chain->series.edge / 4 + 1;
}

static bool add_plane(struct weft_resource *plan, uint32_t format, uint32_t halvings, bool tiled)
{
    const D3D12_RESOURCE_DESC *desc = &plan->desc;
    const struct format *info = format_info(format);
    struct texture_layout *layout = &plan->layout;
    struct level_chain chain = {
        .width = desc->Width >> halvings,
        .height = desc->Height >> halvings,
        .block_shift_x = block_shift(info, 0),
        .block_shift_y = block_shift(info, 1),
        .bytes = info->bytes,
        .sample_shift = __builtin_ctz(desc->SampleDesc.Count),
        .tiled = tiled,
    };
    while (layout->tiled_levels < desc->MipLevels && level_shape(&chain, layout->tiled_levels).grid.tile_shift_x)
        layout->tiled_levels++;
    choose_series(&chain, layout->tiled_levels, desc->MipLevels);

    struct level last = level_find(&chain, desc->MipLevels - 1);
    uint64_t pitch = last.start + (uint64_t)level_cells(&last) * CELL_ELEMENTS;
    if (tiled)
        pitch = align_up(pitch, TILE_BYTES / info->bytes);
    uint64_t elements = pitch * layout->layers, size = elements * info->bytes;
    layout->planes[layout->plane_count++] = (struct texture_plane){ plan->size, size, format, pitch, chain };
    plan->size += size;
    return elements <= 1u << 31 && size <= 1ull << 32;
}

bool texture_lay_out(struct weft_resource *plan, bool tiled)
{
    const struct format *info = format_info(plan->desc.Format);
    plan->size = 0;
    plan->layout.layers = plan->desc.DepthOrArraySize;
    if (!add_plane(plan, plan->desc.Format, 0, tiled))
        return false;
    if (info->uses & USE_CHROMA)
        return add_plane(plan, info->bytes == 1 ? DXGI_FORMAT_R8G8_UNORM : DXGI_FORMAT_R16G16_UNORM, 1, tiled);
    return !format_has_stencil(plan->desc.Format) || add_plane(plan, DXGI_FORMAT_R8_UINT, 0, tiled);
}

static uint32_t array_size(const struct weft_resource *resource)
{
    return resource_is_volume(resource) ? 1 : resource->desc.DepthOrArraySize;
}

uint32_t weft_subresource_count(const struct weft_resource *resource)
{
    return resource->desc.MipLevels * array_size(resource) * MAX(resource->layout.plane_count, 1);
}

struct subresource subresource_split(const struct weft_resource *resource, uint32_t index)
{
    uint32_t levels = resource->desc.MipLevels, slices = array_size(resource);
    return (struct subresource){ index % levels, index / levels % slices, index / levels / slices };
}

bool subresource_check(const struct weft_resource *resource, uint32_t index, struct reason *why)
{
    if (resource_is_buffer(resource))
        return REFUSE(why, "the resource is a buffer, where a texture is needed");
    uint32_t count = weft_subresource_count(resource);
    return index < count || REFUSE(why, "the subresource index is %u, but the texture has %u", index, count);
}

struct surface weft_texture_surface(const struct weft_resource *texture, uint32_t level, uint32_t plane)
{
    const struct texture_layout *layout = &texture->layout;
    const struct texture_plane *part = &layout->planes[plane];
    struct level place = level_find(&part->chain, level);
    uint64_t bytes = part->chain.bytes;
    uint32_t layers = resource_is_volume(texture) ? level_extent(layout->layers, level) : layout->layers;
    return (struct surface){
        .address = texture->address + part->offset + place.start * bytes,
        .size = ((uint64_t)(layers - 1) * part->layer_pitch + (uint64_t)level_cells(&place) * CELL_ELEMENTS) * bytes,
        .format = part->format,
        .width = place.width,
        .height = place.height,
        .layers = layers,
        .layer_pitch = part->layer_pitch,
        .grid = place.grid,
    };
}

struct surface weft_surface_layers(struct surface surface, uint32_t first, uint32_t count)
{
    uint64_t layer_bytes = (uint64_t)surface.layer_pitch * format_info(surface.format)->bytes;
    surface.address += first * layer_bytes;
    surface.size -= (surface.layers - count) * layer_bytes;
    surface.layers = count;
    return surface;
}

struct surface subresource_surface(const struct weft_resource *texture, uint32_t index)
{
    struct subresource part = subresource_split(texture, index);
    struct surface surface = weft_texture_surface(texture, part.level, part.plane);
    return resource_is_volume(texture) ? surface : weft_surface_layers(surface, part.slice, 1);
}

HRESULT weft_subresource_surface(const struct weft_resource *texture, uint32_t subresource, const char *what,
                                 struct surface *out)
{
    struct reason why;
    if (!subresource_check(texture, subresource, &why))
        return FAIL(E_INVALIDARG, "%s: %s", what, why.text);
    *out = subresource_surface(texture, subresource);
    return S_OK;
}

struct footprint weft_subresource_footprint(const struct weft_resource *resource, uint32_t index)
{
    uint32_t alignment = D3D12_TEXTURE_DATA_PITCH_ALIGNMENT;
    if (resource_is_buffer(resource))
        return (struct footprint){ { DXGI_FORMAT_UNKNOWN, resource->size, 1, 1, align_up(resource->size, alignment) },
                                   1,
                                   resource->size,
                                   resource->size };
    struct surface surface = subresource_surface(resource, index);
    const struct format *info = format_info(surface.format);
    DXGI_FORMAT format = surface.format;
    if (resource->layout.plane_count > 1) {
        DXGI_FORMAT first = info->bytes == 1   ? DXGI_FORMAT_R8_TYPELESS
                            : info->bytes == 2 ? DXGI_FORMAT_R16_TYPELESS
                                               : DXGI_FORMAT_R32_TYPELESS;
        format = subresource_split(resource, index).plane ? info->family : first;
        alignment *= 2; /* As on Windows. */
    }
    uint64_t row_bytes = surface.width * info->bytes, pitch = align_up(row_bytes, alignment);
    return (struct footprint){
        .shape = { format, surface.width * info->block_width, surface.height * info->block_height, surface.layers,
                   pitch },
        .rows = surface.height,
        .row_bytes = row_bytes,
        .bytes = (surface.height * surface.layers - 1) * pitch + row_bytes,
    };
}
