/* Stands in for this folder's other files in a build without Embree. */
#include "embree.h"

#include <stdio.h>

void embree_open(struct bench *bench) { puts("Built without Embree 4: name its prefix in CMAKE_PREFIX_PATH."); }
struct embree_scene *embree_triangles(const struct workload *workload, enum embree_build build) { return NULL; }
struct embree_scene *embree_instances(const struct scene *from) { return NULL; }
struct embree_scene *embree_spheres(float (*spheres)[4], uint32_t count) { return NULL; }
void embree_release_scenes(void) {}
double embree_rebuild(void *context) { return 0; }
size_t embree_trace_trials(struct bench *bench, struct embree_trace *trace, struct trial *trials) { return 0; }
