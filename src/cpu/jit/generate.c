#include "cpu/jit/generate.h"

#include "compiler/guard.h"
#include "compiler/widen/widen.h"
#include "util/log.h"

#include <linux/limits.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For return addresses, the red zone and realignment, which LLVM leaves out of a frame's size. */
enum { FRAME_ALLOWANCE = 512 };

struct generator {
    struct program *program;
    const struct code_target *target;
    LLVMTargetMachineRef machine;
    const char *dump_folder;
    uint64_t stack_bytes;
    HRESULT diagnosis;
};

const char *dump_folder(void)
{
    const char *folder = secure_getenv("WEFT_DUMP");
    return folder && *folder ? folder : NULL;
}

static void register_target(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
}

void start_x86_target(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_target);
}

/* The feature sets are fixed, so that code does not depend on the host that made it. */
static LLVMTargetMachineRef create_machine(enum isa isa)
{
    static const char *const processors[] = { "x86-64", "x86-64-v3", "x86-64-v4" };
    start_x86_target();
    return LLVMCreateTargetMachine(LLVMGetTargetFromName("x86-64"), X86_TRIPLE, processors[isa], "",
                                   LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

static void set_attribute(LLVMValueRef function, const char *name, const char *value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}

/* Exports the kernel alone, and leaves out unwind tables. */
static void prepare_symbols(const struct generator *generator)
{
    const struct program *program = generator->program;
    unsigned no_unwind = LLVMGetEnumAttributeKindForName("nounwind", 8);
    unsigned unwind_table = LLVMGetEnumAttributeKindForName("uwtable", 7);
    for (LLVMValueRef function = LLVMGetFirstFunction(program->module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMSetLinkage(function, function == program->kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                LLVMCreateEnumAttribute(program->context, no_unwind, 0));
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, unwind_table);
        set_attribute(function, "prefer-vector-width", "512");
        set_attribute(function, "min-legal-vector-width", "512");
        /* The C API gives a frame's size only in the warning that it is too large. */
        set_attribute(function, "warn-stack-size", "0");
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(program->module); global; global = LLVMGetNextGlobal(global)) {
        if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAppendingLinkage)
            LLVMSetLinkage(global, LLVMPrivateLinkage);
    }
    LLVMSetValueName2(program->kernel, generator->target->symbol, strlen(generator->target->symbol));
}

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    static const char frame_size[] = "stack frame size (";
    struct generator *generator = context;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    const char *found = strstr(text, frame_size);
    if (found)
        generator->stack_bytes += strtoull(found + strlen(frame_size), NULL, 10);
    else if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        generator->diagnosis = FAIL(E_FAIL, "generating a shader's machine code: %s", text);
    LLVMDisposeMessage(text);
}

/* With WEFT_DUMP, writes the module to a file and checks it. The suffix "s" asks for assembly. */
static HRESULT dump(const struct generator *generator, const char *suffix)
{
    if (!generator->dump_folder)
        return S_OK;
    char path[PATH_MAX], *message = NULL;
    snprintf(path, sizeof path, "%s/%s.%s", generator->dump_folder, generator->target->symbol, suffix);
    LLVMModuleRef module = generator->program->module;
    bool failed;
    if (strcmp(suffix, "s") != 0) {
        failed =
            LLVMPrintModuleToFile(module, path, &message) || LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    } else {
        module = LLVMCloneModule(module);
        failed = LLVMTargetMachineEmitToFile(generator->machine, module, path, LLVMAssemblyFile, &message);
        LLVMDisposeModule(module);
    }
    HRESULT hr = failed ? FAIL(E_FAIL, "WEFT_DUMP: %s: %s", path, message) : S_OK;
    LLVMDisposeMessage(message);
    return hr;
}

static HRESULT optimise(const struct generator *generator)
{
    static const char passes[] = "globaldce,function(adce,early-cse)";
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(generator->program->module, passes, generator->machine, options);
    LLVMDisposePassBuilderOptions(options);
    return llvm_check(error, "optimising a shader");
}

static HRESULT transform(struct generator *generator)
{
    const struct code_target *target = generator->target;
    LLVMStripModuleDebugInfo(generator->program->module);
    HRESULT hr = dump(generator, "scalar.ll");
    if (FAILED(hr))
        return hr;
    if (target->lanes == 1)
        keep_scalar(generator->program);
    else if (FAILED(hr = widen(generator->program, target->lanes, target->isa)))
        return hr;
    prepare_symbols(generator);
    if (FAILED(hr = dump(generator, "wide.ll")) || FAILED(hr = optimise(generator)) ||
        FAILED(hr = dump(generator, "final.ll")))
        return hr;
    return dump(generator, "s");
}

static HRESULT emit(struct generator *generator, struct code_object **out)
{
    char *message = NULL;
    LLVMMemoryBufferRef file;
    generator->stack_bytes = FRAME_ALLOWANCE;
    if (LLVMTargetMachineEmitToMemoryBuffer(generator->machine, generator->program->module, LLVMObjectFile, &message,
                                            &file)) {
        HRESULT hr = FAIL(E_FAIL, "generating a shader's machine code: %s", message);
        LLVMDisposeMessage(message);
        return hr;
    }
    size_t size = LLVMGetBufferSize(file);
    HRESULT hr = generator->diagnosis;
    if (SUCCEEDED(hr) && generator->stack_bytes > INT32_MAX)
        hr = FAIL(E_OUTOFMEMORY, "a shader's locals take %llu bytes for a wave, and the limit is 2 GiB",
                  (unsigned long long)generator->stack_bytes);
    if (SUCCEEDED(hr) && !(*out = malloc(sizeof **out + size)))
        hr = FAIL(E_OUTOFMEMORY, "no memory for a shader's machine code");
    if (SUCCEEDED(hr)) {
        **out = (struct code_object){ generator->program->group_bytes, generator->stack_bytes, size };
        memcpy((*out)->file, LLVMGetBufferStart(file), size);
    }
    LLVMDisposeMemoryBuffer(file);
    return hr;
}

HRESULT generate_code(struct program *program, const struct code_target *target, struct code_object **out)
{
    struct generator generator = { program, target, create_machine(target->isa), dump_folder() };
    LLVMContextSetDiagnosticHandler(program->context, on_diagnostic, &generator);
    HRESULT hr = transform(&generator);
    if (SUCCEEDED(hr))
        hr = emit(&generator, out);
    LLVMContextSetDiagnosticHandler(program->context, NULL, NULL);
    LLVMDisposeTargetMachine(generator.machine);
    return hr;
}
