/* oneDNN's own primitives on the benchmark's threads, in f32, since its version 2 has no f16 on the CPU. One trial
 * works on the tensors as they lie. The other lets oneDNN choose the layouts, and its time includes converting to them.
 */
#include "meta/peer.h"

#include <dlfcn.h>
#include <dnnl.h>
#include <unistd.h>

static void *library;
#define FUNCTION(name) ((__typeof__(&dnnl_##name))dlsym(library, "dnnl_" #name))
#define DNNL(client, name, ...) \
    (FUNCTION(name)(__VA_ARGS__) ? client_fail(client, "oneDNN's " #name " failed") : (void)0)

struct step {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[3];
    int count;
};

struct steps {
    struct client *client;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    uint32_t count, passes;
    struct step steps[4];
};

static double run_steps(void *context)
{
    const struct steps *steps = context;
    double start = client_seconds();
    for (uint32_t i = 0; i < steps->passes * steps->count; i++) {
        const struct step *step = &steps->steps[i % steps->count];
        DNNL(steps->client, primitive_execute, step->primitive, steps->stream, step->count, step->arguments);
    }
    double seconds = client_seconds() - start;
    usleep(20000); /* OpenMP's threads spin for a while, and would slow the next trial. */
    return seconds;
}

static void add_step(struct steps *steps, dnnl_primitive_desc_t desc, struct step step)
{
    DNNL(steps->client, primitive_create, &step.primitive, desc);
    steps->steps[steps->count++] = step;
}

static void add_reorder(struct steps *steps, dnnl_memory_t from, dnnl_memory_t to)
{
    const dnnl_memory_desc_t *from_desc, *to_desc;
    dnnl_primitive_desc_t desc;
    DNNL(steps->client, memory_get_memory_desc, from, &from_desc);
    DNNL(steps->client, memory_get_memory_desc, to, &to_desc);
    DNNL(steps->client, reorder_primitive_desc_create, &desc, from_desc, steps->engine, to_desc, steps->engine, NULL);
    add_step(steps, desc, (struct step){ .arguments = { { DNNL_ARG_FROM, from }, { DNNL_ARG_TO, to } }, 2 });
}

static dnnl_memory_desc_t describe(struct client *client, const uint32_t size[4], dnnl_format_tag_t layout)
{
    dnnl_memory_desc_t desc;
    DNNL(client, memory_desc_init_by_tag, &desc, 4, (dnnl_dims_t){ size[0], size[1], size[2], size[3] }, dnnl_f32,
         layout);
    return desc;
}

static dnnl_primitive_desc_t choose_primitive(struct steps *steps, const struct product *product,
                                              dnnl_format_tag_t layout)
{
    dnnl_memory_desc_t tensors[3];
    for (int i = 0; i < 3; i++)
        tensors[i] = describe(steps->client, product->sizes[i], layout);
    union {
        dnnl_convolution_desc_t convolution;
        dnnl_matmul_desc_t matmul;
    } operation;
    const dnnl_dims_t stride = { 1, 1 }, padding = { product->sizes[1][2] / 2, product->sizes[1][3] / 2 };
    if (product->convolution)
        DNNL(steps->client, convolution_forward_desc_init, &operation.convolution, dnnl_forward_inference,
             dnnl_convolution_direct, &tensors[0], &tensors[1], NULL, &tensors[2], stride, padding, padding);
    else
        DNNL(steps->client, matmul_desc_init, &operation.matmul, &tensors[0], &tensors[1], NULL, &tensors[2]);
    dnnl_primitive_desc_t desc;
    DNNL(steps->client, primitive_desc_create, &desc, &operation, NULL, steps->engine, NULL);
    return desc;
}

static struct steps *plan(struct client *client, const struct product *product, float *output, dnnl_format_tag_t layout)
{
    static const int roles[] = { DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST };
    static const dnnl_query_t queries[] = { dnnl_query_src_md, dnnl_query_weights_md, dnnl_query_dst_md };
    struct steps *steps = client_alloc(client, sizeof *steps);
    *steps = (struct steps){ client, .passes = product->passes };
    DNNL(client, engine_create, &steps->engine, dnnl_cpu, 0);
    DNNL(client, stream_create, &steps->stream, steps->engine, dnnl_stream_default_flags);
    dnnl_primitive_desc_t desc = choose_primitive(steps, product, layout);
    struct step step = { .count = 3 };
    dnnl_memory_t given[3];
    for (int i = 0; i < 3; i++) {
        dnnl_memory_desc_t plain = describe(client, product->sizes[i], dnnl_abcd);
        const dnnl_memory_desc_t *wanted = FUNCTION(primitive_desc_query_md)(desc, queries[i], 0);
        DNNL(client, memory_create, &given[i], &plain, steps->engine, i < 2 ? product->floats[i] : output);
        step.arguments[i] = (dnnl_exec_arg_t){ roles[i], given[i] };
        if (!FUNCTION(memory_desc_equal)(&plain, wanted))
            DNNL(client, memory_create, &step.arguments[i].memory, wanted, steps->engine, DNNL_MEMORY_ALLOCATE);
        if (i < 2 && step.arguments[i].memory != given[i])
            add_reorder(steps, given[i], step.arguments[i].memory);
    }
    add_step(steps, desc, step);
    if (step.arguments[2].memory != given[2])
        add_reorder(steps, step.arguments[2].memory, given[2]);
    return steps;
}

uint32_t onednn_trials(struct bench *bench, const struct product *product, float *output, struct trial *trials)
{
    if (!(library = dlopen("libdnnl.so.2", RTLD_NOW)))
        return 0;
    ((void (*)(int))dlsym(library, "omp_set_num_threads"))(bench->threads);
    trials[0] = (struct trial){ SIDE_NATIVE, run_steps, plan(bench->clients, product, output, dnnl_abcd), "plain" };
    trials[1] =
        (struct trial){ SIDE_NATIVE, run_steps, plan(bench->clients, product, output, dnnl_format_tag_any), "blocked" };
    return 2;
}
