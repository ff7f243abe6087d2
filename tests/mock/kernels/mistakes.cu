// Kernels with one mistake each. If RIGHT is true, the mistake is corrected, and each leaves 7 in data[0].
// A comment in brackets names a line that a report must point to.
#include <assert.h>
#include <cuda_pipeline.h>

struct Word {
    char bytes[8];
};

// data is 64 zeroed ints, fresh is 64 that nothing has written, and word is {0, 1, ... 7}.
// The compiler cannot see that zero is 0.
#define KERNEL(name) extern "C" __global__ void name(int *data, int *fresh, int zero, const __grid_constant__ Word word)

constexpr unsigned FULL = 0xffffffff;
constexpr int PAST = RIGHT ? 0 : 1;

__constant__ char table[8] = {0, 1, 2, 3, 4, 5, 6, 7};
__device__ char totals[8] = {0, 1, 2, 3, 4, 5, 6, 7};

// ---- Mistakes that are always found ----

KERNEL(write_past_a_buffer)
{
    if (blockIdx.x == 1 && threadIdx.x == 5)
        ((char *)data)[255 + PAST] = 1; // [global]
    if (blockIdx.x == 0 && threadIdx.x == 0)
        data[0] = 7;
}

KERNEL(read_past_a_buffer)
{
    fresh[threadIdx.x] = data[threadIdx.x + PAST]; // [last lane]
    __syncthreads();
    if (threadIdx.x == 0)
        data[0] = 7;
}

KERNEL(read_before_a_buffer)
{
    data[0] = ((char *)data)[zero - PAST] + 7; // [before]
}

KERNEL(read_past_a_variable)
{
    data[0] = totals[zero + 7 + PAST]; // [variable]
}

KERNEL(read_past_a_constant)
{
    data[0] = table[zero + 7 + PAST]; // [constant]
}

KERNEL(read_past_a_parameter)
{
    data[0] = word.bytes[zero + 7 + PAST]; // [parameter]
}

KERNEL(write_past_shared_memory)
{
    __shared__ char tile[32], neighbour[32];
    neighbour[threadIdx.x] = 0;
    tile[threadIdx.x + PAST] = 7; // [shared]
    __syncthreads();
    if (threadIdx.x == 0)
        data[0] = tile[zero + 1] + neighbour[zero];
}

KERNEL(write_past_dynamic_shared_memory)
{
    extern __shared__ char dynamic[];
    dynamic[threadIdx.x + PAST] = 7; // [dynamic]
    __syncthreads();
    if (threadIdx.x == 0)
        data[0] = dynamic[zero + 1];
}

KERNEL(write_past_local_memory)
{
    volatile char own[16];
    own[zero] = 7;
    own[zero + 15 + PAST] = 1; // [local]
    data[0] = own[zero];
}

KERNEL(read_misaligned)
{
    data[0] = *(int *)((char *)data + zero + 4 + PAST) + 7; // [misaligned]
}

KERNEL(read_a_misaligned_vector)
{
    int4 four = *(int4 *)(data + zero + 4 + PAST); // [vector]
    data[0] = four.x + four.y + four.z + four.w + 7;
}

KERNEL(write_through_null)
{
    int *pointer = RIGHT ? data : (int *)(size_t)zero;
    *pointer = 7; // [null]
}

KERNEL(use_after_free)
{
    volatile int *own = (int *)malloc(sizeof *own);
    *own = 7;
    if (!RIGHT)
        free((void *)own);
    data[0] = *own; // [freed]
    if (RIGHT)
        free((void *)own);
}

KERNEL(fail_an_assertion)
{
    assert(threadIdx.x < 4 - PAST); // [assertion]
    if (threadIdx.x == 0)
        data[0] = 7;
}

KERNEL(trap)
{
    if (zero < PAST)
        __trap(); // [trap]
    data[0] = 7;
}

KERNEL(wait_at_different_barriers)
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // [first barrier]
    else
        asm volatile("bar.sync %0, 64;" ::"n"(1 + PAST)); // [second barrier]
    if (threadIdx.x == 0)
        data[0] = 7;
}

KERNEL(keep_a_lock)
{
    while (atomicCAS(&data[1], 0, 1)) // [lock]
        continue;
    __threadfence();
    data[0]++;
    __threadfence();
    if (RIGHT)
        atomicExch(&data[1], 0);
}

__device__ __noinline__ int mix(int depth, int last)
{
    return depth == last ? 1 : mix(depth + 1, last) * (depth ^ last) % 1000 + mix(last, last);
}

KERNEL(recurse_for_ever)
{
    data[0] = 7 + (mix(zero, RIGHT ? 3 : -1) < 0);
}

// ---- Mistakes that only a strict mock finds ----

KERNEL(race_between_warps)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = 7; // [warps write]
    if (RIGHT)
        __syncthreads();
    data[threadIdx.x] = tile[63 - threadIdx.x]; // [warps read]
}

KERNEL(overwrite_too_soon)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = 7;
    __syncthreads();
    data[threadIdx.x] = tile[63 - threadIdx.x]; // [soon read]
    if (RIGHT)
        __syncthreads();
    tile[threadIdx.x] = zero; // [soon write]
    __syncthreads();
    fresh[threadIdx.x] = tile[threadIdx.x ^ 1];
}

KERNEL(race_within_a_warp)
{
    __shared__ int tile[32];
    tile[threadIdx.x] = 7; // [lanes write]
    if (RIGHT)
        __syncwarp();
    data[threadIdx.x] = tile[threadIdx.x ^ 1]; // [lanes read]
}

KERNEL(race_in_global_memory)
{
    data[threadIdx.x] = 7; // [global write]
    if (RIGHT)
        __syncthreads();
    fresh[threadIdx.x] = data[63 - threadIdx.x]; // [global read]
}

KERNEL(count_in_one_warp)
{
    if (RIGHT)
        atomicAdd(data, 1);
    else
        data[0] += 1; // [count]
}

KERNEL(race_between_blocks)
{
    if (RIGHT)
        atomicAdd(data, 1);
    else
        data[0] += 1; // [blocks]
}

KERNEL(publish_with_no_fence)
{
    if (blockIdx.x == 0) {
        data[2] = 7; // [message write]
        if (RIGHT)
            __threadfence();
        atomicExch(&data[1], 1);
    } else {
        while (!atomicAdd(&data[1], 0))
            continue;
        __threadfence();
        data[0] = data[2]; // [message read]
    }
}

KERNEL(read_before_a_copy_has_landed)
{
    __shared__ int tile[32];
    __pipeline_memcpy_async(&tile[threadIdx.x], &data[32 + threadIdx.x], sizeof(int)); // [copy]
    __pipeline_commit();
    if (RIGHT)
        __pipeline_wait_prior(0);
    __syncthreads();
    data[threadIdx.x] = tile[31 - threadIdx.x] + 7; // [copy read]
}

KERNEL(read_unwritten_shared_memory)
{
    __shared__ int tile[32];
    if (threadIdx.x < 32 - PAST)
        tile[threadIdx.x] = 7;
    __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x ^ 1]; // [unwritten shared]
}

KERNEL(read_unwritten_global_memory)
{
    if (threadIdx.x < 32 - PAST)
        fresh[threadIdx.x] = 7;
    __syncthreads();
    data[threadIdx.x] = fresh[threadIdx.x ^ 1]; // [unwritten global]
}

KERNEL(leave_a_lane_out_of_its_mask)
{
    data[threadIdx.x] = __shfl_sync(FULL >> PAST, zero + 7, 0); // [mask]
}
