#include "mock/control/dispatch.h"

#include <string.h>

#include "mock/base/check.h"
#include "mock/base/state.h"
#include "mock/control/calls.h"

/* An entry point that the mock does not implement passes its arguments here, so that they count as used. */
static inline void ignore(int first, ...)
{
    (void)first;
}

#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) \
    static CUresult call_##name parameters                                 \
    {                                                                      \
        CUresult call_result;                                              \
        if (cushim_mock_enter(ENTRY_##name, &call_result))                 \
            call_result = IMPLEMENT_##name arguments;                      \
        return cushim_mock_leave(call_result);                             \
    }
#include "entry_points.inc"
#undef CUSHIM_ENTRY

static const cushim_symbol symbols[ENTRY_COUNT + 1] = {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) {#name, (cushim_function)call_##name},
#include "entry_points.inc"
#undef CUSHIM_ENTRY
};

const cushim_symbol *cushim_mock_all_symbols(void)
{
    return symbols;
}

static bool is_better(const struct entry *entry, const struct entry *best)
{
    if (!best || entry->per_thread != best->per_thread)
        return !best || entry->per_thread;
    return entry->since > best->since || (entry->since == best->since && strcmp(entry->name, best->name) > 0);
}

CUresult cushim_mock_cuGetProcAddress_v2(const char *symbol, void **function, int version, cuuint64_t flags,
                                         CUdriverProcAddressQueryResult *status)
{
    ARGUMENT(symbol && function &&
             flags <= (CU_GET_PROC_ADDRESS_LEGACY_STREAM | CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
    ARGUMENT(version <= cushim_mock_state.config.driver_version);
    const struct entry *best = NULL;
    bool known = false;
    for (const struct entry *entry = cushim_mock_entries; entry < cushim_mock_entries + ENTRY_COUNT; entry++) {
        if (strcmp(entry->base, symbol) != 0 || !cushim_mock_has_entry(entry))
            continue;
        known = true;
        if ((unsigned)entry->since <= (unsigned)version &&
            (!entry->per_thread || flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) && is_better(entry, best))
            best = entry;
    }
    *function = NULL;
    if (best)
        memcpy(function, &symbols[best - cushim_mock_entries].function, sizeof *function);
    if (status)
        *status = best    ? CU_GET_PROC_ADDRESS_SUCCESS
                  : known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                          : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGetProcAddress(const char *symbol, void **function, int version, cuuint64_t flags)
{
    TRY(cushim_mock_cuGetProcAddress_v2(symbol, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
