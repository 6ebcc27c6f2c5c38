/* Embree's device and scenes. */
#include "private.h"

static RTCDevice device;
static struct embree_scene *scenes;
static struct client *host;

static void report_error(void *unused, enum RTCError code, const char *text) { client_fail(host, "Embree: %s", text); }

void embree_open(struct bench *bench)
{
    host = &bench->clients[0];
    /* Embree keeps off 512-bit vectors unless told that they cost no clock speed. */
    const char *isa = getenv("WEFT_ISA");
    device = rtcNewDevice(client_format(host, "threads=%u,hugepages=1,frequency_level=simd512,max_isa=%s",
                                        bench->threads, isa && *isa ? isa : "avx512"));
    if (!device)
        client_fail(host, "Embree gave no device: error %d", rtcGetDeviceError(NULL));
    rtcSetDeviceErrorFunction(device, report_error, NULL);
}

static struct embree_scene *new_scene(void)
{
    struct embree_scene *scene = malloc(sizeof *scene);
    if (!scene)
        client_fail(host, "out of memory");
    *scene = (struct embree_scene){ rtcNewScene(device), scenes };
    rtcSetSceneBuildQuality(scene->handle, RTC_BUILD_QUALITY_HIGH);
    return scenes = scene;
}

void embree_release_scenes(void)
{
    for (struct embree_scene *scene; (scene = scenes); free(scene)) {
        scenes = scene->older;
        rtcReleaseScene(scene->handle);
    }
}

static void attach(struct embree_scene *scene, RTCGeometry geometry)
{
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene->handle, geometry);
    rtcReleaseGeometry(geometry);
}

static struct embree_scene *finish(struct embree_scene *scene, RTCGeometry geometry)
{
    attach(scene, geometry);
    rtcCommitScene(scene->handle);
    return scene;
}

static RTCGeometry new_triangles(const void *vertices, size_t stride, uint32_t vertex_count, const uint32_t *indices,
                                 uint32_t triangle_count)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, vertices, 0, stride,
                               vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, indices, 0, sizeof(uint32_t[3]),
                               triangle_count);
    rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_HIGH);
    return geometry;
}

/* Calls a function with the packet's width as a constant, so that its loop is compiled to vector code. */
#define WITH_CONSTANT_WIDTH(function, arguments)    \
    (arguments->N == 1    ? function(arguments, 1)  \
     : arguments->N == 8  ? function(arguments, 8)  \
     : arguments->N == 16 ? function(arguments, 16) \
                          : function(arguments, arguments->N))

INLINE void keep_half_packet(const struct RTCFilterFunctionNArguments *arguments, unsigned width)
{
    int *restrict valid = arguments->valid;
    const float *u = REAL(arguments->hit, HIT_U - NORMAL, width), *v = REAL(arguments->hit, HIT_V - NORMAL, width);
    for (unsigned i = 0; i < width; i++)
        valid[i] &= -(u[i] <= v[i]);
}

static void keep_half(const struct RTCFilterFunctionNArguments *arguments)
{
    WITH_CONSTANT_WIDTH(keep_half_packet, arguments);
}

struct embree_scene *embree_triangles(const struct workload *workload, enum embree_build build)
{
    if (!device)
        return NULL;
    struct embree_scene *scene = new_scene();
    RTCGeometry geometry = new_triangles(workload->positions, sizeof *workload->positions, workload->vertex_count,
                                         workload->indices, workload->triangle_count);
    if (build == EMBREE_FILTERED)
        rtcSetGeometryIntersectFilterFunction(geometry, keep_half);
    /* A dynamic scene keeps its memory between builds, as a Direct3D program does. */
    if (build >= EMBREE_HIGH_REBUILT)
        rtcSetSceneFlags(scene->handle, RTC_SCENE_FLAG_DYNAMIC);
    if (build >= EMBREE_LOW_REBUILT) {
        rtcSetSceneBuildQuality(scene->handle, RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryBuildQuality(geometry,
                                   build == EMBREE_REFITTED ? RTC_BUILD_QUALITY_REFIT : RTC_BUILD_QUALITY_LOW);
    }
    return finish(scene, geometry);
}

double embree_rebuild(void *context)
{
    struct embree_scene *scene = context;
    RTCGeometry geometry = rtcGetGeometry(scene->handle, 0);
    double start = client_seconds();
    rtcUpdateGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0);
    rtcCommitGeometry(geometry);
    rtcCommitScene(scene->handle);
    return client_seconds() - start;
}

struct embree_scene *embree_instances(const struct scene *from)
{
    if (!device)
        return NULL;
    RTCScene *meshes = client_alloc(host, from->mesh_count * sizeof *meshes);
    for (uint32_t i = 0; i < from->mesh_count; i++) {
        const struct mesh *mesh = &from->meshes[i];
        RTCGeometry geometry = new_triangles(mesh->vertices, sizeof *mesh->vertices, mesh->vertex_count, mesh->indices,
                                             mesh->triangle_count);
        meshes[i] = finish(new_scene(), geometry)->handle;
    }
    struct embree_scene *scene = new_scene();
    for (uint32_t i = 0; i < from->instance_count; i++) {
        RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(geometry, meshes[from->instances[i].mesh]);
        rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, from->instances[i].transform);
        attach(scene, geometry);
    }
    rtcCommitScene(scene->handle);
    return scene;
}

static void bound_sphere(const struct RTCBoundsFunctionArguments *arguments)
{
    const float *sphere = (const float *)arguments->geometryUserPtr + 4 * arguments->primID;
    store3(&arguments->bounds_o->lower_x, load3(sphere) - sphere[3]);
    store3(&arguments->bounds_o->upper_x, load3(sphere) + sphere[3]);
}

INLINE void intersect_sphere_packet(const struct RTCIntersectFunctionNArguments *arguments, unsigned width)
{
    const uint32_t primitive = arguments->primID;
    const float *sphere = (const float *)arguments->geometryUserPtr + 4 * primitive;
    const float cx = sphere[0], cy = sphere[1], cz = sphere[2], radius = sphere[3];
    const int *valid = arguments->valid;
    void *rays = arguments->rayhit;
#pragma clang loop vectorize(assume_safety) unroll(disable)
    for (unsigned i = 0; i < width; i++) {
        const float *origin = REAL(rays, ORIGIN, width) + i, *direction = REAL(rays, DIRECTION, width) + i;
        float x = cx - origin[0], y = cy - origin[width], z = cz - origin[2 * width];
        float middle = x * direction[0] + y * direction[width] + z * direction[2 * width];
        x -= middle * direction[0], y -= middle * direction[width], z -= middle * direction[2 * width];
        float square = radius * radius - (x * x + y * y + z * z), distance = middle - sqrtf(square);
        if (valid[i] && square > 0 && distance >= REAL(rays, NEAR, width)[i] && distance <= REAL(rays, FAR, width)[i]) {
            REAL(rays, FAR, width)[i] = distance;
            WORD(rays, PRIMITIVE, width)[i] = primitive;
            WORD(rays, GEOMETRY, width)[i] = 0;
        }
    }
}

static void intersect_sphere(const struct RTCIntersectFunctionNArguments *arguments)
{
    WITH_CONSTANT_WIDTH(intersect_sphere_packet, arguments);
}

struct embree_scene *embree_spheres(float (*spheres)[4], uint32_t count)
{
    if (!device)
        return NULL;
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, count);
    rtcSetGeometryUserData(geometry, spheres);
    rtcSetGeometryBoundsFunction(geometry, bound_sphere, NULL);
    rtcSetGeometryIntersectFunction(geometry, intersect_sphere);
    return finish(new_scene(), geometry);
}
