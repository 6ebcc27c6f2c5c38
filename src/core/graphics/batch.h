/* The work that graphics commands hold back: clears that wait for a pass to begin with, and the pass's draws. */
#pragma once

#include "core/draw.h"
#include "core/graphics/pipeline.h"
#include "util/arena.h"

enum { BATCH_DRAWS_MAX = 16384 };

/* A command that waits for the draws before it. */
struct deferred {
    struct deferred *next;
    const struct counters *counters; /* Of the draws since the one before, or NULL. */
    HRESULT (*run)(struct replay *replay, const void *arguments);
    const void *arguments;
};

struct batch {
    struct surface_beginning waiting[2 * ATTACHMENT_COUNT];
    uint32_t waiting_count;

    bool is_open; /* A pass on `targets` has begun. Nothing waits then. */
    struct targets targets;
    uint32_t target_samples; /* 0 when there are no targets. */
    struct pass pass;
    struct draw *draws;
    uint32_t draw_capacity;
    struct arena arena; /* For what the draws point to. */

    struct deferred *deferred, **deferred_end;
    int open_queries;          /* At the batch's end. */
    struct counters *counters; /* Of the draws since the last deferred command. */

    /* Of the last draw, to share with the next. */
    const struct graphics_pipeline *pipeline;
    const struct draw_settings *settings;
    const struct attribute *attributes;
};

/* The list's draw state, or NULL, logged, when out of memory. */
struct draw_state *replay_draw_state(struct replay *replay);
/* The batch, with a pass open on the list's targets and room for one more draw, of a pipeline with `samples`. */
HRESULT batch_for_draw(struct replay *replay, uint32_t samples, struct batch **out);
/* Takes from the batch's arena. NULL when out of memory. */
const struct draw_settings *make_draw_settings(struct batch *batch, const struct draw_state *state,
                                               const struct graphics_pipeline *pipeline, uint32_t view);
