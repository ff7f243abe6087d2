#include "api/stream/graph.h"

#include <stdlib.h>

#include "api/stream/stream.h"
#include "os/thread.h"

cushim_status cushim_graph_begin(cushim_device *device, cushim_stream stream)
{
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if (cushim_stream_is_legacy(stream))
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the legacy default stream cannot capture: use a stream from cushim_stream_create");
    struct cushim_scope scope;
    cushim_status status = cushim_enter(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_check_not_capturing(__func__, stream, "end that one first");
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    cushim_leave(&scope);
    return status;
}

static bool is_capturing(cushim_stream stream, bool if_unknown)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (CU(cuStreamIsCapturing)(stream, &capture) != CUDA_SUCCESS)
        return if_unknown;
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

static cushim_status end_capture(const char *call, cushim_stream stream, CUgraph *native)
{
    if (cushim_stream_is_legacy(stream) || !is_capturing(stream, true))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the stream is not capturing: call cushim_graph_begin first");
    cushim_status status = CUSHIM_CALL(call, cuStreamEndCapture, stream, native);
    /* End the capture whatever failed, or the stream would record all later work and run none. */
    if (status != CUSHIM_OK && !*native && is_capturing(stream, false))
        CU(cuStreamEndCapture)(stream, native);
    return status;
}

static cushim_status make_graph(const char *call, cushim_device *device, CUgraph native, cushim_graph **graph)
{
    struct cushim_recording *recording = malloc(sizeof *recording);
    *graph = recording ? malloc(sizeof **graph) : NULL;
    if (!*graph) {
        free(recording);
        return cushim_fail_memory(call);
    }
    *recording = (struct cushim_recording){.native = native, .references = 1};
    **graph = (cushim_graph){.device = cushim_device_retain(device), .work.recording = recording};
    cushim_add_keeper();
    return CUSHIM_OK;
}

cushim_status cushim_graph_end(cushim_device *device, cushim_stream stream, cushim_graph **graph)
{
    if (graph)
        *graph = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    struct cushim_scope scope;
    cushim_status status;
    if (!cushim_enter_to_free(__func__, device, &scope, &status))
        return status != CUSHIM_OK || !graph
                   ? status
                   : cushim_fail_call(__func__, "cuStreamEndCapture", CUDA_ERROR_DEINITIALIZED);
    CUgraph native = NULL;
    status = cushim_last_failure(status, end_capture(__func__, stream, &native));
    if (status == CUSHIM_OK && graph)
        status = make_graph(__func__, device, native, graph);
    if (native && (status != CUSHIM_OK || !graph))
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(__func__, cuGraphDestroy, native));
    cushim_leave(&scope);
    return status;
}

static cushim_status instantiate(const char *call, cushim_device *device, struct cushim_recording *recording)
{
    CUgraphExec executable = NULL;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    /* Without the flag, a graph that leaves a pool's buffer allocated could be launched only once. */
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL_NEWER(call, cuGraphInstantiateWithFlags, &executable, recording->native,
                                   CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    if (status == CUSHIM_USE_OLDER)
        status = CUSHIM_CALL(call, cuGraphInstantiate_v2, &executable, recording->native, NULL, NULL, 0);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        recording->executable = executable;
    return status;
}

cushim_status cushim_graph_launch(cushim_graph *graph, cushim_stream stream)
{
    if (!graph)
        return cushim_fail_null(__func__, "the graph");
    struct cushim_scope scope = {0};
    cushim_status status = cushim_stream_brings_context(graph->device, stream)
                               ? cushim_check_not_lost(__func__, graph->device)
                               : cushim_enter(__func__, graph->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_check_not_capturing(__func__, stream,
                                                   "queue the graph's work itself, or end the capture first");
    if (status == CUSHIM_OK) {
        int cancellation = cushim_cancellation_off();
        struct cushim_recording *recording = cushim_graph_lock(graph);
        recording->changes_since_launch = 0;
        if (!recording->executable)
            status = instantiate(__func__, graph->device, recording);
        if (status == CUSHIM_OK)
            status = CUSHIM_CALL(__func__, cuGraphLaunch, recording->executable, stream);
        cushim_graph_unlock(graph);
        cushim_cancellation_restore(cancellation);
    }
    cushim_leave(&scope);
    return status;
}

struct CUgraph_st *cushim_graph_native(const cushim_graph *graph)
{
    /* In a forked child, the lock may be held by a thread that exists only in the parent. */
    if (!graph || cushim_driver_forked())
        return graph ? graph->work.recording->native : NULL;
    cushim_mutex *lock = (cushim_mutex *)&graph->lock;
    cushim_mutex_lock(lock);
    CUgraph native = graph->work.recording->native;
    cushim_mutex_unlock(lock);
    return native;
}

static void free_holding(struct cushim_link *link)
{
    free(CUSHIM_ITEM(link, struct cushim_holding, by_object));
}

cushim_status cushim_graph_destroy(cushim_graph *graph)
{
    if (!graph)
        return CUSHIM_OK;
    struct cushim_scope scope;
    cushim_status status;
    enum cushim_recording_remains remains = cushim_enter_to_free(__func__, graph->device, &scope, &status)
                                                ? CUSHIM_ALL_REMAINS
                                            : status == CUDA_ERROR_CONTEXT_IS_DESTROYED ? CUSHIM_GRAPH_REMAINS
                                                                                        : CUSHIM_NOTHING_REMAINS;
    status = cushim_last_failure(status, cushim_stake_end(__func__, graph->work, &graph->holdings, remains));
    cushim_leave(&scope);
    status = cushim_last_failure(status, cushim_drop_keeper(__func__, graph->device));
    status = cushim_last_failure(status, cushim_device_drop(__func__, graph->device));
    cushim_index_clear(&graph->holdings, free_holding);
    cushim_mutex_destroy(&graph->lock);
    free(graph);
    return status;
}
