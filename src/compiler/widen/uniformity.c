/* Finds which values vary among the active lanes, and which pointers may point to lane memory.
 *
 * A wave always runs the first block at which lanes may be waiting (Moll and Hack, "Partial Control-Flow
 * Linearization", 2018). This walks the blocks as the wave will. A phi varies when lanes can arrive at its block while
 * others wait there, which covers both the join after a divergent branch and the exit of a divergent loop. */
#include "compiler/widen/widener.h"

struct analysis {
    struct widener *w;
    struct waiting **waiting; /* For each block, on reaching it. */
    bool changed;
};

bool is_varying(const struct widener *w, LLVMValueRef value)
{
    const struct node *node = node_of(w, value);
    return node && node->varying;
}

static bool is_pointer(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind; }

enum space space_of(const struct widener *w, LLVMValueRef value)
{
    const struct node *node = node_of(w, value);
    if (node)
        return node->space;
    return is_pointer(value) && !LLVMIsUndef(value) && !LLVMIsNull(value) ? SPACE_ORDINARY : SPACE_NONE;
}

bool branch_diverges(const struct widener *w, const struct block *block)
{
    return block->successor_count == 2 && is_varying(w, LLVMGetCondition(LLVMGetBasicBlockTerminator(block->scalar)));
}

static bool effects_write(LLVMAttributeRef effects)
{
    /* Each kind of memory has two bits: reads, then writes. */
    return !effects || (LLVMGetEnumAttributeValue(effects) & 0xaaaa);
}

bool call_writes(LLVMValueRef call)
{
    unsigned memory = LLVMGetEnumAttributeKindForName("memory", 6);
    LLVMValueRef callee = LLVMGetCalledValue(call);
    return effects_write(LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, memory)) &&
           (!LLVMIsAFunction(callee) ||
            effects_write(LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, memory)));
}

struct waiting *waiting_find(struct waiting *list, const struct block *block)
{
    while (list && list->block->index < block->index)
        list = list->next;
    return list && list->block == block ? list : NULL;
}

static struct waiting **append(struct widener *w, struct waiting **tail, struct waiting item)
{
    *tail = NEW(w, struct waiting, 1);
    **tail = item;
    return &(*tail)->next;
}

struct waiting *waiting_with(struct widener *w, struct waiting *list, struct block *block, struct arrival *arrival)
{
    struct waiting *result, **tail = &result;
    for (; list && list->block->index < block->index; list = list->next)
        tail = append(w, tail, *list);
    append(w, tail, (struct waiting){ block, arrival, list && list->block == block ? list->next : list });
    return result;
}

static struct waiting *unite(struct widener *w, struct waiting *a, struct waiting *b)
{
    struct waiting *result, **tail = &result;
    while (a && b && a != b) {
        struct block *first = a->block->index < b->block->index ? a->block : b->block;
        tail = append(w, tail, (struct waiting){ first });
        a = a->block == first ? a->next : a;
        b = b->block == first ? b->next : b;
    }
    *tail = a ? a : b;
    return result;
}

static bool any_operand_varies(const struct widener *w, const struct node *node)
{
    for (int i = 0, count = LLVMGetNumOperands(node->instruction); i < count; i++) {
        if (is_varying(w, operand(node, i)))
            return true;
    }
    return false;
}

/* Whether all lanes that bring the phi a value bring the same one, however they come. */
static bool has_one_source(const struct widener *w, const struct node *phi)
{
    LLVMValueRef source = NULL;
    for (int i = 0, count = LLVMGetNumOperands(phi->instruction); i < count; i++) {
        LLVMValueRef value = operand(phi, i);
        if (LLVMIsUndef(value))
            continue;
        if (source && value != source)
            return false;
        source = value;
    }
    const struct node *node = source ? node_of(w, source) : NULL;
    return !node || !node->block->loop || loop_contains(node->block->loop, phi->block);
}

static bool call_varies(const struct widener *w, const struct node *node)
{
    switch (node->builtin) {
    case BUILTIN_LANE:
    case BUILTIN_PREFIX:
    case BUILTIN_QUAD_LOAD:
        return true;
    case BUILTIN_BALLOT:
    case BUILTIN_FIRST:
    case BUILTIN_REDUCE:
        return false;
    case BUILTIN_READ:
        return is_varying(w, operand(node, 0)) && is_varying(w, operand(node, 1));
    case BUILTIN_NONE:
        return any_operand_varies(w, node) || call_writes(node->instruction);
    default:
        return any_operand_varies(w, node);
    }
}

static bool varies(const struct widener *w, const struct node *node)
{
    switch (node->opcode) {
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return true;
    case LLVMLoad:
        return is_varying(w, operand(node, 0)) || (space_of(w, operand(node, 0)) & SPACE_LANE);
    case LLVMPHI:
        return any_operand_varies(w, node) || (node->block->blends && !has_one_source(w, node));
    case LLVMCall:
        return call_varies(w, node);
    default:
        return any_operand_varies(w, node);
    }
}

static enum space result_space(const struct widener *w, const struct node *node)
{
    if (!is_pointer(node->instruction))
        return SPACE_NONE;
    enum space space = SPACE_NONE;
    switch (node->opcode) {
    case LLVMAlloca:
        return SPACE_LANE;
    case LLVMGetElementPtr:
    case LLVMFreeze:
    case LLVMSelect:
    case LLVMPHI:
        for (int i = 0, count = LLVMGetNumOperands(node->instruction); i < count; i++)
            space |= space_of(w, operand(node, i));
        return space;
    default:
        return node->builtin == BUILTIN_LANE_MEMORY ? SPACE_LANE : SPACE_ORDINARY;
    }
}

static void update_node(struct analysis *analysis, struct node *node)
{
    enum space space = node->space | result_space(analysis->w, node);
    bool varying = node->varying || space == SPACE_MIXED || varies(analysis->w, node);
    analysis->changed |= space != node->space || varying != node->varying;
    node->space = space;
    node->varying = varying;
}

static void go_on(struct analysis *analysis, struct waiting *list)
{
    if (list)
        analysis->waiting[list->block->index] = unite(analysis->w, analysis->waiting[list->block->index], list);
}

/* Follows edges of the block that lanes take together. */
static void follow(struct analysis *analysis, const struct block *block, struct waiting *list,
                   struct block *const *targets, uint32_t count)
{
    struct widener *w = analysis->w;
    for (uint32_t i = 0; i < count; i++) {
        if (!waiting_find(list, targets[i]))
            list = waiting_with(w, list, targets[i], NULL);
        else if (!targets[i]->blends)
            targets[i]->blends = analysis->changed = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        for (struct loop *loop = block->loop; loop && !loop_contains(loop, targets[i]); loop = loop->parent) {
            if (loop_contains(loop, list->block) && !waiting_find(loop->carried, targets[i])) {
                loop->carried = waiting_with(w, loop->carried, targets[i], NULL);
                analysis->changed = true;
            }
        }
    }
    go_on(analysis, list);
}

static void visit(struct analysis *analysis, struct block *block)
{
    struct waiting *others = block->index ? analysis->waiting[block->index]->next : NULL;
    analysis->waiting[block->index] = NULL;
    go_on(analysis, others); /* It may be skipped. */
    if (!block->scalar)
        return;
    if (block->loop && block->loop->header == block)
        others = unite(analysis->w, others, block->loop->carried);
    for (uint32_t i = 0; i < block->phi_count + block->node_count; i++)
        update_node(analysis, &block->phis[i]);
    uint32_t together = branch_diverges(analysis->w, block) ? 2 : 1;
    for (uint32_t i = 0; i < block->successor_count; i += together)
        follow(analysis, block, others, &block->successors[i], together);
}

void analyse_uniformity(struct widener *w)
{
    struct analysis analysis = { w, NEW(w, struct waiting *, w->block_count) };
    do {
        analysis.changed = false;
        for (uint32_t i = 0; i + 1 < w->block_count; i++)
            visit(&analysis, w->blocks[i]);
        analysis.waiting[w->block_count - 1] = NULL;
    } while (analysis.changed);

    for (uint32_t i = 0; i < w->block_count; i++) {
        struct block *block = w->blocks[i];
        if (block->loop && block->loop->header == block && !block->loop->carried)
            block->peer = block->dominator;
    }
}
