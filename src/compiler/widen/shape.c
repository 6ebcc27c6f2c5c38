/* Guesses how a value changes from lane to lane. Code that acts on a guess checks it first, so a wrong one only costs
 * time. That lets a guess pass through clamps, bounds checks and phis. */
#include "compiler/widen/memory.h"

static const struct shape unknown = { 1, 0 };

struct shape shape_of(const struct widener *w, LLVMValueRef value)
{
    const struct node *node = node_of(w, value);
    return !node || !node->varying ? (struct shape){ w->lanes, 0 } : node->shape.run ? node->shape : unknown;
}

static struct shape sum(struct shape a, struct shape b, int64_t factor)
{
    return (struct shape){ MIN(a.run, b.run), a.step + b.step * (uint32_t)factor };
}

struct shape shape_of_address(const struct widener *w, const struct address *address)
{
    struct shape shape = shape_of(w, address->base);
    for (uint32_t i = 0; i < address->term_count; i++)
        shape = sum(shape, shape_of(w, address->terms[i].index), address->terms[i].scale);
    return shape;
}

/* Ends the runs where they would reach a multiple of the divisor. */
static struct shape between_multiples(struct shape shape, uint64_t divisor)
{
    uint64_t run = (divisor & -divisor) / shape.step;
    return run && !(run & (run - 1)) ? (struct shape){ MIN(shape.run, run), shape.step } : unknown;
}

static struct shape quotient(struct shape shape, uint64_t divisor)
{
    if (shape.step % divisor == 0)
        return (struct shape){ shape.run, shape.step / divisor };
    return (struct shape){ between_multiples(shape, divisor).run, 0 };
}

/* The shape steps, and the constant is not zero. */
static struct shape with_constant(LLVMOpcode opcode, struct shape shape, uint64_t constant)
{
    uint64_t lowest = constant & -constant;
    switch (opcode) {
    case LLVMMul:
        return (struct shape){ shape.run, shape.step * constant };
    case LLVMShl:
        return (struct shape){ shape.run, shape.step << (constant & 31) };
    case LLVMLShr:
    case LLVMAShr:
        return quotient(shape, 1ull << (constant & 63));
    case LLVMUDiv:
    case LLVMSDiv:
        return quotient(shape, constant);
    case LLVMURem:
    case LLVMSRem:
        return between_multiples(shape, constant);
    case LLVMAnd:
        return shape.step % lowest ? quotient(shape, lowest)
                                   : between_multiples(shape, (constant + lowest) | 1ull << 62);
    default:
        return unknown;
    }
}

/* For a choice between values: most lanes are not the ones that are clamped or out of bounds. */
static struct shape likeliest(const struct widener *w, const struct node *node, int first, int end)
{
    struct shape shape = unknown;
    for (int i = first; i < end; i++) {
        struct shape other = shape_of(w, operand(node, i));
        if (other.run > 1 && other.step)
            return other;
        if (shape.run == 1 && is_varying(w, operand(node, i)))
            shape = other;
    }
    return shape;
}

static struct shape guess(struct widener *w, const struct node *node)
{
    if (node->builtin == BUILTIN_LANE)
        return (struct shape){ w->lanes, 1 };
    if (node->opcode == LLVMPHI)
        return likeliest(w, node, 0, LLVMGetNumOperands(node->instruction));
    if (node->opcode == LLVMSelect)
        return likeliest(w, node, 1, 3);
    if (node->opcode == LLVMGetElementPtr) {
        struct address address = address_of(w, node->instruction);
        return shape_of_address(w, &address);
    }
    bool is_call = node->opcode == LLVMCall;
    if ((is_call && !is_elementwise_intrinsic(node->instruction)) || node->opcode == LLVMAtomicRMW ||
        node->opcode == LLVMAtomicCmpXchg || space_of(w, operand(node, 0)) & SPACE_LANE)
        return unknown;

    struct shape all = { w->lanes, 0 };
    bool steps = false;
    for (int i = 0, count = LLVMGetNumOperands(node->instruction); i < count; i++) {
        struct shape one = shape_of(w, operand(node, i));
        all = sum(all, one, node->opcode == LLVMSub && i ? -1 : 1);
        steps |= one.step != 0;
    }
    if (all.run == 1)
        return unknown;
    if (!steps)
        return all;
    switch (node->opcode) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        return all;
    case LLVMCall:
        return is_clamp(node->instruction) ? likeliest(w, node, 0, 2) : unknown;
    default:
        if (LLVMIsABinaryOperator(node->instruction) && ir_integer(operand(node, 1)))
            return with_constant(node->opcode, all, ir_integer(operand(node, 1)));
        return unknown;
    }
}

void guess_shapes(struct widener *w)
{
    for (uint32_t i = 0; i < w->block_count; i++) {
        struct block *block = w->blocks[i];
        for (uint32_t j = 0; block->scalar && j < block->phi_count + block->node_count; j++) {
            if (block->phis[j].varying)
                block->phis[j].shape = guess(w, &block->phis[j]);
        }
    }
}
