/* Seeded queries of every shape, filter and address mode, held against the reference. */
#include "reference.h"

#include <math.h>

enum { QUERIES = 512 };
#define FILTER(name) D3D12_FILTER_##name

static struct picture add_picture(struct client *t, const struct asker *asker, uint32_t slot, enum shape shape,
                                  bool srgb)
{
    struct picture picture = {
        shape, { 9 + random_below(30), 5 + random_below(30), 2 + random_below(7) }, 1 + random_below(4), srgb
    };
    picture.size[1] = shape == ARRAY_1D ? 1 : shape == CUBE_ARRAY ? picture.size[0] : picture.size[1];
    picture.size[2] = shape == PLAIN_2D ? 1 : shape == CUBE_ARRAY ? 12 : picture.size[2];
    picture.levels = slot ? picture.levels : 4;
    uint8_t *texels = client_alloc(t, picture_bytes(&picture));
    for (size_t i = 0; i < picture_bytes(&picture); i++)
        texels[i] = random_u32();
    picture.texels = texels;

    D3D12_RESOURCE_DESC desc =
        client_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM + srgb, picture.size[0], picture.size[1], 0);
    desc.Dimension += shape == VOLUME ? 1 : shape == ARRAY_1D ? -1 : 0;
    desc.DepthOrArraySize = picture.size[2];
    desc.MipLevels = picture.levels;
    D3D12_SHADER_RESOURCE_VIEW_DESC cubes = { desc.Format, D3D12_SRV_DIMENSION_TEXTURECUBEARRAY,
                                              D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                              .TextureCubeArray = { 0, picture.levels, 0, 2 } };
    set_view(t, asker, slot, client_texture(t, &desc, texels, D3D12_RESOURCE_STATE_COMMON),
             shape == CUBE_ARRAY ? &cubes : NULL);
    return picture;
}

static struct query random_query(enum shape shape, enum operation operation, uint32_t views)
{
    float reach = exp2f(random_float(-7, -1));
    struct query query = { .lod = random_float(-1, 4),
                           .reference = random_float(-0.1f, 1.1f),
                           .view = random_below(views),
                           .offset = { (int32_t)random_below(64) - 32, (int32_t)random_below(64) - 32 } };
    for (uint32_t axis = 0; axis < 4; axis++)
        query.at[axis] = operation == LOAD ? (float)random_below(12) - 1
                         : random_below(2) ? random_float(-2.5f, 3.5f)
                                           : random_float(-0.1f, 1.1f);
    for (uint32_t axis = 0; axis < 3; axis++) {
        query.dx[axis] = random_float(-reach, reach);
        query.dy[axis] = random_float(-reach, reach);
        /* Often near an edge or a corner. */
        if (shape == CUBE_ARRAY && random_below(4))
            query.at[axis] = copysignf(random_float(0.9f, 1), random_float(-1, 1));
    }
    query.lod = operation == LOAD ? floorf(query.lod + 0.5f) : query.lod;
    return query;
}

/* Gives each quad the positions that its first query's gradients imply. */
static void form_quads(struct query *queries)
{
    for (uint32_t i = 0; i < QUERIES; i++) {
        const struct query *first = &queries[i & ~3u];
        for (uint32_t axis = 0; axis < 3; axis++) {
            queries[i].at[axis] = first->at[axis] + (i & 1 ? first->dx[axis] : 0) + (i & 2 ? first->dy[axis] : 0);
            queries[i].dx[axis] = first->dx[axis];
            queries[i].dy[axis] = first->dy[axis];
        }
        queries[i].lod = random_float(-1, 1);
    }
}

struct trial {
    enum operation operation;
    D3D12_FILTER filter;
    const char *modes; /* Wrap, Mirror, Clamp, Border or mirror Once, for each axis. */
    uint32_t views;    /* More than one gives the lanes different textures. */
};

static void run_trial(struct client *t, const struct asker *asker, const struct picture *pictures, struct trial trial)
{
    D3D12_SAMPLER_DESC sampler = { trial.filter,
                                   .MipLODBias = random_float(-0.5f, 0.5f),
                                   .ComparisonFunc = 2 + random_below(6),
                                   .BorderColor = { 0.25f, 1.5f, -1, 0.75f },
                                   .MinLOD = random_below(3) ? -1 : 0.75f,
                                   .MaxLOD = random_below(3) ? 20 : 2.25f };
    const char *letters = " WMCBO";
    sampler.AddressU = strchr(letters, trial.modes[0]) - letters;
    sampler.AddressV = strchr(letters, trial.modes[1]) - letters;
    sampler.AddressW = strchr(letters, trial.modes[2]) - letters;
    struct query queries[QUERIES];
    for (uint32_t i = 0; i < QUERIES; i++)
        queries[i] = random_query(pictures->shape, trial.operation, trial.views ? trial.views : 1);
    if (trial.operation == SAMPLE_BIAS)
        form_quads(queries);
    const float *got = ask(t, asker, &sampler, trial.operation, queries, QUERIES);
    uint32_t judged = 0;
    for (uint32_t i = 0; i < QUERIES; i++) {
        double want[4];
        if (!reference_query(&pictures[queries[i].view], &sampler, trial.operation, &queries[i], want))
            continue;
        judged++;
        /* Each of up to four weights has 8 bits. */
        for (uint32_t channel = 0; channel < 4; channel++)
            if (!(fabs(got[4 * i + channel] - want[channel]) < 0.008))
                fail_msg("operation %u, filter %#x, modes %s, at (%g, %g, %g), level %g: channel %u is %g, not %g",
                         trial.operation, trial.filter, trial.modes, queries[i].at[0], queries[i].at[1],
                         queries[i].at[2], queries[i].lod, channel, got[4 * i + channel], want[channel]);
    }
    assert_true(judged > QUERIES / 2);
}

static void run_trials(struct client *t, enum shape shape, bool srgb, size_t count, const struct trial *trials)
{
    struct asker asker = make_asker(t, shape);
    struct picture pictures[VIEWS_MAX];
    for (uint32_t slot = 0; slot < VIEWS_MAX; slot++)
        pictures[slot] = add_picture(t, &asker, slot, shape, srgb);
    for (size_t i = 0; i < count; i++)
        run_trial(t, &asker, pictures, trials[i]);
}
#define TRIALS(t, shape, srgb, ...) run_trials(t, shape, srgb, CLIENT_COUNTED(struct trial, __VA_ARGS__))

TEST(a_2d_texture_filters_in_every_address_mode)
{
    TRIALS(t, PLAIN_2D, false, { SAMPLE_LEVEL, FILTER(MIN_MAG_MIP_LINEAR), "WMW" },
           { SAMPLE_GRAD, FILTER(MIN_MAG_MIP_LINEAR), "CBW" }, { SAMPLE_BIAS, FILTER(MIN_MAG_LINEAR_MIP_POINT), "OWW" },
           { SAMPLE_LEVEL, FILTER(MIN_MAG_MIP_POINT), "WCW" }, { SAMPLE_GRAD, FILTER(MIN_MAG_POINT_MIP_LINEAR), "MBW" },
           { SAMPLE_OFFSET, FILTER(MIN_MAG_MIP_LINEAR), "WOW" },
           { SAMPLE_OFFSET, FILTER(MIN_POINT_MAG_MIP_LINEAR), "MCW" },
           { SAMPLE_LEVEL, FILTER(MIN_LINEAR_MAG_MIP_POINT), "BWW" });
}

TEST(minimum_maximum_comparison_and_gather_follow_the_reference)
{
    TRIALS(t, ARRAY_2D, false, { SAMPLE_LEVEL, FILTER(MINIMUM_MIN_MAG_MIP_LINEAR), "WBW" },
           { SAMPLE_GRAD, FILTER(MAXIMUM_MIN_MAG_MIP_LINEAR), "CMW" },
           { COMPARE, FILTER(COMPARISON_MIN_MAG_MIP_LINEAR), "BCW" },
           { COMPARE, FILTER(COMPARISON_MIN_MAG_MIP_POINT), "WWW" }, { GATHER_GREEN, FILTER(MIN_MAG_MIP_POINT), "WBW" },
           { LOAD, 0, "WWW" });
}

TEST(lanes_may_sample_different_srgb_textures)
{
    TRIALS(t, PLAIN_2D, true, { SAMPLE_GRAD, FILTER(MIN_MAG_MIP_LINEAR), "WWW", VIEWS_MAX },
           { LOAD, 0, "WWW", VIEWS_MAX });
}

TEST(a_1d_array_follows_the_reference)
{
    TRIALS(t, ARRAY_1D, false, { SAMPLE_GRAD, FILTER(MIN_MAG_MIP_LINEAR), "MBB" }, { LOAD, 0, "WWW" });
}

TEST(a_volume_follows_the_reference)
{
    TRIALS(t, VOLUME, false, { SAMPLE_BIAS, FILTER(MIN_MAG_MIP_LINEAR), "WCB" },
           { SAMPLE_OFFSET, FILTER(MIN_MAG_MIP_POINT), "COW" }, { LOAD, 0, "WWW" });
}

TEST(cubes_are_seamless_at_edges_and_corners)
{
    TRIALS(t, CUBE_ARRAY, false, { SAMPLE_GRAD, FILTER(MIN_MAG_MIP_LINEAR), "BBB" },
           { SAMPLE_LEVEL, FILTER(MIN_POINT_MAG_MIP_LINEAR), "WWW" }, { GATHER_GREEN, 0, "WWW" },
           { COMPARE, FILTER(COMPARISON_MIN_MAG_LINEAR_MIP_POINT), "WWW" });
}

TEST(a_wide_wave_that_is_not_full_may_mix_formats)
{
    if (!on_cpu_adapter())
        SKIP("this adapter has one wave size");
    struct asker asker = make_asker(t, PLAIN_2D);
    asker.pipeline = client_compute_pipeline(t, asker.root, load_shader(t, "query.wide"));
    struct picture pictures[3];
    for (uint32_t slot = 0; slot < COUNT(pictures); slot++)
        pictures[slot] = add_picture(t, &asker, slot, PLAIN_2D, slot == 2);
    run_trial(t, &asker, pictures, (struct trial){ SAMPLE_LEVEL, FILTER(MIN_MAG_MIP_LINEAR), "WCW", COUNT(pictures) });
}

HOST_TEST(sse2_follows_the_reference)
{
    open_device(t, "WEFT_ISA=sse2");
    TRIALS(t, PLAIN_2D, true, { SAMPLE_GRAD, FILTER(MIN_MAG_MIP_LINEAR), "WMW" });
}
