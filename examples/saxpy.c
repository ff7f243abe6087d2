/* One binary for any host: it computes on the GPU where there is one, and on the CPU where there is none. */
#include <stdio.h>
#include <stdlib.h>

#include <cushim/cushim.h>

#include "saxpy_ptx.h"

enum {
    COUNT = 1 << 24,
    BLOCK = 256
};

static float x[COUNT], y[COUNT];

/* Each call gives 0 for success, so the first that fails ends the chain and leaves its message. */
static bool saxpy_on_gpu(float a, float *result, cushim_device_info *info)
{
    cushim_device *gpu = NULL;
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_buffer *gpu_x = NULL, *gpu_y = NULL;
    cushim_launch_config config = {.grid.x = COUNT / BLOCK, .block.x = BLOCK};

    /* clang-format off */
    bool failed = cushim_device_open(0, &gpu)
        || cushim_device_describe(0, info)
        || cushim_module_load(gpu, saxpy_ptx, sizeof saxpy_ptx, &module)
        || cushim_module_kernel(module, "saxpy", &kernel)
        || cushim_buffer_create(gpu, CUSHIM_MEMORY_DEVICE, sizeof x, &gpu_x)
        || cushim_buffer_create(gpu, CUSHIM_MEMORY_DEVICE, sizeof y, &gpu_y)
        || cushim_buffer_write(gpu_x, 0, x, sizeof x, NULL)
        || cushim_buffer_write(gpu_y, 0, y, sizeof y, NULL)
        || CUSHIM_LAUNCH(kernel, &config, (unsigned)COUNT, a, gpu_x, gpu_y)
        || cushim_buffer_read(gpu_y, 0, result, sizeof y, NULL);
    /* clang-format on */
    if (failed)
        printf("no GPU: %s\n", cushim_error_message());

    cushim_buffer_destroy(gpu_x);
    cushim_buffer_destroy(gpu_y);
    cushim_module_destroy(module);
    cushim_device_close(gpu);
    return !failed;
}

int main(void)
{
    /* Small whole numbers, so that the results are exact. */
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i % 1000);
        y[i] = (float)(i % 7);
    }

    static float result[COUNT];
    cushim_device_info info;
    bool on_gpu = saxpy_on_gpu(3, result, &info);
    if (!on_gpu) {
        for (int i = 0; i < COUNT; i++)
            result[i] = 3 * x[i] + y[i];
    }

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += result[i] != (float)(3 * (i % 1000) + i % 7);
    printf("saxpy of %d elements on %s: %d wrong\n", COUNT, on_gpu ? info.name : "the CPU", wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
