/* A ray tracing shader is compiled as far as bitcode, and waits in that form for a pipeline to link it. */
#pragma once

#include "cuda/ptx.h"
#include "device/invocation.h"

/* What its function is called there. */
#define PART_NAME "part"

/* A shader inside its kernel, as bitcode. */
struct ray_bitcode {
    uint32_t stage;
    uint32_t instructions;
    uint32_t traces, calls; /* Its places that call TraceRay and CallShader. */
    bool keeps_denormals;
    size_t size;
    char bytes[];
};

/* Whether it has to be resumable in a pipeline that recurses (cuda/suspend.h). */
INLINE bool may_suspend(const struct ray_bitcode *shader)
{
    return shader->traces || shader->stage == STAGE_RAY_GENERATION;
}

/* The caller frees the result. */
HRESULT ray_bitcode_write(const struct program_desc *desc, struct ray_bitcode **out);

/* The stage that an instruction passes to call_shader(), or STAGE_COUNT if it is no such call. */
enum shader_stage stage_called(LLVMValueRef instruction);
/* Lets a pipeline keep one copy of each library function that stays out of line. */
void share_functions(const struct program *program);
