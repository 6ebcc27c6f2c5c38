/* Recording and replay. A command is a type and its arguments; each family of commands defines its own types. */
#pragma once

#include "core/device.h"

struct recorder; /* A command list's commands, in its allocator's arena. */
struct replay;

enum command_family { FAMILY_STATE, FAMILY_OTHER, FAMILY_BUILD, FAMILY_DRAW };

struct command_type {
    const char *name; /* The method, for messages. */
    enum command_family family;
    /* Runs on the queue's thread. A failure, already logged, removes the device. */
    HRESULT (*run)(struct replay *replay, const void *arguments);
};

/* Zeroed space for the arguments, aligned to 16 bytes. NULL when out of memory, which fails Close. */
void *weft_record(struct recorder *recorder, const struct command_type *type, size_t size);
/* A copy that lives as long as the commands. NULL as above. */
void *weft_record_copy(struct recorder *recorder, const void *data, size_t size);
/* Holds a reference as long as the commands live. Memory is recorded by GPU address instead. */
void weft_record_keep(struct recorder *recorder, struct counted *object);
/* Keeps the first failure for Close, as in weft_record_fail(recorder, FAIL(E_INVALIDARG, ...)). */
void weft_record_fail(struct recorder *recorder, HRESULT failure);

/* What SetPipelineState and SetPipelineState1 set. Each kind of pipeline begins with one. */
struct pipeline {
    struct counted counted;
    enum pipeline_kind { PIPELINE_COMPUTE, PIPELINE_GRAPHICS, PIPELINE_RAYS } kind;
    struct counted *program; /* The back end's. */
};

struct root_state {
    const struct root_signature *signature;
    _Alignas(8) uint32_t arguments[ROOT_WORDS];
};

/* The state of a command list while it runs. Bundles share their caller's. */
struct replay {
    struct weft_device *device;
    struct stream *stream;
    const struct pipeline *pipeline;
    struct root_state compute, graphics;
    uint64_t resource_heap, sampler_heap;
    struct draw_state *draw; /* The rasteriser's. */

    /* A family may hold work back to batch it. `flush` is called, and cleared, before any command that is neither of
     * that family nor FAMILY_STATE, and at the end of the submission. */
    struct {
        enum command_family family;
        HRESULT (*flush)(struct replay *replay, void *work);
        void *work;
    } held;
};

/* Fills a launch's heaps and root arguments, and zeroes the rest. */
void replay_launch(const struct replay *replay, const struct root_state *root, struct launch *launch);
/* The back end's pointer to `size` bytes at a GPU address, or a failure that names `what`. */
HRESULT replay_resolve(const struct replay *replay, uint64_t address, uint64_t size, const char *what, void *out);
