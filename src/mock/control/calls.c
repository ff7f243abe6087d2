/* What happens around every call: counting, planned failures, the trace, and the checks that all calls share. */
#include <stdarg.h>
#include <stdio.h>

#include "mock/control/call_names.h"
#include "mock/graph/graph.h"
#include "os/descriptor.h"
#include "os/file.h"

#define NEEDS_NEWER_DRIVER ((CUresult)36) /* which headers before 13.0 have no name for */

static size_t counts[ENTRY_COUNT];
static struct failure failures[MAX_FAILURES]; /* the newest last; nth counts down, to 0 once it has happened */
static size_t failure_count;
static int trace_fd = -1;

static bool matches(const char *name, const struct entry *entry)
{
    return cushim_mock_name_matches(name, entry->name, entry->base);
}

void cushim_mock_plan_failure(const char *name, unsigned nth, int result)
{
    if (!nth) {
        failure_count = 0;
        return;
    }
    struct failure plan = {.nth = nth, .result = result};
    snprintf(plan.name, sizeof plan.name, "%s", name ? name : "");
    size_t kept = 0;
    for (size_t i = failure_count == MAX_FAILURES; i < failure_count; i++) {
        if (failures[i].nth && strcmp(failures[i].name, plan.name) != 0)
            failures[kept++] = failures[i];
    }
    failures[kept] = plan;
    failure_count = kept + 1;
}

static bool is_due_to_fail(const struct entry *entry, CUresult *result)
{
    bool due = false;
    for (size_t i = 0; i < failure_count; i++) {
        if (failures[i].nth && matches(failures[i].name, entry) && --failures[i].nth == 0) {
            *result = (CUresult)failures[i].result;
            due = true;
        }
    }
    return due;
}

static bool releases_something(const struct entry *entry)
{
    static const char *const verbs[] = {"Destroy", "Free",       "Release", "Unload",     "Close",
                                        "Unmap",   "Unregister", "Detach",  "PopCurrent", "EndCapture"};
    for (size_t i = 0; i < COUNT(verbs); i++) {
        if (strstr(entry->base, verbs[i]))
            return !strstr(entry->base, "FreeNode");
    }
    return false;
}

/* These look at their arguments before they ask whether the driver is initialised, or never ask. */
static bool checks_readiness_itself(int entry)
{
    static const char *const prefixes[] = {"cuInit",
                                           "cuDriverGetVersion",
                                           "cuGetError",
                                           "cuGetProcAddress",
                                           "cuLogs",
                                           "cuUserObject",
                                           "cuGraphRetainUserObject",
                                           "cuGraphReleaseUserObject",
                                           "cuGraphAddEmptyNode",
                                           "cuGraphAddHostNode",
                                           "cuCtxGetDevice",
                                           "cuStreamCreate",
                                           "cuStreamDestroy",
                                           "cuEventQuery",
                                           "cuEventSynchronize",
                                           "cuEventElapsedTime",
                                           "cuEventDestroy",
                                           "cuIpcGetEventHandle",
                                           "cuIpcGetMemHandle",
                                           "cuFuncGetAttribute"};
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        if (strncmp(cushim_mock_entries[entry].name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

CUresult cushim_mock_ready(void)
{
    if (cushim_mock_state.phase == PHASE_READY)
        return cushim_mock_caller()->in_callback ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
    return cushim_mock_state.phase == PHASE_EXITED ? CUDA_ERROR_DEINITIALIZED : CUDA_ERROR_NOT_INITIALIZED;
}

bool cushim_mock_has_entry(const struct entry *entry)
{
    return entry->since <= cushim_mock_state.config.driver_version;
}

static CUresult admit(int entry)
{
    REQUIRE(cushim_mock_has_entry(&cushim_mock_entries[entry]), NEEDS_NEWER_DRIVER);
    ALLOCATED(!cushim_mock_caller()->is_starved);
    CUresult ready = cushim_mock_ready();
    return ready == CUDA_SUCCESS || checks_readiness_itself(entry) ? CUDA_SUCCESS : ready;
}

bool cushim_mock_enter(int entry, CUresult *result)
{
    cushim_mock_lock();
    cushim_mock_caller()->entry = &cushim_mock_entries[entry];
    cushim_mock_caller()->planned_result = CUDA_SUCCESS;
    cushim_mock_state.calls++;
    counts[entry]++;
    *result = admit(entry);
    if (is_due_to_fail(cushim_mock_caller()->entry, &cushim_mock_caller()->planned_result) &&
        !releases_something(cushim_mock_caller()->entry))
        return false;
    return *result == CUDA_SUCCESS;
}

CUresult cushim_mock_leave(CUresult result)
{
    if (!cushim_mock_caller()->in_callback) {
        cushim_mock_settle();
        cushim_mock_await_destructors();
    }
    const char *call = cushim_mock_caller()->entry->name;
    if (cushim_mock_caller()->planned_result)
        result = cushim_mock_caller()->planned_result;
    if (result != CUDA_SUCCESS || trace_fd >= 0) {
        const char *name = cushim_mock_result_name(result);
        name = name ? name : "an unknown code";
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
            cushim_mock_log(result, "%s gave %d (%s)", call, (int)result, name);
        cushim_mock_trace("%s = %d %s%s", call, (int)result, name,
                          cushim_mock_caller()->planned_result ? " (planned)" : "");
    }
    cushim_mock_unlock();
    return result;
}

bool cushim_mock_open_trace(const char *path)
{
    /* Appending keeps the lines of a program's children, which inherit the setting. */
    trace_fd = cushim_file_open_to_append(path);
    return trace_fd >= 0;
}

void cushim_mock_trace(const char *format, ...)
{
    if (trace_fd < 0)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (cushim_file_write(trace_fd, line, length) < 0) {
        perror("cushim mock: the trace ends here");
        cushim_descriptor_close(trace_fd);
        trace_fd = -1;
    }
}

void cushim_mock_reset_calls(void)
{
    memset(counts, 0, sizeof counts);
    failure_count = 0;
    if (trace_fd >= 0)
        cushim_descriptor_close(trace_fd);
    trace_fd = -1;
}

const cushim_symbol *cushim_mock_symbols(void)
{
    static cushim_symbol symbols[ENTRY_COUNT + 1];
    static int listed_version;
    cushim_mock_lock();
    if (listed_version != cushim_mock_state.config.driver_version) {
        size_t count = 0;
        for (int i = 0; i < ENTRY_COUNT; i++) {
            if (cushim_mock_has_entry(&cushim_mock_entries[i]))
                symbols[count++] = cushim_mock_all_symbols()[i];
        }
        symbols[count] = (cushim_symbol){NULL, NULL};
        listed_version = cushim_mock_state.config.driver_version;
    }
    cushim_mock_unlock();
    return symbols;
}

void cushim_mock_fail(const char *name, unsigned nth, int result)
{
    if (!cushim_mock_is_call_name(name))
        fprintf(stderr, "cushim_mock_fail: \"%s\" is no driver call, so this failure will never happen\n", name);
    cushim_mock_lock();
    cushim_mock_plan_failure(name, nth, result);
    cushim_mock_unlock();
}

bool cushim_mock_failed(void)
{
    cushim_mock_lock();
    bool failed = failure_count && failures[failure_count - 1].nth == 0;
    cushim_mock_unlock();
    return failed;
}

size_t cushim_mock_calls(const char *name)
{
    size_t total = 0;
    cushim_mock_lock();
    for (int i = 0; i < ENTRY_COUNT; i++) {
        if (counts[i] && matches(name, &cushim_mock_entries[i]))
            total += counts[i];
    }
    cushim_mock_unlock();
    return total;
}
