/* The kernels of bench_engine.c. After a change: nvcc -ptx -arch=sm_90 bench_engine.cu */

extern "C" __global__ void saxpy(const float *x, const float *, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = 2.5f * x[i] + y[i];
}

extern "C" __global__ void product(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

static __device__ float sum_of_warp(float value)
{
    for (int step = 16; step; step /= 2)
        value += __shfl_down_sync(0xffffffff, value, step);
    return value;
}

extern "C" __global__ void reduction(const float *x, const float *, float *total, int n)
{
    __shared__ float sums[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = sum_of_warp(i < n ? x[i] : 0);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = sum_of_warp(threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            atomicAdd(total, sum);
    }
}

extern "C" __global__ void count_blocks(const float *, const float *, float *total, int)
{
    __shared__ float ones[64];
    ones[threadIdx.x] = 1;
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(total, ones[blockIdx.x % 64]);
}
