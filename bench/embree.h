/* Embree as a peer. Until embree_open(), or in a build without Embree, the scenes are null and there are no trials. */
#pragma once

#include "tracing.h"

enum embree_build { EMBREE_HIGH_QUALITY, EMBREE_FILTERED, EMBREE_HIGH_REBUILT, EMBREE_LOW_REBUILT, EMBREE_REFITTED };
enum { EMBREE_MODE_COUNT = 5 };

struct embree_trace {
    struct embree_scene *scene;
    enum trace_kind kind;
    const struct tracing_constants *constants;
    const struct ray *rays;
    struct hit *hits;
    uint32_t threads;
};

void embree_open(struct bench *bench);
/* Scenes read the caller's arrays, and last until embree_release_scenes(). */
struct embree_scene *embree_triangles(const struct workload *workload, enum embree_build build);
struct embree_scene *embree_instances(const struct scene *from);
struct embree_scene *embree_spheres(float (*spheres)[4], uint32_t count);
void embree_release_scenes(void);
double embree_rebuild(void *context); /* A trial, on a scene. */
/* Allocates the hits and adds a trial for each way to trace: single rays and packets, plain and coherent. */
size_t embree_trace_trials(struct bench *bench, struct embree_trace *trace, struct trial *trials);
