/* Copying between ordinary memory and a GPU through pinned slots, which several threads fill or empty. */
#pragma once

#include "api/memory/staging.h"

enum {
    CUSHIM_MOST_COPY_THREADS = 32
};

/* The stream must be idle and of the current context, and the staging made and taken. A row must fit in a slot, and the
 * buffer's pitch must be positive. False, with nothing copied, if no thread can be started. */
bool cushim_transfer_threaded(const char *call, const struct cushim_staging *staging,
                              const struct cushim_transfer *rows, int threads, cushim_stream stream,
                              cushim_status *status);
