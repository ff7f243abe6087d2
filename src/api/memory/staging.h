/* What a device keeps for threaded copies: the user's setting, and a ring of pinned slots. */
#pragma once

#include "api/memory/transfer_rows.h"

enum {
    CUSHIM_SLOT_SIZE = 256 << 10,
    /* The GPU idles briefly between two copies, so each carries a batch of slots. */
    CUSHIM_SLOTS_IN_A_BATCH = 16,
    CUSHIM_BATCHES = 8,
    CUSHIM_SLOTS = CUSHIM_BATCHES * CUSHIM_SLOTS_IN_A_BATCH,
    /* Starting threads costs a smaller copy more than they save. */
    CUSHIM_SMALLEST_THREADED_COPY = 8 << 20
};

struct cushim_staging {
    struct cushim_attachment attachment;
    /* Called through this pointer, so that a program which never allows threads does not link them. */
    bool (*copy)(const char *call, struct cushim_staging *staging, struct cushim_transfer rows, cushim_stream stream,
                 cushim_status *status);
    atomic_int threads; /* as the user gave it */
    atomic_int quota;   /* the most for CUSHIM_AUTO */

    /* The rest belongs to the copy that set `taken`. */
    atomic_bool taken;
    unsigned char *memory;
    unsigned long long memory_id; /* only where the context has no id */
    CUevent events[CUSHIM_BATCHES];
};

/* For a copy between a buffer and the caller's pointer, after cushim_transfer_begin. False, with nothing copied, if
 * threads are not allowed, would not help or cannot be had. Otherwise it sets *status, and leaves nothing pending. */
static inline bool cushim_copy_with_threads(const char *call, cushim_device *device, const struct cushim_transfer *rows,
                                            cushim_stream stream, cushim_status *status)
{
    if (rows->width * rows->height < CUSHIM_SMALLEST_THREADED_COPY)
        return false;
    struct cushim_staging *staging = (struct cushim_staging *)atomic_load(&device->staging);
    return staging && staging->copy(call, staging, *rows, stream, status);
}
