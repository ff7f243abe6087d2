#include "api/pool/kept.h"

#include <stdlib.h>

#include "api/stream/keep_loaded.h"
#include "os/clock.h"
#include "os/thread.h"

enum {
    /* The driver tells of a graph's end from a thread of its own, a little later. */
    PATIENCE_MS = 100
};

struct cushim_kept_buffer {
    cushim_buffer *root;
    struct cushim_kept_buffer *next;
};

static void push(_Atomic(struct cushim_kept_buffer *) *list, struct cushim_kept_buffer *kept)
{
    kept->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &kept->next, kept))
        continue;
}

/* It runs on the driver's thread, which may free nothing. */
static void on_graph_gone(void *data)
{
    struct cushim_kept_buffer *kept = data;
    push(&kept->root->device->kept.released, kept);
}

/* Subtracts from *watched, unless that is NULL. */
static cushim_status drop_all(const char *call, _Atomic(struct cushim_kept_buffer *) *list, atomic_size_t *watched)
{
    cushim_status status = CUSHIM_OK;
    for (struct cushim_kept_buffer *kept = atomic_exchange(list, NULL), *next; kept; kept = next) {
        next = kept->next;
        status = cushim_last_failure(status, cushim_buffer_drop(call, kept->root));
        free(kept);
        if (watched)
            atomic_fetch_sub(watched, 1);
    }
    return status;
}

cushim_status cushim_kept_collect(const char *call, cushim_device *device)
{
    return drop_all(call, &device->kept.released, &device->kept.watched);
}

/* If a graph of the host's still lives after this, its buffers are never freed. That is better than a fault in it. */
static cushim_status end(const char *call, cushim_device *device)
{
    cushim_status status = drop_all(call, &device->kept.unwatched, NULL);
    for (int64_t deadline = cushim_now_ns() + PATIENCE_MS * CUSHIM_MILLISECOND_NS;; cushim_pause()) {
        status = cushim_last_failure(status, cushim_kept_collect(call, device));
        if (atomic_load(&device->kept.watched) == 0 || cushim_driver_forked() || cushim_now_ns() > deadline)
            return status;
    }
}

/* Takes @p kept over, even when it fails. */
static cushim_status watch(const char *call, struct cushim_kept_buffer *kept, CUgraph graph)
{
    struct cushim_kept_buffers *all = &kept->root->device->kept;
    CUuserObject object = NULL;
    cushim_status status = cushim_keep_loaded(call, on_graph_gone);
    if (status == CUSHIM_OK)
        status =
            CUSHIM_CALL(call, cuUserObjectCreate, &object, kept, on_graph_gone, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (status != CUSHIM_OK) {
        push(&all->unwatched, kept);
        return status;
    }
    atomic_fetch_add(&all->watched, 1);
    status = CUSHIM_CALL(call, cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    return status == CUSHIM_OK ? status
                               : cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuUserObjectRelease, object, 1));
}

cushim_status cushim_keep_for_graph(const char *call, const cushim_buffer *buffer, CUgraph graph)
{
    struct cushim_kept_buffer *kept = malloc(sizeof *kept);
    if (!kept)
        return cushim_fail_memory(call);
    kept->root = cushim_buffer_retain_root(buffer);
    cushim_device *device = kept->root->device;
    /* The user may have closed the device already. Then this call is its last keeper. */
    cushim_device_add_keeper(device);
    atomic_store(&device->kept.end, end);
    cushim_status status = cushim_kept_collect(call, device);
    if (graph)
        status = cushim_last_failure(status, watch(call, kept, graph));
    else
        push(&device->kept.unwatched, kept);
    return cushim_last_failure(status, cushim_device_drop_keeper(call, device));
}
