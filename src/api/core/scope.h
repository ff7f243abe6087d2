/* Doing driver calls in a device's context, and leaving the thread as it was. Scopes nest. A thread cannot be
 * cancelled inside one. */
#pragma once

#include "api/core/device.h"
#include "os/compiler.h"

/* It is kept to two words, because code that is compiled for size clears a larger struct slowly. */
struct cushim_scope {
    CUcontext pushed;
    bool relaxed, holds_off_cancellation;
    unsigned char callers_mode; /* a CUstreamCaptureMode */
    int callers_cancellation;
};

/* Makes the context current. Refuses a forked child and a context that was reset. After a failure there is nothing to
 * leave, though leaving does no harm. */
cushim_status cushim_enter(const char *call, cushim_device *device, struct cushim_scope *scope);

/* Also relaxes the thread's capture mode. Whatever allocates, frees, waits or queries needs this, or it would
 * invalidate a capture anywhere in the process. */
cushim_status cushim_enter_relaxed(const char *call, cushim_device *device, struct cushim_scope *scope);

/* cushim_enter_relaxed for a step that can be left out: false if it fails, and the message is left alone. */
bool cushim_enter_quietly(cushim_device *device, struct cushim_scope *scope);

/* The two halves by themselves, with no checks, for a zeroed scope. */
CUresult cushim_scope_push(struct cushim_scope *scope, CUcontext context, const char **entry_point);
CUresult cushim_scope_try_to_relax(struct cushim_scope *scope);
cushim_status cushim_scope_relax(const char *call, struct cushim_scope *scope);

void cushim_scope_restore(struct cushim_scope *scope);

/* Never changes the message. */
static inline void cushim_leave(struct cushim_scope *scope)
{
    if (scope->holds_off_cancellation)
        cushim_scope_restore(scope);
}

/* cushim_enter_relaxed for a destroy, which the user cannot repeat, so this retries. If it gives true, free the
 * driver's objects and then leave. If false, do not touch them: the process has forked, the context was reset, or the
 * driver has shut down. Either way, *status is what to report if nothing else fails. */
bool cushim_enter_to_free(const char *call, cushim_device *device, struct cushim_scope *scope, cushim_status *status);

/* For when that gave false, and the object does not belong to the context. True if the context was reset: free the
 * object without it, and then leave. */
static inline bool cushim_enter_after_reset(cushim_device *device, struct cushim_scope *scope)
{
    bool was_reset = atomic_load(&device->lost) && !cushim_driver_forked();
    if (was_reset)
        cushim_scope_try_to_relax(scope);
    return was_reset;
}

CUSHIM_COLD cushim_status cushim_fail_lost(const char *call);

/* The checks of cushim_enter alone, for a device whose context need not be current. */
cushim_status cushim_check_not_lost(const char *call, cushim_device *device);
