/* What the examples' kernels do, as host functions for the mock: CUSHIM_MOCK=kernels=this library. */
#include <cushim/mock.h>

void saxpy(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    unsigned count = *(unsigned *)launch->args[0];
    float a = *(float *)launch->args[1];
    const float *x = *(float **)launch->args[2];
    float *y = *(float **)launch->args[3];
    size_t threads = (size_t)launch->grid.x * launch->block.x;
    for (size_t i = 0; i < count && i < threads; i++)
        y[i] += a * x[i];
}

void sum_of_others(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    unsigned count = *(unsigned *)launch->args[0];
    unsigned *values = *(unsigned **)launch->args[1];
    unsigned *total = *(unsigned **)launch->args[2];
    for (unsigned i = 0; i < count; i++)
        *total += values[i];
    for (unsigned i = 0; i < count; i++)
        values[i] = *total - values[i];
}
