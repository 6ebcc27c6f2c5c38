/* Copies and clears: what the back end does for them, and how they are recorded. */
#pragma once

#include "core/commands.h"
#include "core/views.h"
#include "device/transfer.h"

struct transfer_ops {
    /* The box is not empty, and lies inside both ends. */
    HRESULT (*run)(struct stream *stream, const struct transfer *transfer);
};

/* Sets a rectangle, in all the layers and samples of a surface, to a packed element. The rectangle is clipped to the
 * surface; NULL is all of it. A surface at address 0 is left alone. `what` is for messages. */
HRESULT replay_fill_surface(const struct replay *replay, const struct surface *surface, const D3D12_RECT *rect,
                            const uint32_t element[4], const char *what);
