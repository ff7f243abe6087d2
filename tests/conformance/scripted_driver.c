/* Just enough of a driver for test_runner.py, which steers it through the environment. */
#include <cuda.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static CUcontext current;

static int setting(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

CUresult cuInit(unsigned Flags)
{
    return Flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)setting("INIT_RESULT");
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = 13000 + setting("MINOR_VERSION") * 10;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "Scripted GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = (CUcontext)&current;
    return dev == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    *dptr = bytesize;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    if (!dptr && setting("FREEING_NULL_SIGNAL"))
        raise(setting("FREEING_NULL_SIGNAL"));
    return dptr ? CUDA_SUCCESS : (CUresult)setting("FREEING_NULL_RESULT");
}
