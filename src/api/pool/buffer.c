/* Buffers that are made and freed in stream order. */
#include <stdlib.h>

#include "api/core/drain.h"
#include "api/core/driver_log.h"
#include "api/memory/buffer_create.h"
#include "api/pool/graph_memory.h"
#include "api/pool/kept.h"
#include "api/pool/marks.h"
#include "api/pool/pool.h"

/* The data of a pool's buffer. */
struct pooled {
    cushim_pool *pool;
    cushim_buffer *plain; /* holds the memory, if that is a plain allocation */
    struct cushim_capture made_in;
    struct cushim_claim claim; /* if a graph allocates it */
    /* Where it was made, if that was in a capture, and then where its slices were destroyed. */
    struct cushim_mark *marks;
};

cushim_pool *cushim_pool_of(const cushim_buffer *root)
{
    return ((const struct pooled *)root->data)->pool;
}

bool cushim_pool_buffer_is_plain(const cushim_buffer *root)
{
    return ((const struct pooled *)root->data)->plain != NULL;
}

bool cushim_pool_buffer_is_a_graphs(const cushim_buffer *root)
{
    return ((const struct pooled *)root->data)->made_in.active;
}

/* False if the address has passed to another graph's buffer. */
static bool has_address(const cushim_buffer *root)
{
    const struct pooled *pooled = root->data;
    return !pooled->made_in.active || cushim_claim_holds(&pooled->claim);
}

/* Memory that a graph allocates does not exist until the graph is launched, and the driver refuses to free it. */
static cushim_status free_now(const char *call, cushim_buffer *root)
{
    CUresult result = has_address(root) ? cushim_unless_shut_down(CU(cuMemFree_v2)(root->address)) : CUDA_SUCCESS;
    if (result != CUDA_ERROR_INVALID_VALUE || !cushim_pool_buffer_is_a_graphs(root))
        return cushim_checked(call, "cuMemFree_v2", result);
    cushim_driver_log_skip();
    return CUSHIM_OK;
}

static cushim_status free_in_order(const char *call, const cushim_buffer *root, cushim_stream stream,
                                   const struct cushim_capture *capture)
{
    const struct pooled *pooled = root->data;
    cushim_status status = cushim_marks_await(call, pooled->marks, stream, capture);
    return status == CUSHIM_OK ? CUSHIM_CALL_FREE(call, cuMemFreeAsync, root->address, stream) : status;
}

/* A graph that allocates and does not free cannot be launched twice. So if the buffer's capture is still open, the free
 * joins it. */
static bool free_in_own_capture(const char *call, const cushim_buffer *root, cushim_status *status)
{
    const struct pooled *pooled = root->data;
    bool is_open = false;
    if (pooled->made_in.active && pooled->marks)
        *status = cushim_mark_is_in_open_capture(call, pooled->marks, &is_open);
    if (is_open)
        *status = cushim_free_at_graphs_end(call, pooled->made_in.graph, root->address);
    return is_open && *status == CUSHIM_OK;
}

/* cuMemFree does not wait for the work that uses a pool's memory. */
static cushim_status release(const char *call, cushim_buffer *root)
{
    struct pooled *pooled = root->data;
    cushim_status status = CUSHIM_OK;
    if (!free_in_own_capture(call, root, &status)) {
        status = cushim_last_failure(status, cushim_drain(call));
        status = cushim_last_failure(status, free_now(call, root));
    }
    return cushim_last_failure(status, cushim_marks_release(call, pooled->marks));
}

static cushim_status dispose(const char *call, cushim_buffer *root)
{
    struct pooled *pooled = root->data;
    if (pooled->made_in.active)
        cushim_claim_give_up(&pooled->claim);
    cushim_status status = pooled->plain ? cushim_buffer_drop(call, pooled->plain) : CUSHIM_OK;
    status = cushim_last_failure(status, cushim_pool_refund(call, pooled->pool, root->size));
    cushim_marks_free(pooled->marks);
    free(pooled);
    return status;
}

static const struct cushim_buffer_class from_pool = {CUSHIM_BUFFER_POOLED, release, dispose, free_now};
/* For a plain allocation, and for memory whose free has been queued. */
static const struct cushim_buffer_class nothing_to_release = {CUSHIM_BUFFER_POOLED, .dispose = dispose};

static cushim_status allocate_natively(const char *call, cushim_stream stream, cushim_buffer *draft)
{
    struct pooled *pooled = draft->data;
    CUmemoryPool native = pooled->pool->native;
    cushim_status status = CUSHIM_OK;
    /* A graph takes only the properties of the pool, and refuses those of a shareable one. */
    if (pooled->made_in.active && pooled->pool->shareable)
        status = CUSHIM_CALL(call, cuDeviceGetDefaultMemPool, &native, draft->device->gpu);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuMemAllocFromPoolAsync, &draft->address, draft->size, native, stream);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cushim_buffer_explain_full(draft->device, draft->size);
    if (status != CUSHIM_OK)
        return cushim_stream_explain(status, draft->device, stream);
    draft->class = &from_pool;
    if (!pooled->made_in.active)
        return CUSHIM_OK;
    cushim_claim_address(&pooled->claim, draft->address);
    status = cushim_marks_add(call, &pooled->marks, stream, &pooled->made_in);
    return status == CUSHIM_OK
               ? status
               : cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemFreeAsync, draft->address, stream));
}

static cushim_status allocate_plainly(const char *call, cushim_buffer *draft)
{
    struct pooled *pooled = draft->data;
    cushim_buffer plain = {.size = draft->size, .device = draft->device};
    cushim_status status = cushim_buffer_allocate_on_gpu(call, &plain);
    if (status == CUSHIM_OK)
        status = cushim_buffer_adopt(call, &plain, &pooled->plain);
    draft->address = plain.address;
    return status == CUSHIM_OK && pooled->made_in.active
               ? cushim_keep_for_graph(call, pooled->plain, pooled->made_in.graph)
               : status;
}

static cushim_status allocate(const char *call, cushim_stream stream, cushim_buffer *draft)
{
    struct pooled *pooled = draft->data;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, draft->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_capture(call, stream, &pooled->made_in);
    if (status == CUSHIM_OK && pooled->made_in.is_invalid)
        status = cushim_fail_call(call, "cuMemAllocFromPoolAsync", CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    bool is_plain =
        !pooled->pool->native || (pooled->pool->shareable && draft->size > CUSHIM_LARGEST_SHARED_FROM_A_POOL);
    if (status == CUSHIM_OK)
        status = is_plain ? allocate_plainly(call, draft) : allocate_natively(call, stream, draft);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_buffer_create_async(cushim_pool *pool, size_t size, cushim_stream stream, cushim_buffer **buffer)
{
    if (!buffer)
        return cushim_fail_null(__func__, "the output");
    *buffer = NULL;
    if (!pool)
        return cushim_fail_null(__func__, "the pool");
    cushim_status status = cushim_buffer_check_size(__func__, size);
    if (status == CUSHIM_OK)
        status = cushim_check_not_forked(__func__);
    if (status != CUSHIM_OK)
        return status;

    struct pooled *pooled = malloc(sizeof *pooled);
    status = pooled ? cushim_pool_charge(__func__, pool, size) : cushim_fail_memory(__func__);
    if (status != CUSHIM_OK) {
        free(pooled);
        return status;
    }
    *pooled = (struct pooled){.pool = pool};
    cushim_buffer draft = {.size = size, .device = pool->device, .class = &nothing_to_release, .data = pooled};
    status = allocate(__func__, stream, &draft);
    if (status == CUDA_ERROR_OUT_OF_MEMORY && !pooled->made_in.active && cushim_kept_is_due() &&
        (status = cushim_kept_collect(__func__)) == CUSHIM_OK)
        status = allocate(__func__, stream, &draft);
    return status == CUSHIM_OK ? cushim_buffer_adopt(__func__, &draft, buffer)
                               : cushim_last_failure(status, cushim_buffer_give_back(__func__, &draft));
}

/* If the buffer is not the last user of its memory, the last one's stream will wait for this one. If that cannot be
 * arranged, as for a stream of another context, the last one's thread will. */
static cushim_status mark_unless_last(const char *call, cushim_buffer *root, cushim_stream stream,
                                      const struct cushim_capture *capture)
{
    struct pooled *pooled = root->data;
    if (atomic_load(&root->references) == 1)
        return CUSHIM_OK;
    cushim_mutex_lock(&pooled->pool->lock);
    cushim_status status = cushim_marks_add(call, &pooled->marks, stream, capture);
    cushim_mutex_unlock(&pooled->pool->lock);
    if (status == CUSHIM_OK)
        return status;
    atomic_store(&root->free_must_wait, true);
    return cushim_buffer_note_stream(call, root, root->device, stream);
}

/* Leaves the scope. If the free cannot be queued, the memory is freed as by cushim_buffer_destroy. */
static cushim_status destroy_in_order(const char *call, cushim_buffer *buffer, cushim_stream stream,
                                      const struct cushim_capture *capture, struct cushim_scope *scope)
{
    cushim_buffer *root = buffer->root;
    cushim_status status = mark_unless_last(call, root, stream, capture);
    bool was_last = cushim_buffer_let_go(call, buffer, &status);
    if (was_last && atomic_load(&root->free_must_wait)) {
        status = cushim_last_failure(status, cushim_buffer_note_stream(call, root, root->device, stream));
        status = cushim_last_failure(status, cushim_visitors_dismiss(call, &root->visitors));
    } else if (was_last) {
        cushim_status queued = has_address(root) ? free_in_order(call, root, stream, capture) : CUSHIM_OK;
        if (queued == CUSHIM_OK) {
            root->class = &nothing_to_release;
            queued = cushim_marks_release(call, ((struct pooled *)root->data)->marks);
        }
        bool never_allocated = queued == CUDA_ERROR_INVALID_VALUE && cushim_pool_buffer_is_a_graphs(root);
        status = never_allocated ? status : cushim_last_failure(status, queued);
    }
    cushim_leave(scope);
    return was_last ? cushim_last_failure(status, cushim_buffer_end(call, root)) : status;
}

static bool was_made_in(const cushim_buffer *root, const struct cushim_capture *capture)
{
    return root->class->origin == CUSHIM_BUFFER_POOLED &&
           cushim_capture_is_same(&((const struct pooled *)root->data)->made_in, capture);
}

cushim_status cushim_buffer_destroy_async(cushim_buffer *buffer, cushim_stream stream)
{
    if (!buffer)
        return CUSHIM_OK;
    if (buffer->class->origin == CUSHIM_BUFFER_WRAPPED)
        return cushim_buffer_drop(__func__, buffer);
    struct cushim_scope scope;
    struct cushim_capture capture = {0};
    cushim_status status;
    if (cushim_enter_to_free(__func__, buffer->device, &scope, &status) && status == CUSHIM_OK &&
        (status = cushim_stream_capture(__func__, stream, &capture)) == CUSHIM_OK && !capture.is_invalid) {
        if (capture.active && !was_made_in(buffer->root, &capture))
            status = cushim_keep_for_graph(__func__, buffer, capture.graph);
        else if (buffer->class == &from_pool)
            return destroy_in_order(__func__, buffer, stream, &capture, &scope);
        else
            status = cushim_buffer_note_stream(__func__, buffer, buffer->device, stream);
    }
    cushim_leave(&scope);
    return cushim_last_failure(status, cushim_buffer_drop(__func__, buffer));
}
