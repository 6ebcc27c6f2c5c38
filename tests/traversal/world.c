#include "traversal/world.h"

#include <math.h>
#include <string.h>

#define RAY(name) D3D12_RAY_FLAG_##name
#define INSTANCE(name) D3D12_RAYTRACING_INSTANCE_FLAG_##name

/* Strips, whose triangles share edges: small ones, long thin ones, and flat ones that overlap in one plane. */
static void make_triangles(float (*triangles)[3][3])
{
    for (uint32_t first = 0; first < GEOMETRY_TRIANGLES; first += 4) {
        uint32_t shape = random_below(8), flat = random_below(3);
        float corners[6][3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            float centre = random_float(-1, 1), along = random_float(-1, 1) * (shape == 0 ? 1.5f : 0.2f);
            float across = random_float(-1, 1) * (shape == 0 ? 0.02f : 0.2f);
            for (int i = 0; i < 6; i++)
                corners[i][axis] = shape == 1 && axis == flat
                                       ? 0.5f
                                       : centre + (i % 2) * along + (i >> 1) * across + random_float(0, 0.01f);
        }
        for (uint32_t i = 0; i < 4; i++)
            for (uint32_t k = 0, turn = random_below(3); k < 3; k++)
                memcpy(triangles[first + i][(k + turn) % 3], corners[i + (i % 2 && k < 2 ? 1 - k : k)],
                       sizeof corners[0]);
    }
}

/* Rotated and perhaps mirrored; stretched too, unless spheres must stay round. */
static void make_transform(float m[3][4], bool round)
{
    float a = random_float(0, 6.3f), b = random_float(0, 6.3f), scale = random_float(0.5f, 1.2f);
    float rotation[3][3] = { { cosf(a), -sinf(a) * cosf(b), sinf(a) * sinf(b) },
                             { sinf(a), cosf(a) * cosf(b), -cosf(a) * sinf(b) },
                             { 0, sinf(b), cosf(b) } };
    bool upright = random_below(4) == 0;
    for (int column = 0; column < 3; column++) {
        float factor = (round ? scale : random_float(0.5f, 1.5f)) * (random_below(4) ? 1 : -1);
        for (int row = 0; row < 3; row++)
            m[row][column] = (upright ? row == column : rotation[row][column]) * factor;
        m[column][3] = random_float(-1, 1);
    }
}

void world_generate(struct world *world, uint32_t instance_count, uint32_t first_mesh)
{
    for (int i = 0; i < MESHES * MESH_GEOMETRIES; i++)
        make_triangles(world->triangles[i / MESH_GEOMETRIES][i % MESH_GEOMETRIES]);
    for (int i = 0; i < SPHERES * 4; i++)
        world->spheres[i / 4][i % 4] = i % 4 < 3 ? random_float(-1, 1) : random_float(0.05f, 0.2f);
    world->instance_count = instance_count;
    for (uint32_t i = 0; i < instance_count; i++) {
        static const uint32_t opacities[] = { 0, 0, INSTANCE(FORCE_OPAQUE), INSTANCE(FORCE_NON_OPAQUE) };
        bool spheres = (world->meshes[i] = (first_mesh + i) % (MESHES + 1)) == MESHES;
        world->instances[i] = (D3D12_RAYTRACING_INSTANCE_DESC){
            .InstanceMask = 1 << i % 3,
            .InstanceContributionToHitGroupIndex = spheres ? SPHERE_RECORD : TRIANGLE_RECORD,
            .Flags = i ? random_below(4) | opacities[random_below(4)] : 0,
        };
        make_transform(world->instances[i].Transform, spheres);
    }
}

struct tracer world_build(struct client *t, struct world *world, client_build_flags flags)
{
    D3D12_GPU_VIRTUAL_ADDRESS bottoms[MESHES + 1];
    for (int i = 0; i < MESHES; i++) {
        D3D12_RAYTRACING_GEOMETRY_DESC geometries[MESH_GEOMETRIES];
        for (int k = 0; k < MESH_GEOMETRIES; k++)
            geometries[k] = client_triangles(t, world->triangles[i][k], 3 * GEOMETRY_TRIANGLES, NULL, 0);
        geometries[1].Flags = 0;
        bottoms[i] = client_build(t, client_bottom_inputs(geometries, MESH_GEOMETRIES, flags));
    }
    D3D12_RAYTRACING_AABB boxes[SPHERES];
    for (int i = 0; i < SPHERES; i++) {
        const float *s = world->spheres[i];
        boxes[i] =
            (D3D12_RAYTRACING_AABB){ s[0] - s[3], s[1] - s[3], s[2] - s[3], s[0] + s[3], s[1] + s[3], s[2] + s[3] };
    }
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_boxes(t, boxes, SPHERES);
    geometry.Flags = 0;
    bottoms[MESHES] = client_build(t, client_bottom_inputs(&geometry, 1, flags));
    for (uint32_t i = 0; i < world->instance_count; i++)
        world->instances[i].AccelerationStructure = bottoms[world->meshes[i]];
    struct tracer tracer =
        tracer_create(t, client_build(t, client_top_inputs(t, world->instances, world->instance_count, flags)));
    tracer.spheres = ADDRESS(client_buffer(t, world->spheres, sizeof world->spheres));
    return tracer;
}

static uint32_t random_flags(void)
{
    static const uint32_t opacities[] = {
        0, 0, 0, RAY(FORCE_OPAQUE), RAY(FORCE_NON_OPAQUE), RAY(CULL_OPAQUE), RAY(CULL_NON_OPAQUE)
    };
    static const uint32_t cullings[] = { 0,
                                         0,
                                         0,
                                         0,
                                         RAY(CULL_BACK_FACING_TRIANGLES),
                                         RAY(CULL_FRONT_FACING_TRIANGLES),
                                         RAY(SKIP_TRIANGLES),
                                         RAY(SKIP_PROCEDURAL_PRIMITIVES) };
    return opacities[random_below(COUNT(opacities))] | cullings[random_below(COUNT(cullings))] |
           (random_below(3) ? 0 : RAY(ACCEPT_FIRST_HIT_AND_END_SEARCH));
}

void world_rays(struct ray *rays, uint32_t count)
{
    enum { CAMERA, PARALLEL, LOOSE, ALONG_AXIS, ON_DIAGONAL, SCATTERED, STYLES };
    for (uint32_t first = 0, length; first < count; first += length) {
        length = 1 + random_below(300);
        uint32_t style = random_below(STYLES), main_axis = random_below(3);
        struct ray middle = { .t_min = random_below(2) ? 0 : random_float(0, 0.3f),
                              .t_max = random_below(2) ? INFINITY : random_float(0.4f, 2),
                              .flags = random_flags(),
                              .mask = random_below(4) ? 0xff : random_below(8) };
        for (uint32_t axis = 0; axis < 3; axis++) {
            middle.origin[axis] = random_float(-1.5f, 1.5f);
            middle.direction[axis] = style == ALONG_AXIS    ? (axis == main_axis) * -middle.origin[axis]
                                     : style == ON_DIAGONAL ? copysignf(axis != main_axis, -middle.origin[axis])
                                                            : random_float(-1, 1) - middle.origin[axis];
        }
        float shift = style == CAMERA || style == ON_DIAGONAL ? 0 : 0.05f;
        float turn = style == PARALLEL || style == ALONG_AXIS ? 0 : style == SCATTERED ? 3 : 0.04f;
        for (struct ray *ray = rays + first; ray < rays + first + length && ray < rays + count; ray++) {
            *ray = middle;
            for (int axis = 0; axis < 3; axis++) {
                ray->origin[axis] += random_float(-1, 1) * shift;
                ray->direction[axis] += random_float(-1, 1) * turn;
            }
        }
    }
}

typedef double vector __attribute__((ext_vector_type(3)));

static double dot(const vector *a, const vector *b) { return a->x * b->x + a->y * b->y + a->z * b->z; }
#define CROSS(a, b) ((a).yzx * (b).zxy - (a).zxy * (b).yzx)
#define VECTOR(p) ((vector){ (p)[0], (p)[1], (p)[2] })
#define COLUMN(m, i) ((vector){ (m)[0][i], (m)[1][i], (m)[2][i] })
#define TO_WORLD(m, p) (COLUMN(m, 0) * (p)[0] + COLUMN(m, 1) * (p)[1] + COLUMN(m, 2) * (p)[2] + COLUMN(m, 3))

/* How a ray meets one primitive. */
struct meeting {
    double t, barycentrics[2];
    double margin;    /* How far inside it passes. */
    double tolerance; /* Grows as the ray grazes. */
    uint32_t kind;
};

static struct meeting meet_triangle(const struct ray *ray, const D3D12_RAYTRACING_INSTANCE_DESC *instance,
                                    const float corners[3][3])
{
    const float(*m)[4] = instance->Transform;
    vector a = TO_WORLD(m, corners[0]), ab = TO_WORLD(m, corners[1]) - a, ac = TO_WORLD(m, corners[2]) - a;
    vector direction = VECTOR(ray->direction), offset = a - VECTOR(ray->origin);
    vector normal = CROSS(ab, ac), turned = CROSS(direction, offset), x = COLUMN(m, 0),
           yz = CROSS(COLUMN(m, 1), COLUMN(m, 2));
    double facing = dot(&normal, &direction), u = dot(&ac, &turned) / -facing, v = dot(&ab, &turned) / facing;
    bool front =
        ((facing < 0) == (dot(&x, &yz) > 0)) != !!(instance->Flags & INSTANCE(TRIANGLE_FRONT_COUNTERCLOCKWISE));
    double size = sqrt((dot(&ab, &ab) + dot(&ac, &ac)) * dot(&direction, &direction));
    return (struct meeting){ dot(&normal, &offset) / facing,
                             { u, v },
                             fmin(fmin(u, v), 1 - u - v),
                             1e-5 + 4e-6 * size / fabs(facing),
                             front ? FRONT_KIND : BACK_KIND };
}

static struct meeting meet_sphere(const struct ray *ray, const D3D12_RAYTRACING_INSTANCE_DESC *instance,
                                  const float sphere[4])
{
    vector x = COLUMN(instance->Transform, 0), direction = VECTOR(ray->direction);
    vector offset = TO_WORLD(instance->Transform, sphere) - VECTOR(ray->origin);
    double square = dot(&direction, &direction), middle = dot(&offset, &direction) / square;
    vector gap = offset - middle * direction;
    double radius_squared = dot(&x, &x) * sphere[3] * sphere[3], depth = radius_squared - dot(&gap, &gap);
    return (struct meeting){ middle - sqrt(fmax(depth, 0) / square), { 0 }, depth / radius_squared, 1e-3, SPHERE_KIND };
}

static bool is_accepted(const struct ray *ray, uint32_t instance_flags, bool opaque, uint32_t primitive, uint32_t kind)
{
    if (instance_flags & (INSTANCE(FORCE_OPAQUE) | INSTANCE(FORCE_NON_OPAQUE)))
        opaque = instance_flags & INSTANCE(FORCE_OPAQUE);
    if (ray->flags & (RAY(FORCE_OPAQUE) | RAY(FORCE_NON_OPAQUE)))
        opaque = ray->flags & RAY(FORCE_OPAQUE);
    if (ray->flags & (opaque ? RAY(CULL_OPAQUE) : RAY(CULL_NON_OPAQUE)) || (!opaque && primitive % 2))
        return false;
    if (kind == SPHERE_KIND)
        return !(ray->flags & RAY(SKIP_PROCEDURAL_PRIMITIVES));
    uint32_t culling = kind == FRONT_KIND ? RAY(CULL_FRONT_FACING_TRIANGLES) : RAY(CULL_BACK_FACING_TRIANGLES);
    return !(ray->flags & RAY(SKIP_TRIANGLES)) &&
           (!(ray->flags & culling) || instance_flags & INSTANCE(TRIANGLE_CULL_DISABLE));
}

bool world_check(const struct world *world, const struct ray *ray, const struct outcome *outcome)
{
    double sure_by = INFINITY; /* There is surely a hit no farther than this. */
    bool found = false, doubt = false;
    for (uint32_t i = 0; i < world->instance_count; i++) {
        const D3D12_RAYTRACING_INSTANCE_DESC *instance = &world->instances[i];
        uint32_t mesh = world->meshes[i], count = mesh == MESHES ? SPHERES : MESH_GEOMETRIES * GEOMETRY_TRIANGLES;
        for (uint32_t k = 0; instance->InstanceMask & ray->mask && k < count; k++) {
            uint32_t geometry = k / GEOMETRY_TRIANGLES, primitive = k % GEOMETRY_TRIANGLES;
            struct meeting m = mesh == MESHES
                                   ? meet_sphere(ray, instance, world->spheres[k])
                                   : meet_triangle(ray, instance, world->triangles[mesh][geometry][primitive]);
            double margin = fmin(m.margin, fmin(m.t - ray->t_min, ray->t_max - m.t));
            if (!(margin > -m.tolerance) ||
                !is_accepted(ray, instance->Flags, mesh < MESHES && !geometry, primitive, m.kind))
                continue;
            sure_by = margin > m.tolerance ? fmin(sure_by, m.t + 2 * m.tolerance) : sure_by;
            if (!outcome->kind || outcome->instance != i || outcome->geometry != geometry ||
                outcome->primitive != primitive)
                continue;
            found = true;
            doubt = margin <= m.tolerance;
            assert_int_equal(outcome->kind, m.kind);
            assert_float_equal(outcome->t, m.t, 2 * m.tolerance);
            assert_float_equal(outcome->barycentrics[0], m.barycentrics[0], m.tolerance);
            assert_float_equal(outcome->barycentrics[1], m.barycentrics[1], m.tolerance);
        }
    }
    if (outcome->kind && !found)
        fail_msg("the ray cannot hit %u/%u/%u", outcome->instance, outcome->geometry, outcome->primitive);
    if (sure_by < (!outcome->kind ? INFINITY : ray->flags & RAY(ACCEPT_FIRST_HIT_AND_END_SEARCH) ? 0 : outcome->t))
        fail_msg("there is a hit by %g, but the ray found kind %u at %g", sure_by, outcome->kind, outcome->t);
    return !doubt;
}
