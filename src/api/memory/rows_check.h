/* Checking the rows that a caller describes. Set the width and the height, read a side's pitch, then place the side. */
#pragma once

#include "api/memory/transfer_rows.h"

/* @p given is a pitch as in cushim_rows, and @p name is what the message calls it. */
cushim_status cushim_rows_read_pitch(const char *call, const char *name, const struct cushim_transfer *rows,
                                     size_t given, ptrdiff_t *pitch);

/* @p side is one of those in @p rows. If it is the target, a read-only buffer is refused. */
cushim_status cushim_rows_place_in_buffer(const char *call, const char *role, struct cushim_transfer *rows,
                                          struct cushim_side *side, const cushim_buffer *buffer, size_t offset);

cushim_status cushim_rows_place_at_pointer(const char *call, const char *role, const struct cushim_transfer *rows,
                                           struct cushim_side *side, const void *pointer);

/* The bytes from a side's lowest to its highest. */
size_t cushim_side_span(struct cushim_side side, const struct cushim_transfer *rows);
