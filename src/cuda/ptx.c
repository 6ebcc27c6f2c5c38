#include "cuda/ptx.h"

#include "compiler/guard.h"
#include "compiler/ir.h"
#include "compiler/widen/converge.h"
#include "cuda/block_moves.h"
#include "cuda/kernels/launch.h"
#include "cuda/negations.h"
#include "cuda/raster/passes.h"
#include "util/log.h"

#include <linux/limits.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TRIPLE "nvptx64-nvidia-cuda"

extern const unsigned char cuda_bitcode[];
extern const size_t cuda_bitcode_size;

static void set_text_attribute(LLVMValueRef function, const char *name, const char *value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}

HRESULT ptx_build_program(const struct program_desc *desc, struct program *out)
{
    struct bitcode_library library = { cuda_bitcode, cuda_bitcode_size, TRIPLE,
                                       "e-i64:64-i128:128-v16:16-v32:32-n16:32:64", WARP_LANES };
    HRESULT hr = program_build(desc, &library, out);
    if (FAILED(hr))
        return hr;
    if (FAILED(hr = run_raster_passes(out)) || FAILED(hr = converge(out))) {
        program_free(out);
        return hr;
    }
    FOR_EACH_FUNCTION (function, out->module) {
        if (!strncmp(ir_name(function), "converged_", strlen("converged_"))) {
            ir_remove_attribute(function, "noinline");
            ir_set_attribute(function, "alwaysinline", 0);
        }
    }
    return S_OK;
}

static void annotate(const struct program *program, LLVMValueRef entry, const char *key, LLVMMetadataRef value)
{
    LLVMMetadataRef items[] = { LLVMValueAsMetadata(entry), LLVMMDStringInContext2(program->context, key, strlen(key)),
                                value };
    LLVMAddNamedMetadataOperand(
        program->module, "nvvm.annotations",
        LLVMMetadataAsValue(program->context, LLVMMDNodeInContext2(program->context, items, COUNT(items))));
}

static LLVMMetadataRef number(const struct program *program, uint32_t value)
{
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(program->context), value, false));
}

/* Its one parameter is "grid constant": passed by value, and yet reached through a pointer without a copy. */
static void add_entry(const struct program *program, struct ptx_entry desc, const char *name)
{
    LLVMContextRef context = program->context;
    LLVMValueRef entry = LLVMAddFunction(program->module, name, LLVMGlobalGetValueType(program->kernel));
    LLVMTypeRef bytes = LLVMArrayType2(LLVMInt8TypeInContext(context), desc.argument_bytes);
    LLVMAddAttributeAtIndex(entry, 1,
                            LLVMCreateTypeAttribute(context, LLVMGetEnumAttributeKindForName("byval", 5), bytes));
    LLVMSetParamAlignment(LLVMGetParam(entry, 0), 16);
    LLVMBuilderRef b = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(context, entry, ""));
    ir_call(b, program->kernel, (LLVMValueRef[]){ LLVMGetParam(entry, 0) }, 1);
    LLVMBuildRetVoid(b);
    LLVMDisposeBuilder(b);
    ir_set_attribute(entry, "convergent", 0);
    ir_set_attribute(program->kernel, "alwaysinline", 0);

    LLVMMetadataRef first = number(program, 1);
    annotate(program, entry, "kernel", first);
    annotate(program, entry, "grid_constant", LLVMMDNodeInContext2(context, &first, 1));
    annotate(program, entry, "maxntidx", number(program, desc.threads));
    /* The general texture routine would take a thread's registers for paths that it seldom runs. */
    if (!desc.blocks && LLVMGetNamedFunction(program->module, "sample"))
        desc.blocks = resident_blocks(THREADS_OF_64_REGISTERS, desc.threads);
    if (desc.blocks)
        annotate(program, entry, "minctasm", number(program, desc.blocks));
    FOR_EACH_FUNCTION (function, program->module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMSetLinkage(function, function == entry ? LLVMExternalLinkage : LLVMInternalLinkage);
        if (!desc.keeps_denormals)
            set_text_attribute(function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
}

static void define_capability(const struct program *program, uint32_t capability)
{
    LLVMValueRef function = LLVMGetNamedFunction(program->module, "gpu_capability");
    for (LLVMUseRef use; function && (use = LLVMGetFirstUse(function));) {
        LLVMValueRef call = LLVMGetUser(use);
        LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), capability, false));
        LLVMInstructionEraseFromParent(call);
    }
}

/* Otherwise each gets several more instructions, for denormals that are flushed anyway. */
static void flush_approximations(const struct program *program)
{
    static const char *const operations[] = { "sqrt", "rsqrt", "sin", "cos", "ex2", "lg2" };
    for (size_t i = 0; i < COUNT(operations); i++) {
        char name[32];
        snprintf(name, sizeof name, "llvm.nvvm.%s.approx.f", operations[i]);
        LLVMValueRef plain = LLVMGetNamedFunction(program->module, name);
        int length = snprintf(name, sizeof name, "llvm.nvvm.%s.approx.ftz.f", operations[i]);
        if (plain)
            LLVMReplaceAllUsesWith(
                plain, LLVMGetIntrinsicDeclaration(program->module, LLVMLookupIntrinsicID(name, length), NULL, 0));
    }
}

static void register_target(void)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

/* The driver optimises again, so this is mostly to get locals into registers once everything has been inlined. */
static HRESULT optimise(const struct program *program, LLVMTargetMachineRef machine)
{
    static const char passes[] =
        "always-inline,globaldce,ipsccp,function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
        "infer-address-spaces,sroa,gvn,correlated-propagation,instcombine<no-verify-fixpoint>,"
        "loop-mssa(licm<no-allowspeculation>),loop(indvars),instcombine<no-verify-fixpoint>,dse,adce,simplifycfg),"
        "deadargelim,globaldce";
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(program->module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    return llvm_check(error, "optimising a kernel");
}

/* Where floats are flushed, LLVM flushes halves too. Direct3D keeps their denormals. */
static void keep_half_denormals(char *text)
{
    static const char flushed[] = ".ftz.f16";
    for (char *at = text; (at = strstr(at, flushed));) {
        size_t cut = strlen(".ftz"), rest = strcspn(at + cut, " \t");
        memmove(at, at + cut, rest);
        memset(at + rest, ' ', cut);
    }
}

static HRESULT emit(const struct program *program, LLVMTargetMachineRef machine, const struct ptx *header,
                    struct ptx **out)
{
    char *message = NULL;
    LLVMMemoryBufferRef text;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, program->module, LLVMAssemblyFile, &message, &text)) {
        HRESULT hr = FAIL(E_FAIL, "generating a kernel's PTX: %s", message);
        LLVMDisposeMessage(message);
        return hr;
    }
    if ((*out = calloc(1, sizeof **out + LLVMGetBufferSize(text) + 1))) {
        **out = *header;
        memcpy((*out)->text, LLVMGetBufferStart(text), LLVMGetBufferSize(text));
        keep_half_denormals((*out)->text);
    }
    LLVMDisposeMemoryBuffer(text);
    return *out ? S_OK : FAIL(E_OUTOFMEMORY, "no memory for a kernel's PTX");
}

HRESULT ptx_write(struct program *program, struct ptx_entry entry, uint32_t capability, struct ptx **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_target);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), TRIPLE, capability >= 8 ? "sm_80" : "sm_70", "+ptx77",
                                LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
    define_capability(program, capability);
    if (!entry.keeps_denormals)
        flush_approximations(program);
    struct ptx header = { program->group_bytes };
    snprintf(header.entry, sizeof header.entry, "weft_%s", ir_name(program->kernel));
    add_entry(program, entry, header.entry);
    HRESULT hr = optimise(program, machine);
    if (SUCCEEDED(hr) && SUCCEEDED(hr = ir_run_passes(program->module, "function(scalarizer)"))) {
        split_block_moves(program->module);
        hide_negations(program->module);
        hr = emit(program, machine, &header, out);
    }
    LLVMDisposeTargetMachine(machine);
    return hr;
}

HRESULT ptx_dump(const char *name, const struct ptx *ptx)
{
    const char *folder = secure_getenv("WEFT_DUMP");
    if (!folder)
        return S_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.ptx", folder, name);
    FILE *file = fopen(path, "we");
    bool written = file && fputs(ptx->text, file) >= 0;
    return file && !fclose(file) && written ? S_OK : FAIL(E_FAIL, "WEFT_DUMP: %s: %m", path);
}
