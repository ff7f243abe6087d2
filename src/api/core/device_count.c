/* By itself, so that a program which only counts GPUs links nothing more. */
#include <cushim/device.h>

#include "api/core/driver_state.h"
#include "api/core/failure.h"
#include "loader/table.h"

int cushim_device_count(void)
{
    if (cushim_driver_start(__func__) != CUSHIM_OK)
        return 0;
    int count = 0;
    CUresult result = CU(cuDeviceGetCount)(&count);
    if (result == CUDA_SUCCESS && count > 0)
        return count;
    cushim_fail_driver(__func__, "cuDeviceGetCount", result != CUDA_SUCCESS ? (int)result : CUDA_ERROR_NO_DEVICE);
    return 0;
}
