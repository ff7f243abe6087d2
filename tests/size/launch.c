/* The program that test_size.py measures. It opens a device, loads a module, finds a kernel and launches it. */
#include <stdio.h>

#include <cushim/cushim.h>

static const char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry k(.param .u32 n) { ret; }\n";

int main(void)
{
    cushim_device *device = NULL;
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_launch_config config = {.grid.x = 1, .block.x = 1};
    bool failed = cushim_device_open(0, &device) || cushim_module_load(device, ptx, sizeof ptx, &module) ||
                  cushim_module_kernel(module, "k", &kernel) || CUSHIM_LAUNCH(kernel, &config, 1);
    if (failed)
        puts(cushim_error_message());
    cushim_module_destroy(module);
    cushim_device_close(device);
    return failed;
}
