/* The state of the loop for incoherent rays. A single ray's traversal mispredicts at every step, so this loop has no
 * branch on what a ray meets: many rays are in flight, and each kind of step is taken for all that are at one. */
#pragma once

#include "cpu/trace/leaf_test.h"
#include "cpu/trace/order.h"

/* A ray as the box test wants it, in one level's space. */
struct box_ray {
    /* The distance to a plane is plane * inverse + bias. The limits are on references. */
    float inverse[3];
    uint32_t node_limit;
    float bias[3];
    uint32_t leaf_limit;
    const uint8_t *structure;
    /* In a node, in units of 8 bytes: the planes that it enters by and its order, then those that it leaves by. */
    uint8_t offsets[2][4];
};

/* The first four, given all ones for each axis along which the ray runs backward. */
#define ENTRY_OFFSETS(x, y, z) (0x38201000 | ((x) & 0x01000008) | ((y) & 0x02000800) | ((z) & 0x04080000))
#define EXIT_OFFSETS(entry_offsets) ((entry_offsets) ^ 0x080808)
_Static_assert(offsetof(struct bvh_node, planes[1][1]) == 0x18 * 8 && offsetof(struct bvh_node, orders) == 0x38 * 8,
               "see ENTRY_OFFSETS");

/* In a spare bit of an instance's reference: the entries below it on the stack are of that instance's tree. */
enum { ALREADY_INSIDE = 8 };

/* A step may push a whole node's children, so it must find the stack no higher than STACK_LIMIT. */
enum { STACK_LIMIT = 32, STACK_ENTRIES = STACK_LIMIT + BVH_WIDTH };
/* A ray may be dealt so many entries to start with. */
enum { DEALT_ENTRIES = 128 };
/* At the bottom of a stack, instead of BVH_EMPTY: there is more in the ray's struct spill. */
enum { SPILLED = BVH_ITEM };

struct spill {
    _Alignas(64) uint32_t count;
    struct {
        i32x16 references, distances;
    } blocks[(2 * BVH_MAX_DEPTH * (BVH_WIDTH - 1) + DEALT_ENTRIES) / 16 + 2];
};

/* All that a ray keeps between steps, and between calls. */
struct walker {
    uint32_t first;  /* The reference at which it goes on, while it waits for a slot. */
    uint32_t height; /* Of the stack. */
    int32_t entry, exit;
    struct box_ray bottom;

    const struct bvh_leaf *leaf; /* In which it stopped at a candidate. */
    uint32_t untested;           /* That leaf's triangles. */
    _Alignas(16) struct box_ray top;

    struct leaf_ray leaf_ray;
    struct wave_rays *rays; /* Moved along, so that the ray is lane 0. */
    uint32_t instance, rules;
    const struct instance *aimed; /* Whose transform `bottom` and `leaf_ray` are for. */

    /* The bottom of the stack is BVH_EMPTY. A ray that ends at its first hit keeps no distances. */
    _Alignas(64) uint32_t references[STACK_ENTRIES];
    int32_t distances[STACK_ENTRIES];
};
_Static_assert(sizeof(struct walker) == TRACE_WALKER_BYTES && sizeof(struct spill) == TRACE_SPILL_BYTES, "see trace.h");

INLINE struct walker *walker_of(const struct trace_request *request, uint32_t lane)
{
    return (struct walker *)request->walkers + lane;
}

INLINE const struct box_ray *level_of(const struct walker *walker, uint32_t reference)
{
    size_t stride = offsetof(struct walker, top) - offsetof(struct walker, bottom);
    return (const void *)((const uint8_t *)&walker->bottom + (reference & BVH_TOP) * (stride / BVH_TOP));
}

INLINE uint32_t pop(struct walker *walker) { return walker->references[--walker->height]; }

/* Rays start a squad at a time, and then wait for a slot. More slots would push their rays' state out of the
 * first-level cache. */
enum { SQUAD_WAVES = 4, SQUAD_RAYS = SQUAD_WAVES * TRACE_LANES, SLOTS = 64 };

/* In smaller structures, prefetching costs more than it saves. Intel's servers have a slow third-level cache. */
INLINE uint64_t uncached_bytes(void) { return VECTOR_LANES == 16 && __builtin_cpu_is("intel") ? 0 : 16 << 20; }

struct walk {
    _Alignas(64) uint8_t kinds[64]; /* The low byte of `at`. */
    uint32_t at[SLOTS];             /* The reference that the next step is for. */
    struct walker *walkers[SLOTS];
    struct walker *waiting[SQUAD_RAYS];
    uint32_t waiting_count;
    uint16_t turns;  /* Each time that it wraps, the loop asks whether it has hung. */
    bool first_hit;  /* The rays end at their first hit. */
    bool two_levels; /* Some ray may be in a top level. */
    bool prefetching;
    const struct launch *launch;
    struct known_bottoms *bottoms;
};

/* Unlike appending to a list, this stores to addresses that are known early, so later loads need not wait. */
INLINE void go_to(struct walk *walk, size_t slot, uint32_t reference)
{
    walk->at[slot] = reference;
    walk->kinds[slot] = reference;
}

__attribute__((noinline, cold, preserve_most, unused)) static void go_astray(struct walk *walk, size_t slot)
{
    report_damaged_tree(walk->launch);
    go_to(walk, slot, BVH_EMPTY);
}

INLINE struct wave_hits *stop_at_candidate(struct walker *walker, const struct bvh_leaf *leaf, uint32_t untested)
{
    walker->leaf = leaf;
    walker->untested = untested;
    walker->rays->status[0] = RAY_RUNNING;
    return &walker->rays->candidate;
}

INLINE void wait_for_slot(struct walk *walk, struct walker *walker, uint32_t reference)
{
    walker->first = reference;
    walk->waiting[walk->waiting_count++] = walker;
}

#define start_squad ISA_NAME(start_squad)
#define walk_nodes ISA_NAME(walk_nodes)
#define walk_leaves ISA_NAME(walk_leaves)
#define walk_items ISA_NAME(walk_items)
#define walker_resume ISA_NAME(walker_resume)
#define walker_spill ISA_NAME(walker_spill)
#define walker_refill ISA_NAME(walker_refill)

/* Starts the given lanes of up to SQUAD_WAVES requests, which are new and alike in structure, flags and mask.
 * Those that a packet has `handed` over have their stacks already. */
void start_squad(struct walk *walk, struct trace_request *const *requests, uint64_t lanes, bool handed);
/* Each takes a step for the rays in some slots. */
void walk_nodes(struct walk *walk, uint64_t slots);
void walk_leaves(struct walk *walk, uint64_t slots);
void walk_items(struct walk *walk, uint64_t slots);
/* After a candidate, which the caller may have committed. Returns the reference at which the ray goes on. */
uint32_t walker_resume(struct walker *walker, bool first_hit);
/* Makes a stack that is above STACK_LIMIT 16 entries lower. False if a sound tree could not have made it so high. */
__attribute__((cold)) bool walker_spill(struct walker *walker, uint32_t lane);
/* For a walker that has popped SPILLED. */
__attribute__((cold)) void walker_refill(struct walker *walker);

INLINE uint32_t walker_lane(const struct walker *walker)
{
    return (uintptr_t)walker->rays / sizeof(uint32_t) % TRACE_LANES;
}

/* Pops, once the entries that a new t_max has left too far away are gone. */
INLINE uint32_t pop_within(struct walker *walker, bool first_hit)
{
    if (!first_hit) {
        walker->exit = EXIT_LIMIT(int32_t, float_bits(walker->leaf_ray.t_max));
        walker->height = keep_below(walker->exit, walker->distances, walker->references, walker->height);
    }
    return pop(walker);
}

/* Other rays' steps come before the ray's next. Four lines are a leaf, or half of a node. A ray that has ended
 * may be in no structure. */
INLINE void prefetch_step(const struct walk *walk, const struct box_ray *level, uint32_t reference)
{
    if (!walk->prefetching)
        return;
#pragma unroll
    for (size_t line = 0; line < sizeof(struct bvh_leaf); line += 64)
        __builtin_prefetch((const void *)((uintptr_t)level->structure + bvh_offset(reference) + line), 0, 2);
}
