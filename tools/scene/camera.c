/* Aiming cameras. */
#include "scene/scene.h"

struct camera_axes camera_axes(struct camera camera, float aspect)
{
    float3 forward = normalize(camera.target - camera.eye);
    float3 right = normalize(cross(forward, fabsf(forward.y) < 0.9999f ? FLOAT3(0, 1, 0) : FLOAT3(0, 0, -1)));
    float half_height = tanf(camera.degrees * PI / 360);
    return (struct camera_axes){ forward, right * half_height * aspect, cross(right, forward) * half_height };
}

struct camera camera_outside(const struct scene *scene, float degrees, float aspect)
{
    struct bounds bounds = scene_bounds(scene);
    float3 center = (bounds.low + bounds.high) / 2, half = (bounds.high - bounds.low) / 2;
    struct camera_axes axes = camera_axes((struct camera){ FLOAT3(0.6f, 0.35f, 1), .degrees = degrees }, aspect);
    float distance = 0;
    for (int i = 0; i < 8; i++) {
        float3 corner = half * FLOAT3(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1);
        float across = fabsf(dot(corner, axes.right)) / dot(axes.right, axes.right);
        float high = fabsf(dot(corner, axes.up)) / dot(axes.up, axes.up);
        distance = fmaxf(distance, 1.03f * fmaxf(across, high) - dot(corner, axes.forward));
    }
    return (struct camera){ center - distance * axes.forward, center, degrees };
}

struct camera camera_inside(const struct scene *scene, float degrees)
{
    struct bounds bounds = scene_bounds(scene);
    float3 size = bounds.high - bounds.low;
    return (struct camera){ bounds.low + size * FLOAT3(0.2f, 0.6f, 0.15f), bounds.low + size * FLOAT3(0.7f, 0.3f, 0.7f),
                            degrees };
}
