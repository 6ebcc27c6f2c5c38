/* Convolution as a matrix product. The input and the filter are first laid out as floats with their channels last.
 * Then each task copies the patches under a run of output pixels into rows, and multiplies them by the filter. */
#include "cpu/meta/meta.h"
#include "util/log.h"

#include <stdlib.h>

enum { RUN_PIXELS_MAX = 256, RUN_PIXELS_STEP = 16, RUN_FLOATS_MAX = 1 << 22 };

struct plan {
    const struct convolution *convolution;
    const struct element_routines *elements;
    uint32_t inputs, outputs; /* The channels of one group. */
    uint32_t taps, depth;     /* The second is the length of a patch. */
    uint32_t pixels, run;
    float *image;   /* [n][y][x][channel]. */
    float *weights; /* [output channel][tap][input channel]. */
};

static void lay_out_row(const struct plan *plan, uint32_t index)
{
    const struct tensor *input = &plan->convolution->input;
    struct matrix row = { tensor_at(input, index / input->size[2], 0, index % input->size[2], 0),
                          input->stride[3],
                          input->stride[1],
                          input->size[3],
                          input->size[1],
                          input->half };
    plan->elements->gather(plan->image + (size_t)index * row.rows * row.columns, row.columns, &row);
}

/* Backward, the filter's first dimension counts input channels, and its second the output channels of a group. */
static void lay_out_weights(const struct plan *plan, uint32_t channel)
{
    const struct tensor *filter = &plan->convolution->filter;
    bool backward = plan->convolution->backward;
    uint32_t first = backward ? channel / plan->outputs * plan->inputs : channel,
             second = backward ? channel % plan->outputs : 0;
    for (uint32_t y = 0; y < filter->size[2]; y++) {
        struct matrix row = { tensor_at(filter, first, second, y, 0),
                              filter->stride[3],
                              filter->stride[!backward],
                              filter->size[3],
                              plan->inputs,
                              filter->half };
        plan->elements->gather(plan->weights + (size_t)channel * plan->depth + y * row.rows * row.columns, row.columns,
                               &row);
    }
}

static bool lay_out(const void *context, uint32_t task, void *scratch)
{
    const struct plan *plan = context;
    uint32_t channels = plan->convolution->out.size[1];
    if (task < channels)
        lay_out_weights(plan, task);
    else
        lay_out_row(plan, task - channels);
    return true;
}

struct pixel {
    uint32_t n, y, x;
};

static struct pixel pixel_at(const struct tensor *out, uint32_t index)
{
    uint32_t row = index / out->size[3];
    return (struct pixel){ row / out->size[2], row % out->size[2], index % out->size[3] };
}

static void copy_patch(const struct plan *plan, struct pixel pixel, uint32_t group, float *patch)
{
    const struct convolution *convolution = plan->convolution;
    const uint32_t *size = convolution->input.size;
    const float *image = plan->image + (size_t)pixel.n * size[1] * size[2] * size[3] + group * plan->inputs;
    for (uint32_t tap_y = 0; tap_y < convolution->filter.size[2]; tap_y++) {
        int64_t y = convolution_source(convolution, 0, pixel.y, tap_y);
        for (uint32_t tap_x = 0; tap_x < convolution->filter.size[3]; tap_x++, patch += plan->inputs) {
            int64_t x = convolution_source(convolution, 1, pixel.x, tap_x);
            if (x < 0 || y < 0)
                memset(patch, 0, plan->inputs * sizeof *patch);
            else
                memcpy(patch, image + (y * size[3] + x) * size[1], plan->inputs * sizeof *patch);
        }
    }
}

static void store_run(const struct plan *plan, uint32_t first, uint32_t count, uint32_t group, const float *sums)
{
    const struct tensor *out = &plan->convolution->out;
    for (uint32_t done = 0, length; done < count; done += length) {
        struct pixel pixel = pixel_at(out, first + done);
        length = MIN(count - done, out->size[3] - pixel.x);
        struct matrix row = { tensor_at(out, pixel.n, group * plan->outputs, pixel.y, pixel.x),
                              out->stride[3],
                              out->stride[1],
                              length,
                              plan->outputs,
                              out->half };
        plan->elements->scatter(&row, sums + (size_t)done * plan->outputs, plan->outputs);
    }
}

static bool convolve_run(const void *context, uint32_t task, void *scratch)
{
    const struct plan *plan = context;
    const struct convolution *convolution = plan->convolution;
    uint32_t group = task % convolution->groups, first = task / convolution->groups * plan->run;
    uint32_t count = MIN(plan->run, plan->pixels - first);
    float *patches = scratch, *sums = patches + (size_t)plan->run * plan->depth;
    for (uint32_t i = 0; i < count; i++)
        copy_patch(plan, pixel_at(&convolution->out, first + i), group, patches + (size_t)i * plan->depth);

    const struct tensor *bias = &convolution->bias;
    if (bias->data) {
        struct matrix biases = {
            tensor_at(bias, 0, group * plan->outputs, 0, 0), 0, bias->stride[1], count, plan->outputs, bias->half
        };
        plan->elements->gather(sums, plan->outputs, &biases);
    }
    struct operand weights = { plan->weights + (size_t)group * plan->outputs * plan->depth, plan->depth, true };
    if (!matrix_product(count, plan->outputs, plan->depth, 1, (struct operand){ patches, plan->depth }, weights,
                        bias->data ? 1 : 0, sums, plan->outputs))
        return false;
    plan->elements->activate(&convolution->activation, sums, count * plan->outputs);
    store_run(plan, first, count, group, sums);
    return true;
}

HRESULT cpu_convolve(struct stream *stream, const struct convolution *convolution)
{
    struct weft_device *device = stream->device;
    const uint32_t *in = convolution->input.size, *out = convolution->out.size;
    struct plan plan = {
        convolution,
        ISA_CHOOSE(device->settings.isa, element_routines),
        .inputs = in[1] / convolution->groups,
        .outputs = out[1] / convolution->groups,
        .taps = convolution->filter.size[2] * convolution->filter.size[3],
        .pixels = out[0] * out[2] * out[3],
    };
    plan.depth = plan.taps * plan.inputs;
    uint32_t share = align_up(divide_up(plan.pixels, pool_threads(device->pool)), RUN_PIXELS_STEP);
    size_t pixel_floats = (size_t)plan.depth + plan.outputs, image_floats = (size_t)in[0] * in[1] * in[2] * in[3];
    plan.run = MIN(MIN(share, RUN_PIXELS_MAX), divide_up(RUN_FLOATS_MAX, pixel_floats));

    if (!(plan.image = malloc((image_floats + (size_t)out[1] * plan.depth) * sizeof(float))))
        return FAIL(E_OUTOFMEMORY, "ExecuteMetaCommand: no memory for a copy of the convolution's input");
    plan.weights = plan.image + image_floats;
    HRESULT hr = run_tasks(device, out[1] + in[0] * in[2], 0, lay_out, &plan);
    if (SUCCEEDED(hr))
        hr = run_tasks(device, divide_up(plan.pixels, plan.run) * convolution->groups,
                       plan.run * pixel_floats * sizeof(float), convolve_run, &plan);
    free(plan.image);
    return hr;
}
