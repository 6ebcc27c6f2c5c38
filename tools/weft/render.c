/* `weft render`: its options, its progress and its output file. */
#include "client/options.h"
#include "commands.h"
#include "showcase.h"
#include "tracer.h"

#include <errno.h>
#include <libgen.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static const char usage[] =
    "Usage: weft render [OPTION...] [SCENE]\n"
    "Path traces a glTF, OBJ, PLY or FBX file, or else a built-in scene.\n"
    "  -o, --output FILE    the PNG to write (the scene's name with .png, or weft.png)\n"
    "  -f, --force          replace it if it exists\n"
    "  -s, --size WxH       in pixels (960x540)\n"
    "  -n, --samples N      for each pixel (32)\n"
    "      --bounces N      the most surfaces that light meets (6)\n"
    "      --inside         look across the scene as a room, with a lamp\n"
    "      --eye X,Y,Z      where the camera is, with y up (the whole scene in view, on a floor)\n"
    "      --target X,Y,Z   what it looks at (the scene's middle)\n"
    "      --fov DEGREES    the view's height\n"
    "      --lamp POWER     a lamp near the camera (0, or 1 with --inside)\n"
    "      --exposure STOPS brighter or darker (0)\n"
    "  -q, --quiet          no progress and no summary\n";

struct request {
    const char *scene, *output;
    struct tracer_settings settings;
    uint32_t samples;
    float eye[3], target[3], degrees; /* NaN unless given, as is the lamp. */
    bool force, inside, quiet, help;
};

static struct request read_request(struct client *client, int argc, char **argv)
{
    static const struct option options[] = {
        { "output", 1, 0, 'o' },   { "force", 0, 0, 'f' },
        { "size", 1, 0, 's' },     { "samples", 1, 0, 'n' },
        { "bounces", 1, 0, 'B' },  { "inside", 0, 0, 'I' },
        { "eye", 1, 0, 'E' },      { "target", 1, 0, 'T' },
        { "fov", 1, 0, 'V' },      { "lamp", 1, 0, 'L' },
        { "exposure", 1, 0, 'X' }, { "quiet", 0, 0, 'q' },
        { "help", 0, 0, 'h' },     { 0 },
    };
    struct request request = {
        .settings = { 960, 540, .bounces = 6, .lamp = NAN },
        .samples = 32,
        .eye = { NAN },
        .target = { NAN },
        .degrees = NAN,
    };
    struct tracer_settings *settings = &request.settings;
    for (int option; (option = option_next(client, argc, argv, ":o:fs:n:qh", options)) != -1;)
        switch (option) {
            // clang-format off
        case 'o': request.output = optarg; break;
        case 'f': request.force = true; break;
        case 's': option_size(client, "--size", optarg, &settings->width, &settings->height); break;
        case 'n': request.samples = option_count(client, "--samples", optarg, 1, 1 << 20); break;
        case 'B': settings->bounces = option_count(client, "--bounces", optarg, 0, 100); break;
        case 'I': request.inside = true; break;
        case 'E': option_point(client, "--eye", optarg, request.eye); break;
        case 'T': option_point(client, "--target", optarg, request.target); break;
        case 'V': request.degrees = option_number(client, "--fov", optarg, 0.1f, 179); break;
        case 'L': settings->lamp = option_number(client, "--lamp", optarg, 0, 1e6f); break;
        case 'X': settings->exposure = option_number(client, "--exposure", optarg, -30, 30); break;
        case 'q': request.quiet = true; break;
        case 'h': request.help = true; break;
            // clang-format on
        }
    if (argc - optind > 1)
        client_fail(client, "render takes one scene, but got %s and %s; -o names the output", argv[optind],
                    argv[optind + 1]);
    request.scene = argv[optind];
    if (isnan(settings->lamp))
        settings->lamp = request.inside;
    return request;
}

static const char *default_output(struct client *client, const char *scene)
{
    const char *name = scene ? basename(client_format(client, "%s", scene)) : "weft", *dot = strrchr(name, '.');
    return client_format(client, "%.*s.png", (int)(dot ? dot - name : strlen(name)), name);
}

/* Finds now what would otherwise fail after the whole render. */
static void check_output(struct client *client, const struct request *request)
{
    const char *path = request->output;
    if (strcasecmp(strrchr(path, '.') ?: "", ".png") != 0)
        client_fail(client, "cannot write %s: the picture is a PNG, so its name must end in .png", path);
    bool exists = access(path, F_OK) == 0;
    if (exists && !request->force)
        client_fail(client, "%s exists; --force replaces it, and -o names another file", path);
    if (access(exists ? path : dirname(client_format(client, "%s", path)), W_OK) != 0)
        client_fail(client, "cannot write %s: %m", path);
}

static void append_to_file(void *file, void *bytes, int size) { fwrite(bytes, 1, size, file); }

static void write_output(struct client *client, const struct request *request, const uint8_t *rgba)
{
    FILE *file = fopen(request->output, request->force ? "wbe" : "wbxe");
    if (!file)
        client_fail(client, "cannot write %s: %m", request->output);
    bool written =
        stbi_write_png_to_func(append_to_file, file, request->settings.width, request->settings.height, 4, rgba, 0) &&
        !ferror(file);
    if (fclose(file) == 0 && written)
        return;
    int error = errno;
    unlink(request->output);
    client_fail(client, "cannot write %s: %s", request->output, strerror(error));
}

static void aim_camera(struct scene *scene, const struct request *request)
{
    struct camera *camera = &scene->camera;
    bool has_eye = !isnan(request->eye[0]), has_degrees = !isnan(request->degrees);
    float aspect = (float)request->settings.width / request->settings.height;
    if (request->inside) {
        *camera = camera_inside(scene, 53);
    } else if (request->scene && has_eye) {
        *camera = (struct camera){ .target = middle(scene_bounds(scene)), 53 };
    } else if (request->scene) {
        *camera = camera_outside(scene, has_degrees ? request->degrees : 30, aspect);
        showcase_add_floor(scene);
    }
    if (has_eye)
        camera->eye = load3(request->eye);
    if (!isnan(request->target[0]))
        camera->target = load3(request->target);
    if (has_degrees)
        camera->degrees = request->degrees;
    if (length(camera->target - camera->eye) == 0)
        client_fail(scene->owner, "the camera is at its target, %g,%g,%g; --eye and --target must differ",
                    camera->eye.x, camera->eye.y, camera->eye.z);
}

/* Each dispatch aims at a fifth of a second. How the samples are divided does not change the picture. */
static void take_samples(struct tracer *tracer, const struct request *request)
{
    bool show_progress = !request->quiet && isatty(STDERR_FILENO);
    for (uint32_t done = 0, batch = 1; done < request->samples;) {
        tracer_sample(tracer, batch);
        done += batch;
        batch = fmin(fmax(1, fmin(0.2 * done / tracer->seconds, 256)), request->samples - done);
        if (show_progress)
            fprintf(stderr, "\r%u of %u samples, %.1f Mrays/s, %.0f s left\033[K", done, request->samples,
                    tracer->rays / tracer->seconds / 1e6, tracer->seconds / done * (request->samples - done));
    }
    if (show_progress)
        fputs("\r\033[K", stderr);
}

int command_render(struct client *client, int argc, char **argv)
{
    struct request request = read_request(client, argc, argv);
    if (request.help)
        return fputs(usage, stdout) < 0;
    request.output = request.output ?: default_output(client, request.scene);
    check_output(client, &request);
    struct scene scene = { client };
    if (request.scene)
        scene_load(&scene, request.scene);
    else
        request.settings.lens_radius = showcase_create(&scene);
    unsigned long long triangles = scene_triangle_count(&scene);
    aim_camera(&scene, &request);
    client_open(client, NULL);
    struct tracer tracer = tracer_create(client, &scene, request.settings);
    take_samples(&tracer, &request);
    write_output(client, &request, tracer_picture(&tracer));
    if (!request.quiet)
        printf("%s: %u x %u, %u samples, %llu triangles, %.1f s, %.1f Mrays/s\n", request.output,
               request.settings.width, request.settings.height, request.samples, triangles, tracer.seconds,
               tracer.rays / tracer.seconds / 1e6);
    return 0;
}
