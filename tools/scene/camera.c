/* Aiming cameras. */
#include "scene/scene.h"

struct camera_axes camera_axes(struct camera camera, float aspect)
{
    float3 forward = normalize(camera.target - camera.eye);
    float3 right = normalize(cross(forward, fabsf(forward.y) < 0.9999f ? FLOAT3(0, 1, 0) : FLOAT3(0, 0, -1)));
    float half_height = tanf(camera.degrees * PI / 360);
    return (struct camera_axes){ forward, right * half_height * aspect, cross(right, forward) * half_height };
}

/* Finds where the two sides of the view that `edge` spans meet when both touch the scene: returns the position along
 * `edge`, and lowers `depth` to the position along `forward`. */
static float3 fit(const struct scene *scene, float3 forward, float3 edge, float *depth)
{
    float3 across = normalize(edge);
    float slope = 0.88f * length(edge);
    float one = scene_reach(scene, across - slope * forward), other = scene_reach(scene, -across - slope * forward);
    *depth = fminf(*depth, -(one + other) / (2 * slope));
    return across * (one - other) / 2;
}

struct camera camera_outside(const struct scene *scene, float degrees, float aspect)
{
    struct camera_axes axes = camera_axes((struct camera){ FLOAT3(0.7f, 0.38f, 1), .degrees = degrees }, aspect);
    float depth = INFINITY;
    float3 axis = fit(scene, axes.forward, axes.right, &depth);
    axis += fit(scene, axes.forward, axes.up, &depth);
    float center = (scene_reach(scene, axes.forward) - scene_reach(scene, -axes.forward)) / 2;
    return (struct camera){ axis + depth * axes.forward, axis + center * axes.forward, degrees };
}

struct camera camera_inside(const struct scene *scene, float degrees)
{
    struct bounds bounds = scene_bounds(scene);
    float3 size = bounds.high - bounds.low;
    return (struct camera){ bounds.low + size * FLOAT3(0.2f, 0.6f, 0.15f), bounds.low + size * FLOAT3(0.7f, 0.3f, 0.7f),
                            degrees };
}
