/* The debug layer's checks of what hardware hides. They are commands, recorded beside the ones that they check, so they
 * see states in the order in which the queues really run. A finding is logged, and the work goes on. */
#pragma once

#include "core/commands.h"
#include "core/debug/tracker.h"

#define STATE(name) D3D12_RESOURCE_STATE_##name
static const uint32_t WRITE_STATES = STATE(RENDER_TARGET) | STATE(UNORDERED_ACCESS) | STATE(DEPTH_WRITE) |
                                     STATE(STREAM_OUT) | STATE(COPY_DEST) | STATE(RESOLVE_DEST);

struct use {
    const char *what;        /* The call and the role, as in "CopyResource: the source". */
    uint32_t states;         /* Any of them will do. 0 discards the contents. */
    struct tracked *tracked; /* A resource and one or all of its subresources; */
    uint32_t subresource;
    uint64_t address;        /* or else where a buffer range or a view starts, */
    uint32_t levels, slices; /* and what the view of a texture spans. */
    bool on_copy_queue;
    bool doubtful; /* It may not happen, so a finding is only a warning. */
};

void weft_check_use(struct recorder *recorder, const struct use *use);
/* That the object is still there, and an allocator not reset, when the list runs. */
void weft_check_alive(struct recorder *recorder, struct tracked *tracked);
void weft_check_transition(struct recorder *recorder, struct tracked *tracked,
                           const D3D12_RESOURCE_TRANSITION_BARRIER *barrier, bool on_copy_queue);
/* From an enhanced barrier on, the states of its resource, which may be NULL, and of all buffers are not known. */
void weft_check_enhanced_barrier(struct recorder *recorder, struct tracked *tracked);
/* NULL for a barrier on everything. */
void weft_check_uav_barrier(struct recorder *recorder, struct tracked *tracked);

/* Adds what a shader uses to a pipeline's record. Without memory, or with a bad shader, fewer things are checked. */
void weft_tracked_add_shader(struct tracked *pipeline, const D3D12_SHADER_BYTECODE *code);
void weft_check_set_pipeline(struct recorder *recorder, struct tracked *pipeline);
enum launch_kind { LAUNCH_COMPUTE, LAUNCH_DRAW, LAUNCH_INDEXED_DRAW };
/* All that is bound for the pipeline's shaders. */
void weft_check_launch(struct recorder *recorder, const char *call, enum launch_kind kind);

void weft_check_build(struct recorder *recorder, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC *desc);
void weft_check_structure(struct recorder *recorder, const char *what, uint64_t address, bool writes);

/* For this folder, and for the replay itself. The first two need the tracker's lock. */
void check_use(struct replay *replay, const struct use *use);
void check_structure_read(struct replay *replay, const char *what, uint64_t address, bool doubtful);
void check_record(struct recorder *recorder, void (*check)(struct replay *replay, const void *arguments),
                  const void *arguments, size_t size, struct tracked *kept);
/* That a range inside a heap is inside its placed resource too. */
void check_range(const struct replay *replay, uint64_t address, uint64_t size, const char *what);
void checks_end_submission(struct replay *replay);
#define FINDING(doubtful, ...) \
    weft_log((doubtful) ? SEVERITY_WARNING : SEVERITY_ERROR, __FILE_NAME__, __LINE__, __VA_ARGS__)
