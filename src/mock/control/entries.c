#include "mock/base/entries.h"

#include "mock/base/core.h"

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

const struct entry cushim_mock_entries[ENTRY_COUNT] = {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) \
    {#name, #base, since, per_thread, (cushim_function)call_##name},
#include "entry_points.inc"
#undef CUSHIM_ENTRY
};

const cushim_symbol *cushim_mock_all_symbols(void)
{
    static const cushim_symbol symbols[ENTRY_COUNT + 1] = {
#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) {#name, (cushim_function)call_##name},
#include "entry_points.inc"
#undef CUSHIM_ENTRY
    };
    return symbols;
}
