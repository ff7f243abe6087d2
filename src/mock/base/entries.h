/* The list of entry points, and the way into each. */
#pragma once

#include <cushim/mock.h>

#include "loader/cuda_all.h"

enum {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) ENTRY_##name,
#include "entry_points.inc"
#undef CUSHIM_ENTRY
    ENTRY_COUNT
};

struct entry {
    const char *name, *base;
    int since;
    bool per_thread;
    cushim_function function;
};

extern const struct entry cushim_mock_entries[ENTRY_COUNT];

/* Takes the lock and counts the call. True if its implementation is to run; else the result is set. */
bool cushim_mock_enter(int entry, CUresult *result);
/* Traces the call and drops the lock. Returns what the caller is to see. */
CUresult cushim_mock_leave(CUresult result);

/* Whether the driver version that the mock acts as has this entry point. */
bool cushim_mock_has_entry(const struct entry *entry);

/* Every entry point, hidden or not. Exported, so that a second copy of the mock can defer to the first. */
CUSHIM_MOCK_API const cushim_symbol *cushim_mock_all_symbols(void);
