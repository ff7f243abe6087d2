/* A program that has 15 entry points and, run without arguments, calls none. EMPTY leaves them out. */
#include <cuda.h>

int main(int count, char **arguments)
{
    if (count == 1)
        return 0;
#ifdef EMPTY
    return !arguments[1];
#else
    CUdevice device = 0;
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr memory = 0;
    const char *text;
    return cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) ||
           cuCtxSetCurrent(context) || cuModuleLoad(&module, arguments[1]) ||
           cuModuleGetFunction(&kernel, module, "kernel") || cuMemAlloc(&memory, sizeof count) ||
           cuMemcpyHtoD(memory, &count, sizeof count) ||
           cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&memory}, NULL) ||
           cuMemcpyDtoH(&count, memory, sizeof count) || cuMemFree(memory) || cuModuleUnload(module) ||
           cuDevicePrimaryCtxRelease(device) || cuGetErrorName(CUDA_SUCCESS, &text) ||
           cuGetErrorString(CUDA_SUCCESS, &text);
#endif
}
