/* Post-build info, from a build or from a command of its own. */
#pragma once

#include "core/structure.h"

struct info_request {
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_TYPE type;
    uint32_t count;
    uint64_t destination;
    const uint64_t *sources; /* In the recorder's arena. */
};

/* Of one structure's result. */
INLINE uint64_t info_bytes(D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_TYPE type)
{
    return (type == D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_SERIALIZATION ? 2 : 1) * sizeof(uint64_t);
}

HRESULT info_write(const struct replay *replay, const struct info_request *request);
