/* Runs an embedded kernel and checks its result. Exits with 77 if there is no GPU. */
#include <stdio.h>

#include <cushim/cushim.h>

#include "factor.h"
#include "my-kernels.h"

enum {
    COUNT = 100,
    SKIPPED = 77
};

static bool scale_on_gpu(int values[COUNT])
{
    cushim_device *gpu = NULL;
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_buffer *buffer = NULL;
    cushim_launch_config config = {.grid = {.x = 2}, .block = {.x = 64}};
    unsigned count = COUNT;
    size_t size = count * sizeof *values;
    bool failed = cushim_device_open(0, &gpu) || cushim_module_load(gpu, my_kernels, sizeof my_kernels, &module) ||
                  cushim_module_kernel(module, "scale", &kernel) ||
                  cushim_buffer_create(gpu, CUSHIM_MEMORY_DEVICE, size, &buffer) ||
                  cushim_buffer_write(buffer, 0, values, size, NULL) || CUSHIM_LAUNCH(kernel, &config, buffer, count) ||
                  cushim_buffer_read(buffer, 0, values, size, NULL);
    if (failed)
        puts(cushim_error_message());
    cushim_buffer_destroy(buffer);
    cushim_module_destroy(module);
    cushim_device_close(gpu);
    return !failed;
}

int main(void)
{
    if (!cushim_available()) {
        printf("skipped: %s\n", cushim_error_message());
        return SKIPPED;
    }
    int values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    if (!scale_on_gpu(values))
        return 1;

    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += values[i] == i * FACTOR;
    printf("%d of %d values were multiplied by %d, by an image of %zu bytes\n", right, COUNT, FACTOR,
           sizeof my_kernels);
    return right != COUNT;
}
