/* probe ARCH SOURCE [OPTION...]: compiles on the mock, as a GPU of that architecture, and prints the outcome. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <cuda.h>
#include <cushim/cushim.h>
#include <cushim/mock.h>

static int arch;

static CUresult claim_arch(int *value, CUdevice_attribute attribute, CUdevice gpu)
{
    (void)gpu;
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? arch / 10 : arch % 10;
    return CUDA_SUCCESS;
}

int main(int argc, char **argv)
{
    cushim_device *device;
    cushim_module *module;
    const char *settings = getenv("PROBE_MOCK"), *hosts_own = getenv("PROBE_LOADS");
    if (argc < 3 || (settings && !cushim_mock_configure(settings)) || (hosts_own && !dlopen(hosts_own, RTLD_NOW)) ||
        cushim_driver_use(cushim_mock_symbols()) || cushim_device_open(0, &device) ||
        cushim_driver_override((cushim_symbol[]){CUSHIM_SYMBOL(cuDeviceGetAttribute, claim_arch), {0}}))
        return EXIT_FAILURE;
    arch = (int)strtol(argv[1], NULL, 10);
    cushim_status status = cushim_module_compile(device, argv[2], (const char *const *)argv + 3, &module);
    printf("%s %s", cushim_status_name(status), cushim_error_message());
    return cushim_module_destroy(module) || cushim_device_close(device) || cushim_mock_leaks() || dlerror();
}
