/* Pitched copies. */
#pragma once

#include "api/memory/transfer_rows.h"

/* Copies checked rows between @p buffer and the caller's pointer, with pitches of either sign, and waits for that. */
cushim_status cushim_transfer_and_wait(const char *call, const cushim_buffer *buffer,
                                       const struct cushim_transfer *rows, cushim_stream stream);
