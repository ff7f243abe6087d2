/* The list of the driver's entry points. */
#pragma once

#include <stdbool.h>

#include "base/cuda_all.h"

enum {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) ENTRY_##name,
#include "entry_points.inc"
#undef CUSHIM_ENTRY
    ENTRY_COUNT
};

struct entry {
    const char *name, *base; /* the base is the name without endings such as _v2 */
    int since;               /* the first driver version that has it */
    bool per_thread;         /* a NULL stream is the thread's own default stream, not the legacy one */
};

extern const struct entry cushim_mock_entries[ENTRY_COUNT];
