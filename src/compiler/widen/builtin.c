#include "compiler/widen/builtin.h"

#include <math.h>
#include <string.h>

enum builtin builtin_of_function(LLVMValueRef function)
{
    static const struct {
        const char *name;
        enum builtin builtin;
    } builtins[] = {
        { "lane_memory", BUILTIN_LANE_MEMORY }, { "wave_call", BUILTIN_CALL },
        { "wave_size", BUILTIN_SIZE },          { "wave_assume_full", BUILTIN_ASSUME_FULL },
        { "wave_lane", BUILTIN_LANE },          { "wave_ballot", BUILTIN_BALLOT },
        { "wave_first", BUILTIN_FIRST },        { "wave_read", BUILTIN_READ },
        { "wave_reduce_i32", BUILTIN_REDUCE },  { "wave_reduce_i64", BUILTIN_REDUCE },
        { "wave_reduce_f32", BUILTIN_REDUCE },  { "wave_reduce_f64", BUILTIN_REDUCE },
        { "wave_prefix_i32", BUILTIN_PREFIX },  { "wave_prefix_i64", BUILTIN_PREFIX },
        { "wave_prefix_f32", BUILTIN_PREFIX },  { "wave_prefix_f64", BUILTIN_PREFIX },
        { "quad_load", BUILTIN_QUAD_LOAD },     { "quad_store", BUILTIN_QUAD_STORE },
    };
    if (!LLVMIsAFunction(function) || LLVMGetIntrinsicID(function))
        return BUILTIN_NONE;
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    for (size_t i = 0; i < COUNT(builtins); i++) {
        if (!strcmp(name, builtins[i].name))
            return builtins[i].builtin;
    }
    return BUILTIN_NONE;
}

enum builtin builtin_called(LLVMValueRef value)
{
    return LLVMIsACallInst(value) ? builtin_of_function(LLVMGetCalledValue(value)) : BUILTIN_NONE;
}

LLVMValueRef wave_identity(enum wave_operation operation, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind) {
        static const double reals[] = { [WAVE_PRODUCT] = 1, [WAVE_MIN] = INFINITY, [WAVE_MAX] = -INFINITY };
        return LLVMConstReal(type, operation < COUNT(reals) ? reals[operation] : 0);
    }
    uint64_t sign = 1ull << (LLVMGetIntTypeWidth(type) - 1);
    switch (operation) {
    case WAVE_PRODUCT:
        return LLVMConstInt(type, 1, false);
    case WAVE_MIN:
        return LLVMConstInt(type, sign - 1, false);
    case WAVE_MAX:
        return LLVMConstInt(type, sign, false);
    case WAVE_UMIN:
    case WAVE_AND:
        return LLVMConstAllOnes(type);
    default:
        return LLVMConstNull(type);
    }
}

LLVMTypeRef wave_function_type(LLVMContextRef context)
{
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
    LLVMTypeRef parameters[] = { pointer, pointer, pointer, pointer, LLVMInt64TypeInContext(context) };
    return LLVMFunctionType(LLVMVoidTypeInContext(context), parameters, COUNT(parameters), false);
}
