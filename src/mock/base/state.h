/* The driver as a whole: how it is configured, and how far it is in its life. A reset zeroes all of this. */
#pragma once

#include <cushim/mock.h>

#include "mock/base/entries.h"

enum phase {
    PHASE_LOADED,
    PHASE_RUINED, /* a cuInit had too few descriptors, and every later one fails too */
    PHASE_READY,
    PHASE_FORKED,
    PHASE_EXITED
};

struct mock_state {
    enum phase phase;
    bool resetting, lacks_ipc, reaches_ordinary;
    bool executes, strict, may_use_avx2; /* how kernels run from their PTX */
    cushim_mock_config config;           /* with the defaults filled in */
    uint64_t last_id;                    /* all ids and serial numbers come from this one count */
    uint64_t calls;
    size_t calls_of[ENTRY_COUNT];
    unsigned arch;          /* 0 if none was chosen */
    char config_error[288]; /* if this is not empty, cuInit prints it and fails */
};

extern struct mock_state cushim_mock_state;

/* Whether the driver version that the mock acts as has this entry point. */
static inline bool cushim_mock_has_entry(const struct entry *entry)
{
    return entry->since <= cushim_mock_state.config.driver_version;
}
