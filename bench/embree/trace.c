/* The ray rows on Embree: what rays.hlsl and path.hlsl do, for a tile of 1, 4 x 2 or 4 x 4 pixels at a time. */
#include "private.h"

enum { WIDEST = 16, BLOCK_WIDTH = 64, BLOCK_HEIGHT = 8 };

struct mode {
    const char *name;
    unsigned width;
    bool coherent;
};

struct job {
    const struct embree_trace *trace;
    struct mode mode;
};

struct packet {
    _Alignas(64) uint32_t words[FIELD_COUNT * WIDEST];
    int valid[WIDEST];
};

INLINE void set_ray(struct packet *packet, unsigned width, unsigned i, float3 origin, float3 direction, float far)
{
    for (int axis = 0; axis < 3; axis++) {
        REAL(packet, ORIGIN + axis, width)[i] = origin[axis];
        REAL(packet, DIRECTION + axis, width)[i] = direction[axis];
    }
    REAL(packet, FAR, width)[i] = far;
    WORD(packet, GEOMETRY, width)[i] = RTC_INVALID_GEOMETRY_ID;
}

INLINE float3 get_vector(const struct packet *packet, enum field field, unsigned width, unsigned i)
{
    return FLOAT3(REAL(packet, field, width)[i], REAL(packet, field + 1, width)[i], REAL(packet, field + 2, width)[i]);
}

INLINE void set_unchanging_fields(struct packet *packet, unsigned width)
{
    memset(packet, 0, sizeof *packet);
    memset(WORD(packet, MASK, width), 0xff, width * sizeof(uint32_t));
}

INLINE bool was_hit(const struct packet *packet, unsigned width, unsigned i)
{
    return WORD(packet, GEOMETRY, width)[i] != RTC_INVALID_GEOMETRY_ID;
}

INLINE void intersect(RTCScene scene, struct packet *packet, unsigned width, bool coherent)
{
    struct RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.flags = coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    if (width == 16)
        rtcIntersect16(packet->valid, scene, (void *)packet, &arguments);
    else if (width == 8)
        rtcIntersect8(packet->valid, scene, (void *)packet, &arguments);
    else if (packet->valid[0])
        rtcIntersect1(scene, (void *)packet, &arguments);
}

/* Afterwards a blocked ray has a negative FAR. */
INLINE void occlude(RTCScene scene, struct packet *packet, unsigned width, bool coherent)
{
    struct RTCOccludedArguments arguments;
    rtcInitOccludedArguments(&arguments);
    arguments.flags = coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    if (width == 16)
        rtcOccluded16(packet->valid, scene, (void *)packet, &arguments);
    else if (width == 8)
        rtcOccluded8(packet->valid, scene, (void *)packet, &arguments);
    else if (packet->valid[0])
        rtcOccluded1(scene, (void *)packet, &arguments);
}

INLINE float next_random(uint32_t *state)
{
    *state = *state * 747796405 + 2891336453;
    return ((*state ^ *state >> 16) * 277803737 >> 8) / 16777216.0f;
}

/* Only the first bounce can be coherent. */
INLINE void trace_paths(const struct job *job, struct packet *rays, struct packet *shadows, const uint32_t *pixels,
                        unsigned width)
{
    const struct embree_trace *trace = job->trace;
    struct hit paths[WIDEST];
    uint32_t states[WIDEST];
    float cosines[WIDEST], weight = 1;
    for (unsigned i = 0; i < width; i++)
        paths[i] = (struct hit){ 0 }, states[i] = pixels[i];
    for (int bounce = 0, alive = 1; bounce < 4 && alive; bounce++) {
        intersect(trace->scene->handle, rays, width, job->mode.coherent && bounce == 0);
        alive = 0;
        for (unsigned i = 0; i < width; i++) {
            shadows->valid[i] = 0;
            if (!rays->valid[i])
                continue;
            paths[i].primitive++;
            if (!was_hit(rays, width, i)) {
                paths[i].distance += weight;
                rays->valid[i] = 0;
                continue;
            }
            float3 direction = get_vector(rays, DIRECTION, width, i);
            float3 normal = normalize(get_vector(rays, NORMAL, width, i));
            normal = dot(normal, direction) < 0 ? normal : -normal;
            float3 point = get_vector(rays, ORIGIN, width, i) + REAL(rays, FAR, width)[i] * direction +
                           trace->constants->epsilon * normal;
            float3 to_light = load3(trace->constants->light) - point;
            cosines[i] = dot(normal, normalize(to_light));
            shadows->valid[i] = -(cosines[i] > 0);
            set_ray(shadows, width, i, point, to_light, 1);
            if ((alive = bounce < 3)) {
                float u = next_random(&states[i]), v = next_random(&states[i]);
                set_ray(rays, width, i, point, normalize(normal + 0.999f * sphere_point(u, v)), 1e30f);
            }
        }
        weight *= 0.7f;
        occlude(trace->scene->handle, shadows, width, job->mode.coherent && bounce == 0);
        for (unsigned i = 0; i < width; i++)
            if (shadows->valid[i]) {
                paths[i].primitive++;
                paths[i].distance += REAL(shadows, FAR, width)[i] < 0 ? 0 : weight * cosines[i];
            }
    }
    for (unsigned i = 0; i < width; i++)
        trace->hits[pixels[i]] = paths[i];
}

/* Past the picture's edge a tile repeats the last pixel. */
INLINE void trace_tile(const struct job *job, struct packet packets[2], uint32_t left, uint32_t top, unsigned width)
{
    const struct embree_trace *trace = job->trace;
    const uint32_t columns = trace->constants->width, rows = trace->constants->height;
    uint32_t pixels[WIDEST];
#pragma unroll
    for (unsigned i = 0; i < width; i++) {
        pixels[i] = __builtin_elementwise_min(top + i / 4, rows - 1) * columns +
                    __builtin_elementwise_min(left + i % 4, columns - 1);
        const struct ray *ray = &trace->rays[pixels[i]];
        set_ray(packets, width, i, load3(ray->origin), load3(ray->direction), ray->far);
        packets->valid[i] = -1;
    }
    if (trace->kind == TRACE_PATH) {
        trace_paths(job, &packets[0], &packets[1], pixels, width);
    } else if (trace->kind == TRACE_OCCLUSION) {
        occlude(trace->scene->handle, packets, width, job->mode.coherent);
        for (unsigned i = 0; i < width; i++)
            trace->hits[pixels[i]] = (struct hit){ REAL(packets, FAR, width)[i] < 0 ? 0 : -1 };
    } else {
        intersect(trace->scene->handle, packets, width, job->mode.coherent);
        for (unsigned i = 0; i < width; i++)
            trace->hits[pixels[i]] = (struct hit){ was_hit(packets, width, i) ? REAL(packets, FAR, width)[i] : -1,
                                                   WORD(packets, PRIMITIVE, width)[i] };
    }
}

static uint32_t blocks_across(const struct tracing_constants *constants)
{
    return (constants->width + BLOCK_WIDTH - 1) / BLOCK_WIDTH;
}

INLINE void trace_block_of_width(const struct job *job, uint32_t block, unsigned width)
{
    const struct tracing_constants *constants = job->trace->constants;
    struct packet packets[2];
    set_unchanging_fields(&packets[0], width);
    set_unchanging_fields(&packets[1], width);
    uint32_t left = block % blocks_across(constants) * BLOCK_WIDTH,
             top = block / blocks_across(constants) * BLOCK_HEIGHT;
    for (uint32_t y = top; y < top + BLOCK_HEIGHT && y < constants->height; y += (width + 3) / 4)
        for (uint32_t x = left; x < left + BLOCK_WIDTH && x < constants->width; x += width > 1 ? 4 : 1)
            trace_tile(job, packets, x, y, width);
}

static void trace_block(void *context, uint32_t block)
{
    const struct job *job = context;
    if (job->mode.width == 16)
        trace_block_of_width(job, block, 16);
    else if (job->mode.width == 8)
        trace_block_of_width(job, block, 8);
    else
        trace_block_of_width(job, block, 1);
}

static double run_trace(void *context)
{
    const struct embree_trace *trace = ((struct job *)context)->trace;
    uint32_t blocks = blocks_across(trace->constants) * ((trace->constants->height + BLOCK_HEIGHT - 1) / BLOCK_HEIGHT);
    double start = client_seconds();
    run_jobs(trace->threads, blocks, trace_block, context);
    return client_seconds() - start;
}

size_t embree_trace_trials(struct bench *bench, struct embree_trace *trace, struct trial *trials)
{
    static const struct mode modes[EMBREE_MODE_COUNT] = {
        { "single rays", 1 },
        { "packets of 8", 8 },
        { "coherent packets of 8", 8, true },
        { "packets of 16", 16 },
        { "coherent packets of 16", 16, true },
    };
    if (!trace->scene)
        return 0;
    struct client *host = &bench->clients[0];
    RTCDevice device = rtcGetSceneDevice(trace->scene->handle);
    /* Without AVX-512, Embree traces a packet of 16 as single rays. */
    size_t count = rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED) ? 5 : 3;
    rtcReleaseDevice(device);
    trace->hits = client_alloc(host, (size_t)trace->constants->width * trace->constants->height * sizeof *trace->hits);
    struct job *jobs = client_alloc(host, count * sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (struct job){ trace, modes[i] };
        trials[i] = (struct trial){ SIDE_NATIVE, run_trace, &jobs[i], modes[i].name };
    }
    return count;
}
