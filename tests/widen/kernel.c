#include "kernel.h"

#include "compiler/ir.h"
#include "harness/test.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <stdlib.h>
#include <string.h>

static struct program parse(const char *text, const char *passes)
{
    struct program program = { ir_context_create() };
    char *message = NULL;
    LLVMContextSetDiscardValueNames(program.context, false);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "kernel");
    if (LLVMParseIRInContext(program.context, buffer, &program.module, &message) ||
        LLVMVerifyModule(program.module, LLVMReturnStatusAction, &message))
        fail_msg("%s", message);
    LLVMDisposeMessage(message);
    LLVMSetTarget(program.module, X86_TRIPLE);
    LLVMSetDataLayout(program.module, X86_DATA_LAYOUT);
    EXPECT_OK(ir_run_passes(program.module, passes));
    program.kernel = LLVMGetNamedFunction(program.module, "kernel");
    return program;
}

HRESULT kernel_compile(struct kernel *kernel, const char *text, const char *passes, enum isa isa, uint32_t lanes)
{
    *kernel = (struct kernel){ 0 };
    struct program program = parse(text, passes);
    struct code_target target = { isa, lanes, lanes == 1 ? "scalar" : "wide" };
    struct code_object *object = NULL;
    HRESULT hr = generate_code(&program, &target, &object);
    if (SUCCEEDED(hr)) {
        assert_false(LLVMVerifyModule(program.module, LLVMPrintMessageAction, NULL));
        EXPECT_OK(loader_create(isa, &kernel->halt_flag, &kernel->loader));
        EXPECT_OK(loader_load(kernel->loader, object, target.symbol, &kernel->code));
        kernel->stack_bytes = object->stack_bytes;
    }
    free(object);
    program_free(&program);
    return hr;
}

void kernel_free(struct kernel *kernel)
{
    loader_unload(&kernel->code);
    loader_destroy(kernel->loader);
}

bool can_run(enum isa isa) { return host_has_isa((const char *[]){ "sse2", "avx2", "avx512" }[isa]); }
