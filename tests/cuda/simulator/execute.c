/* Threads take turns. Each runs until it waits for its warp or its block, or has had its share of instructions. */
#include "execute.h"

#include "arithmetic.h"
#include "memory.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { LANES = 32, THREADS_MAX = 1024, STACK_BYTES = (4 << 20) + 4160, TURN_INSTRUCTIONS = 20000, GARBAGE = 0xcd };

struct frame {
    struct frame *caller;
    const struct function *function;
    const struct instruction *call;
    uint8_t *variables;
    uint64_t registers[];
};

struct thread {
    enum { RUNNING, WAITING, EXITED } state;
    const struct instruction *next; /* While it waits, the instruction that it waits at. */
    struct frame *frame;
    uint8_t *stack;
    uint32_t specials[SPECIAL_COUNT];
};

static struct thread threads[THREADS_MAX];
static uint32_t thread_count;
static jmp_buf way_out;

static _Noreturn void fault(const struct thread *thread, const char *problem, uint64_t value)
{
    const char *text = thread->next->text;
    fprintf(stderr, "simulated GPU: block %u, thread %td: %s (0x%lx) at: %.*s\n", thread->specials[CTAID],
            thread - threads, problem, value, (int)strcspn(text, ";"), text);
    longjmp(way_out, 1);
}

INLINE uint64_t value_of(const struct thread *thread, const struct operand *operand)
{
    if (LIKELY(operand->kind == REGISTER))
        return thread->frame->registers[operand->index] + operand->offset;
    if (operand->kind != SPECIAL)
        return operand->offset + (operand->kind == IN_FRAME ? (uintptr_t)thread->frame->variables : 0);
    struct timespec now;
    if (operand->index != GLOBALTIMER || clock_gettime(CLOCK_MONOTONIC, &now))
        return thread->specials[operand->index];
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

INLINE uint64_t source(const struct thread *thread, uint32_t i) { return value_of(thread, &thread->next->operands[i]); }
INLINE uint64_t *result(const struct thread *thread, uint32_t i)
{
    return &thread->frame->registers[thread->next->operands[i].index];
}

static uint8_t *reach(const struct thread *thread, uint32_t operand, uint32_t bytes)
{
    uint64_t address = source(thread, operand),
             end = (uintptr_t)thread->frame->variables + thread->frame->function->frame_bytes;
    if (address % bytes)
        fault(thread, "a misaligned address", address);
    uint8_t *data = address >= (uintptr_t)thread->stack && address + bytes <= end ? (uint8_t *)address
                                                                                  : region_reach(address, bytes);
    if (!data)
        fault(thread, "an address outside every allocation", address);
    return data;
}

static uint64_t load(const uint8_t *data, struct type type)
{
    uint64_t value = 0;
    memcpy(&value, data, type.bits / 8);
    return as_type(type, value);
}

static void access(const struct thread *thread)
{
    const struct instruction *i = thread->next;
    uint32_t bytes = i->type.bits / 8, count = i->operation == OP_atom ? 1 : i->count - 1;
    uint8_t *data = reach(thread, i->operation == OP_st ? 0 : count, count * bytes);
    for (uint32_t k = 0; k < count; k++, data += bytes) {
        uint64_t old = i->operation == OP_st ? 0 : load(data, i->type);
        if (i->operation != OP_ld) {
            uint64_t value = i->operation == OP_st
                                 ? source(thread, k + 1)
                                 : compute_atomic(i, old, source(thread, 2), source(thread, i->count - 1));
            memcpy(data, &value, bytes);
        }
        if (i->operation != OP_st)
            *result(thread, k) = old;
    }
}

/* It also packs several sources into one result, or splits one into several. */
static void move(const struct thread *thread)
{
    const struct instruction *i = thread->next;
    uint32_t sources = i->count - i->results;
    uint64_t value = 0;
    for (uint32_t k = 0; k < sources; k++)
        value |= as_type((struct type){ 'b', i->type.bits / sources }, source(thread, i->results + k))
                 << k * i->type.bits / sources;
    for (uint32_t k = 0; k < i->results; k++)
        *result(thread, k) = value >> k * i->type.bits / i->results;
}

static struct frame *push_frame(const struct thread *thread, const struct function *function)
{
    const struct frame *caller = thread->frame;
    struct frame *frame =
        (void *)align_up((uintptr_t)(caller ? caller->variables + caller->function->frame_bytes : thread->stack), 16);
    uint8_t *variables = (uint8_t *)align_up((uintptr_t)&frame->registers[function->registers], 64);
    if (variables + function->frame_bytes > thread->stack + STACK_BYTES)
        fault(thread, "the stack overflows", STACK_BYTES);
    *frame = (struct frame){ thread->frame, function, thread->next, memset(variables, GARBAGE, function->frame_bytes) };
    return frame;
}

static void call(struct thread *thread)
{
    const struct instruction *i = thread->next;
    struct frame *frame = push_frame(thread, i->callee);
    for (uint32_t k = 0; k < i->callee->parameter_count; k++)
        memcpy(frame->variables + i->callee->parameters[k].offset, (void *)source(thread, i->results + k),
               i->callee->parameters[k].index);
    thread->frame = frame;
    thread->next = i->callee->code;
}

static void return_from(struct thread *thread, const struct frame *frame)
{
    thread->frame = frame->caller;
    thread->next = frame->call;
    if (frame->call->results)
        memcpy((void *)source(thread, 0), frame->variables + frame->function->result.offset,
               frame->function->result.index);
}

static void take_turn(struct thread *thread)
{
    for (int left = TURN_INSTRUCTIONS; left--;) {
        const struct instruction *i = thread->next;
        if (i->guarded && (thread->frame->registers[i->guard] & 1) == i->negated) {
            thread->next++;
            continue;
        }
        switch (i->operation) {
        case OP_mov:
        case OP_cvta:
            move(thread);
            break;
        case OP_ld:
        case OP_st:
        case OP_atom:
            access(thread);
            break;
        case OP_bra:
            thread->next = i->target;
            continue;
        case OP_call:
            call(thread);
            continue;
        case OP_ret:
        case OP_exit:
            if (i->operation == OP_exit || !thread->frame->caller) {
                thread->state = EXITED;
                return;
            }
            return_from(thread, thread->frame);
            break;
        case OP_trap:
            fault(thread, "a trap", 0);
        case OP_membar:
        case OP_fence:
        case OP_nanosleep:
            break;
        case OP_bar:
        case OP_shfl:
        case OP_vote:
        case OP_match:
        case OP_redux:
        case OP_activemask:
            thread->state = WAITING;
            return;
        default: {
            uint64_t sources[4] = { 0 };
            for (uint32_t k = 1; k < i->count; k++)
                sources[k - 1] = source(thread, k);
            *result(thread, 0) = compute(i, sources);
        }
        }
        thread->next++;
    }
}

static bool at_block_barrier(const struct thread *thread)
{
    return thread->state == WAITING && thread->next->operation == OP_bar && !HAS(thread->next, warp);
}

static uint32_t member_mask(const struct thread *thread) { return source(thread, thread->next->count - 1); }

/* The lanes with which this one can go on now, or 0. */
static uint32_t ready_lanes(const struct thread *warp, uint32_t lane)
{
    const struct thread *thread = &warp[lane];
    bool any = thread->next->operation == OP_activemask;
    uint32_t mask = any ? ~0u : member_mask(thread), lanes = 0;
    if (!(mask >> lane & 1))
        fault(thread, "a lane is not in its own mask", mask);
    for (uint32_t k = 0; k < LANES; k++) {
        if (!(mask >> k & 1) || warp[k].state == EXITED)
            continue;
        bool with_it = warp[k].state == WAITING && !at_block_barrier(&warp[k]) &&
                       (any ? warp[k].next == thread->next
                            : warp[k].next->operation == thread->next->operation && member_mask(&warp[k]) == mask);
        if (!with_it && !any)
            return 0;
        lanes |= (uint32_t)with_it << k;
    }
    return lanes;
}

static uint64_t warp_result(const struct thread *warp, uint32_t lane, uint32_t lanes, const uint64_t *values)
{
    const struct instruction *i = warp[lane].next;
    if (i->operation == OP_shfl) {
        uint32_t b = source(&warp[lane], 2) % LANES;
        uint32_t from = HAS(i, up) ? lane - b : HAS(i, down) ? lane + b : HAS(i, bfly) ? lane ^ b : b;
        return from >= LANES ? values[lane] : lanes >> from & 1 ? values[from] : GARBAGE * 0x01010101u;
    }
    if (i->operation == OP_redux) {
        uint64_t total = values[__builtin_ctz(lanes)];
        for (uint32_t left = lanes & (lanes - 1); left; left &= left - 1)
            total = compute_atomic(i, total, values[__builtin_ctz(left)], 0);
        return total;
    }
    uint32_t set = 0;
    for (uint32_t k = 0; k < LANES; k++)
        set |= (uint32_t)(i->operation == OP_vote ? values[k] & 1 : !as_type(i->type, values[k] ^ values[lane])) << k;
    set &= lanes;
    return i->operation == OP_activemask ? lanes : i->type.kind != 'p' ? set : HAS(i, all) ? set == lanes : set != 0;
}

static bool serve_warp(struct thread *warp)
{
    bool served = false;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t lanes = warp[lane].state == WAITING && !at_block_barrier(&warp[lane]) ? ready_lanes(warp, lane) : 0;
        uint64_t values[LANES] = { 0 };
        for (uint32_t left = lanes; left; left &= left - 1)
            values[__builtin_ctz(left)] =
                warp[__builtin_ctz(left)].next->count > 1 ? source(&warp[__builtin_ctz(left)], 1) : 0;
        for (uint32_t left = lanes; left; left &= left - 1) {
            struct thread *thread = &warp[__builtin_ctz(left)];
            if (thread->next->operation != OP_bar)
                *result(thread, 0) = warp_result(warp, __builtin_ctz(left), lanes, values);
            thread->next++;
            thread->state = RUNNING;
            served = true;
        }
    }
    return served;
}

/* False when every thread has exited. */
static bool open_barrier(void)
{
    bool opened = false;
    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state == EXITED)
            continue;
        if (!at_block_barrier(thread))
            fault(thread, "a warp waits for lanes that never come", member_mask(thread));
        thread->next++;
        thread->state = RUNNING;
        opened = true;
    }
    return opened;
}

static void run_block(void)
{
    for (bool busy = true; busy || open_barrier();) {
        busy = false;
        for (struct thread *warp = threads; warp < threads + thread_count; warp += LANES) {
            for (struct thread *thread = warp + LANES; thread-- > warp;) {
                if (thread->state == RUNNING)
                    take_turn(thread);
                busy |= thread->state == RUNNING;
            }
            busy |= serve_warp(warp);
        }
    }
}

static void set_place(uint32_t *specials, uint32_t at, uint64_t index, const uint32_t size[3])
{
    for (int axis = 0; axis < 3; index /= size[axis++]) {
        specials[at + axis] = index % size[axis];
        specials[at + 3 + axis] = size[axis];
    }
}

static bool run_blocks(const struct function *entry, const uint32_t blocks[3], const uint32_t size[3],
                       uint32_t shared_bytes)
{
    static uint8_t *stacks;
    if (!stacks)
        stacks = mmap(NULL, (size_t)THREADS_MAX * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (setjmp(way_out))
        return false;
    thread_count = size[0] * size[1] * size[2];
    for (uint64_t block = 0; block < (uint64_t)blocks[0] * blocks[1] * blocks[2]; block++) {
        memset(shared_memory + STATIC_SHARED_BYTES, GARBAGE, shared_bytes);
        for (uint32_t i = 0; i < align_up(thread_count, LANES); i++) {
            struct thread *thread = &threads[i];
            *thread = (struct thread){ i < thread_count ? RUNNING : EXITED, entry->code,
                                       .stack = stacks + (size_t)i * STACK_BYTES };
            thread->frame = push_frame(thread, entry);
            thread->specials[LANEID] = i % LANES;
            set_place(thread->specials, TID, i, size);
            set_place(thread->specials, CTAID, block, blocks);
        }
        run_block();
    }
    return true;
}

bool execute(const struct function *entry, const uint32_t blocks[3], const uint32_t threads_in_block[3],
             uint32_t shared_bytes)
{
    memset(shared_memory, GARBAGE, STATIC_SHARED_BYTES);
    region_add((uintptr_t)shared_memory, STATIC_SHARED_BYTES + shared_bytes);
    region_add((uintptr_t)kernel_arguments, ARGUMENT_BYTES);
    bool finished = run_blocks(entry, blocks, threads_in_block, shared_bytes);
    region_remove((uintptr_t)kernel_arguments);
    region_remove((uintptr_t)shared_memory);
    return finished;
}
