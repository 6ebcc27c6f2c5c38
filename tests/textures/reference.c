#include "reference.h"

#include <math.h>

struct sampling {
    const struct picture *picture;
    const D3D12_SAMPLER_DESC *sampler;
    enum operation operation;
    const struct query *query;
    double at[3];
    int layer, face, offsets[3];
    bool clear_cut;
};

static int axes_of(const struct picture *picture)
{
    return picture->shape == ARRAY_1D ? 1 : picture->shape == VOLUME ? 3 : 2;
}
static int extent(const struct picture *picture, int axis, int level)
{
    return axis < axes_of(picture) ? (int)fmax(picture->size[axis] >> level, 1) : 1;
}

static size_t levels_bytes(const struct picture *picture, int count)
{
    size_t bytes = 0;
    for (int level = 0; level < count; level++)
        bytes += (size_t)4 * extent(picture, 0, level) * extent(picture, 1, level) * extent(picture, 2, level);
    return bytes;
}

size_t picture_bytes(const struct picture *picture)
{
    return levels_bytes(picture, picture->levels) * (picture->shape == VOLUME ? 1 : picture->size[2]);
}

double reference_srgb(double value) { return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4); }

/* For each face: the directions of u, of v and of its centre. */
static const int faces[6][3][3] = {
    { { 0, 0, -1 }, { 0, -1, 0 }, { 1, 0, 0 } }, { { 0, 0, 1 }, { 0, -1, 0 }, { -1, 0, 0 } },
    { { 1, 0, 0 }, { 0, 0, 1 }, { 0, 1, 0 } },   { { 1, 0, 0 }, { 0, 0, -1 }, { 0, -1, 0 } },
    { { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, 1 } },  { { -1, 0, 0 }, { 0, -1, 0 }, { 0, 0, -1 } },
};

static double along(int face, int axis, const double v[3])
{
    return faces[face][axis][0] * v[0] + faces[face][axis][1] * v[1] + faces[face][axis][2] * v[2];
}

static int project(const double direction[3], double at[2])
{
    int face = 0;
    for (int other = 1; other < 6; other++)
        face = along(other, 2, direction) >= along(face, 2, direction) ? other : face;
    for (int axis = 0; axis < 2; axis++)
        at[axis] = along(face, axis, direction) / along(face, 2, direction) / 2 + 0.5;
    return face;
}

/* -1 for the border. */
static int address(D3D12_TEXTURE_ADDRESS_MODE mode, int texel, int size)
{
    if (mode == D3D12_TEXTURE_ADDRESS_MODE_WRAP)
        return (texel % size + size) % size;
    if (mode == D3D12_TEXTURE_ADDRESS_MODE_BORDER)
        return texel < 0 || texel >= size ? -1 : texel;
    if (mode != D3D12_TEXTURE_ADDRESS_MODE_CLAMP && texel < 0)
        texel = -texel - 1;
    if (mode == D3D12_TEXTURE_ADDRESS_MODE_MIRROR)
        return texel / size % 2 ? size - 1 - texel % size : texel % size;
    return texel < 0 ? 0 : texel >= size ? size - 1 : texel;
}

static double stored(const struct picture *picture, int level, int layer, const int at[3], int channel)
{
    size_t texel = ((size_t)at[2] * extent(picture, 1, level) + at[1]) * extent(picture, 0, level) + at[0];
    size_t start = layer * levels_bytes(picture, picture->levels) + levels_bytes(picture, level);
    double value = picture->texels[start + 4 * texel + channel] / 255.0;
    return picture->srgb && channel < 3 ? reference_srgb(value) : value;
}

static double compared(const struct sampling *s, double value)
{
    double reference = round(fmin(fmax(s->query->reference, 0), 1) * 255) / 255;
    const bool passes[] = { false,
                            false,
                            reference < value,
                            reference == value,
                            reference <= value,
                            reference > value,
                            reference != value,
                            reference >= value,
                            true };
    return s->operation == COMPARE ? passes[s->sampler->ComparisonFunc] : value;
}

static double cube_texel(const struct sampling *s, int level, int x, int y, int channel)
{
    int size = extent(s->picture, 0, level);
    int inner_x = address(D3D12_TEXTURE_ADDRESS_MODE_CLAMP, x, size),
        inner_y = address(D3D12_TEXTURE_ADDRESS_MODE_CLAMP, y, size);
    if (x != inner_x && y != inner_y)
        return (cube_texel(s, level, inner_x, y, channel) + cube_texel(s, level, x, inner_y, channel) +
                cube_texel(s, level, inner_x, inner_y, channel)) /
               3;
    /* Just over the edge lies the texel that touches this one's neighbour. */
    double u = fmin(fmax((2.0 * x + 1) / size - 1, -1.0001), 1.0001),
           v = fmin(fmax((2.0 * y + 1) / size - 1, -1.0001), 1.0001);
    double direction[3], at[2];
    for (int i = 0; i < 3; i++)
        direction[i] = u * faces[s->face][0][i] + v * faces[s->face][1][i] + faces[s->face][2][i];
    int face = project(direction, at);
    return compared(s, stored(s->picture, level, s->layer + face, (int[]){ at[0] * size, at[1] * size, 0 }, channel));
}

static double texel(const struct sampling *s, int level, const int unwrapped[3], int channel)
{
    if (s->picture->shape == CUBE_ARRAY)
        return cube_texel(s, level, unwrapped[0], unwrapped[1], channel);
    const D3D12_TEXTURE_ADDRESS_MODE modes[] = { s->sampler->AddressU, s->sampler->AddressV, s->sampler->AddressW };
    int at[3] = { 0 };
    for (int axis = 0; axis < axes_of(s->picture); axis++)
        if ((at[axis] = address(modes[axis], unwrapped[axis], extent(s->picture, axis, level))) < 0)
            return compared(s, fmin(fmax(s->sampler->BorderColor[channel], 0), 1));
    return compared(s, stored(s->picture, level, s->layer, at, channel));
}

static int step_at(struct sampling *s, double position, bool matters)
{
    if (matters && fabs(position - round(position)) < 0.01)
        s->clear_cut = false;
    return floor(position);
}

static double reduce(const struct sampling *s, double sum, double value, double weight, bool first)
{
    switch (D3D12_DECODE_FILTER_REDUCTION(s->sampler->Filter)) {
    case D3D12_FILTER_REDUCTION_TYPE_MINIMUM:
        return first || (weight > 0 && value < sum) ? value : sum;
    case D3D12_FILTER_REDUCTION_TYPE_MAXIMUM:
        return first || (weight > 0 && value > sum) ? value : sum;
    default:
        return sum + weight * value;
    }
}

static bool is_stepped(const struct sampling *s)
{
    return s->operation == GATHER_GREEN ||
           D3D12_DECODE_FILTER_REDUCTION(s->sampler->Filter) >= D3D12_FILTER_REDUCTION_TYPE_MINIMUM;
}

static double filter(struct sampling *s, int level, bool linear, int channel)
{
    int first[3] = { 0 }, axes = axes_of(s->picture);
    double fractions[3], sum = 0;
    for (int axis = 0; axis < axes; axis++) {
        double position = s->at[axis] * extent(s->picture, axis, level) + s->offsets[axis] - (linear ? 0.5 : 0);
        first[axis] = step_at(s, position, !linear || is_stepped(s));
        fractions[axis] = position - first[axis];
    }
    if (s->operation == GATHER_GREEN)
        return texel(s, 0, (int[]){ first[0] + (channel == 1 || channel == 2), first[1] + (channel < 2), 0 }, 1);
    if (!linear)
        return texel(s, level, first, channel);
    for (int corner = 0; corner < 1 << axes; corner++) {
        int at[3] = { 0 };
        double weight = 1;
        for (int axis = 0; axis < axes; axis++) {
            at[axis] = first[axis] + (corner >> axis & 1);
            weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        sum = reduce(s, sum, texel(s, level, at, channel), weight, !corner);
    }
    return sum;
}

/* A cube's gradient is found by a small step, not by the quotient rule that weft uses. */
static double gradient_length(const struct sampling *s, const float gradient[3])
{
    double square = 0, moved[3];
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = s->query->at[axis] + 1e-6 * gradient[axis];
    for (int axis = 0; axis < axes_of(s->picture); axis++) {
        double step = gradient[axis];
        if (s->picture->shape == CUBE_ARRAY)
            step = (along(s->face, axis, moved) / along(s->face, 2, moved) / 2 + 0.5 - s->at[axis]) / 1e-6;
        square += pow(step * extent(s->picture, axis, 0), 2);
    }
    return sqrt(square);
}

static double across_levels(struct sampling *s, int channel)
{
    const D3D12_SAMPLER_DESC *sampler = s->sampler;
    double lod = sampler->MipLODBias + (s->operation == COMPARE || s->operation == SAMPLE_GRAD ? 0 : s->query->lod);
    if (s->operation == SAMPLE_GRAD || s->operation == SAMPLE_BIAS)
        lod += log2(fmax(gradient_length(s, s->query->dx), gradient_length(s, s->query->dy)));
    if (lod != 0)
        step_at(s, lod,
                is_stepped(s) || D3D12_DECODE_MIN_FILTER(sampler->Filter) != D3D12_DECODE_MAG_FILTER(sampler->Filter));
    lod = fmax(sampler->MinLOD, fmin(sampler->MaxLOD, lod));
    bool linear = lod > 0 ? D3D12_DECODE_MIN_FILTER(sampler->Filter) : D3D12_DECODE_MAG_FILTER(sampler->Filter);
    lod = fmin(fmax(lod, 0), s->picture->levels - 1);
    if (!D3D12_DECODE_MIP_FILTER(sampler->Filter))
        return filter(s, step_at(s, lod + 0.5, true), linear, channel);
    double fraction = lod - floor(lod), sum = reduce(s, 0, filter(s, lod, linear, channel), 1 - fraction, true);
    return fraction > 0 ? reduce(s, sum, filter(s, (int)lod + 1, linear, channel), fraction, false) : sum;
}

static void load(const struct picture *picture, const struct query *query, double out[4])
{
    int level = query->lod, axes = axes_of(picture), at[3] = { 0 };
    int layer = picture->shape == ARRAY_1D || picture->shape == ARRAY_2D ? (int)query->at[axes] : 0;
    bool inside = level >= 0 && level < picture->levels && layer >= 0 && layer < picture->size[2];
    for (int axis = 0; inside && axis < axes; axis++) {
        at[axis] = query->at[axis];
        inside = at[axis] >= 0 && at[axis] < extent(picture, axis, level);
    }
    for (int channel = 0; channel < 4; channel++)
        out[channel] = inside ? stored(picture, level, layer, at, channel) : 0;
}

bool reference_query(const struct picture *picture, const D3D12_SAMPLER_DESC *sampler, enum operation operation,
                     const struct query *query, double out[4])
{
    if (operation == LOAD) {
        load(picture, query, out);
        return true;
    }
    struct sampling s = { picture,          sampler, operation, query, { query->at[0], query->at[1], query->at[2] },
                          .clear_cut = true };
    if (picture->shape == CUBE_ARRAY) {
        s.face = project((double[]){ query->at[0], query->at[1], query->at[2] }, s.at);
        s.layer = 6 * fmin(fmax(rint(query->at[3]), 0), picture->size[2] / 6.0 - 1);
    } else if (picture->shape == ARRAY_1D || picture->shape == ARRAY_2D) {
        s.layer = fmin(fmax(rint(query->at[axes_of(picture)]), 0), picture->size[2] - 1);
    }
    if (operation == SAMPLE_OFFSET)
        memcpy(s.offsets, (int[]){ -8, 7, 3 }, sizeof s.offsets);
    if (operation == GATHER_GREEN && picture->shape != CUBE_ARRAY)
        memcpy(s.offsets, query->offset, sizeof query->offset);
    for (int channel = 0; channel < 4; channel++)
        out[channel] = operation == GATHER_GREEN ? filter(&s, 0, true, channel)
                                                 : across_levels(&s, operation == COMPARE ? 0 : channel);
    return s.clear_cut;
}
