/* Loops of driver calls. Each way is a shared object of its own, so that one process can hold all three. */
#include "way.h"

int prepare(void)
{
    return !LOAD_DRIVER();
}

int cheap_calls(long count)
{
    int failed = 0;
    CUdevice device;
    for (long i = 0; i < count; i++)
        failed |= (int)DRIVER(cuCtxGetDevice)(&device);
    return failed;
}

int launches(long count, CUfunction kernel, CUstream stream, void **arguments)
{
    int failed = 0;
    for (long i = 0; i < count; i++)
        failed |= (int)DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
    return failed;
}
