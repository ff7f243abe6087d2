#include "mock/control/calls.h"

#include <string.h>

#include "mock/base/caller.h"
#include "mock/base/log.h"
#include "mock/base/results.h"
#include "mock/base/state.h"
#include "mock/base/trace.h"
#include "mock/control/failures.h"
#include "mock/control/reset.h"
#include "mock/graph/user_object.h"
#include "mock/queue/queue.h"

/* If such a call is planned to fail, it still does its work, so that the failure causes no leak. */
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

/* These calls check their arguments before they ask whether the driver is initialised, or never ask. */
static bool checks_readiness_itself(int entry)
{
    static const char *const prefixes[] = {"cuInit",
                                           "cuDriverGetVersion",
                                           "cuGetError",
                                           "cuGetProcAddress",
                                           "cuLogs",
                                           "cuLinkDestroy",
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

static CUresult admit(const struct thread_state *caller, int entry)
{
    REQUIRE(cushim_mock_has_entry(&cushim_mock_entries[entry]), NEEDS_NEWER_DRIVER);
    ALLOCATED(!caller->is_starved);
    CUresult ready = cushim_mock_ready();
    return ready == CUDA_SUCCESS || checks_readiness_itself(entry) ? CUDA_SUCCESS : ready;
}

bool cushim_mock_enter(int entry, CUresult *result)
{
    cushim_mock_configure_and_lock();
    struct thread_state *caller = cushim_mock_caller();
    caller->entry = &cushim_mock_entries[entry];
    caller->planned_result = CUDA_SUCCESS;
    cushim_mock_state.calls++;
    cushim_mock_state.calls_of[entry]++;
    *result = admit(caller, entry);
    if (cushim_mock_is_due_to_fail(caller->entry, &caller->planned_result) && !releases_something(caller->entry))
        return false;
    return *result == CUDA_SUCCESS;
}

CUresult cushim_mock_leave(CUresult result)
{
    const struct thread_state *caller = cushim_mock_caller();
    if (!caller->in_callback) {
        cushim_mock_settle();
        cushim_mock_await_destructors();
    }
    const char *call = caller->entry->name;
    if (caller->planned_result)
        result = caller->planned_result;
    if (result != CUDA_SUCCESS || cushim_mock_is_tracing()) {
        const char *name = cushim_mock_result_name(result);
        name = name ? name : "an unknown code";
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
            cushim_mock_log(result, "%s gave %d (%s)", call, (int)result, name);
        cushim_mock_trace("%s = %d %s%s", call, (int)result, name, caller->planned_result ? " (planned)" : "");
    }
    cushim_mock_unlock();
    return result;
}
