#include "api/memory/transfer_2d.h"

#include "api/memory/rows_check.h"
#include "api/memory/staging.h"
#include "api/memory/transfer.h"

static cushim_status read_shape(const char *call, const cushim_rows *shape, struct cushim_transfer *rows)
{
    *rows = (struct cushim_transfer){0};
    if (!shape)
        return cushim_fail_null(call, "the cushim_rows");
    if (!cushim_all_zero(shape->reserved, sizeof shape->reserved))
        return cushim_fail_reserved(call, "cushim_rows");
    rows->width = shape->width;
    rows->height = shape->height;
    cushim_status status = cushim_rows_read_pitch(call, "to_pitch", rows, shape->to_pitch, &rows->to.pitch);
    return status == CUSHIM_OK ? cushim_rows_read_pitch(call, "from_pitch", rows, shape->from_pitch, &rows->from.pitch)
                               : status;
}

static bool is_empty(const struct cushim_transfer *rows)
{
    return rows->width == 0 || rows->height == 0;
}

static struct cushim_side ascending(struct cushim_side side, size_t height)
{
    return side.pitch < 0 ? cushim_side_reversed(side, height) : side;
}

static cushim_status queue(const char *call, struct cushim_transfer rows, bool by_peer, cushim_stream stream)
{
    if (rows.to.pitch < 0)
        cushim_transfer_reverse(&rows);
    return rows.from.pitch < 0 ? cushim_transfer_queue_flipped(call, &rows, by_peer, stream)
                               : cushim_transfer_queue(call, &rows, by_peer, stream);
}

cushim_status cushim_transfer_and_wait(const char *call, const cushim_buffer *buffer,
                                       const struct cushim_transfer *rows, cushim_stream stream)
{
    struct cushim_scope scope;
    cushim_status status = cushim_transfer_begin(call, buffer, stream, true, &scope);
    if (status == CUSHIM_OK && !cushim_copy_with_threads(call, buffer->device, rows, stream, &status)) {
        status = queue(call, *rows, false, stream);
        /* The caller is about to reuse its memory, so no part of a flipped copy may be left pending. */
        if (status != CUSHIM_OK && (rows->to.pitch < 0) != (rows->from.pitch < 0))
            CU(cuStreamSynchronize)(stream);
    }
    return cushim_transfer_end(call, status, stream, true, &scope);
}

cushim_status cushim_buffer_write_2d(cushim_buffer *buffer, size_t offset, const void *source, const cushim_rows *rows,
                                     cushim_stream stream)
{
    struct cushim_transfer plan;
    cushim_status status = read_shape(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(__func__, "the buffer", &plan, &plan.to, buffer, offset);
    if (status != CUSHIM_OK || is_empty(&plan))
        return status;
    status = cushim_rows_place_at_pointer(__func__, "the source", &plan, &plan.from, source);
    return status == CUSHIM_OK ? cushim_transfer_and_wait(__func__, buffer, &plan, stream) : status;
}

cushim_status cushim_buffer_read_2d(const cushim_buffer *buffer, size_t offset, void *target, const cushim_rows *rows,
                                    cushim_stream stream)
{
    struct cushim_transfer plan;
    cushim_status status = read_shape(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(__func__, "the buffer", &plan, &plan.from, buffer, offset);
    if (status != CUSHIM_OK || is_empty(&plan))
        return status;
    status = cushim_rows_place_at_pointer(__func__, "the target", &plan, &plan.to, target);
    return status == CUSHIM_OK ? cushim_transfer_and_wait(__func__, buffer, &plan, stream) : status;
}

/* Row by row, since the two halves of one frame interleave without touching. */
static bool rows_overlap(const struct cushim_transfer *rows)
{
    struct cushim_side to = ascending(rows->to, rows->height), from = ascending(rows->from, rows->height);
    if (to.first >= from.first + cushim_side_span(from, rows) || from.first >= to.first + cushim_side_span(to, rows))
        return false;
    for (size_t to_row = 0, from_row = 0; to_row < rows->height && from_row < rows->height;) {
        cushim_address written = cushim_side_from(to, to_row).first, read = cushim_side_from(from, from_row).first;
        if (written + rows->width <= read)
            to_row++;
        else if (read + rows->width <= written)
            from_row++;
        else
            return true;
    }
    return false;
}

cushim_status cushim_buffer_copy_2d(cushim_buffer *to, size_t to_offset, const cushim_buffer *from, size_t from_offset,
                                    const cushim_rows *rows, cushim_stream stream)
{
    struct cushim_transfer plan;
    cushim_status status = read_shape(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(__func__, "the target", &plan, &plan.to, to, to_offset);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(__func__, "the source", &plan, &plan.from, from, from_offset);
    if (status != CUSHIM_OK || is_empty(&plan))
        return status;
    if (rows_overlap(&plan))
        return cushim_transfer_fail_overlap(__func__);

    struct cushim_scope scope = {0};
    bool by_peer;
    status = cushim_transfer_begin_between(__func__, to, from, stream, &scope, &by_peer);
    if (status == CUSHIM_OK)
        status = queue(__func__, plan, by_peer, stream);
    cushim_leave(&scope);
    return status;
}
