/* The instructions that compute each component of their results from the same component of their sources. */
#include "compiler/sm5/decoder.h"

enum { SOURCES_MAX = 4 };

/* Computes one lane of the results from that lane of the sources, `x`. */
typedef void lane_function(struct decoder *d, const struct rule *rule, const LLVMValueRef *x, LLVMValueRef *results);

static bool is_conditional(const struct instruction *in)
{
    return in->rule->decode == sm5_decode_move && in->rule->sources == 3;
}

/* Between doubles and 32-bit values, the lanes that the mask asks for are counted from the first. */
static uint32_t lanes_of(const struct rule *rule, uint32_t mask)
{
    uint32_t lanes = rule->result_type == TYPE_DOUBLE ? (mask & 3 ? 1 : 0) | (mask & 12 ? 2 : 0) : mask;
    bool converts = (rule->source_type == TYPE_DOUBLE) != (rule->result_type == TYPE_DOUBLE);
    return converts ? ((1u << __builtin_popcount(lanes)) - 1) & 3 : lanes;
}

static void store_lanes(struct decoder *d, const struct instruction *in, const struct operand *destination,
                        const LLVMValueRef values[4])
{
    uint32_t width = in->rule->result_type == TYPE_DOUBLE ? 2 : 1, lanes = lanes_of(in->rule, destination->mask);
    LLVMValueRef words[4];
    for (uint32_t c = 0; c < 4; c += width) {
        words[c] = words[c + width - 1] = sm5_int(d, 0);
        if (!(destination->mask >> c & (2 * width - 1)) || !lanes)
            continue;
        words[c] = sm5_saturate(d, in, values[__builtin_ctz(lanes)]);
        lanes &= lanes - 1;
        if (width == 2) {
            LLVMValueRef bits = LLVMBuildBitCast(d->b, words[c], d->i64, "");
            words[c] = LLVMBuildTrunc(d->b, bits, d->i32, "");
            words[c + 1] =
                LLVMBuildTrunc(d->b, LLVMBuildLShr(d->b, bits, LLVMConstInt(d->i64, 32, false), ""), d->i32, "");
        }
    }
    sm5_store(d, destination, words);
}

static void for_each_lane(struct decoder *d, const struct instruction *in, lane_function *compute)
{
    const struct rule *rule = in->rule;
    uint32_t lanes = lanes_of(rule, in->operands[0].mask | in->operands[rule->destinations - 1].mask);
    d->uses_doubles |= rule->source_type == TYPE_DOUBLE || rule->result_type == TYPE_DOUBLE;
    LLVMValueRef sources[SOURCES_MAX][4], results[2][4] = { 0 };
    for (uint32_t i = 0; i < rule->sources; i++)
        sm5_load(d, &in->sources[i], i == 0 && is_conditional(in) ? TYPE_INT : rule->source_type, lanes, sources[i]);
    for (; lanes; lanes &= lanes - 1) {
        uint32_t index = __builtin_ctz(lanes);
        LLVMValueRef x[SOURCES_MAX], pair[2] = { 0 };
        for (uint32_t i = 0; i < rule->sources; i++)
            x[i] = sources[i][index];
        compute(d, rule, x, pair);
        results[0][index] = pair[0];
        results[1][index] = pair[1];
    }
    for (uint32_t i = 0; i < rule->destinations; i++)
        store_lanes(d, in, &in->operands[i], results[i]);
}

/* The builder would fold a literal by LLVM's rules, in which a division by zero or a float out of range has no value.
 */
static LLVMValueRef opaque(struct decoder *d, LLVMValueRef value)
{
    return LLVMIsConstant(value) ? LLVMBuildFreeze(d->b, value, "") : value;
}

/* Defines the decoder of an instruction by its lane_function, whose body follows. */
#define LANEWISE(name)                                                                                      \
    static lane_function name;                                                                              \
    void sm5_decode_##name(struct decoder *d, const struct instruction *in) { for_each_lane(d, in, name); } \
    static void name(struct decoder *d, const struct rule *rule, const LLVMValueRef *x, LLVMValueRef *results)

LANEWISE(binary) { results[0] = LLVMBuildBinOp(d->b, rule->detail, x[0], x[1], ""); }

LANEWISE(shift)
{
    results[0] = LLVMBuildBinOp(d->b, rule->detail, x[0], LLVMBuildAnd(d->b, x[1], sm5_int(d, 31), ""), "");
}

LANEWISE(cast) { results[0] = LLVMBuildCast(d->b, rule->detail, opaque(d, x[0]), d->types[rule->result_type], ""); }

LANEWISE(compare)
{
    LLVMValueRef holds = rule->source_type == TYPE_INT ? LLVMBuildICmp(d->b, rule->detail, x[0], x[1], "")
                                                       : LLVMBuildFCmp(d->b, rule->detail, x[0], x[1], "");
    results[0] = LLVMBuildSExt(d->b, holds, d->i32, "");
}

/* The two conversions of half floats have no overload. */
LANEWISE(operation)
{
    LLVMTypeRef type = d->types[rule->result_type];
    results[0] =
        sm5_call(d, rule->detail, rule->source_type == rule->result_type ? type : NULL, type, x, rule->sources);
}

/* 0 - x, ~0 ^ x or 1 / x. */
LANEWISE(invert)
{
    LLVMValueRef left = rule->detail == LLVMFDiv ? LLVMConstReal(LLVMTypeOf(x[0]), 1)
                                                 : sm5_int(d, rule->detail == LLVMXor ? UINT32_MAX : 0);
    results[0] = LLVMBuildBinOp(d->b, rule->detail, left, x[0], "");
}

/* mov, movc and swapc. */
LANEWISE(move)
{
    results[0] = x[0];
    for (uint32_t i = 0; i < rule->destinations && rule->sources == 3; i++) {
        uint32_t taken = i + 1 < rule->destinations ? 2 : 1;
        results[i] = LLVMBuildSelect(d->b, LLVMBuildIsNotNull(d->b, x[0], ""), x[taken], x[3 - taken], "");
    }
}

LANEWISE(multiply)
{
    LLVMValueRef product = LLVMBuildMul(d->b, LLVMBuildCast(d->b, rule->detail, x[0], d->i64, ""),
                                        LLVMBuildCast(d->b, rule->detail, x[1], d->i64, ""), "");
    results[0] = LLVMBuildTrunc(d->b, LLVMBuildLShr(d->b, product, LLVMConstInt(d->i64, 32, false), ""), d->i32, "");
    results[1] = LLVMBuildMul(d->b, x[0], x[1], "");
}

LANEWISE(divide)
{
    results[0] = LLVMBuildUDiv(d->b, opaque(d, x[0]), x[1], "");
    results[1] = LLVMBuildURem(d->b, opaque(d, x[0]), x[1], "");
}

LANEWISE(carry)
{
    results[0] = LLVMBuildBinOp(d->b, rule->detail, x[0], x[1], "");
    LLVMValueRef wrapped = LLVMBuildICmp(d->b, LLVMIntULT, rule->detail == LLVMAdd ? results[0] : x[0], x[1], "");
    results[1] = LLVMBuildZExt(d->b, wrapped, d->i32, "");
}

LANEWISE(sine_cosine)
{
    results[0] = SM5_CALL(d, OP_Sin, d->f32, d->f32, x[0]);
    results[1] = SM5_CALL(d, OP_Cos, d->f32, d->f32, x[0]);
}

LANEWISE(check_access)
{
    results[0] = LLVMBuildSExt(d->b, SM5_CALL(d, OP_CheckAccessFullyMapped, d->i32, d->i1, x[0]), d->i32, "");
}

void sm5_decode_dot(struct decoder *d, const struct instruction *in)
{
    uint32_t count = 2 + in->rule->detail - OP_Dot2;
    LLVMValueRef terms[8];
    for (uint32_t i = 0; i < 2; i++)
        sm5_load(d, &in->sources[i], TYPE_FLOAT, (1u << count) - 1, terms + i * count);
    LLVMValueRef sum = sm5_saturate(d, in, sm5_call(d, in->rule->detail, d->f32, d->f32, terms, 2 * count));
    sm5_store(d, &in->operands[0], (LLVMValueRef[]){ sum, sum, sum, sum });
}
