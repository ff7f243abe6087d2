#include "api/memory/rows_check.h"

#include "api/memory/transfer.h"
#include "os/compiler.h"

size_t cushim_side_span(struct cushim_side side, const struct cushim_transfer *rows)
{
    if (rows->width == 0 || rows->height == 0)
        return 0;
    return (size_t)(side.pitch < 0 ? -side.pitch : side.pitch) * (rows->height - 1) + rows->width;
}

/* How far the lowest row is below the first. */
static size_t depth_of(struct cushim_side side, const struct cushim_transfer *rows)
{
    return side.pitch < 0 ? cushim_side_span(side, rows) - rows->width : 0;
}

cushim_status cushim_rows_read_pitch(const char *call, const char *name, const struct cushim_transfer *rows,
                                     size_t given, ptrdiff_t *pitch)
{
    bool bottom_up = given > PTRDIFF_MAX;
    size_t distance = bottom_up ? 0 - given : given != 0 ? given : rows->width, span;
    const char *sign = bottom_up ? "-" : "";
    if (distance < rows->width)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%s is %s%zu, less than the width of %zu: give both in bytes",
                           name, sign, distance, rows->width);
    if (rows->width == 0 || rows->height == 0)
        return CUSHIM_OK;
    if (CUSHIM_MULTIPLY_OVERFLOWS(distance, rows->height - 1, &span) ||
        CUSHIM_ADD_OVERFLOWS(span, rows->width, &span) || span > PTRDIFF_MAX)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu rows with a %s of %s%zu are larger than any memory: check the height and the pitch",
                           rows->height, name, sign, distance);
    *pitch = rows->height == 1 ? (ptrdiff_t)rows->width : bottom_up ? -(ptrdiff_t)distance : (ptrdiff_t)distance;
    return CUSHIM_OK;
}

cushim_status cushim_rows_place_in_buffer(const char *call, const char *role, struct cushim_transfer *rows,
                                          struct cushim_side *side, const cushim_buffer *buffer, size_t offset)
{
    if (!buffer)
        return cushim_fail_null(call, role);
    size_t depth = depth_of(*side, rows), span = cushim_side_span(*side, rows);
    if (offset < depth)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu bottom-up rows from offset %zu reach %zu bytes before the start of %s: give the offset "
                           "of the first row, which is the last in memory",
                           rows->height, offset, depth - offset, role);
    side->buffer = buffer;
    side->first = buffer->address + offset;
    return side == &rows->to ? cushim_transfer_check_target(call, role, buffer, offset - depth, span)
                             : cushim_buffer_check_range(call, role, buffer, offset - depth, span);
}

cushim_status cushim_rows_place_at_pointer(const char *call, const char *role, const struct cushim_transfer *rows,
                                           struct cushim_side *side, const void *pointer)
{
    if (!pointer)
        return cushim_fail_null(call, role);
    side->first = (uintptr_t)pointer;
    if (side->first <= depth_of(*side, rows))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu bottom-up rows from %p reach below address 0: check the height and the pitch",
                           rows->height, pointer);
    return CUSHIM_OK;
}
