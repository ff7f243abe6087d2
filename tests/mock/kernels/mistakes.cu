// Kernels with one mistake each. If RIGHT is true, the mistake is corrected, and each leaves 7 in data[0].
// A comment in brackets names a line that a report must point to.
#include <assert.h>
#include <cuda/barrier>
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

KERNEL(count_the_tries_for_ever)
{
    int tries = 0;
    while (((volatile int *)data)[63] < PAST) // [tries]
        tries++;
    data[threadIdx.x] = 7 + tries;
}

KERNEL(poll_for_the_block_for_ever)
{
    __shared__ int flag;
    for (bool is_set = false; !is_set; __syncthreads()) {
        if (threadIdx.x == 0)
            flag = ((volatile int *)data)[1] + RIGHT;
        __syncthreads();
        is_set = flag;
    }
    data[threadIdx.x] = 7;
}

KERNEL(go_round_a_barrier_for_ever)
{
    __shared__ int is_done;
    is_done = zero + RIGHT;
    do
        __syncthreads(); // [round]
    while (!is_done);
    data[threadIdx.x] = 7;
}

KERNEL(await_one_arrival_too_many)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x + PAST);
    __syncthreads();
    barrier.arrive_and_wait(); // [arrivals]
    data[threadIdx.x] = 7;
}

__device__ void add_seven(int *sum)
{
    atomicAdd(sum, 7); // [helper]
}

KERNEL(update_past_a_buffer_in_a_helper)
{
    add_seven(data + zero + 64 * PAST); // [helper's caller]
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

KERNEL(count_before_the_counter_is_cleared)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = zero; // [clear]
    if (RIGHT)
        __syncthreads();
    atomicAdd(&count, 1); // [count up]
    __syncthreads();
    data[threadIdx.x] = count;
}

KERNEL(clear_the_grids_counter_in_one_block)
{
    if (!RIGHT && blockIdx.x == 0)
        data[0] = zero; // [grid clear]
    __syncthreads();
    atomicAdd(data, 1); // [grid count]
}

KERNEL(reduce_in_lockstep)
{
    __shared__ volatile int sums[32];
    sums[threadIdx.x] = threadIdx.x < 7;
    __syncwarp();
    for (int step = 16; step; step /= 2) {
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step]; // [lockstep]
        if (RIGHT)
            __syncwarp();
    }
    if (threadIdx.x == 0)
        data[0] = sums[0];
}

KERNEL(read_what_another_warp_agrees_on)
{
    __shared__ int answer;
    if (threadIdx.x < 32)
        answer = zero + 7; // [agreed write]
    if (RIGHT)
        __syncthreads();
    data[threadIdx.x] = *(volatile int *)&answer; // [agreed read]
}

KERNEL(wait_at_a_barrier_without_the_writer)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = 7; // [named write]
    asm volatile("bar.sync %0, %1;" ::"r"(1 + PAST * threadIdx.x / 32), "n"(RIGHT ? 64 : 32) : "memory");
    if (threadIdx.x >= 32)
        data[threadIdx.x - 32] = tile[threadIdx.x - 32]; // [named read]
}

KERNEL(take_the_neighbouring_lock)
{
    int *lock = &data[2 + PAST * blockIdx.x];
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    data[0] += 3 + blockIdx.x; // [other lock]
    __threadfence();
    atomicExch(lock, 0);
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

KERNEL(sum_a_partly_written_vector)
{
    if (threadIdx.x < 4 - PAST)
        fresh[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int4 four = *(int4 *)fresh; // [partly]
    data[threadIdx.x] = four.x + four.y + four.z + four.w + 1;
}

KERNEL(leave_a_lane_out_of_its_mask)
{
    data[threadIdx.x] = __shfl_sync(FULL >> PAST, zero + 7, 0); // [mask]
}

// ---- Kernels that only look wrong ----
#if RIGHT

KERNEL(read_three_as_a_vector_of_four)
{
    __shared__ __align__(16) int three[3];
    if (threadIdx.x < 3)
        three[threadIdx.x] = 1 << threadIdx.x;
    __syncthreads();
    data[threadIdx.x] = three[0] + three[1] + three[2];
}

KERNEL(read_ahead_of_the_condition)
{
    __shared__ float sums[8];
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = 3.5f;
    __syncthreads();
    float total = 0;
#pragma unroll
    for (int warp = 0; warp < 8; warp++) {
        if (warp < blockDim.x / 32)
            total += sums[warp];
    }
    data[threadIdx.x] = total;
}

KERNEL(pass_volatile_data_behind_a_volatile_flag)
{
    __shared__ volatile int mail[32], flag;
    flag = 0;
    __syncthreads();
    if (threadIdx.x >= 32) {
        mail[threadIdx.x - 32] = 7;
        __syncwarp();
        flag = 1;
        return;
    }
    while (!flag)
        continue;
    data[threadIdx.x] = mail[threadIdx.x];
}

KERNEL(copy_a_struct_with_its_padding)
{
    struct Padded {
        double real;
        int whole;
    } *from = (Padded *)fresh, *to = (Padded *)(data + 4);
    from[threadIdx.x].real = 1;
    from[threadIdx.x].whole = 6;
    __syncthreads();
    Padded copy = from[threadIdx.x ^ 1];
    copy.whole++;
    to[threadIdx.x] = copy;
    if (threadIdx.x == 0)
        data[0] = copy.whole;
}

KERNEL(reset_a_flag_that_has_been_seen)
{
    if (blockIdx.x == 1) {
        atomicExch(data, 1);
        return;
    }
    while (!*(volatile int *)data)
        continue;
    data[0] = 7;
}

KERNEL(poll_volatile_flags_of_other_lanes)
{
    __shared__ volatile int flags[64];
    flags[threadIdx.x] = 0;
    __syncthreads();
    flags[threadIdx.x] = 1;
    while (flags[threadIdx.x ^ 1] + flags[threadIdx.x ^ 32] < 2)
        continue;
    data[threadIdx.x] = 7;
}

KERNEL(poll_until_a_time_limit)
{
    for (long long start = clock64(); !((volatile int *)data)[63] && clock64() - start < 100000000000;)
        continue;
    data[threadIdx.x] = 7;
}

#endif
