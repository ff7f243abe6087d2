/* The program that test_size.py measures. It opens a device and loads a module. */
#include <stdio.h>

#include <cushim/cushim.h>

static const char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry k(.param .u32 n) { ret; }\n";

int main(void)
{
    cushim_device *device = NULL;
    cushim_module *module = NULL;
    bool failed = cushim_device_open(0, &device) || cushim_module_load(device, ptx, sizeof ptx, &module);
    if (failed)
        puts(cushim_error_message());
    cushim_module_destroy(module);
    cushim_device_close(device);
    return failed;
}
