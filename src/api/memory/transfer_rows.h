/* A copy as rows, which is how pitched, flipped and threaded copies all describe their work. */
#pragma once

#include <stddef.h>

#include "api/memory/buffer.h"

struct cushim_side {
    const cushim_buffer *buffer; /* NULL for the caller's pointer */
    cushim_address first;        /* of row 0 */
    ptrdiff_t pitch;
};

struct cushim_transfer {
    struct cushim_side to, from;
    size_t width, height;
};

/* The same side, starting from another row. */
static inline struct cushim_side cushim_side_from(struct cushim_side side, size_t row)
{
    side.first += (cushim_address)((ptrdiff_t)row * side.pitch);
    return side;
}

/* The same rows in the opposite order. */
static inline struct cushim_side cushim_side_reversed(struct cushim_side side, size_t height)
{
    side = cushim_side_from(side, height - 1);
    side.pitch = -side.pitch;
    return side;
}

/* The same copy, listed from its last row to its first. */
static inline void cushim_transfer_reverse(struct cushim_transfer *rows)
{
    rows->to = cushim_side_reversed(rows->to, rows->height);
    rows->from = cushim_side_reversed(rows->from, rows->height);
}

static inline void *cushim_side_pointer(struct cushim_side side, size_t row)
{
    return (void *)(uintptr_t)cushim_side_from(side, row).first;
}

static inline CUmemorytype cushim_side_memory_type(struct cushim_side side)
{
    return !side.buffer ? CU_MEMORYTYPE_HOST : side.buffer->host ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_DEVICE;
}

/* Queues one driver copy. Both pitches must be positive. With @p by_peer it names both buffers' contexts. */
cushim_status cushim_transfer_queue(const char *call, const struct cushim_transfer *rows, bool by_peer,
                                    cushim_stream stream);

/* The same for rows whose target has a positive pitch and whose source has a negative one. It takes many driver copies,
 * so some may be queued when it fails. A target that is the caller's pointer may be waited for. */
cushim_status cushim_transfer_queue_flipped(const char *call, const struct cushim_transfer *rows, bool by_peer,
                                            cushim_stream stream);

/* True only if the driver says that it does not know this memory, so that it is neither pinned, managed nor a GPU's. */
bool cushim_transfer_is_ordinary(cushim_address address);
