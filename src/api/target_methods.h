/* What render passes share with the methods that bind, clear and resolve targets outside them. */
#pragma once

#include "api/raster_methods.h"
#include "core/views.h"

/* A view that was never created is as good as a null one. NULL, and Close fails, when the handle is wrong. */
const struct target_descriptor *find_target_view(struct command_list *list, const char *call,
                                                 D3D12_CPU_DESCRIPTOR_HANDLE handle, D3D12_DESCRIPTOR_HEAP_TYPE type);
bool accepts_targets(struct command_list *list, const char *call, UINT count, const void *array);
void bind_depth_stencil(struct targets *targets, const struct target_descriptor *view);
struct surface_beginning color_clear(const struct surface *surface, const float color[4]);
struct surface_beginning depth_clear(const struct surface *surface, float depth);
struct surface_beginning stencil_clear(const struct surface *surface, uint8_t stencil);

struct resolve_request {
    const char *call;
    ID3D12Resource *from, *to;
    D3D12_RENDER_PASS_ENDING_ACCESS_RESOLVE_SUBRESOURCE_PARAMETERS place;
    DXGI_FORMAT format;
    D3D12_RESOLVE_MODE mode;
};

static const D3D12_RECT whole_rect = { 0, 0, INT32_MAX, INT32_MAX };

/* False when Close is to fail, or nothing is left after the rectangle is clipped to both ends. */
bool make_resolve(struct command_list *list, const struct resolve_request *request, struct resolve *out);
