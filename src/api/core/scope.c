#include "api/core/scope.h"

#include "os/thread.h"

static void hold_off_cancellation(struct cushim_scope *scope)
{
    if (!scope->holds_off_cancellation)
        scope->callers_cancellation = cushim_cancellation_off();
    scope->holds_off_cancellation = true;
}

CUresult cushim_scope_push(struct cushim_scope *scope, CUcontext context, const char **entry_point)
{
    hold_off_cancellation(scope);
    CUcontext current = NULL;
    *entry_point = "cuCtxGetCurrent";
    CUresult result = cushim_unless_lacking(CU(cuCtxGetCurrent)(&current));
    if (result != CUDA_SUCCESS || current == context)
        return result;
    *entry_point = "cuCtxPushCurrent_v2";
    result = CU(cuCtxPushCurrent_v2)(context);
    if (result == CUDA_SUCCESS)
        scope->pushed = context;
    return result;
}

CUresult cushim_scope_try_to_relax(struct cushim_scope *scope)
{
    hold_off_cancellation(scope);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUresult result = CU(cuThreadExchangeStreamCaptureMode)(&mode);
    scope->callers_mode = (unsigned char)mode;
    scope->relaxed = result == CUDA_SUCCESS && mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return cushim_unless_lacking(result);
}

cushim_status cushim_scope_relax(const char *call, struct cushim_scope *scope)
{
    return cushim_checked(call, "cuThreadExchangeStreamCaptureMode", cushim_scope_try_to_relax(scope));
}

static bool is_current(CUcontext context)
{
    CUcontext current = NULL;
    return CU(cuCtxGetCurrent)(&current) == CUDA_SUCCESS && current == context;
}

/* The call's work is already done, so a failure here does not fail the call. But the host's thread must be left as it
 * was, so each step is tried twice. */
void cushim_scope_restore(struct cushim_scope *scope)
{
    for (int tries = 0; scope->relaxed && tries < 2; tries++) {
        CUstreamCaptureMode mode = scope->callers_mode;
        scope->relaxed = CU(cuThreadExchangeStreamCaptureMode)(&mode) != CUDA_SUCCESS;
    }
    CUcontext popped;
    if (scope->pushed && CU(cuCtxPopCurrent_v2)(&popped) != CUDA_SUCCESS && is_current(scope->pushed))
        CU(cuCtxPopCurrent_v2)(&popped);
    cushim_cancellation_restore(scope->callers_cancellation);
    *scope = (struct cushim_scope){0};
}

/* After a reset the device's handles dangle, and its addresses may be the host's again. */
static CUresult check_not_reset(cushim_device *device)
{
    if (atomic_load_explicit(&device->lost, memory_order_relaxed))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (!device->has_context_id)
        return CUDA_SUCCESS;
    unsigned long long id = device->context_id;
    CUresult result = cushim_unless_lacking(CU(cuCtxGetId)(device->context, &id));
    if (result != CUDA_ERROR_CONTEXT_IS_DESTROYED && (result != CUDA_SUCCESS || id == device->context_id))
        return result;
    atomic_store_explicit(&device->lost, true, memory_order_relaxed);
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

cushim_status cushim_fail_lost(const char *call)
{
    return cushim_fail(call, CUDA_ERROR_CONTEXT_IS_DESTROYED,
                       "the host reset or destroyed the context, and all that was made in it is lost: destroy those "
                       "objects, and open the device again");
}

static CUresult try_to_enter(cushim_device *device, struct cushim_scope *scope, bool relaxed, const char **entry_point)
{
    *entry_point = "cuCtxGetId";
    CUresult result = check_not_reset(device);
    if (result == CUDA_SUCCESS)
        result = cushim_scope_push(scope, device->context, entry_point);
    if (result == CUDA_SUCCESS && relaxed) {
        *entry_point = "cuThreadExchangeStreamCaptureMode";
        result = cushim_scope_try_to_relax(scope);
    }
    if (result != CUDA_SUCCESS)
        cushim_leave(scope);
    return result;
}

static cushim_status fail_to_enter(const char *call, const char *entry_point, CUresult result)
{
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED ? cushim_fail_lost(call)
                                                     : cushim_fail_call(call, entry_point, result);
}

static cushim_status enter(const char *call, cushim_device *device, struct cushim_scope *scope, bool relaxed)
{
    *scope = (struct cushim_scope){0};
    if (cushim_driver_forked())
        return cushim_fail_forked(call);
    const char *entry_point;
    CUresult result = try_to_enter(device, scope, relaxed, &entry_point);
    return result == CUDA_SUCCESS ? CUSHIM_OK : fail_to_enter(call, entry_point, result);
}

cushim_status cushim_enter(const char *call, cushim_device *device, struct cushim_scope *scope)
{
    return enter(call, device, scope, false);
}

cushim_status cushim_enter_relaxed(const char *call, cushim_device *device, struct cushim_scope *scope)
{
    return enter(call, device, scope, true);
}

bool cushim_enter_quietly(cushim_device *device, struct cushim_scope *scope)
{
    *scope = (struct cushim_scope){0};
    const char *entry_point;
    return !cushim_driver_forked() && try_to_enter(device, scope, true, &entry_point) == CUDA_SUCCESS;
}

bool cushim_enter_to_free(const char *call, cushim_device *device, struct cushim_scope *scope, cushim_status *status)
{
    *scope = (struct cushim_scope){0};
    *status = cushim_check_not_forked(call);
    if (*status != CUSHIM_OK)
        return false;
    const char *entry_point;
    CUresult first = try_to_enter(device, scope, true, &entry_point);
    if (cushim_unless_shut_down(first) != CUDA_SUCCESS)
        *status = fail_to_enter(call, entry_point, first);
    CUresult result = first == CUDA_SUCCESS ? first : try_to_enter(device, scope, true, &entry_point);
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_DEINITIALIZED ||
        result == CUDA_ERROR_NOT_INITIALIZED)
        return result == CUDA_SUCCESS;
    /* After a kernel's fault the checks themselves can fail, yet the objects still exist. Enter without the checks, to
     * free them. */
    if (cushim_scope_push(scope, device->context, &entry_point) == CUDA_SUCCESS)
        cushim_scope_try_to_relax(scope);
    return true;
}

cushim_status cushim_check_not_lost(const char *call, cushim_device *device)
{
    if (cushim_driver_forked())
        return cushim_fail_forked(call);
    CUresult result = check_not_reset(device);
    return result == CUDA_SUCCESS ? CUSHIM_OK : fail_to_enter(call, "cuCtxGetId", result);
}
