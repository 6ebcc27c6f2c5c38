/* The scenes that the benchmark runs on. */
#pragma once

#include "bench.h"

struct scene_source {
    const char *name;
    void (*generate)(struct scene *scene, float detail); /* Or else it is a file. */
    const char *path;
    bool inside;
};

enum { BUILT_IN_SCENE_COUNT = 3 };
extern const struct scene_source built_in_scenes[BUILT_IN_SCENE_COUNT];

struct workload *workload_create(struct bench *bench, const struct scene_source *source);
/* Hills, and that many instances of a few trees. */
void generate_forest(struct scene *scene, uint32_t tree_count);
