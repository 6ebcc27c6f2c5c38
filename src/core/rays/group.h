/* A group is what a shader identifier stands for: compiled shaders under a number that is unique in the device. */
#pragma once

#include "core/device.h"

struct group {
    struct counted counted;
    struct weft_device *device;
    struct ray_group_desc desc;
    uint8_t identifier[D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES];
};

/* Keeps the device and the shaders. NULL when out of memory. */
struct group *group_create(struct weft_device *device, enum group_kind kind,
                           struct counted *const shaders[SHADERS_IN_GROUP]);
