/* The benchmark's command line, and its loop over scenes and rows. */
#include "client/options.h"
#include "embree.h"
#include "scenes.h"
#include "table.h"

#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>

static const char usage[] =
    "Usage: weft-bench [OPTION...] [SCENE-FILE...]\n"
    "  -r, --rows A,B*       only these rows (--list names them)\n"
    "  -s, --scenes A,B*     only these of interior, foliage, large, and the files' base names\n"
    "  -i, --inside FILE     a scene file to be seen from inside\n"
    "  -p, --peer LIBRARY    another Direct3D 12 library to time\n"
    "      --library LIBRARY the library to time in weft's column\n"
    "      --no-embree       leave Embree out\n"
    "      --size WxH        the picture (1280x720)\n"
    "      --detail FACTOR   scales the built-in scenes (1)\n"
    "      --repeats N       rounds after the first (4)\n"
    "  -t, --threads N       for every side (WEFT_THREADS, or the processors allowed)\n"
    "  -q, --quick           --size 640x360 --detail 0.2 --repeats 1\n";

enum { ROW_LIMIT = 256 };
static const struct row *rows[ROW_LIMIT];
static size_t row_count;

struct choices {
    const char *rows, *scenes, *child;
    struct scene_source *sources;
    size_t source_count;
    bool embree;
};

void bench_register(const struct row *row)
{
    size_t i = row_count++;
    for (; i > 0 && rows[i - 1]->order > row->order; i--)
        rows[i] = rows[i - 1];
    rows[i] = row;
}

D3D12_SHADER_BYTECODE bench_shader(struct client *client, const char *name)
{
    size_t size;
    const char *path = client_program_path(client, client_format(client, "%s/%s.dxil", BENCH_FROM_PROGRAM, name));
    const void *bytes = client_read_file(client, path, &size);
    return (D3D12_SHADER_BYTECODE){ bytes, size };
}

static void fail(const char *message)
{
    fprintf(stderr, "weft-bench: %s\n", message);
    exit(1);
}

static bool is_chosen(const char *name, const char *patterns)
{
    char pattern[256];
    for (int length; sscanf(patterns, " %255[^,]%n", pattern, &length) == 1; patterns += length + !!patterns[length])
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

static void add_file(struct client *host, struct choices *choices, const char *path, bool inside)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    name = client_format(host, "%.*s", (int)strcspn(name, "."), name);
    choices->sources[choices->source_count++] = (struct scene_source){ name, .path = path, .inside = inside };
}

static struct choices read_options(struct bench *bench, int argc, char **argv)
{
    static const struct option options[] = {
        { "rows", 1, 0, 'r' },    { "scenes", 1, 0, 's' },  { "inside", 1, 0, 'i' },
        { "peer", 1, 0, 'p' },    { "library", 1, 0, 'L' }, { "no-embree", 0, 0, 'E' },
        { "size", 1, 0, 'S' },    { "detail", 1, 0, 'D' },  { "repeats", 1, 0, 'R' },
        { "threads", 1, 0, 't' }, { "quick", 0, 0, 'q' },   { "list", 0, 0, 'l' },
        { "child", 1, 0, 'C' },   { "help", 0, 0, 'h' },    { 0 },
    };
    struct client *host = &bench->clients[0];
    struct choices choices = { "*", "*", .source_count = BUILT_IN_SCENE_COUNT, .embree = true };
    choices.sources = client_alloc(host, (argc + BUILT_IN_SCENE_COUNT) * sizeof *choices.sources);
    memcpy(choices.sources, built_in_scenes, sizeof built_in_scenes);
    for (int option; (option = option_next(host, argc, argv, ":r:s:i:p:t:qh", options)) != -1;)
        switch (option) {
            // clang-format off
        case 'r': choices.rows = optarg; break;
        case 's': choices.scenes = optarg; break;
        case 'i': add_file(host, &choices, optarg, true); break;
        case 'p': bench->libraries[SIDE_PEER] = optarg; bench->client_count = 2; break;
        case 'L': bench->libraries[SIDE_WEFT] = optarg; break;
        case 'E': choices.embree = false; break;
        case 'S': option_size(host, "--size", optarg, &bench->width, &bench->height); break;
        case 'D': bench->detail = option_number(host, "--detail", optarg, 0.01f, 100); break;
        case 'R': bench->repeats = option_count(host, "--repeats", optarg, 0, 100000); break;
        case 't': bench->threads = option_count(host, "--threads", optarg, 1, 1024); break;
        case 'q': bench->width = 640, bench->height = 360, bench->detail = 0.2f, bench->repeats = 1; break;
        case 'C': choices.child = optarg; break;
        // clang-format on
        case 'l':
            for (size_t i = 0; i < row_count; i++)
                puts(rows[i]->name);
            exit(0);
        case 'h':
            fputs(usage, stdout);
            exit(0);
        }
    for (int i = optind; i < argc; i++)
        add_file(host, &choices, argv[i], false);
    return choices;
}

static void set_up_environment(struct bench *bench)
{
    struct client *host = &bench->clients[0];
    cpu_set_t allowed;
    if (!bench->threads && getenv("WEFT_THREADS"))
        bench->threads = option_count(host, "WEFT_THREADS", getenv("WEFT_THREADS"), 1, 1024);
    if (!bench->threads)
        bench->threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const char *threads = client_format(host, "%u", bench->threads);
    setenv("WEFT_THREADS", threads, true);
    setenv("LP_NUM_THREADS", threads, true);
    setenv("WEFT_CACHE", "off", false);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", true);
    setenv("__GL_SHADER_DISK_CACHE", "0", true);
    setenv("VKD3D_SHADER_CACHE_PATH", "0", true);
    setenv("VKD3D_DEBUG", "err", false);
}

static void mark_clients(struct bench *bench, void *marks[2])
{
    for (uint32_t i = 0; i < bench->client_count; i++)
        marks[i] = client_mark(&bench->clients[i]);
}

static void drop_since_marks(struct bench *bench, void *marks[2])
{
    for (uint32_t i = 0; i < bench->client_count; i++)
        client_drop_since(&bench->clients[i], marks[i]);
}

/* Runs the chosen rows that are per scene, or without a source the others. Returns how many there were. */
static size_t run_rows(struct bench *bench, const char *chosen, const struct scene_source *source)
{
    void *scene_marks[2] = { 0 }, *row_marks[2] = { 0 };
    size_t count = 0;
    mark_clients(bench, scene_marks);
    for (size_t i = 0; i < row_count; i++) {
        if (rows[i]->per_scene != !!source || !is_chosen(rows[i]->name, chosen))
            continue;
        if (source && !bench->workload)
            bench->workload = workload_create(bench, source);
        bench->row = rows[i];
        if (rows[i]->prepare)
            rows[i]->prepare(bench);
        mark_clients(bench, row_marks);
        rows[i]->run(bench);
        drop_since_marks(bench, row_marks);
        count++;
    }
    embree_release_scenes();
    drop_since_marks(bench, scene_marks);
    bench->workload = NULL;
    return count;
}

static int run_as_child(struct bench *bench, const char *name)
{
    for (size_t i = 0; i < row_count; i++)
        if (rows[i]->in_child && strcmp(rows[i]->name, name) == 0) {
            rows[i]->in_child(bench);
            client_close(&bench->clients[0]);
            return 0;
        }
    return 1;
}

int main(int argc, char **argv)
{
    static struct bench bench = {
        .clients = { { .fail = fail }, { .fail = fail } },
        .client_count = 1,
        .width = 1280,
        .height = 720,
        .repeats = 4,
        .detail = 1,
    };
    struct choices choices = read_options(&bench, argc, argv);
    set_up_environment(&bench);
    if (choices.child)
        return run_as_child(&bench, choices.child);
    for (uint32_t i = 0; i < bench.client_count; i++)
        client_open(&bench.clients[i], bench.libraries[i]);
    if (choices.embree)
        embree_open(&bench);

    table_begin(&bench);
    size_t count = 0;
    for (size_t i = 0; i < choices.source_count; i++)
        if (is_chosen(choices.sources[i].name, choices.scenes))
            count += run_rows(&bench, choices.rows, &choices.sources[i]);
    count += run_rows(&bench, choices.rows, NULL);
    if (count == 0)
        fail("no row and scene match; --list names the rows");
    for (uint32_t i = 0; i < bench.client_count; i++)
        client_close(&bench.clients[i]);
    return !table_end();
}
