/* Checks of arguments and of the driver's answers. Each sets the message when it fails. */
#pragma once

#include "api/core/driver_state.h"
#include "api/core/failure.h"
#include "loader/table.h"
#include "os/compiler.h"

/* Calls the driver and gives a cushim_status: CUSHIM_CALL(call, cuMemAlloc_v2, &address, size). */
#define CUSHIM_CALL(call, name, ...) cushim_checked(call, #name, CU(name)(__VA_ARGS__))

/* For a call that frees something, which has nothing left to do once the driver has shut down. */
#define CUSHIM_CALL_FREE(call, name, ...) cushim_checked(call, #name, cushim_unless_shut_down(CU(name)(__VA_ARGS__)))

/* For a call that cushim can do without: a driver that lacks it succeeds, and leaves its outputs as they were. */
#define CUSHIM_CALL_OPTIONAL(call, name, ...) cushim_checked(call, #name, cushim_unless_lacking(CU(name)(__VA_ARGS__)))

/* For the newer of two calls that do one job: gives CUSHIM_USE_OLDER, and no message, where the driver lacks it. Unlike
 * CU_HAS this also catches a driver that exports a call and then says that it is too old for it. */
#define CUSHIM_CALL_NEWER(call, name, ...) cushim_checked_newer(call, #name, CU(name)(__VA_ARGS__))
#define CUSHIM_USE_OLDER CUSHIM_ERROR_DRIVER_TOO_OLD

/* As cushim_fail_driver, but adds the driver's own log and the hints that apply only once a device is open. */
CUSHIM_COLD cushim_status cushim_fail_call(const char *call, const char *entry_point, CUresult result);

/* Notes this process and the end of the driver's log, against which later failures are judged. */
void cushim_failures_start_here(void);

/* These two state their status inline, so that static analysis sees that they never give CUSHIM_OK. */
static inline cushim_status cushim_fail_null(const char *call, const char *what)
{
    cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%s is NULL", what);
    return CUSHIM_ERROR_ARGUMENT;
}

static inline cushim_status cushim_fail_memory(const char *call)
{
    cushim_fail(call, CUSHIM_ERROR_SYSTEM, "the host is out of memory");
    return CUSHIM_ERROR_SYSTEM;
}

CUSHIM_COLD cushim_status cushim_fail_reserved(const char *call, const char *type);

static inline cushim_status cushim_checked(const char *call, const char *entry_point, CUresult result)
{
    return result == CUDA_SUCCESS ? CUSHIM_OK : cushim_fail_call(call, entry_point, result);
}

static inline cushim_status cushim_checked_newer(const char *call, const char *entry_point, CUresult result)
{
    return result == CUSHIM_RESULT_NEWER_DRIVER ? CUSHIM_USE_OLDER : cushim_checked(call, entry_point, result);
}

static inline CUresult cushim_unless_shut_down(CUresult result)
{
    return result == CUDA_ERROR_DEINITIALIZED ? CUDA_SUCCESS : result;
}

static inline CUresult cushim_unless_lacking(CUresult result)
{
    return result == CUSHIM_RESULT_NEWER_DRIVER || result == CUDA_ERROR_NOT_SUPPORTED ? CUDA_SUCCESS : result;
}

static inline cushim_status cushim_check_not_forked(const char *call)
{
    return cushim_driver_forked() ? cushim_fail_forked(call) : CUSHIM_OK;
}

static inline bool cushim_all_zero(const unsigned char *bytes, size_t size)
{
    unsigned char any = 0;
    for (size_t i = 0; i < size; i++)
        any |= bytes[i];
    return any == 0;
}

/* For clean-up steps that all run even if one fails. Gives the later failure, since the message describes that one. */
static inline cushim_status cushim_last_failure(cushim_status earlier, cushim_status later)
{
    return later != CUSHIM_OK ? later : earlier;
}
