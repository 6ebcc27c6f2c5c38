#include "cpu/jit/loader.h"

#include "compiler/guard.h"
#include "compiler/widen/widen.h"
#include "cpu/host_function.h"

#include <llvm-c/Core.h>

/* The linker makes these for the section. */
extern const struct host_function __start_host_functions[], __stop_host_functions[];

static HRESULT define(LLVMOrcLLJITRef loader, const char *name, uintptr_t address)
{
    LLVMOrcCSymbolMapPair symbol = { LLVMOrcLLJITMangleAndIntern(loader, name),
                                     { address, { LLVMJITSymbolGenericFlagsExported } } };
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&symbol, 1);
    HRESULT hr = llvm_check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(loader), unit), name);
    if (FAILED(hr))
        LLVMOrcDisposeMaterializationUnit(unit);
    return hr;
}

static void report(void *context, LLVMErrorRef error) { llvm_check(error, "linking a shader"); }

HRESULT loader_create(enum isa isa, atomic_uint *halt_flag, LLVMOrcLLJITRef *out)
{
    start_x86_target();
    LLVMOrcLLJITRef loader;
    HRESULT hr = llvm_check(LLVMOrcCreateLLJIT(&loader, NULL), "starting the code loader");
    if (FAILED(hr))
        return hr;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(loader), report, NULL);
    hr = define(loader, HALT_FLAG_SYMBOL, (uintptr_t)halt_flag);
    for (const struct host_function *f = __start_host_functions; SUCCEEDED(hr) && f < __stop_host_functions; f++)
        hr = define(loader, f->name, (uintptr_t)f->code[isa]);
    if (FAILED(hr))
        loader_destroy(loader);
    else
        *out = loader;
    return hr;
}

void loader_destroy(LLVMOrcLLJITRef loader)
{
    if (loader)
        llvm_check(LLVMOrcDisposeLLJIT(loader), "closing the code loader");
}

HRESULT loader_load(LLVMOrcLLJITRef loader, const struct code_object *object, const char *symbol,
                    struct loaded_code *out)
{
    *out = (struct loaded_code){ .tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(loader)) };
    LLVMMemoryBufferRef file = LLVMCreateMemoryBufferWithMemoryRangeCopy(object->file, object->size, symbol);
    LLVMOrcExecutorAddress address = 0;
    HRESULT hr = llvm_check(LLVMOrcLLJITAddObjectFileWithRT(loader, out->tracker, file), "loading a shader");
    if (SUCCEEDED(hr))
        hr = llvm_check(LLVMOrcLLJITLookup(loader, &address, symbol), "loading a shader");
    out->function = (wave_function *)address;
    if (FAILED(hr))
        loader_unload(out);
    return hr;
}

void loader_unload(struct loaded_code *code)
{
    if (!code->tracker)
        return;
    llvm_check(LLVMOrcResourceTrackerRemove(code->tracker), "unloading a shader");
    LLVMOrcReleaseResourceTracker(code->tracker);
    *code = (struct loaded_code){ 0 };
}
