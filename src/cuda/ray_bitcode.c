#include "cuda/ray_bitcode.h"

#include "compiler/ir.h"
#include "util/log.h"

#include <llvm-c/BitWriter.h>
#include <stdlib.h>

/* call_shader() passes the stage last. */
enum shader_stage stage_called(LLVMValueRef instruction)
{
    if (strcmp(ir_callee_name(instruction), "wave_call") != 0)
        return STAGE_COUNT;
    LLVMValueRef stage = LLVMGetOperand(instruction, 4);
    return LLVMIsAConstantExpr(stage) ? ir_integer(LLVMGetOperand(stage, 0)) : STAGE_COUNT;
}

void share_functions(const struct program *program)
{
    FOR_EACH_FUNCTION (function, program->module) {
        if (function != program->kernel && !LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    }
}

HRESULT ray_bitcode_write(const struct program_desc *desc, struct ray_bitcode **out)
{
    struct program program;
    HRESULT hr = ptx_build_program(desc, &program);
    if (FAILED(hr))
        return hr;
    struct ray_bitcode facts = { desc->use ? desc->use->entry->stage : STAGE_LIBRARY,
                                 .keeps_denormals = desc->use && desc->use->entry->keeps_denormals };
    FOR_EACH_BLOCK (block, program.kernel) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            facts.instructions++;
            facts.traces += stage_called(instruction) == STAGE_LIBRARY;
            facts.calls += stage_called(instruction) == STAGE_CALLABLE;
        }
    }
    share_functions(&program);
    LLVMSetValueName2(program.kernel, PART_NAME, strlen(PART_NAME));
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(program.module);
    facts.size = LLVMGetBufferSize(buffer);
    if ((*out = calloc(1, sizeof facts + facts.size))) {
        **out = facts;
        memcpy((*out)->bytes, LLVMGetBufferStart(buffer), facts.size);
    }
    LLVMDisposeMemoryBuffer(buffer);
    program_free(&program);
    return *out ? S_OK : FAIL(E_OUTOFMEMORY, "no memory for a shader's bitcode");
}
