/* The mock as libcuda.so.1: the cu* names, which the library behind cushim-mock.pc must not define. */
#include <stdatomic.h>
#include <string.h>

#include "mock/control/dispatch.h"
#include "os/generation.h"
#include "os/library.h"

/* If the program links a copy of the mock, calls go to that copy, so that the process has one mock to inspect. */
static const cushim_symbol *choose_copy(void)
{
    const cushim_symbol *own = cushim_mock_all_symbols();
    cushim_library_code linked = cushim_library_symbol(NULL, "cushim_mock_all_symbols");
    if (!linked)
        return own;
    const cushim_symbol *other = ((const cushim_symbol *(*)(void))linked)();
    for (int i = 0; i < ENTRY_COUNT; i++) {
        if (!other[i].name || strcmp(other[i].name, own[i].name) != 0)
            return own; /* the other copy was built from other CUDA headers */
    }
    return other;
}

static cushim_function route_for_entry(int entry)
{
    static _Atomic(const cushim_symbol *) chosen;
    const cushim_symbol *symbols = atomic_load(&chosen);
    if (!symbols) {
        symbols = choose_copy();
        atomic_store(&chosen, symbols);
    }
    return symbols[entry].function;
}

#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments)                                           \
    CUSHIM_MOCK_API CUresult name parameters                                                                         \
    {                                                                                                                \
        return (                                                                                                     \
            (CUSHIM_TYPEOF(name) *)route_for_entry(ENTRY_##name))arguments; /* NOLINT(bugprone-macro-parentheses) */ \
    }
#include "entry_points.inc"
