/* The path tracer's host side: an ordinary Direct3D 12 client. */
#pragma once

#include "scene/scene.h"

/* As in tracer/scene.hlsli. */
struct tracer_constants {
    float eye[3], lens_radius;
    float forward[3], focus_distance;
    float right[3], epsilon;
    float up[3], exposure;
    float sun[3], lamp_power;
    float lamp[3], light_area_scale;
    uint32_t light_count, bounces, first_sample, sample_count;
};

struct tracer {
    struct client *client;
    struct tracer_constants constants;
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    D3D12_DISPATCH_RAYS_DESC trace, develop;
    D3D12_GPU_VIRTUAL_ADDRESS inputs[6];
    D3D12_GPU_DESCRIPTOR_HANDLE textures;
    ID3D12Resource *film, *picture, *ray_count;
    double rays, seconds; /* So far. */
};

struct tracer_settings {
    uint32_t width, height, bounces;
    float exposure;    /* In stops. */
    float lens_radius; /* The camera's target is in focus. */
    float lamp;        /* The brightness of a lamp near the camera. */
};

struct tracer tracer_create(struct client *client, const struct scene *scene, struct tracer_settings settings);
/* Adds samples to every pixel. */
void tracer_sample(struct tracer *tracer, uint32_t count);
/* The picture so far, as sRGB with four bytes a pixel. */
uint8_t *tracer_picture(struct tracer *tracer);
