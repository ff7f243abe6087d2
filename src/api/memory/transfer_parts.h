/* Copies of the caller's memory that start in a registered range and run past its end. The driver refuses them, though
 * they worked before the range was registered. */
#pragma once

#include "api/memory/transfer_rows.h"

/* Takes the driver's answer to a copy whose pitches are positive. If it is that refusal, queues the copy in parts, and
 * gives their result. For use inside cushim_enter_relaxed. */
CUresult cushim_transfer_retry_in_parts(CUresult answer, const struct cushim_transfer *rows, cushim_stream stream);
