/* A pass while the GPU renders it. It goes in rounds: draws of one pipeline, up to some million primitives, pass
 * through a kernel for each stage, then setup, then the tiles. Targets stay in the GPU's memory, behind its large
 * cache. */
#pragma once

#include "core/raster.h"
#include "cuda/code.h"
#include "cuda/kernels/raster/kernels.h"

struct gpu_program {
    struct counted counted;
    struct weft_device *device;
    struct cuda_code *codes[RUN_COUNT];
};

/* The stream keeps each at the largest size that it has had. */
enum buffer {
    BUFFER_COUNTERS,
    BUFFER_DRAWS,
    BUFFER_STRIPS,
    BUFFER_VERTEX_IDS,
    BUFFER_INSTANCES,
    BUFFER_CORNERS,
    BUFFER_PRIMITIVE_IDS,
    BUFFER_GROUP_PIECES,
    BUFFER_U,
    BUFFER_V,
    BUFFER_PATCHES,
    BUFFER_DOMAIN_CORNERS,
    BUFFER_DOMAIN_IDS,
    BUFFER_EMITTED,
    BUFFER_EMITTED_CORNERS,
    BUFFER_STREAM_SUMS,
    BUFFER_PROJECTED,
    BUFFER_OUTCODES,
    BUFFER_SLOTS,
    BUFFER_PRIMITIVES,
    BUFFER_BINS,
    BUFFER_VERTICES, /* One for each stage. */
    BUFFER_COUNT = BUFFER_VERTICES + RUN_PIXEL,
};

struct renderer {
    struct stream *stream;
    const struct pass *pass;
    HRESULT status; /* After a failure, nothing more is launched. */
    uint32_t most_slots;

    /* The round's. */
    const struct draw *draw;             /* Its first. */
    const struct gpu_piece *first_piece; /* The host's copy. */
    const struct graphics_state *gpu_state;
    struct round_draws draws;
};

#define COUNT_ON_HOST(draw, statistic, amount) ((draw)->counters ? (draw)->counters->pipeline.statistic += (amount) : 0)

/* launch.c. What they return is of no use once the renderer has failed. */
void *reserve_buffer(struct renderer *renderer, enum buffer buffer, size_t size);
void *zeroed_buffer(struct renderer *renderer, enum buffer buffer, size_t size);
void *upload_buffer(struct renderer *renderer, enum buffer buffer, const void *data, size_t size);
bool read_back(struct renderer *renderer, void *host, const void *from, size_t size);
/* Zeroed. NULL fails the renderer. */
void *host_memory(struct renderer *renderer, size_t size);
void launch_plain(struct renderer *renderer, const char *kernel, uint32_t threads, const void *arguments, size_t size);
void launch_stage(struct renderer *renderer, enum pipeline_stage stage, struct cuda_grid grid, const void *arguments);
void launch_resolve(struct renderer *renderer, const struct pass_resolve *end);
HRESULT gpu_program_create(struct weft_device *device, const struct graphics_program_desc *desc, struct counted **out);

/* stages.c: takes the round's slots through everything. */
void run_round(struct renderer *renderer, uint32_t piece_count, uint32_t slot_count);
/* How many primitives of a draw a round can take. */
uint32_t round_primitives(const struct renderer *renderer, const struct draw *draw);

/* tiles.c */
void rasterize_mesh(struct renderer *renderer, const struct mesh *mesh);
