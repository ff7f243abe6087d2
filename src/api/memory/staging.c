/* Whether a copy gets threads, and the pinned memory that they need. */
#include "api/memory/staging.h"

#include <stdlib.h>

#include "api/core/driver_log.h"
#include "api/memory/allocation.h"
#include "api/memory/transfer_threaded.h"
#include "api/stream/stream.h"
#include "os/process.h"

enum {
    /* More than this add nothing, since the link or the memory is then at its limit. */
    MOST_AUTOMATIC_THREADS = 14,
    BYTES_FOR_A_THREAD = 2 << 20
};

static int fewer(int a, int b)
{
    return a < b ? a : b;
}

static int count_threads(const struct cushim_staging *staging, size_t size)
{
    int threads = atomic_load(&staging->threads);
    if (threads == CUSHIM_AUTO)
        threads = fewer(fewer(cushim_processors_allowed(), atomic_load(&staging->quota)), MOST_AUTOMATIC_THREADS);
    threads = fewer(threads, CUSHIM_MOST_COPY_THREADS);
    return size / BYTES_FOR_A_THREAD < (size_t)threads ? (int)(size / BYTES_FOR_A_THREAD) : threads;
}

/* Without a context's id a reset goes unseen, but it has freed the memory and the events. False if that cannot be
 * told. */
static bool forget_if_reset(struct cushim_staging *staging, const cushim_device *device)
{
    if (device->has_context_id || !staging->memory_id)
        return true;
    unsigned long long id;
    if (cushim_allocation_id((uintptr_t)staging->memory, &id) != CUDA_SUCCESS)
        return false;
    if (id != staging->memory_id) {
        staging->memory = NULL;
        staging->memory_id = 0;
        for (size_t batch = 0; batch < CUSHIM_BATCHES; batch++)
            staging->events[batch] = NULL;
    }
    return true;
}

/* After a failure, what was made is kept for the next try, because freeing pinned memory waits for every stream. */
static bool make_slots(struct cushim_staging *staging, const cushim_device *device)
{
    if (!forget_if_reset(staging, device))
        return false;
    void *memory = staging->memory;
    if (!memory && CU(cuMemHostAlloc)(&memory, (size_t)CUSHIM_SLOTS * CUSHIM_SLOT_SIZE, 0) != CUDA_SUCCESS)
        return false;
    staging->memory = memory;
    if (!device->has_context_id && !staging->memory_id &&
        (cushim_allocation_id((uintptr_t)memory, &staging->memory_id) != CUDA_SUCCESS || !staging->memory_id))
        return false;
    for (size_t batch = 0; batch < CUSHIM_BATCHES; batch++) {
        CUevent event = staging->events[batch];
        if (!event && CU(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
            return false;
        staging->events[batch] = event;
    }
    return true;
}

/* An event can be recorded only on a stream of its own context. */
static bool is_own_stream(const cushim_device *device, cushim_stream stream)
{
    CUcontext context = NULL;
    return cushim_stream_is_default(stream) ||
           (CU(cuStreamGetCtx)(stream, &context) == CUDA_SUCCESS && context == device->context);
}

/* Makes the buffer's pitch positive. Rows with no gaps become rows of one byte, so that they can be cut anywhere. */
static void simplify(struct cushim_transfer *rows)
{
    if ((rows->to.buffer ? rows->to : rows->from).pitch < 0)
        cushim_transfer_reverse(rows);
    if (rows->to.pitch == (ptrdiff_t)rows->width && rows->from.pitch == rows->to.pitch) {
        rows->height *= rows->width;
        rows->width = 1;
        rows->to.pitch = rows->from.pitch = 1;
    }
}

static bool copy(const char *call, struct cushim_staging *staging, struct cushim_transfer rows, cushim_stream stream,
                 cushim_status *status)
{
    const cushim_buffer *buffer = rows.to.buffer ? rows.to.buffer : rows.from.buffer;
    int threads = count_threads(staging, rows.width * rows.height);
    simplify(&rows);
    if (threads < 2 || buffer->host || rows.width > CUSHIM_SLOT_SIZE ||
        !cushim_transfer_is_ordinary((rows.to.buffer ? rows.from : rows.to).first) ||
        !is_own_stream(buffer->device, stream))
        return false;

    /* Earlier work may still use the caller's memory. Waiting first also leaves the slots to other callers meanwhile.
     */
    *status = CUSHIM_CALL(call, cuStreamSynchronize, stream);
    if (*status != CUSHIM_OK)
        return true;
    /* Waiting for the slots would tie this stream to another caller's. */
    if (atomic_exchange(&staging->taken, true))
        return false;
    bool copied =
        make_slots(staging, buffer->device) && cushim_transfer_threaded(call, staging, &rows, threads, stream, status);
    atomic_store(&staging->taken, false);
    if (!copied)
        cushim_driver_log_skip();
    return copied;
}

static cushim_status free_slots(const char *call, struct cushim_staging *staging, cushim_device *device)
{
    struct cushim_scope scope;
    cushim_status status;
    /* Slots that were lost with their context were never the user's, so that is no failure. */
    if (!cushim_enter_to_free(call, device, &scope, &status))
        return CUSHIM_OK;
    forget_if_reset(staging, device);
    for (size_t batch = 0; batch < CUSHIM_BATCHES && staging->events[batch]; batch++)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuEventDestroy_v2, staging->events[batch]));
    if (staging->memory)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemFreeHost, staging->memory));
    cushim_leave(&scope);
    return status;
}

static cushim_status end(const char *call, cushim_device *device)
{
    struct cushim_staging *staging = (struct cushim_staging *)atomic_load(&device->staging);
    cushim_status status = staging->memory ? free_slots(call, staging, device) : CUSHIM_OK;
    free(staging);
    return status;
}

static struct cushim_staging *staging_of(cushim_device *device)
{
    struct cushim_attachment *known = atomic_load(&device->staging);
    if (known)
        return (struct cushim_staging *)known;
    struct cushim_staging *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (struct cushim_staging){.attachment.end = end, .copy = copy, .threads = 1};
    if (atomic_compare_exchange_strong(&device->staging, &known, &made->attachment))
        return made;
    free(made);
    return (struct cushim_staging *)known;
}

cushim_status cushim_device_copy_threads(cushim_device *device, int threads)
{
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if (threads < 1 && threads != CUSHIM_AUTO)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the number of threads is %d: pass 1 or more, counting the caller's, or CUSHIM_AUTO",
                           threads);
    cushim_status status = cushim_check_not_lost(__func__, device);
    if (status != CUSHIM_OK)
        return status;
    struct cushim_staging *staging = staging_of(device);
    if (!staging)
        return cushim_fail_memory(__func__);
    if (threads == CUSHIM_AUTO)
        atomic_store(&staging->quota, cushim_processors_in_quota());
    atomic_store(&staging->threads, threads);
    return CUSHIM_OK;
}
