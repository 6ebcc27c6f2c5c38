/* Walks a shader model 5 program, and holds what all parts of the decoder use. */
#include "compiler/sm5/sm5.h"

#include "compiler/sm5/decoder.h"
#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>

enum { HEADER_TOKENS = 2, ARGUMENTS_MAX = 17 };

void sm5_fail(struct decoder *d, const char *format, ...)
{
    if (FAILED(d->status))
        return;
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (d->instruction && d->instruction->rule)
        d->status = FAIL(E_INVALIDARG, "%s: the shader's instruction %s, at token %u, %s", d->what,
                         d->instruction->rule->name, d->position, reason);
    else
        d->status = FAIL(E_INVALIDARG, "%s: the shader %s", d->what, reason);
}

void *sm5_out_of_memory(struct decoder *d)
{
    if (SUCCEEDED(d->status))
        d->status = FAIL(E_OUTOFMEMORY, "%s: no memory to decode the shader", d->what);
    return NULL;
}

void *sm5_alloc(struct decoder *d, size_t size)
{
    void *memory = holdings_alloc(&d->holdings, size);
    return memory ? memory : sm5_out_of_memory(d);
}

LLVMValueRef sm5_call(struct decoder *d, enum opcode opcode, LLVMTypeRef overload, LLVMTypeRef result,
                      const LLVMValueRef *arguments, uint32_t count)
{
    LLVMValueRef values[ARGUMENTS_MAX + 1] = { sm5_int(d, opcode) };
    LLVMTypeRef types[ARGUMENTS_MAX + 1] = { d->i32 };
    for (uint32_t i = 0; i < count; i++)
        types[i + 1] = LLVMTypeOf(values[i + 1] = arguments[i]);
    char name[32];
    snprintf(name, sizeof name, overload ? "dx.op.%u.%c%u" : "dx.op.%u", opcode,
             overload && ir_is_float(overload) ? 'f' : 'i', overload ? ir_scalar_bits(overload) : 0);
    LLVMValueRef function = LLVMGetNamedFunction(d->module, name);
    LLVMTypeRef type = LLVMFunctionType(result, types, count + 1, false);
    return LLVMBuildCall2(d->b, type, function ? function : LLVMAddFunction(d->module, name, type), values, count + 1,
                          "");
}

LLVMTypeRef sm5_struct(struct decoder *d, LLVMTypeRef member, uint32_t count, bool status)
{
    LLVMTypeRef members[] = { member, member, member, member, d->i32 };
    return LLVMStructTypeInContext(d->context, members, count + status, false);
}

void sm5_decode_nothing(struct decoder *d, const struct instruction *in) {}

void sm5_decode_refuse(struct decoder *d, const struct instruction *in)
{
    sm5_fail(d, "does not exist in Direct3D 12, which has no interfaces or class linkage");
}

static void open_module(struct decoder *d, LLVMContextRef context)
{
    d->context = context;
    d->module = LLVMModuleCreateWithNameInContext("", context);
    d->b = LLVMCreateBuilderInContext(context);
    d->prologue = LLVMCreateBuilderInContext(context);
    d->i1 = LLVMInt1TypeInContext(context);
    d->i8 = LLVMInt8TypeInContext(context);
    d->i64 = LLVMInt64TypeInContext(context);
    d->types[TYPE_INT] = d->i32 = LLVMInt32TypeInContext(context);
    d->types[TYPE_FLOAT] = d->f32 = LLVMFloatTypeInContext(context);
    d->types[TYPE_DOUBLE] = LLVMDoubleTypeInContext(context);
    d->none = LLVMVoidTypeInContext(context);
    d->handle = sm5_struct(d, LLVMPointerTypeInContext(context, 0), 1, false);
}

/* Without `decode`, it only checks the instructions' form and looks for subroutines. */
static void walk(struct decoder *d, const uint32_t *tokens, uint32_t count, bool decode)
{
    struct instruction instruction;
    d->instruction = &instruction;
    for (uint32_t length, at = HEADER_TOKENS; at < count && SUCCEEDED(d->status); at += length) {
        d->position = at;
        if (!(length = sm5_parse(d, tokens + at, count - at, &instruction)))
            break;
        d->has_subroutines |= instruction.opcode == SM5_label;
        if (decode)
            instruction.rule->decode(d, &instruction);
    }
    d->instruction = NULL;
}

static void decode_program(struct decoder *d, const struct container *container, struct container_part code)
{
    uint32_t *tokens = sm5_alloc(d, code.size + HEADER_TOKENS * sizeof *tokens);
    if (!tokens)
        return;
    memcpy(tokens, code.data, code.size);
    uint32_t count = tokens[1];
    d->stage = tokens[0] >> 16;
    d->major = tokens[0] >> 4 & 15;
    d->minor = tokens[0] & 15;
    if (count < HEADER_TOKENS || count > code.size / 4)
        sm5_fail(d, "says that it has %u tokens, in a part of %u bytes", count, code.size);
    if (d->stage > STAGE_COMPUTE || d->major < 4 || d->major > 5 || d->minor > 1)
        sm5_fail(d, "has the version token %#x, which is of no stage in shader models 4.0 to 5.1", tokens[0]);
    if (FAILED(d->status))
        return;

    d->last_resource = &d->resources;
    d->properties[PROPERTY_INSTANCES] = 1;
    d->properties[PROPERTY_MAX_FACTOR] = float_bits(D3D12_HS_MAXTESSFACTOR_UPPER_BOUND);
    sm5_read_signatures(d, container);
    walk(d, tokens, count, false);
    sm5_begin_program(d);
    walk(d, tokens, count, true);
    if (SUCCEEDED(d->status))
        sm5_end_program(d);
    if (SUCCEEDED(d->status))
        sm5_write_metadata(d);
}

HRESULT sm5_decode(const struct container *container, LLVMContextRef context, const char *what, LLVMModuleRef *out)
{
    struct container_part code = weft_container_find(container, "SHEX");
    if (!code.data)
        code = weft_container_find(container, "SHDR");
    if (!code.data)
        return FAIL(E_INVALIDARG, "%s: the container holds no shader: it has no DXIL, SHEX or SHDR part", what);
    struct decoder *d = calloc(1, sizeof *d);
    if (!d)
        return FAIL(E_OUTOFMEMORY, "%s: no memory to decode the shader", what);
    d->what = what;
    open_module(d, context);
    decode_program(d, container, code);

    HRESULT hr = d->status;
    *out = d->module;
    LLVMDisposeBuilder(d->b);
    LLVMDisposeBuilder(d->prologue);
    table_free(&d->symbols);
    holdings_free(&d->holdings);
    free(d);
    return hr;
}
