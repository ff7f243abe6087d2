/* How long a kernel may poll memory before that counts as a deadlock. */
#pragma once

#include "mock/queue/stream.h"

/* Zeroed, no time has been spent. */
struct patience {
    uint64_t spent;   /* the time in which nothing else was at work */
    uint64_t last_at; /* when it was last brought up to date */
};

/* Lets other work run, and drops the lock for a short sleep. False once the wait is hopeless. The other arguments are
 * those of ptx_host's keep_waiting. */
bool cushim_mock_keep_waiting(struct patience *patience, const struct stream *stream, uint64_t round,
                              uintptr_t address);
