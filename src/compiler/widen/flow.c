/* Describes the kernel's control flow: blocks in running order, dominators, loops, and blocks with the same lanes. */
#include "compiler/widen/widener.h"

/* A block while it is being put in order. Until then, block.index is its place in reverse post-order. */
struct vertex {
    struct block block;
    struct edge *predecessors;
    uint32_t successors_seen;
    uint32_t size, next_index; /* For its subtree. */
};

struct edge {
    struct vertex *from;
    struct edge *next;
};

struct graph {
    struct widener *w;
    struct vertex **vertices, **stack;
    uint32_t count;
};

static struct vertex *vertex_of(struct block *block) { return (struct vertex *)block; }

static void add_nodes(struct widener *w, struct block *block)
{
    uint32_t count = 0;
    FOR_EACH_INSTRUCTION (instruction, block->scalar)
        count++;
    struct node *node = block->phis = NEW(w, struct node, count);
    FOR_EACH_INSTRUCTION (instruction, block->scalar) {
        *node = (struct node){ instruction, block, LLVMGetInstructionOpcode(instruction), builtin_called(instruction) };
        block->phi_count += node->opcode == LLVMPHI;
        lookup_put(w, instruction, node++);
    }
    block->nodes = block->phis + block->phi_count;
    block->node_count = count - block->phi_count - 1;
}

static struct vertex *add_vertex(struct widener *w, LLVMBasicBlockRef scalar)
{
    struct vertex *vertex = NEW(w, struct vertex, 1);
    vertex->block.scalar = scalar;
    lookup_put(w, scalar, vertex);
    add_nodes(w, &vertex->block);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(scalar);
    uint32_t count = LLVMGetNumSuccessors(terminator);
    if (count && !LLVMIsABranchInst(terminator))
        refuse_instruction(w, terminator, "it has a kind of branch that DXIL does not");
    vertex->block.successor_count =
        count == 2 && LLVMGetSuccessor(terminator, 0) == LLVMGetSuccessor(terminator, 1) ? 1 : count;
    return vertex;
}

/* Finds the reachable blocks, in reverse post-order. */
static void search(struct graph *graph, uint32_t capacity)
{
    struct widener *w = graph->w;
    uint32_t depth = 0, first = capacity;
    graph->stack[depth++] = add_vertex(w, LLVMGetEntryBasicBlock(w->scalar_kernel));
    while (depth) {
        struct vertex *vertex = graph->stack[depth - 1];
        if (vertex->successors_seen == vertex->block.successor_count) {
            graph->vertices[--first] = graph->stack[--depth];
            continue;
        }
        uint32_t i = vertex->block.successor_count - ++vertex->successors_seen;
        LLVMBasicBlockRef scalar = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(vertex->block.scalar), i);
        struct vertex *successor = lookup_get(w, scalar);
        if (!successor)
            graph->stack[depth++] = successor = add_vertex(w, scalar);
        vertex->block.successors[i] = &successor->block;
        struct edge *edge = NEW(w, struct edge, 1);
        *edge = (struct edge){ vertex, successor->predecessors };
        successor->predecessors = edge;
    }
    graph->vertices += first;
    graph->count = capacity - first;
    for (uint32_t i = 0; i < graph->count; i++)
        graph->vertices[i]->block.index = i;
}

static struct block *common_dominator(struct block *a, struct block *b)
{
    while (a != b) {
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* One sweep is enough, if all loops are natural. */
static void find_dominators(const struct graph *graph)
{
    for (uint32_t i = 1; i < graph->count; i++) {
        struct block *block = &graph->vertices[i]->block;
        for (struct edge *edge = graph->vertices[i]->predecessors; edge; edge = edge->next) {
            struct block *from = &edge->from->block;
            if (from->index < i)
                block->dominator = block->dominator ? common_dominator(block->dominator, from) : from;
        }
    }
}

static bool loops_are_natural(const struct graph *graph)
{
    for (uint32_t i = 1; i < graph->count; i++) {
        struct block *block = &graph->vertices[i]->block;
        for (struct edge *edge = graph->vertices[i]->predecessors; edge; edge = edge->next) {
            if (edge->from->block.index > i && common_dominator(block, &edge->from->block) != block)
                return false;
        }
    }
    return true;
}

/* Takes the block into the loop, or the outermost loop that it is in so far. Gives what was taken, if anything. */
static struct block *take_into(struct loop *loop, struct block *block)
{
    struct loop *inner = block->loop;
    if (!inner) {
        block->loop = loop;
        return block;
    }
    while (inner->parent)
        inner = inner->parent;
    if (inner == loop)
        return NULL;
    inner->parent = loop;
    return inner->header;
}

static void add_loop(struct graph *graph, struct block *header, struct block *latch)
{
    struct widener *w = graph->w;
    if (header->loop)
        refuse_instruction(w, LLVMGetBasicBlockTerminator(latch->scalar), "a loop has two back edges");
    struct vertex *turn = NEW(w, struct vertex, 1);
    struct loop *loop = header->loop = NEW(w, struct loop, 1);
    *loop = (struct loop){ .header = header, .turn = &turn->block };
    turn->block =
        (struct block){ .dominator = latch, .loop = loop, .phis = header->phis, .phi_count = header->phi_count };
    graph->vertices[graph->count++] = turn;
    latch->successors[latch->successors[0] != header] = loop->turn;

    uint32_t depth = 0;
    struct block *taken = take_into(loop, latch);
    if (taken)
        graph->stack[depth++] = vertex_of(taken);
    while (depth) {
        for (struct edge *edge = graph->stack[--depth]->predecessors; edge; edge = edge->next) {
            if ((taken = take_into(loop, &edge->from->block)))
                graph->stack[depth++] = vertex_of(taken);
        }
    }
}

static void find_loops(struct graph *graph)
{
    for (uint32_t i = graph->count; i--;) {
        for (struct edge *edge = graph->vertices[i]->predecessors; edge; edge = edge->next) {
            if (edge->from->block.index >= i)
                add_loop(graph, &graph->vertices[i]->block, &edge->from->block);
        }
    }
}

static bool nests_in(const struct loop *inner, const struct loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

/* The running order is the dominator tree's pre-order, once each loop's exits hang from the block before it. */
static void put_in_order(const struct graph *graph)
{
    struct widener *w = graph->w;
    for (uint32_t i = 1; i < graph->count; i++) {
        struct block *block = &graph->vertices[i]->block;
        while (!nests_in(block->loop, block->dominator->loop))
            block->dominator = block->dominator->loop->header->dominator;
    }
    for (uint32_t i = graph->count; i--;) {
        struct vertex *vertex = graph->vertices[i];
        vertex->size++;
        if (i)
            vertex_of(vertex->block.dominator)->size += vertex->size;
    }
    w->block_count = graph->count + 1;
    w->blocks = NEW(w, struct block *, w->block_count);
    struct block *last = w->blocks[graph->count] = NEW(w, struct block, 1);
    *last = (struct block){ .index = graph->count, .end = w->block_count, .peer = &graph->vertices[0]->block };
    for (uint32_t i = 0; i < graph->count; i++) {
        struct vertex *vertex = graph->vertices[i];
        struct block *block = &vertex->block;
        if (i) {
            block->index = vertex_of(block->dominator)->next_index;
            vertex_of(block->dominator)->next_index += vertex->size;
        }
        block->end = block->index + vertex->size;
        vertex->next_index = block->index + 1;
        w->blocks[block->index] = block;
        if (block->scalar && !block->successor_count)
            block->successors[block->successor_count++] = last;
    }
}

/* Whether lanes that were in the block's dominator can go past it. */
static bool can_be_passed(const struct widener *w, const struct block *block)
{
    for (uint32_t i = block->index; i-- > block->dominator->index;) {
        for (uint32_t j = 0; j < w->blocks[i]->successor_count; j++) {
            if (w->blocks[i]->successors[j]->index > block->index)
                return true;
        }
    }
    return false;
}

static void find_peers(const struct widener *w)
{
    for (uint32_t i = 1; i + 1 < w->block_count; i++) {
        struct block *block = w->blocks[i];
        if (!(block->loop && block->loop->header == block) && !can_be_passed(w, block))
            block->peer = block->dominator;
    }
}

bool analyse_flow(struct widener *w)
{
    uint32_t blocks = 0, instructions = 0;
    FOR_EACH_BLOCK (block, w->scalar_kernel) {
        blocks++;
        FOR_EACH_INSTRUCTION (instruction, block)
            instructions++;
    }
    lookup_create(w, blocks + instructions);
    /* Each block can add a turn. */
    struct graph graph = { w, NEW(w, struct vertex *, 2 * blocks), NEW(w, struct vertex *, blocks) };
    search(&graph, blocks);
    find_dominators(&graph);
    if (!loops_are_natural(&graph))
        return false;
    find_loops(&graph);
    put_in_order(&graph);
    find_peers(w);
    return true;
}
