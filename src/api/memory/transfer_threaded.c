/*
 * The rows are cut into pieces, and piece i passes through slot i % CUSHIM_SLOTS. Threads *move* pieces between the
 * caller's memory and the slots. The GPU *carries* them between the slots and the buffer.
 *
 * Only the caller's thread calls the driver, and only on the caller's stream. So the other threads need no context or
 * capture mode and cannot fail, and the per-thread stream keeps its meaning.
 */
#include "api/memory/transfer_threaded.h"

#include <string.h>

#include "os/clock.h"
#include "os/memory.h"
#include "os/thread.h"

enum {
    /* glibc takes the host's thread-local variables out of this. */
    STACK_SIZE = 1 << 20,
    SPIN_NS = 1000 * 1000
};

struct job {
    const struct cushim_staging *staging;
    struct cushim_side host, device;
    bool reading;
    size_t width, height, piece_rows, pieces;

    atomic_size_t movable;            /* the pieces below this one may be moved */
    atomic_size_t claimed;            /* a thread has taken each piece below this one */
    atomic_size_t done[CUSHIM_SLOTS]; /* one more than the piece that was last moved in each slot */
};

/* What the caller's thread alone knows. Each count is of pieces from the start. */
struct progress {
    size_t moved, queued, carried;
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The slots are packed, so that adjacent ones can be carried as one. */
static unsigned char *slot_of(const struct job *job, size_t piece)
{
    return job->staging->memory + piece % CUSHIM_SLOTS * job->piece_rows * job->width;
}

static size_t rows_in(const struct job *job, size_t piece, size_t count)
{
    return smaller(count * job->piece_rows, job->height - piece * job->piece_rows);
}

static size_t pieces_in_batch(const struct job *job, size_t first)
{
    return smaller(CUSHIM_SLOTS_IN_A_BATCH, job->pieces - first);
}

static CUevent event_of_batch(const struct job *job, size_t first)
{
    return job->staging->events[first / CUSHIM_SLOTS_IN_A_BATCH % CUSHIM_BATCHES];
}

static void move(struct job *job, size_t piece)
{
    struct cushim_side host = cushim_side_from(job->host, piece * job->piece_rows);
    unsigned char *slot = slot_of(job, piece);
    size_t width = job->width, rows = rows_in(job, piece, 1);
    if (host.pitch == (ptrdiff_t)width) {
        width *= rows;
        rows = 1;
    }
    if (job->reading) {
        for (size_t row = 0; row < rows; row++)
            memcpy(cushim_side_pointer(host, row), slot + row * width, width);
    } else {
        cushim_pack_rows_uncached(slot, cushim_side_pointer(host, 0), host.pitch, width, rows);
    }
    atomic_store(&job->done[piece % CUSHIM_SLOTS], piece + 1);
}

/* Moves a piece if one is ready, and otherwise lets others run. It sleeps once there has long been none. */
static void move_or_wait(struct job *job, int64_t *last_move_ns)
{
    size_t piece = atomic_load(&job->claimed);
    if (piece >= atomic_load(&job->movable)) {
        if (cushim_now_ns() - *last_move_ns < SPIN_NS)
            cushim_yield();
        else
            cushim_pause();
    } else if (atomic_compare_exchange_strong(&job->claimed, &piece, piece + 1)) {
        move(job, piece);
        *last_move_ns = cushim_now_ns();
    }
}

static void *help(void *data)
{
    struct job *job = data;
    for (int64_t last_move_ns = cushim_now_ns(); atomic_load(&job->claimed) < job->pieces;)
        move_or_wait(job, &last_move_ns);
    return NULL;
}

static cushim_status carry(const char *call, const struct job *job, size_t piece, size_t count, cushim_stream stream)
{
    struct cushim_side device = cushim_side_from(job->device, piece * job->piece_rows);
    unsigned char *slot = slot_of(job, piece);
    size_t rows = rows_in(job, piece, count);
    if (device.pitch == (ptrdiff_t)job->width)
        return job->reading ? CUSHIM_CALL(call, cuMemcpyDtoHAsync_v2, slot, device.first, rows * job->width, stream)
                            : CUSHIM_CALL(call, cuMemcpyHtoDAsync_v2, device.first, slot, rows * job->width, stream);
    struct cushim_side slots = {NULL, (uintptr_t)slot, (ptrdiff_t)job->width};
    struct cushim_transfer batch = {job->reading ? slots : device, job->reading ? device : slots, job->width, rows};
    return cushim_transfer_queue(call, &batch, false, stream);
}

static cushim_status queue_what_is_ready(const char *call, const struct job *job, struct progress *progress,
                                         cushim_stream stream)
{
    while (atomic_load(&job->done[progress->moved % CUSHIM_SLOTS]) == progress->moved + 1)
        progress->moved++;
    size_t ready = job->reading ? progress->moved + CUSHIM_SLOTS : progress->moved;
    cushim_status status = CUSHIM_OK;
    while (status == CUSHIM_OK && progress->queued < job->pieces) {
        size_t first = progress->queued, count = pieces_in_batch(job, first);
        if (first + count > ready)
            break;
        status = carry(call, job, first, count, stream);
        if (status == CUSHIM_OK)
            status = CUSHIM_CALL(call, cuEventRecord, event_of_batch(job, first), stream);
        progress->queued += count;
    }
    return status;
}

static cushim_status note_what_is_carried(const char *call, struct job *job, struct progress *progress)
{
    CUresult result = CUDA_SUCCESS;
    while (progress->carried < progress->queued &&
           (result = CU(cuEventQuery)(event_of_batch(job, progress->carried))) == CUDA_SUCCESS)
        progress->carried += pieces_in_batch(job, progress->carried);
    atomic_store(&job->movable, smaller(progress->carried + (job->reading ? 0 : CUSHIM_SLOTS), job->pieces));
    return result == CUDA_ERROR_NOT_READY ? CUSHIM_OK : cushim_checked(call, "cuEventQuery", result);
}

static bool start_helper(struct job *job, cushim_thread *thread)
{
    return cushim_thread_start(thread, STACK_SIZE, CUSHIM_NO_SIGNALS, help, job);
}

bool cushim_transfer_threaded(const char *call, const struct cushim_staging *staging,
                              const struct cushim_transfer *rows, int threads, cushim_stream stream,
                              cushim_status *status)
{
    bool reading = !rows->to.buffer;
    struct job job = {
        .staging = staging,
        .host = reading ? rows->to : rows->from,
        .device = reading ? rows->from : rows->to,
        .reading = reading,
        .width = rows->width,
        .height = rows->height,
        .piece_rows = CUSHIM_SLOT_SIZE / rows->width,
    };
    job.pieces = (job.height - 1) / job.piece_rows + 1;
    cushim_thread helpers[CUSHIM_MOST_COPY_THREADS];
    if (!start_helper(&job, &helpers[0]))
        return false;

    int started = 1, wanted = threads - 1;
    struct progress progress = {0};
    int64_t last_move_ns = cushim_now_ns();
    for (;;) {
        *status = queue_what_is_ready(call, &job, &progress, stream);
        if (*status == CUSHIM_OK)
            *status = note_what_is_carried(call, &job, &progress);
        if (*status != CUSHIM_OK || (started == wanted && (reading ? progress.moved : progress.queued) == job.pieces))
            break;
        if (started == wanted)
            move_or_wait(&job, &last_move_ns);
        else if (start_helper(&job, &helpers[started]))
            started++;
        else
            wanted = started;
    }

    atomic_store(&job.claimed, job.pieces);
    while (started > 0)
        cushim_thread_join(helpers[--started]);
    /* The GPU must be done with the slots before the next copy takes them. */
    if (*status == CUSHIM_OK)
        *status = CUSHIM_CALL(call, cuStreamSynchronize, stream);
    if (*status != CUSHIM_OK)
        CU(cuStreamSynchronize)(stream);
    return true;
}
