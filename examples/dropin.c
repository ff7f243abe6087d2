/* A plain driver API program. Linked to the drop-in in place of -lcuda, it starts on any host: it computes on the GPU
 * where there is one, and on the CPU where there is none. */
#include <stdio.h>
#include <stdlib.h>

#include <cuda.h>
#include <cushim/cushim.h> /* only to say why there is no GPU */

#include "saxpy_ptx.h"

enum {
    COUNT = 1 << 24,
    BLOCK = 256
};

static float x[COUNT], y[COUNT];

static void check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = NULL;
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s: %s\n", call, name ? name : "unknown error");
    exit(EXIT_FAILURE);
}
#define CHECK(call) check(call, #call)

static void saxpy_on_gpu(float a, char *name, int name_size)
{
    CUdevice device;
    CUcontext context;
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, name_size, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    CUmodule module;
    CUfunction kernel;
    CHECK(cuModuleLoadData(&module, saxpy_ptx));
    CHECK(cuModuleGetFunction(&kernel, module, "saxpy"));

    CUdeviceptr gpu_x, gpu_y;
    CHECK(cuMemAlloc(&gpu_x, sizeof x));
    CHECK(cuMemAlloc(&gpu_y, sizeof y));
    CHECK(cuMemcpyHtoD(gpu_x, x, sizeof x));
    CHECK(cuMemcpyHtoD(gpu_y, y, sizeof y));

    unsigned count = COUNT;
    void *arguments[] = {&count, &a, &gpu_x, &gpu_y};
    CHECK(cuLaunchKernel(kernel, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuMemcpyDtoH(y, gpu_y, sizeof y));

    CHECK(cuMemFree(gpu_x));
    CHECK(cuMemFree(gpu_y));
    CHECK(cuModuleUnload(module));
    CHECK(cuDevicePrimaryCtxRelease(device));
}

int main(void)
{
    /* Small whole numbers, so that the results are exact. */
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i % 1000);
        y[i] = (float)(i % 7);
    }

    char processor[256] = "the CPU";
    if (cushim_available()) {
        saxpy_on_gpu(3, processor, sizeof processor);
    } else {
        printf("no GPU: %s\n", cushim_error_message());
        for (int i = 0; i < COUNT; i++)
            y[i] += 3 * x[i];
    }

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != (float)(3 * (i % 1000) + i % 7);
    printf("saxpy of %d elements on %s: %d wrong\n", COUNT, processor, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
