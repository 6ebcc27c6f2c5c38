/* The built-in scene: glass, gold and pearls on a woven cloth. */
#include "showcase.h"

enum { THREADS = 120 }; /* In each direction, one unit apart. */

static uint32_t add_material(struct scene *scene, float3 color, struct material material)
{
    store3(material.color, color);
    material.color_texture = material.emission_texture = NO_TEXTURE;
    return scene_add_material(scene, material);
}

/* One period of a thread along x, over one crossing thread and under the next, with twisted strands. */
static float3 thread_point(float u, float v)
{
    float around = 2 * PI * u, radius = 0.95f + 0.16f * fabsf(sinf(4.5f * around + 3 * PI * v));
    return FLOAT3(2 * v, 0.16f * cosf(2 * PI * v) + 0.14f * radius * cosf(around), 0.36f * radius * sinf(around));
}

static float3 knot(float u, float v) { return knot_point(u, v, 0.52f); }

static void weave(struct scene *scene)
{
    static const float3 dyes[] = {
        { 0.015f, 0.035f, 0.16f }, { 0.01f, 0.2f, 0.27f },  { 0.78f, 0.7f, 0.55f },
        { 0.72f, 0.09f, 0.035f },  { 0.85f, 0.42f, 0.04f },
    };
    static const char warp_pattern[] = "0000000110000002", weft_pattern[] = "1111023333320000444401100";
    uint32_t thread = scene_add_surface(scene, 54, 24, thread_point), first = scene->material_count;
    for (size_t i = 0; i < COUNT(dyes); i++)
        add_material(scene, dyes[i], (struct material){ .metallic = 0.25f, .roughness = 0.42f });
    for (int i = 0; i < THREADS; i++) {
        uint32_t warp = first + warp_pattern[i % (sizeof warp_pattern - 1)] - '0';
        uint32_t weft = first + weft_pattern[i % (sizeof weft_pattern - 1)] - '0';
        float across = i - THREADS * 0.75f;
        for (int step = i % 2; step < THREADS; step += 2) {
            float along = step - THREADS * 0.75f;
            scene_place(scene, thread, weft, FLOAT3(along, 0, across), 1, 0);
            scene_place(scene, thread, warp, FLOAT3(across, 0, along + 1), 1, -PI / 2);
        }
    }
    scene_place(scene, scene_add_box(scene), first, FLOAT3(0, -1.5f, 0), FLOAT3(4 * THREADS, 1, 4 * THREADS), 0);
}

float showcase_create(struct scene *scene)
{
    static const float balls[][3] = {
        { 6.5f, 1.5f, 1.1f }, { 3.6f, 6.5f, 0.8f }, { -14.5f, -4.5f, 1.4f }, { -3.5f, -21.5f, 1.6f }
    };
    const float top = 0.3f;
    weave(scene);
    uint32_t ball = scene_add_surface(scene, 192, 96, ball_point);
    uint32_t glass = add_material(scene, FLOAT3(0.93f, 0.98f, 0.97f), (struct material){ .glass = 1 });
    uint32_t gold =
        add_material(scene, FLOAT3(1, 0.71f, 0.29f), (struct material){ .metallic = 1, .roughness = 0.17f });
    uint32_t silver = add_material(scene, 0.93f, (struct material){ .metallic = 1, .roughness = 0.04f });
    uint32_t pearl =
        add_material(scene, FLOAT3(0.9f, 0.84f, 0.8f), (struct material){ .metallic = 0.2f, .roughness = 0.2f });
    scene_place(scene, ball, glass, FLOAT3(-4.2f, top + 2.7f, 5.2f), 2.7f, 0);
    scene_place(scene, ball, silver, FLOAT3(4.5f, top + 2.5f, -7.5f), 2.5f, 0);
    scene_place(scene, scene_add_surface(scene, 400, 48, knot), gold, FLOAT3(0, top + 4.5f, 0), 1.3f, 0.45f);
    for (size_t i = 0; i < COUNT(balls); i++)
        scene_place(scene, ball, pearl, FLOAT3(balls[i][0], top + balls[i][2] - 0.1f, balls[i][1]), balls[i][2], 0);
    scene->camera = (struct camera){ FLOAT3(17, 14, 23), FLOAT3(0.3f, 3.4f, 1.2f), 25 };
    return 0.3f;
}

void showcase_add_floor(struct scene *scene)
{
    struct bounds bounds = scene_bounds(scene);
    float size = length(bounds.high - bounds.low);
    float3 position = middle(bounds);
    position.y = bounds.low.y - 1.001f * size;
    scene_place(scene, scene_add_box(scene), add_material(scene, 0.4f, (struct material){ .roughness = 0.9f }),
                position, size * FLOAT3(40, 1, 40), 0);
}
