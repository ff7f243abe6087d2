/* A plain driver API program that lends its context to the plugin named on its command line. */
#include <dlfcn.h>

#include <cuda.h>

#include "check.h"
#include "plugin.h"

enum {
    COUNT = 1000
};

static void check_driver(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", call, cushim_status_name((cushim_status)result));
    exit(EXIT_FAILURE);
}
#define CHECK(call) check_driver(call, #call)

int main(int argc, char **argv)
{
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    const struct filter *filter = plugin ? dlsym(plugin, "filter") : NULL;
    if (!filter) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: plugin_host PLUGIN");
        return EXIT_FAILURE;
    }
    require_gpu(0);
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;

    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUdeviceptr address;
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&address, sizeof values));
    CHECK(cuMemcpyHtoDAsync(address, values, sizeof values, stream));

    int failed = filter->triple(context, stream, address, COUNT);
    dlclose(plugin);

    CHECK(cuMemcpyDtoHAsync(values, address, sizeof values, stream));
    CHECK(cuStreamSynchronize(stream));
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += values[i] != (float)(3 * i);
    printf("a plugin tripled %d of its host's values: %d wrong\n", COUNT, wrong);

    CHECK(cuMemFree(address));
    CHECK(cuStreamDestroy(stream));
    CHECK(cuDevicePrimaryCtxRelease(device));
    return failed || wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
