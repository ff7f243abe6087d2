/* No lock is taken here: one held across dlopen would deadlock against a first call from a constructor. Threads that
 * search at once are harmless, since the dynamic linker loads a file only once and the first to finish publishes. */
#include "loader/choice.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "loader/absence.h"
#include "loader/misfit.h"
#include "loader/search.h"
#include "loader/symbol_list.h"
#include "os/compiler.h"
#include "os/fork.h"
#include "os/library.h"
#include "os/thread.h"

static cushim_symbol *table, *overrides;
static _Atomic(void *) given_library, found_library;
static atomic_bool found_library_was_named, found_library_is_final, searching;

enum {
    MOST_PAUSES = 500
};

void *cushim_choice_library(void)
{
    if (table)
        return NULL;
    void *library = atomic_load(&given_library);
    return library ? library : atomic_load(&found_library);
}

bool cushim_choice_is_made(void)
{
    return table || cushim_choice_library();
}

static bool is_named(void)
{
    return atomic_load(&given_library) || atomic_load(&found_library_was_named);
}

bool cushim_choice_search(struct cushim_report *report)
{
    if (cushim_choice_is_made())
        return true;

    int guard = cushim_fork_guard_enter();
    struct cushim_found found = cushim_search(cushim_report_note, report);
    report->shortage = found.shortage;
    if (found.library) {
        void *none = NULL;
        atomic_store(&found_library_was_named, found.named);
        atomic_compare_exchange_strong(&found_library, &none, found.library);
    } else {
        cushim_absence_remember(report);
    }
    cushim_fork_guard_leave(guard);
    return found.library != NULL;
}

bool cushim_choice_move_past(void *library, int init_result)
{
    if (!library || is_named() || atomic_load(&found_library_is_final) || !cushim_misfit_note(library, init_result))
        return false;
    int guard = cushim_fork_guard_enter();
    void *next = atomic_load(&found_library) == library ? cushim_search_again() : NULL;
    cushim_fork_guard_leave(guard);
    if (next)
        atomic_compare_exchange_strong(&found_library, &(void *){library}, next);
    return atomic_load(&found_library) != library;
}

void cushim_choice_make_final(void)
{
    atomic_store(&found_library_is_final, true);
}

static bool is_settled(void)
{
    return cushim_choice_is_made() || cushim_absence_still_holds();
}

/* Waiting keeps many threads from making the same search. The wait is bounded, because this thread may hold the dynamic
 * linker's lock. */
static void let_another_thread_search(void)
{
    for (int pauses = 0; pauses < MOST_PAUSES && atomic_load(&searching) && !cushim_fork_split_a_load(); pauses++)
        cushim_pause();
}

/* Out of line, so that the report's stack space is taken only for a search. */
CUSHIM_NOINLINE static void settle(void)
{
    int saved_errno = errno;
    if (atomic_exchange(&searching, true))
        let_another_thread_search();
    if (!is_settled()) {
        struct cushim_report report;
        cushim_report_start(&report);
        cushim_choice_search(&report);
    }
    atomic_store(&searching, false);
    errno = saved_errno;
}

bool cushim_choice_has_driver(void)
{
    if (!is_settled())
        settle();
    return cushim_choice_is_made();
}

bool cushim_choice_listed(const char *exact_name, cushim_function *function)
{
    const cushim_symbol *symbol = cushim_symbol_list_find(overrides, exact_name);
    if (!symbol)
        symbol = cushim_symbol_list_find(table, exact_name);
    *function = symbol ? symbol->function : NULL;
    return symbol != NULL;
}

cushim_function cushim_choice_resolve(const char *exact_name)
{
    cushim_function function;
    bool listed = cushim_choice_listed(exact_name, &function);
    if (function || !cushim_choice_has_driver() || listed || table)
        return function;

    int saved_errno = errno;
    void *library = cushim_choice_library();
    int guard = cushim_fork_guard_enter();
    function =
        is_named() ? cushim_library_symbol(library, exact_name) : cushim_library_wrapped_symbol(library, exact_name);
    cushim_fork_guard_leave(guard);
    errno = saved_errno;
    return function;
}

void cushim_choice_set_library(void *library)
{
    atomic_store(&given_library, library);
}

void cushim_choice_set_table(cushim_symbol *symbols)
{
    free(table);
    table = symbols;
    atomic_store(&found_library, NULL);
    atomic_store(&found_library_is_final, false);
    cushim_absence_forget();
}

void cushim_choice_set_overrides(cushim_symbol *symbols)
{
    free(overrides);
    overrides = symbols;
}

bool cushim_choice_has_table(void)
{
    return table != NULL;
}

bool cushim_choice_has_lists(void)
{
    return table || overrides;
}
