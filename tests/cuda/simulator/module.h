/* A stand-in for NVIDIA's driver that interprets PTX, so that the CUDA back end can be tested and debugged without a
 * GPU. It knows the instructions that LLVM writes. It checks every access against the allocations, and for alignment,
 * and it lets the lanes of a warp drift apart as far as PTX allows.
 *
 * This file describes a parsed module. */
#pragma once

#include "util/base.h"

// clang-format off
#define OPERATIONS(X) \
    X(mov) X(cvta) X(ld) X(st) X(atom) X(cvt) X(setp) X(selp) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(min) \
    X(max) X(abs) X(neg) X(and) X(or) X(xor) X(not) X(shl) X(shr) X(shf) X(bfe) X(bfi) X(prmt) X(popc) X(clz) X(brev) \
    X(sqrt) X(rsqrt) X(rcp) X(sin) X(cos) X(ex2) X(lg2) X(bra) X(call) X(ret) X(exit) X(trap) X(membar) X(fence) X(nanosleep) \
    X(bar) X(shfl) X(vote) X(match) X(activemask) X(redux) X(set) X(bfind) X(dp4a)
/* What may follow an operation's name, besides types. Other words are without effect here, and are listed too. */
#define MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(hi) X(wide) X(ftz) \
    X(sat) X(rni) X(rzi) X(rmi) X(rpi) X(rz) X(rm) X(rp) X(l) X(add) X(and) X(or) X(xor) X(min) X(max) X(exch) X(cas) \
    X(warp) X(up) X(down) X(bfly) X(any) X(all) X(NaN) X(relu)
#define IGNORED_MODIFIERS \
    " lo rn approx full uni sync param local shared global const nc volatile to v2 v4 gl cta sys wrap r idx ballot " \
    "acq_rel gpu "
// clang-format on

#define AS_OPERATION(name) OP_##name,
#define AS_MODIFIER(name) MOD_##name,
enum operation { OPERATIONS(AS_OPERATION) };
enum modifier { MODIFIERS(AS_MODIFIER) };
#define HAS(instruction, name) ((instruction)->modifiers >> MOD_##name & 1)

/* 'b', 'u', 's', 'f', or 'p' for a predicate. */
struct type {
    char kind;
    uint8_t bits;
    bool paired; /* Two halves in a word. */
};

/* The special registers. Each of the first four has an x, a y and a z. */
enum special { TID, NTID = 3, CTAID = 6, NCTAID = 9, LANEID = 12, GLOBALTIMER, SPECIAL_COUNT };

/* `offset` is added to it. A number or a global address is only an offset. */
struct operand {
    enum { NUMBER, REGISTER, IN_FRAME, SPECIAL } kind;
    uint32_t index; /* For what is in the frame, its size. */
    uint64_t offset;
};

/* Braces and brackets are dropped, so a vector is several operands. */
struct instruction {
    enum operation operation;
    struct type type, from;
    uint8_t count, results; /* Operands, and how many of them stand before the first comma outside braces. */
    bool guarded, negated;
    uint32_t guard;
    uint64_t modifiers;
    struct operand *operands;
    union {
        const struct instruction *target;
        struct function *callee;
    };
    const char *text;
};

enum { PARAMETERS_MAX = 32 };

struct function {
    struct instruction *code;
    uint32_t length, registers, frame_bytes;
    uint32_t parameter_count;
    struct operand result, parameters[PARAMETERS_MAX];
    uint32_t max_threads;
};

enum { ARGUMENT_BYTES = 4096, SHARED_BYTES = 228 << 10, STATIC_SHARED_BYTES = 48 << 10 };

/* Only one block runs at a time, so these have fixed addresses. Dynamic shared memory follows the static part. */
extern uint8_t kernel_arguments[ARGUMENT_BYTES], shared_memory[SHARED_BYTES];

struct module {
    struct function *entry;
    uint32_t argument_bytes;
    struct piece *pieces;
};

/* Gives NULL, and the reason, for text that it cannot read. */
struct module *module_parse(const char *text, char *error, size_t error_size);
void module_free(struct module *module);
