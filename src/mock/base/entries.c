#include "mock/base/entries.h"

const struct entry cushim_mock_entries[ENTRY_COUNT] = {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) {#name, #base, since, per_thread},
#include "entry_points.inc"
#undef CUSHIM_ENTRY
};
