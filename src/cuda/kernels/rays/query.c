/* RayQuery on a GPU. Only the position is kept while the shader looks at a candidate; the rest is worked out again. */
#include "cuda/kernels/rays/search.h"

struct query_memory {
    struct position stopped;
    struct group stack[STACK_SIZE];
};

uint32_t ray_memory_words(void) { return sizeof(struct query_memory) / 4; }

void ray_advance(const struct launch *launch, struct ray *ray, void *memory)
{
    struct query_memory *kept = memory;
    struct search search = { 0 };
    if (ray->status == RAY_NEW) {
        search_begin(&search, ray);
    } else {
        search.at = kept->stopped;
        if (!aim_at_instance(&search.frame, launch, ray, search.at.instance))
            ray->status = RAY_DONE;
    }
    ray->candidate.type = HIT_NONE;
    while (ray->status == RAY_RUNNING && ray->candidate.type == HIT_NONE)
        search_step(&search, kept->stack, launch, ray, true);
    search_end(&search, launch);
    if (ray->status == RAY_RUNNING)
        kept->stopped = search.at;
}
