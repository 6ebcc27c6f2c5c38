/* Every ray against every triangle, in doubles. */
#include "fixture.h"

#pragma clang diagnostic ignored "-Wpsabi" /* No vector leaves this file. */
typedef double vector __attribute__((ext_vector_type(3), aligned(8)));

struct placed_triangle {
    vector corners[3];
    uint32_t instance, geometry, primitive;
};

static double dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector cross(vector a, vector b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
static vector widen(const float *p) { return (vector){ p[0], p[1], p[2] }; }

void world_add(struct client *t, struct world *world, struct mesh mesh, const float transform[3][4], uint32_t instance,
               uint32_t geometry)
{
    if (world->count + mesh.count > world->capacity) {
        world->capacity = 2 * (world->count + mesh.count);
        struct placed_triangle *larger = client_alloc(t, world->capacity * sizeof *larger);
        world->triangles = world->count ? memcpy(larger, world->triangles, world->count * sizeof *larger) : larger;
    }
    for (uint32_t i = 0; i < mesh.count; i++) {
        struct placed_triangle triangle = { .instance = instance, geometry, i };
        for (int k = 0; k < 3; k++) {
            vector p = triangle.corners[k] = widen(mesh.vertices[mesh.indices[3 * i + k]]);
            for (int row = 0; transform && row < 3; row++)
                triangle.corners[k][row] = dot(widen(transform[row]), p) + transform[row][3];
        }
        vector normal = cross(triangle.corners[1] - triangle.corners[0], triangle.corners[2] - triangle.corners[0]);
        if (dot(normal, normal) > 0)
            world->triangles[world->count++] = triangle;
    }
}

struct crossing {
    double t, u, v;
    double doubt; /* How far single precision may move u and v. */
};

static struct crossing cross_plane(const struct placed_triangle *triangle, const struct ray *ray)
{
    vector first = triangle->corners[1] - triangle->corners[0], second = triangle->corners[2] - triangle->corners[0];
    vector direction = widen(ray->direction), offset = widen(ray->origin) - triangle->corners[0];
    vector p = cross(direction, second), q = cross(offset, first);
    double scale = 1 / dot(first, p);
    double reach =
        dot(offset, offset) + dot(triangle->corners[0], triangle->corners[0]) + dot(first, first) + dot(second, second);
    double doubt =
        2e-6 * fabs(scale) * sqrt(reach * (dot(first, first) + dot(second, second)) * dot(direction, direction));
    return (struct crossing){ dot(second, q) * scale, dot(offset, p) * scale, dot(direction, q) * scale, doubt };
}

static bool is_inside(struct crossing crossing, double margin)
{
    return crossing.u >= margin && crossing.v >= margin && crossing.u + crossing.v <= 1 - margin;
}

static void expect_hit(const struct world *world, const struct ray *ray, const struct hit *hit)
{
    bool found = hit->t < 0;
    for (const struct placed_triangle *triangle = world->triangles; triangle < world->triangles + world->count;
         triangle++) {
        struct crossing crossing = cross_plane(triangle, ray);
        double tolerance = 1e-3 + crossing.doubt;
        if (hit->t >= 0 && triangle->instance == hit->instance && triangle->geometry == hit->geometry &&
            triangle->primitive == hit->primitive) {
            found = is_inside(crossing, -crossing.doubt) && fabs(crossing.t - hit->t) <= tolerance &&
                    fabs(crossing.u - hit->barycentrics[0]) <= tolerance &&
                    fabs(crossing.v - hit->barycentrics[1]) <= tolerance;
        } else if (is_inside(crossing, crossing.doubt) && crossing.t > tolerance &&
                   (hit->t < 0 || crossing.t < hit->t - tolerance)) {
            fail_msg("the ray has t = %g, but passes instance %u, geometry %u, primitive %u at %g", hit->t,
                     triangle->instance, triangle->geometry, triangle->primitive, crossing.t);
        }
    }
    if (!found)
        fail_msg("the ray does not meet instance %u, geometry %u, primitive %u at t = %g", hit->instance, hit->geometry,
                 hit->primitive, hit->t);
}

void expect_world(struct client *t, uint64_t top, const struct world *world, uint32_t ray_count)
{
    struct ray *rays = client_alloc(t, ray_count * sizeof *rays);
    for (uint32_t i = 0; i < ray_count; i++) {
        const vector *corners = world->triangles[random_below(world->count)].corners;
        double u = random_float(0, 1), v = random_float(0, 1) * (1 - u);
        vector target = corners[0] + u * (corners[1] - corners[0]) + v * (corners[2] - corners[0]);
        /* Short rays reach what lies deep inside. */
        float length = (float)sqrt(dot(corners[1] - corners[0], corners[1] - corners[0])) * (i % 2 ? 0.1f : 20);
        for (int axis = 0; axis < 3; axis++) {
            rays[i].direction[axis] = random_float(-length, length);
            rays[i].origin[axis] = (float)target[axis] - rays[i].direction[axis];
        }
    }
    const struct hit *hits = trace(t, top, rays, ray_count);
    for (uint32_t i = 0; i < ray_count; i++)
        expect_hit(world, &rays[i], &hits[i]);
}

void expect_mesh(struct client *t, uint64_t bottom, struct mesh mesh)
{
    void *mark = client_mark(t);
    struct world world = { 0 };
    world_add(t, &world, mesh, NULL, 0, 0);
    expect_world(t, top_over(t, bottom), &world, mesh.count < 2000 ? 192 : 32);
    client_drop_since(t, mark);
}
