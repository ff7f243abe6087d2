/* Copies that reverse the order of the rows. The driver takes no negative pitch, and each of its copies takes
 * microseconds, so one for each row is the last resort. */
#include <string.h>

#include "api/memory/transfer_rows.h"

enum {
    /* A smaller square saves too few copies. */
    SMALLEST_SQUARE = 4,
    LARGEST_PITCH = INT32_MAX,
    SWAP_STEP = 2048
};

static void swap_bytes(unsigned char *a, unsigned char *b, size_t size)
{
    unsigned char held[SWAP_STEP];
    for (size_t at = 0; at < size; at += sizeof held) {
        size_t step = size - at < sizeof held ? size - at : sizeof held;
        memcpy(held, a + at, step);
        memcpy(a + at, b + at, step);
        memcpy(b + at, held, step);
    }
}

/* For ordinary memory, where the driver would wait for each row. */
static cushim_status read_then_flip(const char *call, struct cushim_transfer rows, cushim_stream stream)
{
    rows.from = cushim_side_reversed(rows.from, rows.height);
    cushim_status status = cushim_transfer_queue(call, &rows, false, stream);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuStreamSynchronize, stream);
    for (size_t row = 0; status == CUSHIM_OK && row < rows.height / 2; row++)
        swap_bytes(cushim_side_pointer(rows.to, row), cushim_side_pointer(rows.to, rows.height - 1 - row), rows.width);
    return status;
}

/* Fills the target's last n * n rows with 2 * n copies, by way of its first n * n rows. Reversing n blocks of n rows is
 * reversing the order of the blocks, and then the order within all the blocks at once. */
static cushim_status flip_square(const char *call, const struct cushim_transfer *rows, size_t n, cushim_stream stream)
{
    size_t start = rows->height - n * n;
    cushim_status status = CUSHIM_OK;
    for (size_t block = 0; status == CUSHIM_OK && block < n; block++) {
        struct cushim_transfer part = {cushim_side_from(rows->to, block * n),
                                       cushim_side_reversed(cushim_side_from(rows->from, start + block * n), n),
                                       rows->width, n};
        status = cushim_transfer_queue(call, &part, false, stream);
    }
    for (size_t row = 0; status == CUSHIM_OK && row < n; row++) {
        struct cushim_transfer part = {cushim_side_from(rows->to, start + row), cushim_side_from(rows->to, n - 1 - row),
                                       rows->width, n};
        part.to.pitch = part.from.pitch = rows->to.pitch * (ptrdiff_t)n;
        status = cushim_transfer_queue(call, &part, false, stream);
    }
    return status;
}

/* The side of the largest square that fits in half of the rows. */
static size_t largest_square(const struct cushim_transfer *rows)
{
    size_t n = 0, most = (size_t)(LARGEST_PITCH / rows->to.pitch);
    while (n < most && (n + 1) * (n + 1) <= rows->height / 2)
        n++;
    return n;
}

cushim_status cushim_transfer_queue_flipped(const char *call, const struct cushim_transfer *rows, bool by_peer,
                                            cushim_stream stream)
{
    if (!rows->to.buffer && cushim_transfer_is_ordinary(rows->to.first))
        return read_then_flip(call, *rows, stream);

    struct cushim_transfer rest = *rows;
    cushim_status status = CUSHIM_OK;
    /* The driver does a copy within host memory on the calling thread, after it has waited for the stream. */
    if (rows->to.buffer && !rows->to.buffer->host && !by_peer) {
        for (size_t n; status == CUSHIM_OK && (n = largest_square(&rest)) >= SMALLEST_SQUARE; rest.height -= n * n)
            status = flip_square(call, &rest, n, stream);
    }
    for (size_t row = 0; status == CUSHIM_OK && row < rest.height; row++) {
        struct cushim_transfer one = {cushim_side_from(rest.to, row), cushim_side_from(rest.from, row), rest.width, 1};
        one.to.pitch = one.from.pitch = (ptrdiff_t)rest.width;
        status = cushim_transfer_queue(call, &one, by_peer, stream);
    }
    return status;
}
