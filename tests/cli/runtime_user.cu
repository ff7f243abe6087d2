/* Sums squares with the CUDA runtime, or prints the runtime's error. */
#include <stdio.h>

__global__ void sum_squares(unsigned *sum)
{
    atomicAdd(sum, threadIdx.x * threadIdx.x);
}

static bool failed(cudaError_t error)
{
    if (error != cudaSuccess)
        printf("%s\n", cudaGetErrorName(error));
    return error != cudaSuccess;
}

int main()
{
    int count;
    unsigned *on_gpu, sum;
    if (failed(cudaGetDeviceCount(&count)) || failed(cudaMalloc(&on_gpu, sizeof sum)) ||
        failed(cudaMemset(on_gpu, 0, sizeof sum)))
        return 1;
    sum_squares<<<1, 100>>>(on_gpu);
    if (failed(cudaGetLastError()) || failed(cudaMemcpy(&sum, on_gpu, sizeof sum, cudaMemcpyDeviceToHost)))
        return 1;
    printf("%u\n", sum);
    return 0;
}
