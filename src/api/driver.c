#include <cushim/driver.h>

#include <string.h>

#include "api/driver_state.h"
#include "api/failure.h"
#include "loader/choice.h"
#include "loader/library.h"
#include "loader/search.h"
#include "loader/symbol_list.h"
#include "loader/table.h"

enum {
    NOT_ASKED = -1
};

atomic_uint cushim_driver_started_at;
/* A failing cuInit takes over 10 ms each time. */
static atomic_int init_result = NOT_ASKED;
static atomic_bool saw_a_device;
static atomic_size_t holds;

void cushim_driver_hold(void)
{
    atomic_fetch_add(&holds, 1);
}

void cushim_driver_release(void)
{
    atomic_fetch_sub(&holds, 1);
}

static int initialise(void)
{
    cushim_fork_watch();
    /* Marked first: a child forked during cuInit inherits the driver's locks. */
    atomic_store(&cushim_driver_started_at, atomic_load(&cushim_fork_count) + 1);
    int result = CU(cuInit)(0);
    if (result != CUDA_SUCCESS)
        atomic_store(&cushim_driver_started_at, 0);
    atomic_store(&init_result, result);
    return result;
}

cushim_status cushim_driver_start(const char *call)
{
    if (cushim_driver_forked())
        return cushim_fail_forked(call);
    int result = atomic_load(&init_result);
    if (result == NOT_ASKED) {
        if (!cushim_choice_has_driver() && !CU_HAS(cuInit))
            return cushim_fail(call, CUSHIM_ERROR_NO_DRIVER, "%s", cushim_choice_absence());
        result = initialise();
    }
    if (result == CUDA_SUCCESS)
        return CUSHIM_OK;
    /* The host initialised the driver, then forked. */
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return cushim_fail_forked(call);
    cushim_status status = cushim_fail_driver(call, "cuInit", result);
    if (result == CUDA_ERROR_UNKNOWN)
        cushim_fail_append(": the nvidia-uvm kernel module is missing, or a suspend broke it: load it again");
    return status;
}

bool cushim_available(void)
{
    if (cushim_driver_start(__func__) != CUSHIM_OK)
        return false;
    if (atomic_load(&saw_a_device))
        return true;
    int count = 0;
    CUresult result = CU(cuDeviceGetCount)(&count);
    if (result != CUDA_SUCCESS || count <= 0) {
        cushim_fail_driver(__func__, "cuDeviceGetCount", result != CUDA_SUCCESS ? (int)result : CUDA_ERROR_NO_DEVICE);
        return false;
    }
    atomic_store(&saw_a_device, true);
    return true;
}

static void forget_answers(void)
{
    cushim_table_reset();
    atomic_store(&init_result, NOT_ASKED);
    atomic_store(&saw_a_device, false);
}

static void forget_driver(void)
{
    forget_answers();
    atomic_store(&cushim_driver_started_at, 0);
}

static cushim_status fail_while_held(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "the driver cannot be changed while a device is open: close each device, and destroy what was "
                       "made from it");
}

static cushim_status fail_with_report(const char *call, const struct cushim_report *report)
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

    cushim_fork_guard_enter();
    void *current = cushim_choice_library();
    bool held = atomic_load(&holds) > 0;
    /* Refused before loading: a second driver, once loaded, would be found by later searches. */
    bool refused = held && !cushim_library_is_at(current, path);
    void *library = held ? NULL : cushim_search_path(path, cushim_report_note, &report);
    cushim_fork_guard_leave();
    if (held)
        return refused ? fail_while_held(__func__) : CUSHIM_OK;
    if (!library)
        return fail_with_report(__func__, &report);

    cushim_choice_set_library(library);
    if (library == current || cushim_choice_has_table())
        cushim_table_reset();
    else
        forget_driver();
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
    cushim_fork_guard_enter();
    bool found = cushim_search(note_and_pass_on, &listener).library != NULL;
    cushim_fork_guard_leave();
    return found ? CUSHIM_OK : fail_with_report(__func__, &listener.report);
}

int cushim_driver_version(void)
{
    int version = 0;
    return CU(cuDriverGetVersion)(&version) == CUDA_SUCCESS ? version : 0;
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
    if (atomic_load(&holds) > 0)
        return fail_while_held(__func__);
    cushim_symbol *copy;
    cushim_status status = copy_list(__func__, symbols, &copy);
    if (status == CUSHIM_OK) {
        cushim_choice_set_table(copy);
        forget_driver();
    }
    return status;
}

cushim_status cushim_driver_override(const cushim_symbol *symbols)
{
    cushim_symbol *copy;
    cushim_status status = copy_list(__func__, symbols, &copy);
    if (status == CUSHIM_OK) {
        cushim_choice_set_overrides(copy);
        forget_answers();
    }
    return status;
}
