#include "factor.h"

extern "C" __global__ void scale(int *values, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] *= FACTOR;
}
