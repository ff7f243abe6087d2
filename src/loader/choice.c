/* No lock is taken here: one held across dlopen would deadlock against a first call from a constructor. Threads that
 * search at once are harmless, since the dynamic linker loads a file only once and the first to finish publishes. */
#include "loader/choice.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "loader/fork_guard.h"
#include "loader/library.h"
#include "loader/search.h"
#include "loader/symbol_list.h"

static cushim_symbol *table, *overrides;
static _Atomic(void *) given_library, found_library;
static atomic_bool found_library_may_be_wrapped, first_search_begun;

enum {
    MOST_PAUSES = 500
};

enum {
    ABSENCE_UNKNOWN,
    ABSENCE_BEING_WRITTEN,
    ABSENCE_KNOWN
};
static atomic_int absence_state;
/* Static, so that unloading a plugin leaves nothing behind. */
static char absence[CUSHIM_REPORT_SIZE];

static void remember_absence(const struct cushim_report *report)
{
    int state = ABSENCE_UNKNOWN;
    if (atomic_compare_exchange_strong(&absence_state, &state, ABSENCE_BEING_WRITTEN)) {
        cushim_report_write(report, absence);
        atomic_store(&absence_state, ABSENCE_KNOWN);
    }
    /* The writer did not come along into a child forked at this moment. */
    while (atomic_load(&absence_state) == ABSENCE_BEING_WRITTEN && !cushim_fork_split_a_load())
        sched_yield();
}

void *cushim_choice_library(void)
{
    if (table)
        return NULL;
    void *library = atomic_load(&given_library);
    return library ? library : atomic_load(&found_library);
}

bool cushim_choice_search(struct cushim_report *report)
{
    if (table || cushim_choice_library())
        return true;

    int guard = cushim_fork_guard_enter();
    struct cushim_found found = cushim_search(cushim_report_note, report);
    if (found.library) {
        void *none = NULL;
        atomic_store(&found_library_may_be_wrapped, !found.named);
        atomic_compare_exchange_strong(&found_library, &none, found.library);
    } else {
        remember_absence(report);
    }
    cushim_fork_guard_leave(guard);
    return found.library != NULL;
}

static bool is_settled(void)
{
    return table || cushim_choice_library() || atomic_load(&absence_state) == ABSENCE_KNOWN;
}

/* Waiting spares a crowd of threads the same search. It must end, as this thread may hold the dynamic linker's lock. */
static void let_another_thread_search(void)
{
    for (int pauses = 0; pauses < MOST_PAUSES && !is_settled(); pauses++)
        cushim_pause();
}

/* Out of line, so that the report's stack space is taken only for a search. */
static __attribute__((noinline)) void settle(void)
{
    int saved_errno = errno;
    if (atomic_exchange(&first_search_begun, true))
        let_another_thread_search();
    if (!is_settled()) {
        struct cushim_report report;
        cushim_report_start(&report);
        cushim_choice_search(&report);
    }
    errno = saved_errno;
}

bool cushim_choice_has_driver(void)
{
    if (!is_settled())
        settle();
    return table || cushim_choice_library();
}

const char *cushim_choice_absence(void)
{
    return atomic_load(&absence_state) == ABSENCE_KNOWN ? absence : "no usable NVIDIA driver";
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
    if (cushim_choice_listed(exact_name, &function) || table || !cushim_choice_has_driver())
        return function;

    int saved_errno = errno;
    void *library = cushim_choice_library();
    bool may_be_wrapped = !atomic_load(&given_library) && atomic_load(&found_library_may_be_wrapped);
    int guard = cushim_fork_guard_enter();
    function = cushim_library_symbol(library, exact_name, may_be_wrapped);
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
    atomic_store(&absence_state, ABSENCE_UNKNOWN);
    atomic_store(&first_search_begun, false);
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
