/* Turning the driver's codes into messages that a user can act on. */
#include "api/failure.h"

#include "loader/table.h"

static const char *hint_for(int result)
{
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return "the CUDA toolkit's stub is ahead of the driver: take its stubs folder off the library path";
    case CUDA_ERROR_NO_DEVICE:
        return "the driver sees no GPU: check that this host has one, that CUDA_VISIBLE_DEVICES does not hide it, and "
               "that a container was started with it";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        return "the module has no code for this GPU's architecture: compile it for this GPU, or include PTX";
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "libnvidia-ptxjitcompiler is out of reach: put its folder on LD_LIBRARY_PATH, or load a cubin";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "the PTX is newer than the driver: compile it with an older CUDA, or update the driver";
    case CUDA_ERROR_SYSTEM_NOT_READY:
        return "the fabric manager is probably not running: start nvidia-fabricmanager";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "the kernel module and the driver's library differ in version: reboot after a driver update, and check "
               "that no container image's compat driver shadows the host's";
    default:
        return NULL;
    }
}

cushim_status cushim_fail_forked(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_FORKED,
                       "this process was forked after the driver was initialised, and cannot use it: fork before the "
                       "first GPU call, or exec in the child");
}

cushim_status cushim_fail_driver(const char *call, const char *entry_point, int result)
{
    if (result == CUSHIM_RESULT_NEWER_DRIVER) {
        int version = cushim_driver_version();
        return cushim_fail(call, CUSHIM_ERROR_DRIVER_TOO_OLD, "driver %d.%d lacks %s: update the driver",
                           version / 1000, version % 1000 / 10, entry_point);
    }
    cushim_fail(call, result, "%s gave %s (%d)", entry_point, cushim_status_name(result), result);
    const char *hint = hint_for(result);
    if (hint)
        cushim_fail_append(": %s", hint);
    return result;
}
