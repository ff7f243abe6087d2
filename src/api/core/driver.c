#include <cushim/driver.h>

#include <string.h>

#include "api/core/driver_state.h"
#include "api/core/failure.h"
#include "loader/choice.h"
#include "loader/search.h"
#include "loader/symbol_list.h"
#include "loader/table.h"
#include "os/compiler.h"
#include "os/fork.h"
#include "os/library.h"

static cushim_status fail_while_held(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "the driver cannot be changed while a device is open: close each device, and destroy what was "
                       "made from it");
}

/* Out of line, so that its stack space is not taken during the search. */
CUSHIM_NOINLINE static cushim_status fail_with_report(const char *call, const struct cushim_report *report)
{
    char line[CUSHIM_REPORT_SIZE];
    cushim_report_write(report, line);
    return cushim_fail(call, CUSHIM_ERROR_NO_DRIVER, "%s", line);
}

cushim_status cushim_driver_load(const char *path)
{
    struct cushim_report report;
    cushim_report_start(&report);
    if (!path)
        return cushim_choice_search(&report) ? CUSHIM_OK : fail_with_report(__func__, &report);
    if (!*path)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the path is empty: pass NULL to search for the driver");

    int guard = cushim_fork_guard_enter();
    void *current = cushim_choice_library();
    bool held = cushim_driver_is_held();
    /* Refused before loading: a second driver, once loaded, would be found by later searches. */
    bool refused = held && !cushim_library_is_at(current, path);
    struct cushim_found found = held ? (struct cushim_found){0} : cushim_search_path(path, cushim_report_note, &report);
    void *library = found.library;
    report.shortage = found.shortage;
    cushim_fork_guard_leave(guard);
    if (held)
        return refused ? fail_while_held(__func__) : CUSHIM_OK;
    if (!library)
        return fail_with_report(__func__, &report);

    cushim_choice_set_library(library);
    if (library == current || cushim_choice_has_table())
        cushim_table_reset();
    else
        cushim_driver_forget();
    return CUSHIM_OK;
}

struct search_listener {
    cushim_place_visitor visit;
    void *data;
    struct cushim_report report;
};

static void note_and_pass_on(const char *place, cushim_verdict verdict, const char *reason, void *data)
{
    struct search_listener *listener = data;
    cushim_report_note(place, verdict, reason, &listener->report);
    listener->visit(place, verdict, reason, listener->data);
}

cushim_status cushim_driver_search(cushim_place_visitor visit, void *data)
{
    if (!visit)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the visitor is NULL: pass a function");
    struct search_listener listener = {.visit = visit, .data = data};
    int guard = cushim_fork_guard_enter();
    struct cushim_found found = cushim_search(note_and_pass_on, &listener);
    listener.report.shortage = found.shortage;
    cushim_fork_guard_leave(guard);
    return found.library ? CUSHIM_OK : fail_with_report(__func__, &listener.report);
}

const char *cushim_driver_path(void)
{
    void *library = cushim_choice_has_driver() ? cushim_choice_library() : NULL;
    return library ? cushim_library_path(library) : NULL;
}

cushim_function cushim_driver_symbol(const char *exact_name)
{
    /* dlsym would also find whatever the driver's own dependencies export. */
    return exact_name && strncmp(exact_name, "cu", 2) == 0 ? cushim_choice_resolve(exact_name) : NULL;
}

static cushim_status copy_list(const char *call, const cushim_symbol *symbols, cushim_symbol **copy)
{
    *copy = symbols ? cushim_symbol_list_copy(symbols) : NULL;
    return symbols && !*copy ? cushim_fail(call, CUSHIM_ERROR_SYSTEM, "there is no memory to copy the list")
                             : CUSHIM_OK;
}

cushim_status cushim_driver_use(const cushim_symbol *symbols)
{
    if (cushim_driver_is_held())
        return fail_while_held(__func__);
    cushim_symbol *copy;
    cushim_status status = copy_list(__func__, symbols, &copy);
    if (status == CUSHIM_OK) {
        cushim_choice_set_table(copy);
        cushim_driver_forget();
    }
    return status;
}

cushim_status cushim_driver_override(const cushim_symbol *symbols)
{
    cushim_symbol *copy;
    cushim_status status = copy_list(__func__, symbols, &copy);
    if (status == CUSHIM_OK) {
        cushim_choice_set_overrides(copy);
        cushim_driver_forget_answers();
    }
    return status;
}
