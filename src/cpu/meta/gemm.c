/* GEMM: each task is a block of one batch's output. */
#include "cpu/meta/meta.h"

enum { BLOCK_EDGE_MAX = 1024, BLOCK_EDGE_STEP = 16, TASK_PRODUCTS_MIN = 1 << 20 };

struct plan {
    const struct gemm *gemm;
    const struct element_routines *elements;
    uint32_t edge[2], blocks[2]; /* Along the rows and the columns. */
    size_t scratch_floats[3];    /* For a, b and the output; 0 for one that is used where it lies. */
};

static struct matrix block_of(const struct tensor *tensor, uint32_t batch, uint32_t row, uint32_t column, uint32_t rows,
                              uint32_t columns)
{
    uint8_t *data = tensor_at(tensor, batch / tensor->size[1], batch % tensor->size[1], row, column);
    return (struct matrix){ data, tensor->stride[2], tensor->stride[3], rows, columns, tensor->half };
}

static int64_t direct_pitch(const struct tensor *tensor, int dense)
{
    return tensor->half ? 0 : tensor_pitch(tensor, dense);
}

static struct operand operand_of(const struct plan *plan, const struct tensor *tensor, struct matrix block,
                                 float *scratch)
{
    for (int dense = 3; dense >= 2; dense--)
        if (direct_pitch(tensor, dense))
            return (struct operand){ (const float *)block.data, direct_pitch(tensor, dense), dense == 2 };
    bool transposed = block.row_stride == 1;
    if (transposed)
        block = (struct matrix){ block.data, block.column_stride, 1, block.columns, block.rows, block.half };
    plan->elements->gather(scratch, block.columns, &block);
    return (struct operand){ scratch, block.columns, transposed };
}

static bool multiply_block(const void *context, uint32_t task, void *scratch)
{
    const struct plan *plan = context;
    const struct gemm *gemm = plan->gemm;
    uint32_t batch = task / plan->blocks[1] / plan->blocks[0], depth = gemm->a.size[3];
    uint32_t row = task / plan->blocks[1] % plan->blocks[0] * plan->edge[0],
             column = task % plan->blocks[1] * plan->edge[1];
    uint32_t rows = MIN(plan->edge[0], gemm->out.size[2] - row),
             columns = MIN(plan->edge[1], gemm->out.size[3] - column);
    float *a_scratch = scratch, *b_scratch = a_scratch + plan->scratch_floats[0];
    struct operand a = operand_of(plan, &gemm->a, block_of(&gemm->a, batch, row, 0, rows, depth), a_scratch);
    struct operand b = operand_of(plan, &gemm->b, block_of(&gemm->b, batch, 0, column, depth, columns), b_scratch);

    struct matrix out = block_of(&gemm->out, batch, row, column, rows, columns);
    bool direct = !plan->scratch_floats[2];
    float *sums = direct ? (float *)out.data : b_scratch + plan->scratch_floats[1];
    int64_t pitch = direct ? direct_pitch(&gemm->out, 3) : columns;
    if (gemm->c.data) {
        struct matrix addend = block_of(&gemm->c, batch, row, column, rows, columns);
        plan->elements->gather(sums, pitch, &addend);
    }
    if (!matrix_product(rows, columns, depth, gemm->alpha, a, b, gemm->beta, sums, pitch))
        return false;
    for (uint32_t i = 0; i < rows; i++)
        plan->elements->activate(&gemm->activation, sums + i * pitch, columns);
    if (!direct)
        plan->elements->scatter(&out, sums, pitch);
    return true;
}

/* Blocks are as large as they can be while the threads get equal shares, since each reads its operands again. */
static void cut(struct plan *plan, uint64_t batches, uint32_t threads)
{
    const uint32_t *size = plan->gemm->out.size + 2;
    for (int i = 0; i < 2; i++)
        plan->blocks[i] = divide_up(size[i], BLOCK_EDGE_MAX);
    for (;;) {
        for (int i = 0; i < 2; i++)
            plan->edge[i] = MIN(align_up(divide_up(size[i], plan->blocks[i]), BLOCK_EDGE_STEP), size[i]);
        uint64_t tasks = batches * plan->blocks[0] * plan->blocks[1];
        int longer = plan->edge[1] > plan->edge[0];
        if (10 * tasks >= 9 * align_up(tasks, threads) || plan->edge[longer] <= BLOCK_EDGE_STEP ||
            (uint64_t)plan->edge[0] * plan->edge[1] * plan->gemm->a.size[3] < TASK_PRODUCTS_MIN)
            break;
        plan->blocks[longer]++;
    }
    for (int i = 0; i < 2; i++)
        plan->blocks[i] = divide_up(size[i], plan->edge[i]);
}

HRESULT cpu_gemm(struct stream *stream, const struct gemm *gemm)
{
    struct weft_device *device = stream->device;
    struct plan plan = { gemm, ISA_CHOOSE(device->settings.isa, element_routines) };
    uint32_t batches = gemm->out.size[0] * gemm->out.size[1];
    cut(&plan, batches, pool_threads(device->pool));
    for (int i = 0; i < 2; i++) {
        const struct tensor *input = i ? &gemm->b : &gemm->a;
        if (!direct_pitch(input, 2) && !direct_pitch(input, 3))
            plan.scratch_floats[i] = align_up((size_t)plan.edge[i] * gemm->a.size[3], 16);
    }
    plan.scratch_floats[2] = direct_pitch(&gemm->out, 3) ? 0 : plan.edge[0] * plan.edge[1];
    size_t floats = plan.scratch_floats[0] + plan.scratch_floats[1] + plan.scratch_floats[2];
    return run_tasks(device, batches * plan.blocks[0] * plan.blocks[1], floats * sizeof(float), multiply_block, &plan);
}
