/* GEMM: each task is a block of one batch's output. */
#include "cpu/meta/meta.h"

enum { BLOCK_EDGE_MAX = 1024, BLOCK_EDGE_STEP = 16, TASK_PRODUCTS_MIN = 1 << 20 };
/* Operands that the library cannot read are converted so many terms at a time, which stay in the cache. */
enum { DEPTH_STEP = 256 };
/* Rows that are a power of two apart would fall into the same few sets of the cache. */
enum { ROW_GAP = 16 };

struct plan {
    const struct gemm *gemm;
    const struct element_routines *elements;
    uint32_t edge[2], blocks[2]; /* Along the rows and the columns. */
};

static struct matrix block_of(const struct tensor *tensor, uint32_t batch, uint32_t row, uint32_t column, uint32_t rows,
                              uint32_t columns)
{
    uint8_t *data = tensor_at(tensor, batch / tensor->size[1], batch % tensor->size[1], row, column);
    return (struct matrix){ data, tensor->stride[2], tensor->stride[3], rows, columns, tensor->half };
}

/* Without data if the library cannot read the matrix where it lies. */
static struct operand direct_operand(const struct matrix *m)
{
    struct tensor tensor = { m->data, { 0, 0, m->row_stride, m->column_stride }, { 1, 1, m->rows, m->columns } };
    for (int dense = 3; dense >= 2 && !m->half; dense--)
        if (tensor_pitch(&tensor, dense))
            return (struct operand){ (const float *)m->data, tensor_pitch(&tensor, dense), dense == 2 };
    return (struct operand){ 0 };
}

static struct operand operand_of(const struct element_routines *elements, struct matrix block, float *scratch)
{
    if (direct_operand(&block).data)
        return direct_operand(&block);
    bool transposed = block.row_stride == 1;
    if (transposed)
        block = (struct matrix){ block.data, block.column_stride, 1, block.columns, block.rows, block.half };
    elements->gather(scratch, block.columns + ROW_GAP, &block);
    return (struct operand){ scratch, block.columns + ROW_GAP, transposed };
}

/* Whichever way round it lies. */
static size_t operand_floats(size_t edge) { return (edge + ROW_GAP) * (DEPTH_STEP + ROW_GAP); }

size_t product_scratch_floats(uint32_t rows, uint32_t columns)
{
    return operand_floats(rows) + operand_floats(columns) + (size_t)rows * columns;
}

bool multiply_into(const struct element_routines *elements, const struct block_product *product, float *scratch)
{
    const struct matrix *out = &product->out;
    struct matrix a = product->a, b = product->b;
    float *b_scratch = scratch + operand_floats(out->rows);
    struct operand own = direct_operand(out);
    bool direct = own.data && !own.transposed;
    int64_t pitch = direct ? own.pitch : out->columns, depth = a.columns;
    float *sums = direct ? (float *)out->data : b_scratch + operand_floats(out->columns);
    if (product->c.data)
        elements->gather(sums, pitch, &product->c);
    int64_t step = direct_operand(&a).data && direct_operand(&b).data ? depth : DEPTH_STEP;
    for (int64_t done = 0; done < depth; done += step) {
        a.data = product->a.data + done * a.column_stride * (a.half ? 2 : 4);
        b.data = product->b.data + done * b.row_stride * (b.half ? 2 : 4);
        a.columns = b.rows = MIN(step, depth - done);
        if (!matrix_product(a.rows, b.columns, a.columns, product->alpha, operand_of(elements, a, scratch),
                            operand_of(elements, b, b_scratch), done ? 1 : product->beta, sums, pitch))
            return false;
    }
    for (uint32_t i = 0; i < out->rows; i++)
        elements->activate(product->activation, sums + i * pitch, out->columns);
    if (!direct)
        elements->scatter(out, sums, pitch);
    return true;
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
    struct block_product product = {
        block_of(&gemm->a, batch, row, 0, rows, depth),
        block_of(&gemm->b, batch, 0, column, depth, columns),
        gemm->c.data ? block_of(&gemm->c, batch, row, column, rows, columns) : (struct matrix){ 0 },
        block_of(&gemm->out, batch, row, column, rows, columns),
        gemm->alpha,
        gemm->beta,
        &gemm->activation,
    };
    return multiply_into(plan->elements, &product, scratch);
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
    size_t floats = product_scratch_floats(plan.edge[0], plan.edge[1]);
    return run_tasks(device, batches * plan.blocks[0] * plan.blocks[1], floats * sizeof(float), multiply_block, &plan);
}
