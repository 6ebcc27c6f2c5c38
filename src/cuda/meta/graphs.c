/* A call of cuBLAS or cuDNN takes the host 10 to 100 microseconds, which is often longer than the GPU needs, and a
 * network runs the same commands on the same buffers again and again. So work that comes a second time is captured as a
 * CUDA graph, and from then on is one launch. */
#include "cuda/meta/meta.h"
#include "util/log.h"
#include "util/table.h"

#include <stdlib.h>

enum { CU_STREAM_CAPTURE_MODE_RELAXED = 2, GRAPHS_MAX = 4096 };

static const char *const symbols[] = { "cuStreamBeginCapture_v2",
                                       "cuStreamEndCapture",
                                       "cuGraphInstantiateWithFlags",
                                       "cuGraphDestroy",
                                       "cuGraphLaunch",
                                       "cuGraphExecDestroy",
                                       NULL };
static struct {
    CUresult (*begin)(CUstream stream, int mode), (*end)(CUstream stream, void **graph);
    CUresult (*instantiate)(void **executable, void *graph, unsigned long long flags), (*destroy)(void *graph);
    CUresult (*launch)(void *executable, CUstream stream), (*destroy_executable)(void *executable);
} driver;
struct gpu_library graph_library = {
    "NVIDIA's driver", { "libcuda.so.1" }, symbols, (void **)&driver, PTHREAD_MUTEX_INITIALIZER
};

struct graph {
    struct graph *next;
    void *executable;
    struct span scratch; /* The stream's, when the work last ran. */
    bool tried;          /* To capture it. */
    uint8_t arguments[];
};

/* A stream's. */
struct graphs {
    struct counted counted;
    struct table by_arguments;
    struct graph *first;
};

/* The driver keeps a graph that is still running until it has ended. */
static void forget(struct graph *graph)
{
    if (graph->executable)
        driver.destroy_executable(graph->executable);
    graph->executable = NULL;
    graph->tried = false;
}

static void clear(struct graphs *graphs)
{
    for (struct graph *graph; (graph = graphs->first); free(graph)) {
        graphs->first = graph->next;
        forget(graph);
    }
    table_free(&graphs->by_arguments);
}

static void graphs_destroy(struct counted *counted)
{
    clear((struct graphs *)counted);
    free(counted);
}

/* Finds or adds. NULL when out of memory. */
static struct graph *graph_for(struct cuda_stream *stream, const void *arguments, size_t size)
{
    if (!stream->meta_graphs) {
        if (!(stream->meta_graphs = calloc(1, sizeof(struct graphs))))
            return NULL;
        counted_init(stream->meta_graphs, graphs_destroy);
    }
    struct graphs *graphs = (struct graphs *)stream->meta_graphs;
    struct graph *graph = table_get(&graphs->by_arguments, arguments, size);
    if (graph)
        return graph;
    if (graphs->by_arguments.count == GRAPHS_MAX)
        clear(graphs);
    if (!(graph = malloc(sizeof *graph + size)))
        return NULL;
    *graph = (struct graph){ graphs->first, .scratch.size = UINT64_MAX };
    graphs->first = graph;
    return table_set(&graphs->by_arguments, memcpy(graph->arguments, arguments, size), size, graph) ? graph : NULL;
}

/* A call on another thread can spoil a capture, and the work then goes on without a graph. */
static void capture(struct stream *stream, gpu_work *work, const void *arguments, struct graph *graph)
{
    void *captured = NULL;
    graph->tried = true;
    if (driver.begin(cuda_stream(stream), CU_STREAM_CAPTURE_MODE_RELAXED))
        return;
    HRESULT hr = work(stream, arguments);
    if (driver.end(cuda_stream(stream), &captured) || FAILED(hr) || driver.instantiate(&graph->executable, captured, 0))
        graph->executable = NULL;
    if (captured)
        driver.destroy(captured);
}

HRESULT run_or_replay(struct stream *stream, gpu_work *work, const void *arguments, size_t size)
{
    struct cuda_stream *own = (struct cuda_stream *)stream;
    struct graph *graph = graph_for(own, arguments, size);
    if (!graph)
        return FAIL(E_OUTOFMEMORY, "ExecuteMetaCommand: no memory to keep the command's graph");
    if (graph->scratch.data != own->scratch.base || graph->scratch.size != own->scratch.size)
        forget(graph);
    else if (!graph->tried)
        capture(stream, work, arguments, graph);
    if (graph->executable)
        return cuda_check(driver.launch(graph->executable, own->stream), "cuGraphLaunch");
    HRESULT hr = work(stream, arguments);
    graph->scratch = (struct span){ own->scratch.base, SUCCEEDED(hr) ? own->scratch.size : UINT64_MAX };
    return hr;
}
