/* Gives each local its block of lane memory. Locals that are never alive together share one, since a block is 16 times
 * the size of its local, and several waves' stacks have to stay in the cache. */
#include "compiler/widen/emit.h"

enum { LOCAL_BYTES_MAX = 1 << 30 };

/* From one place in running order to another. */
struct life {
    uint64_t first, last;
    struct life *next;
};

struct shared_block {
    LLVMValueRef memory;
    uint64_t bytes;
    struct life *lives;
    struct shared_block *next;
};

static uint64_t place_of(const struct node *node)
{
    return (uint64_t)node->block->index << 32 | (node - node->block->phis);
}

/* A use in a loop that the life began outside of keeps the local alive to that loop's end. */
static uint64_t end_of_use(const struct node *user, const struct node *start)
{
    uint64_t end = place_of(user);
    for (const struct loop *loop = user->block->loop; loop && !loop_contains(loop, start->block); loop = loop->parent)
        end = (uint64_t)loop->turn->index << 32;
    return end;
}

/* False unless `start` dominates every use. */
static bool extend_life(const struct widener *w, struct life *life, LLVMValueRef pointer, const struct node *start)
{
    FOR_EACH (use, LLVMGetFirstUse(pointer), LLVMGetNextUse, LLVMUseRef) {
        const struct node *user = node_of(w, LLVMGetUser(use));
        if (user && (user->space & SPACE_LANE)) {
            if (user->opcode != LLVMGetElementPtr || !extend_life(w, life, user->instruction, start))
                return false;
        } else if (user) {
            if (place_of(user) < life->first || user->block->index >= start->block->end)
                return false;
            life->last = MAX(life->last, end_of_use(user, start));
        }
    }
    return true;
}

static struct life find_life(const struct widener *w, struct node *local)
{
    FOR_EACH (use, LLVMGetFirstUse(local->instruction), LLVMGetNextUse, LLVMUseRef) {
        const struct node *user = node_of(w, LLVMGetUser(use));
        struct life life = { user ? place_of(user) : 0 };
        if (user && starts_lifetime(user) && extend_life(w, &life, local->instruction, user)) {
            local->home = user->block;
            return life;
        }
    }
    local->home = w->blocks[0];
    return (struct life){ 0, UINT64_MAX };
}

static bool is_free(const struct shared_block *block, const struct life *wanted)
{
    for (const struct life *life = block->lives; life; life = life->next) {
        if (life->first <= wanted->last && wanted->first <= life->last)
            return false;
    }
    return true;
}

void emit_local(struct widener *w, struct node *node)
{
    uint64_t bytes = LLVMABISizeOfType(w->layout, LLVMGetAllocatedType(node->instruction));
    if (!LLVMIsAConstantInt(operand(node, 0)))
        refuse_instruction(w, node->instruction, "a local's size is not a constant");
    bytes = align_up(bytes * ir_integer(operand(node, 0)), 4) * w->lanes;
    if (bytes > LOCAL_BYTES_MAX)
        refuse_instruction(w, node->instruction, "a local takes more than 1 GiB for a wave");

    struct life *life = NEW(w, struct life, 1);
    *life = find_life(w, node);
    struct shared_block *block = w->shared_blocks;
    while (block && !(block->bytes == bytes && is_free(block, life)))
        block = block->next;
    if (!block) {
        block = NEW(w, struct shared_block, 1);
        *block = (struct shared_block){ ir_local(w->b, bytes, 4 * w->lanes), bytes, NULL, w->shared_blocks };
        w->shared_blocks = block;
    }
    life->next = block->lives;
    block->lives = life;
    node->scalar = block->memory;
}
