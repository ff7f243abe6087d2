/* Beginning and ending a capture, and turning what its streams are given into nodes. */
#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/base/state.h"
#include "mock/graph/graph.h"
#include "mock/queue/stream_capture.h"

static CUresult add_action(struct stream *stream, struct action action)
{
    CUgraphNode node;
    struct list *frontier = &stream->frontier;
    cushim_mock_drop_repeats(frontier);
    TRY(cushim_mock_add_node(&node, stream->capture->graph, (const CUgraphNode *)frontier->items, frontier->count,
                             action));
    frontier->count = 0;
    return cushim_mock_list_add(frontier, node) ? CUDA_SUCCESS
                                                : cushim_mock_invalidate(stream->capture, CUDA_ERROR_OUT_OF_MEMORY);
}

static CUresult add_work(struct stream *stream, struct work *work)
{
    return add_action(stream, action_of(work));
}

static CUresult add_event(struct stream *stream, CUgraphNodeType type, CUevent event)
{
    return add_action(stream, (struct action){.type = type, .event = event});
}

static void end(struct capture *capture, bool keep_graph)
{
    cushim_mock_release_captured_streams(capture);
    struct graph *graph = cushim_mock_find(KIND_GRAPH, capture->graph);
    if (graph)
        graph->capturing = false;
    if (capture->owns_graph && !keep_graph)
        cushim_mock_delete(graph);
    chain_remove(&cushim_mock_captures, &capture->among_captures);
    free(capture);
}

static void abandon(struct capture *capture)
{
    end(capture, false);
}

static const struct recorder recorder = {add_work, add_event, cushim_mock_drop_repeats, abandon};

/* If @p graph is NULL, the capture makes its own. */
static CUresult begin(CUstream handle, CUstreamCaptureMode mode, struct graph *graph, struct stream **stream)
{
    TRY(cushim_mock_stream(handle, stream));
    ARGUMENT((unsigned)mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE(!(*stream)->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!(*stream)->capture, CUDA_ERROR_ILLEGAL_STATE);
    struct capture *capture = malloc(sizeof *capture);
    ALLOCATED(capture);
    *capture = (struct capture){.id = ++cushim_mock_state.last_id,
                                .thread = cushim_mock_caller()->id,
                                .mode = mode,
                                .owns_graph = !graph,
                                .context = (*stream)->context,
                                .origin = *stream,
                                .recorder = &recorder};
    chain_add(&cushim_mock_captures, &capture->among_captures);
    if (!cushim_mock_join_capture(*stream, capture) || (!graph && !(graph = cushim_mock_new_graph()))) {
        end(capture, false);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    graph->capturing = true;
    capture->graph = graph->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    struct stream *stream;
    return begin(handle, mode, NULL, &stream);
}

CUresult cushim_mock_cuStreamBeginCapture(CUstream handle)
{
    return cushim_mock_cuStreamBeginCapture_v2(handle, CU_STREAM_CAPTURE_MODE_RELAXED);
}

/* Whether the origin has waited for everything that the other streams captured. */
static bool is_joined(const struct capture *capture, const struct graph *graph)
{
    if (capture->streams.count == 1)
        return true;
    for (size_t i = 0; i < graph->nodes.count; i++)
        cushim_mock_node_at(&graph->nodes, i)->visited = false;
    for (size_t i = 0; i < capture->origin->frontier.count; i++) {
        struct node *node = cushim_mock_node_at(&capture->origin->frontier, i);
        if (node)
            node->visited = true;
    }
    /* A captured node comes after its dependencies, so one pass backwards reaches them all. */
    for (size_t i = graph->nodes.count; i-- > 0;) {
        const struct node *node = cushim_mock_node_at(&graph->nodes, i);
        for (size_t j = 0; node->visited && j < node->dependencies.count; j++)
            cushim_mock_node_at(&node->dependencies, j)->visited = true;
    }
    for (size_t i = 0; i < capture->streams.count; i++) {
        const struct list *frontier = &((const struct stream *)capture->streams.items[i])->frontier;
        for (size_t j = 0; j < frontier->count; j++) {
            const struct node *node = cushim_mock_node_at(frontier, j);
            if (node && !node->visited)
                return false;
        }
    }
    return true;
}

CUresult cushim_mock_cuStreamEndCapture(CUstream handle, CUgraph *result)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    struct capture *capture = stream->capture;
    if (result)
        *result = NULL;
    REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream)
        return cushim_mock_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    struct graph *graph = cushim_mock_find(KIND_GRAPH, capture->graph);
    CUresult verdict = CUDA_SUCCESS;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != cushim_mock_caller()->id)
        verdict = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    else if (capture->invalid)
        verdict = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    else if (!is_joined(capture, graph))
        verdict = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    bool keep = result && verdict == CUDA_SUCCESS && !cushim_mock_caller()->planned_result;
    if (keep)
        *result = capture->graph;
    end(capture, keep);
    return verdict;
}

CUresult cushim_mock_cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                               CUgraph *graph, const CUgraphNode **dependencies, size_t *count)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    ARGUMENT(status);
    TRY(cushim_mock_refuse_implicit(stream, false));
    const struct capture *capture = stream->capture;
    *status = !capture           ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                 : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (dependencies || count)
        cushim_mock_drop_repeats(&stream->frontier);
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph;
    if (dependencies)
        *dependencies = (const CUgraphNode *)stream->frontier.items;
    if (count)
        *count = stream->frontier.count;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    return cushim_mock_cuStreamGetCaptureInfo_v2(handle, status, id, NULL, NULL, NULL);
}

CUresult cushim_mock_cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    return cushim_mock_cuStreamGetCaptureInfo(handle, status, NULL);
}

CUresult cushim_mock_cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *dependencies, size_t count,
                                                       unsigned flags)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES && (dependencies || !count));
    REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    for (size_t i = 0; i < count; i++) {
        const struct node *node = cushim_mock_find(KIND_NODE, dependencies[i]);
        ARGUMENT(node && node->graph->object.handle == stream->capture->graph);
    }
    struct list frontier = {0};
    if ((flags == CU_STREAM_ADD_CAPTURE_DEPENDENCIES && !cushim_mock_list_add_all(&frontier, &stream->frontier)) ||
        !cushim_mock_list_add_all(&frontier, &(struct list){(void **)dependencies, count, count})) {
        cushim_mock_list_clear(&frontier);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    cushim_mock_list_clear(&stream->frontier);
    stream->frontier = frontier;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12030
CUresult cushim_mock_cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                               CUgraph *graph, const CUgraphNode **dependencies,
                                               const CUgraphEdgeData **edges, size_t *count)
{
    static const CUgraphEdgeData plain_edges[1024];
    size_t found = 0;
    ARGUMENT(dependencies || !edges);
    TRY(cushim_mock_cuStreamGetCaptureInfo_v2(handle, status, id, graph, dependencies, &found));
    REQUIRE(!edges || found <= COUNT(plain_edges), CUDA_ERROR_NOT_SUPPORTED);
    if (edges)
        *edges = plain_edges;
    if (count)
        *count = found;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *dependencies,
                                                          const CUgraphEdgeData *edges, size_t count, unsigned flags)
{
    TRY(cushim_mock_require_plain_edges(edges, count));
    return cushim_mock_cuStreamUpdateCaptureDependencies(handle, dependencies, count, flags);
}

CUresult cushim_mock_cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle, const CUgraphNode *dependencies,
                                                 const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode)
{
    struct graph *graph;
    struct stream *stream;
    TRY(cushim_mock_graph(graph_handle, &graph));
    TRY(cushim_mock_require_plain_edges(edges, count));
    REQUIRE(!graph->capturing, CUDA_ERROR_ILLEGAL_STATE);
    TRY(begin(handle, mode, graph, &stream));
    CUresult result = cushim_mock_cuStreamUpdateCaptureDependencies(handle, (CUgraphNode *)dependencies, count, 0);
    if (result != CUDA_SUCCESS)
        cushim_mock_leave_capture(stream);
    return result;
}
#endif
