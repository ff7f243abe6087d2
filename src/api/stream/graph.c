#include <cushim/graph.h>

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/stream/keep_loaded.h"
#include "api/stream/stream.h"
#include "base/cancellation.h"

/* The driver lets a graph release more references than it holds, which would destroy the object under its owner. */
struct holding {
    cushim_object object;
    uint64_t count;
    struct cushim_link by_object;
};

struct cushim_graph {
    CUgraph native;
    cushim_device *device;
    pthread_mutex_t lock; /* the driver's graphs are not safe from several threads */
    CUgraphExec executable;
    struct cushim_index holdings;
};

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
    /* A stream that is left capturing swallows all later work. */
    if (status != CUSHIM_OK && !*native && is_capturing(stream, false))
        CU(cuStreamEndCapture)(stream, native);
    return status;
}

static cushim_status make_graph(const char *call, cushim_device *device, CUgraph native, cushim_graph **graph)
{
    *graph = malloc(sizeof **graph);
    if (!*graph)
        return cushim_fail_memory(call);
    **graph =
        (cushim_graph){.native = native, .device = cushim_device_retain(device), .lock = PTHREAD_MUTEX_INITIALIZER};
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

static cushim_status instantiate(const char *call, cushim_graph *graph)
{
    CUgraphExec executable = NULL;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, graph->device, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL_NEWER(call, cuGraphInstantiateWithFlags, &executable, graph->native, 0);
    if (status == CUSHIM_USE_OLDER)
        status = CUSHIM_CALL(call, cuGraphInstantiate_v2, &executable, graph->native, NULL, NULL, 0);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        graph->executable = executable;
    return status;
}

/* An executable has the references that its graph had when it was made. Launches that are pending keep them. */
static cushim_status drop_executable(const char *call, cushim_graph *graph)
{
    CUgraphExec executable = graph->executable;
    graph->executable = NULL;
    return executable ? CUSHIM_CALL_FREE(call, cuGraphExecDestroy, executable) : CUSHIM_OK;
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
        pthread_mutex_lock(&graph->lock);
        if (!graph->executable)
            status = instantiate(__func__, graph);
        if (status == CUSHIM_OK)
            status = CUSHIM_CALL(__func__, cuGraphLaunch, graph->executable, stream);
        pthread_mutex_unlock(&graph->lock);
        cushim_cancellation_restore(cancellation);
    }
    cushim_leave(&scope);
    return status;
}

struct CUgraph_st *cushim_graph_native(const cushim_graph *graph)
{
    return graph ? graph->native : NULL;
}

static void free_holding(struct cushim_link *link)
{
    free(CUSHIM_ITEM(link, struct holding, by_object));
}

cushim_status cushim_graph_destroy(cushim_graph *graph)
{
    if (!graph)
        return CUSHIM_OK;
    struct cushim_scope scope;
    cushim_status status;
    if (cushim_enter_to_free(__func__, graph->device, &scope, &status)) {
        status = cushim_last_failure(status, drop_executable(__func__, graph));
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(__func__, cuGraphDestroy, graph->native));
    } else if (status == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
        /* A graph is no part of the context. Its executable was, and destroying that now would crash. */
        CU(cuGraphDestroy)(graph->native);
    }
    cushim_leave(&scope);
    status = cushim_last_failure(status, cushim_device_drop(__func__, graph->device));
    cushim_index_clear(&graph->holdings, free_holding);
    pthread_mutex_destroy(&graph->lock);
    free(graph);
    return status;
}

static cushim_status check_count(const char *call, unsigned count)
{
    if (count == 0 || count > INT_MAX)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the count of references is %u: pass 1 to %d", count, INT_MAX);
    return cushim_check_not_forked(call);
}

cushim_status cushim_object_create(cushim_device *device, void *data, void (*destroy)(void *), unsigned references,
                                   cushim_object *object)
{
    if (!object)
        return cushim_fail_null(__func__, "the output");
    *object = NULL;
    if (!device || !destroy)
        return cushim_fail_null(__func__, device ? "the destructor" : "the device");
    CUuserObject made = NULL;
    struct cushim_scope scope = {0};
    cushim_status status = check_count(__func__, references);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK && CU_HAS(cuUserObjectCreate))
        status = cushim_keep_loaded(__func__, destroy);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuUserObjectCreate, &made, data, destroy, references,
                             CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        *object = made;
    return status;
}

cushim_status cushim_object_retain(cushim_object object, unsigned count)
{
    if (!object)
        return cushim_fail_null(__func__, "the object");
    cushim_status status = check_count(__func__, count);
    return status == CUSHIM_OK ? CUSHIM_CALL(__func__, cuUserObjectRetain, object, count) : status;
}

cushim_status cushim_object_release(cushim_object object, unsigned count)
{
    if (!object)
        return CUSHIM_OK;
    cushim_status status = check_count(__func__, count);
    return status == CUSHIM_OK ? CUSHIM_CALL_FREE(__func__, cuUserObjectRelease, object, count) : status;
}

static struct holding *find_holding(const cushim_graph *graph, cushim_object object)
{
    for (struct cushim_link *link = cushim_index_first(&graph->holdings, cushim_hash_number((uintptr_t)object)); link;
         link = cushim_index_next(link)) {
        struct holding *holding = CUSHIM_ITEM(link, struct holding, by_object);
        if (holding->object == object)
            return holding;
    }
    return NULL;
}

static void forget_if_empty(cushim_graph *graph, struct holding *holding)
{
    if (holding->count == 0) {
        cushim_index_remove(&graph->holdings, &holding->by_object);
        free(holding);
    }
}

static cushim_status hold(const char *call, cushim_graph *graph, cushim_object object, unsigned count, unsigned flags)
{
    struct holding *holding = find_holding(graph, object);
    if (!holding) {
        if (!(holding = calloc(1, sizeof *holding)))
            return cushim_fail_memory(call);
        holding->object = object;
        cushim_index_add(&graph->holdings, &holding->by_object, cushim_hash_number((uintptr_t)object));
    }
    cushim_status status = drop_executable(call, graph);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuGraphRetainUserObject, graph->native, object, count,
                             flags & CUSHIM_OBJECT_MOVE ? CU_GRAPH_USER_OBJECT_MOVE : 0);
    if (status == CUSHIM_OK)
        holding->count += count;
    forget_if_empty(graph, holding);
    return status;
}

static cushim_status let_go(const char *call, cushim_graph *graph, cushim_object object, unsigned count)
{
    struct holding *holding = find_holding(graph, object);
    if (!holding || holding->count < count)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "asked to release %u references to the object, but the graph holds %u: release no more "
                           "than cushim_graph_retain_object gave it",
                           count, holding ? (unsigned)holding->count : 0);
    cushim_status status = drop_executable(call, graph);
    /* As with a destroy, they are gone whatever the driver says. */
    status =
        cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuGraphReleaseUserObject, graph->native, object, count));
    holding->count -= count;
    forget_if_empty(graph, holding);
    return status;
}

static cushim_status enter_to_change(const char *call, cushim_graph *graph, cushim_object object, unsigned count,
                                     struct cushim_scope *scope)
{
    *scope = (struct cushim_scope){0};
    if (!graph || !object)
        return cushim_fail_null(call, graph ? "the object" : "the graph");
    cushim_status status = check_count(call, count);
    return status == CUSHIM_OK ? cushim_enter_relaxed(call, graph->device, scope) : status;
}

cushim_status cushim_graph_retain_object(cushim_graph *graph, cushim_object object, unsigned count, unsigned flags)
{
    if (flags & ~(unsigned)CUSHIM_OBJECT_MOVE)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the flags are %#x: pass 0 or CUSHIM_OBJECT_MOVE", flags);
    struct cushim_scope scope;
    cushim_status status = enter_to_change(__func__, graph, object, count, &scope);
    if (status != CUSHIM_OK)
        return status;
    pthread_mutex_lock(&graph->lock);
    status = hold(__func__, graph, object, count, flags);
    pthread_mutex_unlock(&graph->lock);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_graph_release_object(cushim_graph *graph, cushim_object object, unsigned count)
{
    struct cushim_scope scope;
    cushim_status status = enter_to_change(__func__, graph, object, count, &scope);
    if (status != CUSHIM_OK)
        return status;
    pthread_mutex_lock(&graph->lock);
    status = let_go(__func__, graph, object, count);
    pthread_mutex_unlock(&graph->lock);
    cushim_leave(&scope);
    return status;
}
