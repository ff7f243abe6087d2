/* Running a kernel with the engine, on the mock's memory. */
#pragma once

#include "mock/queue/stream.h"
#include "ptx/engine/engine.h"

/* Addresses that a graph's node was given, and whose memory has been freed since. */
struct stale_addresses {
    size_t count;
    uintptr_t items[8];
};

/* Drops the lock meanwhile. Gives the fault for the stream's context, which it has reported. */
CUresult cushim_mock_run_ptx(const struct stream *stream, const char *name, const ptx_kernel *kernel,
                             const ptx_launch *launch, const struct stale_addresses *stale);

/* Writes a report to standard error and the log, and gives the code for its verdict. */
CUresult cushim_mock_report(const ptx_report *report);
/* The fault of a graph's node whose memory has been freed. */
CUresult cushim_mock_log_stale_use(uintptr_t address);
