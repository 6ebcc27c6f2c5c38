/* Every kernel, and every compute and ray tracing shader of the tests, examples and tools, becomes PTX. With $PTXAS
 * naming NVIDIA's assembler, that must accept it too. The graphics stages need a pipeline, so the simulated draws cover
 * those. */
#include "harness/test.h"

#include "compiler/bindings.h"
#include "compiler/ir.h"
#include "cuda/kernels/launch.h"
#include "cuda/ray_link.h"

#include <glob.h>
#include <llvm-c/BitReader.h>
#include <stdio.h>

extern const unsigned char cuda_bitcode[];
extern const size_t cuda_bitcode_size;

static uint32_t samples_checked;

/* The common samples are short because their keys are nearly constant. If the optimiser loses sight of that, they are
 * still right, but many times as long and as slow. */
static void check_samples(const char *name, const char *text)
{
    enum { SAMPLE_BYTES_MAX = 200 << 10 };
    const char *start = strstr(text, " sample_2d(\n"), *end = start ? strstr(start, "\n}\n") : NULL;
    if (end && end - start > SAMPLE_BYTES_MAX)
        fail_msg("in %s, sample_2d has %td bytes of PTX", name, end - start);
    samples_checked += end != NULL;
}

static void check_ptx(struct client *t, const char *name, struct ptx *ptx)
{
    if (!strstr(ptx->text, client_format(t, ".entry %s(", ptx->entry)) || strstr(ptx->text, ".extern .func"))
        fail_msg("%s has no entry, or calls a function that is not defined", name);
    check_samples(name, ptx->text);
    const char *path = client_format(t, "%s/kernel.ptx", temporary_folder());
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(ptx->text, file) >= 0 && !fclose(file));
    free(ptx);
    set_variable("PTX_FILE", path);
    if (getenv("PTXAS") && system("\"$PTXAS\" -O0 -arch=sm_90 -o /dev/null \"$PTX_FILE\""))
        fail_msg("ptxas refuses %s", name);
}

static void check_program(struct client *t, const char *name, struct program *program)
{
    struct ptx *ptx;
    EXPECT_OK(ptx_write(program, (struct ptx_entry){ 4096, 128 }, 7, &ptx));
    program_free(program);
    check_ptx(t, name, ptx);
}

static bool needs_more(const struct program *program)
{
    return LLVMGetNamedGlobal(program->module, "kernel_constants") ||
           LLVMGetNamedGlobal(program->module, "shader_constants") ||
           LLVMGetNamedFunction(program->module, "wave_call");
}

HOST_TEST(every_plain_kernel_compiles)
{
    LLVMContextRef context = ir_context_create();
    LLVMModuleRef library;
    assert_false(LLVMGetBitcodeModuleInContext2(
        context, LLVMCreateMemoryBufferWithMemoryRange((const char *)cuda_bitcode, cuda_bitcode_size, "", false),
        &library));
    uint32_t count = 0;
    FOR_EACH_FUNCTION (function, library) {
        const char *name = ir_name(function), *suffix = strrchr(name, '_');
        if (!suffix || strcmp(suffix, "_kernel") != 0 || LLVMCountParams(function) != 1)
            continue;
        struct program program;
        EXPECT_OK(ptx_build_program(&(struct program_desc){ .kernel = name }, &program));
        if (needs_more(&program)) {
            program_free(&program);
            continue;
        }
        check_program(t, name, &program);
        count++;
    }
    LLVMContextDispose(context);
    assert_true(count > 10);
}

/* Gives each resource a descriptor in one table. */
static struct binding_layout *layout_for(struct client *t, const struct shader *shader)
{
    struct binding_layout *layout = client_alloc(t, sizeof *layout + shader->resource_count * sizeof(struct binding));
    for (; layout->count < shader->resource_count; layout->count++) {
        const struct shader_resource *resource = &shader->resources[layout->count];
        layout->bindings[layout->count] = (struct binding){ BINDING_TABLE,   resource->resource_class,
                                                            resource->space, resource->first_register,
                                                            resource->count, ~0u };
    }
    return layout;
}

static int compare_parts(const void *a, const void *b)
{
    return may_suspend(*(struct ray_bitcode *const *)a) - may_suspend(*(struct ray_bitcode *const *)b);
}

static void check_library(struct client *t, const char *path, struct shader_use use)
{
    struct ray_bitcode **parts = client_alloc(t, (use.shader->entry_count + 1) * sizeof *parts);
    struct ray_link link = { 0, (const struct ray_bitcode **)parts, 2 };
    for (use.entry = use.shader->entries; use.entry < use.shader->entries + use.shader->entry_count; use.entry++) {
        /* A shader may call into another library, which only a state object brings. */
        if (SUCCEEDED(ray_bitcode_write(&(struct program_desc){ "ray_shader_kernel", &use }, &parts[link.count])))
            link.count++;
        else
            EXPECT_MESSAGE(t, "calls");
    }
    qsort(parts, link.count, sizeof *parts, compare_parts);
    struct ptx *ptx;
    EXPECT_OK(ray_link_write(&link, 8, &ptx));
    while (link.count)
        free(parts[--link.count]);
    check_ptx(t, path, ptx);
}

HOST_TEST(every_compute_and_ray_tracing_shader_compiles)
{
    glob_t files;
    assert_int_equal(glob(source_path(t, "../../{tests/*,examples,tools/weft}/*.dxil"), GLOB_BRACE, NULL, &files), 0);
    capture_messages();
    uint32_t count = 0;
    for (char **path = files.gl_pathv; *path; path++) {
        size_t size;
        const void *bytes = client_read_file(t, *path, &size);
        struct shader_use use = { 0 };
        if (FAILED(weft_shader_create(bytes, size, *path, &use.shader))) {
            EXPECT_MESSAGE(t, "the shader is");
            continue;
        }
        use.entry = use.shader->entries;
        use.global = layout_for(t, use.shader);
        struct program program;
        if (use.shader->is_library) {
            check_library(t, *path, use);
        } else if (use.entry->stage == STAGE_COMPUTE) {
            EXPECT_OK(ptx_build_program(&(struct program_desc){ "compute_kernel", &use }, &program));
            check_program(t, *path, &program);
            count++;
        }
        counted_drop(use.shader);
    }
    globfree(&files);
    assert_true(count > 30 && samples_checked);
}
