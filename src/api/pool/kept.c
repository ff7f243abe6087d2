#include "api/pool/kept.h"

#include <stdlib.h>

#include "api/core/open_devices.h"
#include "api/stream/keep_loaded.h"
#include "os/clock.h"
#include "os/thread.h"

enum {
    /* The driver tells of a graph's end from a thread of its own, a little later. */
    PATIENCE_MS = 100
};

struct kept {
    cushim_buffer *root;
    struct kept *next;
};

/* These are not a device's, because the user may have closed the buffer's device long ago. */
static _Atomic(struct kept *) released, unwatched;
static atomic_size_t watched; /* how many are waiting for the end of a graph, or have been released */

static void push(_Atomic(struct kept *) *list, struct kept *kept)
{
    kept->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &kept->next, kept))
        continue;
}

/* It runs on the driver's thread, which may free nothing. */
static void on_graph_gone(void *kept)
{
    push(&released, kept);
}

static cushim_status drop(const char *call, struct kept *kept)
{
    cushim_buffer *root = kept->root;
    free(kept);
    return cushim_buffer_drop(call, root);
}

bool cushim_kept_is_due(void)
{
    return atomic_load(&released) != NULL;
}

cushim_status cushim_kept_collect(const char *call)
{
    cushim_status status = CUSHIM_OK;
    for (struct kept *kept = atomic_exchange(&released, NULL), *next; kept; kept = next) {
        next = kept->next;
        status = cushim_last_failure(status, drop(call, kept));
        atomic_fetch_sub(&watched, 1);
    }
    return status;
}

static cushim_status drop_unwatched(const char *call)
{
    cushim_status status = CUSHIM_OK;
    for (struct kept *kept = atomic_exchange(&unwatched, NULL), *next; kept; kept = next) {
        next = kept->next;
        /* Another thread may have opened a device meanwhile, and this may be for its graph. */
        if (cushim_has_keepers())
            push(&unwatched, kept);
        else
            status = cushim_last_failure(status, drop(call, kept));
    }
    return status;
}

/* If a graph of the host's outlives the last keeper, its buffers stay. That is better than a fault in it. */
static cushim_status on_keeper_gone(const char *call, cushim_device *device)
{
    cushim_status status = cushim_kept_collect(call);
    if (cushim_has_keepers())
        return status;
    status = cushim_last_failure(status, drop_unwatched(call));
    /* A destroyed graph lasts until its pending launches are done. */
    if (atomic_load(&watched) != 0)
        cushim_device_finish_work(device);
    int64_t deadline = cushim_now_ns() + PATIENCE_MS * CUSHIM_MILLISECOND_NS;
    while (atomic_load(&watched) != 0 && !cushim_driver_forked() && cushim_now_ns() < deadline) {
        cushim_pause();
        status = cushim_last_failure(status, cushim_kept_collect(call));
    }
    return status;
}

/* Takes @p kept over, even when it fails. */
static cushim_status watch(const char *call, struct kept *kept, CUgraph graph)
{
    CUuserObject object = NULL;
    cushim_status status = cushim_keep_loaded(call, on_graph_gone);
    if (status == CUSHIM_OK)
        status =
            CUSHIM_CALL(call, cuUserObjectCreate, &object, kept, on_graph_gone, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (status != CUSHIM_OK) {
        push(&unwatched, kept);
        return status;
    }
    atomic_fetch_add(&watched, 1);
    status = CUSHIM_CALL(call, cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    return status == CUSHIM_OK ? status
                               : cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuUserObjectRelease, object, 1));
}

cushim_status cushim_keep_for_graph(const char *call, const cushim_buffer *buffer, CUgraph graph)
{
    if (buffer->class->origin == CUSHIM_BUFFER_REGISTERED)
        return cushim_fail(
            call, CUSHIM_ERROR_ARGUMENT,
            "the stream is capturing, and registered memory is not cushim's to keep for the graph: it is "
            "no longer registered, so discard the graph, and next time destroy the buffer after it");
    struct kept *kept = malloc(sizeof *kept);
    if (!kept)
        return cushim_fail_memory(call);
    kept->root = cushim_buffer_retain_root(buffer);
    cushim_when_a_keeper_goes(on_keeper_gone);
    if (graph)
        return watch(call, kept, graph);
    push(&unwatched, kept);
    return CUSHIM_OK;
}
