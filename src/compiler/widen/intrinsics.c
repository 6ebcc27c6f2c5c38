/* LLVM's intrinsics that work on each lane by itself. */
#include "compiler/widen/emit.h"

#include <math.h>
#include <string.h>

struct intrinsic {
    const char *name;  /* Between "llvm." and the types. */
    uint32_t operands; /* Those that are widened. Any further one is a flag. */
};

static const struct intrinsic intrinsics[] = {
    { "fmuladd", 3 },   { "fma", 3 },        { "fabs", 1 },       { "sqrt", 1 },       { "minnum", 2 },
    { "maxnum", 2 },    { "minimum", 2 },    { "maximum", 2 },    { "copysign", 2 },   { "floor", 1 },
    { "ceil", 1 },      { "trunc", 1 },      { "rint", 1 },       { "nearbyint", 1 },  { "round", 1 },
    { "roundeven", 1 }, { "is.fpclass", 1 }, { "fptosi.sat", 1 }, { "fptoui.sat", 1 }, { "smin", 2 },
    { "smax", 2 },      { "umin", 2 },       { "umax", 2 },       { "abs", 1 },        { "ctlz", 1 },
    { "cttz", 1 },      { "ctpop", 1 },      { "bswap", 1 },      { "bitreverse", 1 }, { "fshl", 3 },
    { "fshr", 3 },      { "sadd", 2 },       { "uadd", 2 },       { "ssub", 2 },       { "usub", 2 },
    { "smul.with", 2 }, { "umul.with", 2 },
};

static const struct intrinsic *find_intrinsic(LLVMValueRef call)
{
    const char *name = ir_callee_name(call);
    if (strncmp(name, "llvm.", 5) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT(intrinsics); i++) {
        size_t length = strlen(intrinsics[i].name);
        if (!strncmp(name + 5, intrinsics[i].name, length) && name[5 + length] == '.')
            return LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, 0))) == LLVMVectorTypeKind ? NULL : &intrinsics[i];
    }
    return NULL;
}

bool is_elementwise_intrinsic(LLVMValueRef call) { return find_intrinsic(call); }

bool is_clamp(LLVMValueRef call)
{
    const struct intrinsic *intrinsic = find_intrinsic(call);
    return intrinsic && (!strcmp(intrinsic->name + 1, "min") || !strcmp(intrinsic->name + 1, "max"));
}

static LLVMValueRef splat_real(struct widener *w, LLVMValueRef like, double value)
{
    return splat(w, LLVMConstReal(LLVMGetElementType(LLVMTypeOf(like)), value));
}

/* LLVM would do this a lane at a time. */
static LLVMValueRef convert_saturating(struct widener *w, LLVMValueRef x, LLVMTypeRef integer, bool is_signed)
{
    LLVMBuilderRef b = w->b;
    if (LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(x))) == LLVMHalfTypeKind)
        x = LLVMBuildFPExt(b, x, vector_type(w, LLVMFloatTypeInContext(w->context)), "");
    int bits = (int)LLVMGetIntTypeWidth(integer) - is_signed;
    LLVMTypeRef type = vector_type(w, integer);
    LLVMValueRef low = splat_real(w, x, is_signed ? -ldexp(1, bits) : 0);
    LLVMValueRef raised = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGT, x, low, ""), x, low, "");
    LLVMValueRef result = LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, raised, type, "");
    LLVMValueRef too_large = LLVMBuildFCmp(b, LLVMRealOGE, x, splat_real(w, x, ldexp(1, bits)), "");
    result = LLVMBuildSelect(b, too_large, splat_integer(w, integer, UINT64_MAX >> (64 - bits)), result, "");
    if (!is_signed)
        return result;
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealORD, x, x, ""), result, LLVMConstNull(type), "");
}

static LLVMValueRef with_sign_of(struct widener *w, LLVMValueRef x, LLVMValueRef sign)
{
    return ir_intrinsic(w->b, "llvm.copysign", (LLVMValueRef[]){ x, sign }, 2);
}

/* SSE2 has no instruction for these, and LLVM would call the C library for each lane. NULL for other intrinsics. */
static LLVMValueRef round_without_instruction(struct widener *w, const char *name, LLVMValueRef x)
{
    LLVMBuilderRef b = w->b;
    bool down = !strcmp(name, "floor"), up = !strcmp(name, "ceil"), inward = !strcmp(name, "trunc");
    if (!down && !up && !inward && strcmp(name, "rint") != 0)
        return NULL;
    LLVMValueRef size = ir_intrinsic(b, "llvm.fabs", &x, 1), whole = splat_real(w, x, 0x1p23);
    LLVMValueRef target = inward ? size : x;
    LLVMValueRef nearest = with_sign_of(w, LLVMBuildFSub(b, LLVMBuildFAdd(b, size, whole, ""), whole, ""), target);
    if (down || up || inward) {
        LLVMValueRef beyond = LLVMBuildFCmp(b, up ? LLVMRealOLT : LLVMRealOGT, nearest, target, "");
        nearest = LLVMBuildFAdd(b, nearest,
                                LLVMBuildSelect(b, beyond, splat_real(w, x, up ? 1 : -1), splat_real(w, x, 0), ""), "");
    }
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOLT, size, whole, ""), with_sign_of(w, nearest, x), x, "");
}

bool emit_intrinsic(struct widener *w, struct node *node)
{
    const struct intrinsic *intrinsic = find_intrinsic(node->instruction);
    if (!intrinsic)
        return false;
    LLVMValueRef arguments[3] = { 0 };
    unsigned count = LLVMGetNumArgOperands(node->instruction);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef value = operand(node, i);
        LLVMTypeRef type = LLVMTypeOf(value);
        /* A boolean flag only allows poison. */
        arguments[i] = i < intrinsic->operands ? to_plain(w, wide_of(w, value), type)
                       : type == w->i1         ? LLVMConstNull(type)
                                               : value;
    }
    LLVMValueRef result = NULL;
    if (w->isa == ISA_SSE2 && LLVMGetTypeKind(LLVMTypeOf(node->instruction)) == LLVMFloatTypeKind)
        result = round_without_instruction(w, intrinsic->name, arguments[0]);
    if (!strncmp(intrinsic->name, "fpto", 4)) {
        result = convert_saturating(w, arguments[0], LLVMTypeOf(node->instruction), intrinsic->name[4] == 's');
    } else if (!result) {
        LLVMTypeRef overload = LLVMTypeOf(arguments[0]);
        unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(node->instruction));
        result = ir_call(w->b, LLVMGetIntrinsicDeclaration(w->module, id, &overload, 1), arguments, count);
    }
    uint32_t parts = leaf_count(LLVMTypeOf(node->instruction));
    node->parts = NEW(w, LLVMValueRef, parts);
    for (uint32_t i = 0; i < parts; i++)
        node->parts[i] = from_plain(w, parts > 1 ? LLVMBuildExtractValue(w->b, result, i, "") : result);
    return true;
}
