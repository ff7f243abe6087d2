/* A cooperative launch: as many blocks as the GPU holds at once, which wait for each other in the middle. */
#include "check.h"
#include "cooperative_ptx.h"

enum {
    COUNT = 1 << 20
};

static unsigned values[COUNT];

int main(void)
{
    require_gpu(CUSHIM_FEATURE_COOPERATIVE_LAUNCH);
    unsigned total = 0;
    for (unsigned i = 0; i < COUNT; i++) {
        values[i] = i % 100;
        total += values[i];
    }

    cushim_device *gpu;
    cushim_module *module;
    cushim_kernel *kernel;
    cushim_buffer *buffer, *state;
    check(cushim_device_open(0, &gpu));
    check(cushim_module_load(gpu, cooperative_ptx, sizeof cooperative_ptx, &module));
    check(cushim_module_kernel(module, "sum_of_others", &kernel));
    check(cushim_buffer_create(gpu, CUSHIM_MEMORY_DEVICE, sizeof values, &buffer));
    check(cushim_buffer_create(gpu, CUSHIM_MEMORY_DEVICE, 2 * sizeof(unsigned), &state));
    check(cushim_buffer_write(buffer, 0, values, sizeof values, NULL));
    check(cushim_buffer_fill(state, 0, cushim_buffer_size(state), 0, NULL));

    cushim_launch_config config = {.block.x = 256, .flags = CUSHIM_LAUNCH_COOPERATIVE};
    check(cushim_kernel_max_blocks(kernel, &config, &config.grid.x));
    check(CUSHIM_LAUNCH(kernel, &config, (unsigned)COUNT, buffer, state));
    check(cushim_buffer_read(buffer, 0, values, sizeof values, NULL));

    int wrong = 0;
    for (unsigned i = 0; i < COUNT; i++)
        wrong += values[i] != total - i % 100;
    printf("%u blocks summed %d values together: %d wrong\n", config.grid.x, COUNT, wrong);

    check(cushim_buffer_destroy(buffer));
    check(cushim_buffer_destroy(state));
    check(cushim_module_destroy(module));
    check(cushim_device_close(gpu));
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
