/* How much of a GPU's memory is free. */
#include "api/core/scope.h"

cushim_status cushim_device_memory(cushim_device *device, size_t *free_bytes, size_t *total_bytes)
{
    size_t unused = 0, total = 0;
    struct cushim_scope scope = {0};
    cushim_status status =
        device ? cushim_enter_relaxed(__func__, device, &scope) : cushim_fail_null(__func__, "the device");
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuMemGetInfo_v2, &unused, &total);
    cushim_leave(&scope);
    if (free_bytes)
        *free_bytes = status == CUSHIM_OK ? unused : 0;
    if (total_bytes)
        *total_bytes = status == CUSHIM_OK ? total : 0;
    return status;
}
