#include "cuda/ray_link.h"

#include "compiler/ir.h"
#include "cuda/kernels/launch.h"
#include "cuda/suspend.h"
#include "device/trace.h"
#include "util/log.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>

/* Inlined, a ray and its payload live in registers. Past so many instructions that is not worth the compile time. */
enum { INLINED_INSTRUCTIONS_MAX = 40000 };
/* About the size of a copy of the search. */
enum { SEARCH_INSTRUCTIONS = 2000 };
/* The most that a function's saved and spilled registers are taken to add to its locals. */
enum { FRAME_ALLOWANCE = 640 };

/* How TraceRay is compiled. The first two are the levels that are inlined, at most. */
enum shape { ONE_LEVEL = 1, TWO_LEVELS, SCHEDULED };

struct linker {
    const struct ray_link *link;
    enum shape shape;
    struct program program;
    LLVMTypeRef i64, pointer;
    LLVMValueRef switches[STAGE_COUNT];
    LLVMValueRef trace; /* What the shaders call for TraceRay. It never gets a body: the calls are replaced. */
    struct search_constants constants;
    bool calls_nest;
};

static bool is_resumable(const struct linker *linker, uint32_t number)
{
    return linker->shape == SCHEDULED && number >= linker->constants.first_resumable;
}

static LLVMValueRef part_named(const struct linker *linker, uint32_t number, LLVMValueRef to_rename)
{
    char name[32];
    int length = snprintf(name, sizeof name, PART_NAME "_%u", number);
    if (to_rename)
        LLVMSetValueName2(to_rename, name, length);
    return LLVMGetNamedFunction(linker->program.module, name);
}

static HRESULT add_part(struct linker *linker, const struct ray_bitcode *bitcode, uint32_t number)
{
    LLVMModuleRef module;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode->bytes, bitcode->size, "", false);
    bool failed = LLVMParseBitcodeInContext2(linker->program.context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    if (!failed) {
        part_named(linker, number, LLVMGetNamedFunction(module, PART_NAME));
        failed = LLVMLinkModules2(linker->program.module, module);
    }
    return failed ? FAIL(E_FAIL, "a pipeline's shaders could not be linked") : S_OK;
}

/* void (i64 shader, ptr launch, ptr trace, ptr parameter, ptr continuation). The numbers come from the pipeline's own
 * table. All resumable shaders count as ray generation. */
static LLVMValueRef build_switch(const struct linker *linker, enum shader_stage stage)
{
    LLVMContextRef context = linker->program.context;
    LLVMTypeRef types[] = { linker->i64, linker->pointer, linker->pointer, linker->pointer, linker->pointer };
    LLVMValueRef function =
        LLVMAddFunction(linker->program.module, "run_shader",
                        LLVMFunctionType(LLVMVoidTypeInContext(context), types, COUNT(types), false));
    ir_set_attribute(function, "convergent", 0);
    LLVMValueRef arguments[] = { LLVMGetParam(function, 1), LLVMGetParam(function, 2), LLVMGetParam(function, 3),
                                 LLVMGetParam(function, 4) };
    LLVMBuilderRef b = LLVMCreateBuilderInContext(context);
    LLVMBasicBlockRef start = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMValueRef choice = NULL;
    for (uint32_t i = 0; i < linker->link->count; i++) {
        if ((is_resumable(linker, i + 1) ? STAGE_RAY_GENERATION : linker->link->shaders[i]->stage) != stage)
            continue;
        LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(context, function, "");
        LLVMPositionBuilderAtEnd(b, start);
        if (choice)
            LLVMAddCase(choice, LLVMConstInt(linker->i64, i + 1, false), block);
        else
            choice = LLVMBuildSwitch(b, LLVMGetParam(function, 0), block, 0);
        LLVMPositionBuilderAtEnd(b, block);
        ir_call(b, part_named(linker, i + 1, NULL), arguments, COUNT(arguments));
        LLVMBuildRetVoid(b);
    }
    LLVMPositionBuilderAtEnd(b, start);
    if (!choice)
        LLVMBuildRetVoid(b);
    LLVMDisposeBuilder(b);
    return function;
}

static LLVMValueRef lower_call(void *context, LLVMBuilderRef b, LLVMValueRef call)
{
    const struct linker *linker = context;
    enum shader_stage stage = stage_called(call);
    if (stage >= STAGE_COUNT)
        return NULL;
    LLVMValueRef arguments[] = { LLVMBuildPtrToInt(b, LLVMGetOperand(call, 0), linker->i64, ""),
                                 LLVMGetOperand(call, 1), LLVMGetOperand(call, 2), LLVMGetOperand(call, 3),
                                 LLVMConstNull(linker->pointer) };
    if (stage == STAGE_RAY_GENERATION && linker->shape == SCHEDULED) {
        arguments[3] = LLVMGetOperand(call, 0);
        return ir_call(b, part_named(linker, 0, NULL), arguments + 1, 4);
    }
    return stage == STAGE_LIBRARY ? ir_call(b, linker->trace, arguments + 1, 4)
                                  : ir_call(b, linker->switches[stage], arguments, COUNT(arguments));
}

static void set_inlining(LLVMValueRef function, bool inlined)
{
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_set_attribute(function, inlined ? "alwaysinline" : "noinline", 0);
}

static void choose_inlining(struct linker *linker)
{
    uint64_t instructions[STAGE_COUNT] = { 0 }, calls = 0;
    for (uint32_t i = 0; i < linker->link->count; i++) {
        const struct ray_bitcode *shader = linker->link->shaders[i];
        instructions[shader->stage] += shader->stage == STAGE_RAY_GENERATION ? 0 : shader->instructions;
        calls += shader->calls;
        linker->calls_nest |= shader->calls && shader->stage == STAGE_CALLABLE;
    }
    for (uint32_t i = 0; i < linker->link->count; i++)
        set_inlining(part_named(linker, i + 1, NULL),
                     instructions[linker->link->shaders[i]->stage] <= INLINED_INSTRUCTIONS_MAX / 2);
    for (enum shader_stage stage = STAGE_RAY_GENERATION; stage < STAGE_COUNT; stage++)
        set_inlining(linker->switches[stage],
                     stage != STAGE_CALLABLE ||
                         (!linker->calls_nest && calls * instructions[stage] <= INLINED_INSTRUCTIONS_MAX / 4));
}

/* A pipeline that recurses needs the scheduler, unless one shader traces a second level and it all fits inlined. */
static enum shape choose_shape(const struct ray_link *link)
{
    uint64_t level = SEARCH_INSTRUCTIONS, first_calls = 0, second_calls = 0, tracing = 0;
    for (uint32_t i = 0; i < link->count; i++) {
        const struct ray_bitcode *shader = link->shaders[i];
        bool is_first = shader->stage == STAGE_RAY_GENERATION;
        level += is_first ? 0 : shader->instructions;
        *(is_first ? &first_calls : &second_calls) += shader->traces;
        tracing += !is_first && shader->traces;
    }
    if (!tracing || link->max_recursion <= 1)
        return ONE_LEVEL;
    bool fits = first_calls * (1 + second_calls) * level <= INLINED_INSTRUCTIONS_MAX;
    return tracing == 1 && link->max_recursion == 2 && fits ? TWO_LEVELS : SCHEDULED;
}

static LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

/* Makes the kernel's calls of TraceRay ones of `search`, or with NULL removes all that are left anywhere. */
static void direct_traces(const struct linker *linker, LLVMValueRef search)
{
    FOR_EACH (use, LLVMGetFirstUse(linker->trace), LLVMGetNextUse, LLVMUseRef) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!search)
            LLVMInstructionEraseFromParent(call);
        else if (function_of(call) == linker->program.kernel)
            LLVMSetOperand(call, LLVMGetNumArgOperands(call), search);
    }
}

/* Whether the search, with the shaders that are inlined into it, is worth copying to each of the kernel's calls. */
static bool fits_inlined(const struct linker *linker, LLVMValueRef search)
{
    uint64_t instructions = 0, calls = 0;
    FOR_EACH_BLOCK (block, search) {
        FOR_EACH_INSTRUCTION (instruction, block)
            instructions++;
    }
    FOR_EACH (use, LLVMGetFirstUse(linker->trace), LLVMGetNextUse, LLVMUseRef)
        calls += function_of(LLVMGetUser(use)) == linker->program.kernel;
    return calls * instructions <= INLINED_INSTRUCTIONS_MAX;
}

/* Inlines TraceRay into the kernel a level at a time, so that each copy knows its ray's flags and payload. That drops
 * the shaders which the ray cannot reach. TraceRay's own check keeps a ray from the level past the last. */
static HRESULT unroll_traces(const struct linker *linker)
{
    static const char passes[] = "always-inline,function(sroa,early-cse<memssa>,sccp,simplifycfg,sroa)";
    LLVMValueRef search = part_named(linker, 0, NULL);
    ir_set_attribute(search, "alwaysinline", 0);
    HRESULT hr = ir_run_passes(linker->program.module, passes);
    bool is_inlined = SUCCEEDED(hr) && (linker->shape == TWO_LEVELS || fits_inlined(linker, search));
    for (uint32_t level = 0; SUCCEEDED(hr) && level < MIN(linker->link->max_recursion, linker->shape); level++) {
        direct_traces(linker, search);
        if (is_inlined)
            hr = ir_run_passes(linker->program.module, passes);
    }
    direct_traces(linker, NULL);
    ir_remove_attribute(search, "alwaysinline");
    set_inlining(search, false);
    return hr;
}

static HRESULT make_resumable(struct linker *linker)
{
    struct search_constants *constants = &linker->constants;
    HRESULT hr = S_OK;
    for (uint32_t number = constants->first_resumable; number <= linker->link->count && SUCCEEDED(hr); number++) {
        uint32_t bytes, *most = linker->link->shaders[number - 1]->stage == STAGE_RAY_GENERATION
                                    ? &constants->first_continuation_bytes
                                    : &constants->continuation_bytes;
        hr = suspend_at_traces(part_named(linker, number, NULL), linker->trace, &bytes);
        *most = MAX(*most, bytes);
    }
    return hr;
}

/* The driver cannot size the stack of callable shaders that nest, and would find only at a launch that it has no room
 * for the scheduler's. Locals are declared as "depot[BYTES]". */
static uint32_t stack_bytes(const struct linker *linker, const char *text)
{
    if (linker->shape != SCHEDULED && !linker->calls_nest)
        return 0;
    uint64_t kernel = 0, largest = 0;
    const char *entry = strstr(text, ".entry ");
    for (const char *depot = text; (depot = strstr(depot, ".b8 \t__local_depot")); depot++) {
        uint64_t *most = depot > entry && !kernel ? &kernel : &largest;
        *most = MAX(*most, strtoull(strchr(depot, '[') + 1, NULL, 10));
    }
    /* Apart from callable shaders there can be the search, a shader, and what that calls. */
    uint64_t calls = 3 + (linker->calls_nest ? CALL_DEPTH_MAX : 0);
    return MIN(kernel + calls * (largest + FRAME_ALLOWANCE), UINT32_MAX);
}

static HRESULT add_search(struct linker *linker)
{
    struct program_desc desc = { linker->shape == SCHEDULED ? "schedule_kernel" : "search_kernel", NULL,
                                 &linker->constants, sizeof linker->constants };
    struct ray_bitcode *search;
    HRESULT hr = ray_bitcode_write(&desc, &search);
    if (FAILED(hr))
        return hr;
    hr = add_part(linker, search, 0);
    free(search);
    return hr;
}

static void lower_calls(struct linker *linker, uint32_t number)
{
    rewrite_instructions(part_named(linker, number, NULL), lower_call, linker);
}

static HRESULT link_parts(struct linker *linker)
{
    const struct ray_link *link = linker->link;
    struct search_constants *constants = &linker->constants;
    HRESULT hr = S_OK;
    for (uint32_t number = link->count; number && SUCCEEDED(hr); number--) {
        const struct ray_bitcode *shader = link->shaders[number - 1];
        constants->has_any_hit |= shader->stage == STAGE_ANY_HIT;
        constants->has_intersection |= shader->stage == STAGE_INTERSECTION;
        if (linker->shape == SCHEDULED && may_suspend(shader))
            constants->first_resumable = number;
        hr = add_part(linker, shader, number);
    }
    if (FAILED(hr))
        return hr;
    LLVMTypeRef pointers[] = { linker->pointer, linker->pointer, linker->pointer, linker->pointer };
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(linker->program.context), pointers, COUNT(pointers), false);
    linker->trace = LLVMAddFunction(linker->program.module, "trace", type);
    ir_set_attribute(linker->trace, "convergent", 0);
    for (enum shader_stage stage = STAGE_RAY_GENERATION; stage < STAGE_COUNT; stage++)
        linker->switches[stage] = build_switch(linker, stage);
    for (uint32_t number = 1; number <= link->count; number++)
        lower_calls(linker, number);
    if (linker->shape == SCHEDULED) {
        constants->max_recursion = link->max_recursion;
        hr = make_resumable(linker);
    }
    if (FAILED(hr) || FAILED(hr = add_search(linker)))
        return hr;
    lower_calls(linker, 0);
    rewrite_instructions(linker->program.kernel, lower_call, linker);
    choose_inlining(linker);
    if (linker->shape != SCHEDULED)
        return unroll_traces(linker);
    LLVMReplaceAllUsesWith(LLVMGetNamedFunction(linker->program.module, "resume_shader"),
                           linker->switches[STAGE_RAY_GENERATION]);
    set_inlining(part_named(linker, 0, NULL), true);
    return S_OK;
}

HRESULT ray_link_write(const struct ray_link *link, uint32_t capability, struct ptx **out)
{
    struct linker linker = { link, choose_shape(link) };
    HRESULT hr = ptx_build_program(&(struct program_desc){ .kernel = "ray_launch_kernel" }, &linker.program);
    if (FAILED(hr))
        return hr;
    share_functions(&linker.program);
    linker.i64 = LLVMInt64TypeInContext(linker.program.context);
    linker.pointer = LLVMPointerTypeInContext(linker.program.context, 0);
    /* The scheduler's search knows nothing of its ray's flags, and its shaders call the sampler. */
    uint32_t resident = linker.shape == SCHEDULED ? THREADS_OF_128_REGISTERS : THREADS_OF_72_REGISTERS;
    struct ptx_entry entry = { sizeof(struct ray_launch), RAY_BLOCK_THREADS,
                               resident_blocks(resident, RAY_BLOCK_THREADS) };
    for (uint32_t i = 0; i < link->count; i++)
        entry.keeps_denormals |= link->shaders[i]->keeps_denormals;
    hr = link_parts(&linker);
    if (SUCCEEDED(hr) && SUCCEEDED(hr = ptx_write(&linker.program, entry, capability, out)))
        (*out)->stack_bytes = stack_bytes(&linker, (*out)->text);
    program_free(&linker.program);
    return hr;
}
