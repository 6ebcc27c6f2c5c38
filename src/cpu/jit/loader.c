#include "cpu/jit/loader.h"

#include "compiler/guard.h"
#include "compiler/widen/widen.h"
#include "cpu/host_function.h"

#include <fcntl.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <stdio.h>
#include <unistd.h>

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

static uint64_t symbol_size(const struct code_object *object, const char *name)
{
    LLVMMemoryBufferRef file = LLVMCreateMemoryBufferWithMemoryRange(object->file, object->size, "", false);
    char *message = NULL;
    LLVMBinaryRef binary = LLVMCreateBinary(file, NULL, &message);
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
    while (strcmp(LLVMGetSymbolName(symbol), name) != 0)
        LLVMMoveToNextSymbol(symbol);
    uint64_t size = LLVMGetSymbolSize(symbol);
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeBinary(binary);
    LLVMDisposeMemoryBuffer(file);
    return size;
}

/* perf looks for the names of generated code in this file. */
static void tell_profiler(uint64_t address, uint64_t size, const char *symbol)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int map = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (map < 0)
        return;
    dprintf(map, "%llx %llx %s\n", (unsigned long long)address, (unsigned long long)size, symbol);
    close(map);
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
    else if (dump_folder())
        tell_profiler(address, symbol_size(object, symbol), symbol);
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
