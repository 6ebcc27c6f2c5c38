/* What the copy calls mean: their ends and boxes, checked and turned into elements. */
#include "core/transfer.h"
#include "util/log.h"

static void record_bytes(struct recorder *recorder, const char *what, struct transfer_end to, struct transfer_end from)
{
    record_copy_bytes(recorder, what, &to, &from);
}

bool weft_record_copy_buffer(struct recorder *recorder, const char *what, const struct weft_resource *to,
                             uint64_t to_offset, const struct weft_resource *from, uint64_t from_offset, uint64_t size,
                             struct reason *why)
{
    if (!buffer_check_range("destination", to, to_offset, size, why) ||
        !buffer_check_range("source", from, from_offset, size, why))
        return false;
    record_bytes(recorder, what, bytes_end(to, to_offset, size), bytes_end(from, from_offset, size));
    return true;
}

/* Its size is filled in once the box is known: only the bytes that are copied need to be in the buffer. */
static bool footprint_end(const char *name, const struct weft_resource *buffer,
                          const D3D12_PLACED_SUBRESOURCE_FOOTPRINT *placed, struct transfer_end *end,
                          struct reason *why)
{
    const D3D12_SUBRESOURCE_FOOTPRINT *shape = &placed->Footprint;
    const struct format *info = format_info(shape->Format);
    if (!buffer_check_range(name, buffer, placed->Offset, 0, why))
        return false;
    if (!info->bytes)
        return REFUSE(why, "the %s's footprint has format %u (%s)", name, shape->Format,
                      weft_format_name(shape->Format));
    *end = (struct transfer_end){
        .address = buffer->address + placed->Offset,
        .size = buffer->size - placed->Offset,
        .reserved = !buffer->heap,
        .image.row_bytes = shape->RowPitch,
        .format = shape->Format,
        .width = divide_up(shape->Width, info->block_width),
        .height = divide_up(shape->Height, info->block_height),
        .layers = shape->Depth,
    };
    end->image.layer_bytes = (uint64_t)shape->RowPitch * end->height;
    return true;
}

static bool location_end(const char *name, struct copy_location at, struct transfer_end *end, struct reason *why)
{
    if (at.location->Type == D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT)
        return footprint_end(name, at.resource, &at.location->PlacedFootprint, end, why);
    if (at.location->Type != D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX)
        return REFUSE(why, "the %s's Type is %u; it must be SUBRESOURCE_INDEX or PLACED_FOOTPRINT", name,
                      at.location->Type);
    if (!subresource_check(at.resource, at.location->SubresourceIndex, why))
        return false;
    struct surface surface = subresource_surface(at.resource, at.location->SubresourceIndex);
    *end = surface_end(&surface, !at.resource->heap);
    return true;
}

/* The size of a box of texels in an end's elements. NULL is the whole end. An empty box has no layers. */
static struct transfer box_shape(const struct transfer_end *end, const D3D12_BOX *box)
{
    const struct format *info = format_info(end->format);
    struct transfer shape = { .width = end->width,
                              .height = end->height,
                              .layers = end->layers,
                              .samples = 1u << end->image.grid.sample_shift,
                              .bytes = info->bytes };
    if (box) {
        shape.width = box->right > box->left ? divide_up(box->right - box->left, info->block_width) : 0;
        shape.height = box->bottom > box->top ? divide_up(box->bottom - box->top, info->block_height) : 0;
        shape.layers = box->back > box->front ? box->back - box->front : 0;
    }
    if (!shape.width || !shape.height)
        shape.layers = 0;
    return shape;
}

/* Moves an end to the corner, which is in texels, of a box that is not empty. */
static bool place_box(const char *name, struct transfer_end *end, const uint32_t corner[3],
                      const struct transfer *shape, struct reason *why)
{
    const struct format *info = format_info(end->format);
    struct image *image = &end->image;
    if (corner[0] % info->block_width || corner[1] % info->block_height)
        return REFUSE(why, "the %s's box begins at (%u, %u), inside a block of %s", name, corner[0], corner[1],
                      weft_format_name(end->format));
    image->x = corner[0] / info->block_width;
    image->y = corner[1] / info->block_height;
    uint64_t right = (uint64_t)image->x + shape->width, bottom = (uint64_t)image->y + shape->height;
    uint64_t back = (uint64_t)corner[2] + shape->layers;
    if (right > end->width || bottom > end->height || back > end->layers)
        return REFUSE(why, "the box reaches (%lu, %lu, %lu), but the %s is %u x %u x %u", right * info->block_width,
                      bottom * info->block_height, back, name, end->width * info->block_width,
                      end->height * info->block_height, end->layers);
    if (!image->in_cells) {
        unsigned __int128 size = (unsigned __int128)(back - 1) * image->layer_bytes + (bottom - 1) * image->row_bytes;
        size += right * info->bytes;
        if (size > end->size)
            return REFUSE(why, "the %s's footprint needs %lu bytes, but its buffer has %lu after the offset", name,
                          (uint64_t)MIN(size, UINT64_MAX), end->size);
        end->size = size;
    }
    end->address += corner[2] * image->layer_bytes;
    end->size -= corner[2] * image->layer_bytes;
    return true;
}

static uint32_t dropped_bits(uint32_t format) { return format_info(format)->bits[0] == 24 ? 0xff000000 : 0; }

/* Shipped games copy between formats of different sizes. The runtime lets it pass, and NVIDIA's driver ignores it. */
static bool sizes_agree(const char *what, uint32_t to, uint32_t from)
{
    if (format_info(to)->bytes == format_info(from)->bytes)
        return true;
    WARN("%s: nothing is copied from %s to %s, since their elements differ in size", what, weft_format_name(from),
         weft_format_name(to));
    return false;
}

static bool record_box(struct recorder *recorder, const char *what, struct transfer_end to, const uint32_t corner[3],
                       struct transfer_end from, const D3D12_BOX *box, struct reason *why)
{
    const uint32_t origin[3] = { box ? box->left : 0, box ? box->top : 0, box ? box->front : 0 };
    struct transfer shape = box_shape(&from, box);
    if (to.image.grid.sample_shift != from.image.grid.sample_shift)
        return REFUSE(why, "the source has %u samples and the destination %u; use ResolveSubresource", shape.samples,
                      1u << to.image.grid.sample_shift);
    if (!shape.layers || !sizes_agree(what, to.format, from.format))
        return true;
    if (!place_box("source", &from, origin, &shape, why) || !place_box("destination", &to, corner, &shape, why))
        return false;
    shape.dropped = dropped_bits(to.format) & ~(from.image.in_cells ? dropped_bits(from.format) : 0);
    record_transfer(recorder, what, &to, &from, &shape);
    return true;
}

bool weft_record_copy_texture(struct recorder *recorder, struct copy_location to, const uint32_t corner[3],
                              struct copy_location from, const D3D12_BOX *box, struct reason *why)
{
    struct transfer_end to_end, from_end;
    if (resource_is_buffer(to.resource) && resource_is_buffer(from.resource) &&
        to.location->Type == D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX && from.location->Type == to.location->Type)
        return weft_record_copy_buffer(recorder, "CopyTextureRegion", to.resource, corner[0], from.resource,
                                       box ? box->left : 0,
                                       box ? box->right - MIN(box->left, box->right) : from.resource->size, why);
    if (!location_end("destination", to, &to_end, why) || !location_end("source", from, &from_end, why))
        return false;
    /* A footprint may name a depth-stencil format for either plane. */
    if (!to_end.image.in_cells && format_has_stencil(to_end.format) && from_end.image.in_cells)
        to_end.format = from_end.format;
    if (!from_end.image.in_cells && format_has_stencil(from_end.format) && to_end.image.in_cells)
        from_end.format = to_end.format;
    return record_box(recorder, "CopyTextureRegion", to_end, corner, from_end, box, why);
}

static bool same_layout(const struct weft_resource *a, const struct weft_resource *b)
{
    const struct level_chain *first = &a->layout.planes[0].chain, *second = &b->layout.planes[0].chain;
    return a->size == b->size && a->layout.plane_count == b->layout.plane_count && first->width == second->width &&
           first->height == second->height && first->block_shift_x == second->block_shift_x &&
           first->bytes == second->bytes && first->sample_shift == second->sample_shift &&
           first->tiled == second->tiled && dropped_bits(a->desc.Format) == dropped_bits(b->desc.Format);
}

bool weft_record_copy_resource(struct recorder *recorder, const struct weft_resource *to,
                               const struct weft_resource *from, struct reason *why)
{
    const D3D12_RESOURCE_DESC *a = &to->desc, *b = &from->desc;
    if (resource_is_buffer(to) || resource_is_buffer(from))
        return weft_record_copy_buffer(recorder, "CopyResource", to, 0, from, 0, from->size, why);
    if (a->Dimension != b->Dimension || a->DepthOrArraySize != b->DepthOrArraySize || a->MipLevels != b->MipLevels)
        return REFUSE(why,
                      "the source has Dimension %u, %u slices and %u mip levels, but the destination %u, %u and %u",
                      b->Dimension, b->DepthOrArraySize, b->MipLevels, a->Dimension, a->DepthOrArraySize, a->MipLevels);
    if (same_layout(to, from)) {
        record_bytes(recorder, "CopyResource", bytes_end(to, 0, to->size), bytes_end(from, 0, to->size));
        return true;
    }
    uint32_t planes = MIN(to->layout.plane_count, from->layout.plane_count);
    for (uint32_t i = 0; i < planes * a->MipLevels; i++) {
        struct surface target = weft_texture_surface(to, i / planes, i % planes);
        struct surface source = weft_texture_surface(from, i / planes, i % planes);
        if (!record_box(recorder, "CopyResource", surface_end(&target, !to->heap), (uint32_t[3]){ 0 },
                        surface_end(&source, !from->heap), NULL, why))
            return false;
    }
    return true;
}

static bool check_access_box(const struct weft_resource *texture, uint32_t subresource, const D3D12_BOX *box,
                             struct reason *why)
{
    D3D12_SUBRESOURCE_FOOTPRINT size = weft_subresource_footprint(texture, subresource).shape;
    const struct format *info = format_info(size.Format);
    if (box->right > size.Width || box->bottom > size.Height || box->back > size.Depth)
        return REFUSE(why, "the box reaches (%u, %u, %u), but the subresource is %u x %u x %u", box->right, box->bottom,
                      box->back, size.Width, size.Height, size.Depth);
    uint32_t level = subresource_split(texture, subresource).level;
    if ((box->right % info->block_width && box->right != level_extent(texture->desc.Width, level)) ||
        (box->bottom % info->block_height && box->bottom != level_extent(texture->desc.Height, level)))
        return REFUSE(why, "the box ends at (%u, %u), inside a block of %s", box->right, box->bottom,
                      weft_format_name(size.Format));
    return true;
}

bool weft_texture_access(const struct weft_resource *texture, uint32_t subresource, const D3D12_BOX *box, void *data,
                         uint32_t row_pitch, uint32_t depth_pitch, bool write, struct reason *why)
{
    if (!subresource_check(texture, subresource, why) || (box && !check_access_box(texture, subresource, box, why)))
        return false;
    if (!texture->host || texture->layout.planes[0].chain.sample_shift)
        return REFUSE(why, "the texture must have one sample and be in a CUSTOM heap that the CPU can reach");
    if (!data)
        return REFUSE(why, "the data pointer is NULL");
    struct surface surface = subresource_surface(texture, subresource);
    struct transfer_end end = surface_end(&surface, false);
    struct transfer transfer = box_shape(&end, box);
    const uint32_t corner[3] = { box ? box->left : 0, box ? box->top : 0, box ? box->front : 0 };
    if (!transfer.layers)
        return true;
    if (!place_box("texture", &end, corner, &transfer, why))
        return false;
    end.image.data = texture->host + (end.address - texture->address);
    struct image linear = { .data = data, .layer_bytes = depth_pitch, .row_bytes = row_pitch };
    transfer.to = write ? end.image : linear;
    transfer.from = write ? linear : end.image;
    transfer.dropped = dropped_bits(end.format);
    host_transfer(texture->device->pool, &transfer);
    return true;
}
