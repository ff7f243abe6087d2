#include <cushim/driver.h>
#include <cushim/status.h>

#include "loader/table.h"

int cushim_version(void)
{
    return CUSHIM_VERSION_NUMBER;
}

int cushim_driver_version(void)
{
    int version = 0;
    return CU(cuDriverGetVersion)(&version) == CUDA_SUCCESS ? version : 0;
}
