/* libcu++. */
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda/std/complex>

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "kernel.cuh"

using cuda::std::memory_order_acquire;
using cuda::std::memory_order_relaxed;
using cuda::std::memory_order_release;
template <typename T> using on_device = cuda::atomic_ref<T, cuda::thread_scope_device>;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

/* Builds an object in shared memory, where no constructor runs by itself. */
template <typename T, typename... Arguments> INLINE T &shared_object(Arguments... arguments)
{
    __shared__ __align__(16) u8 storage[sizeof(T)];
    if (threadIdx.x == 0)
        new (storage) T(arguments...);
    __syncthreads();
    return *reinterpret_cast<T *>(storage);
}

KERNEL(atomic_operations, "")
{
    u32 x = in[id()];
    auto &in_block = shared_object<cuda::atomic<int, cuda::thread_scope_block>>(0);
    auto &narrow = shared_object<cuda::atomic<u8, cuda::thread_scope_block>>((u8)0);
    in_block.fetch_max((int)x, memory_order_relaxed);
    narrow += (u8)x;
    on_device<u32>(out[0]).fetch_sub(x);
    on_device<u64>(((u64 *)out)[1]).fetch_xor(wide(in, id()), cuda::std::memory_order_acq_rel);
    on_device<float>(((float *)out)[4]).fetch_add(x % 16);
    cuda::atomic_ref<u32> product(out[5]);
    for (u32 seen = product.load(); !product.compare_exchange_weak(seen, (seen + 1) * (x | 1) - 1);)
        ;
    __syncthreads();
    Rows{out + 8} << in_block.load() << narrow.load();
}

KERNEL(message_passing, "grid=3 block=32")
{
    on_device<u32> first(out[200 + lane()]), second(out[300 + lane()]);
    if (blockIdx.x == 2) {
        out[id()] = in[id()];
        first.store(1, memory_order_release);
        first.notify_all();
    } else if (blockIdx.x == 1) {
        first.wait(0, memory_order_acquire);
        out[id()] = out[id() + 32] * 3;
        cuda::atomic_thread_fence(memory_order_release, cuda::thread_scope_device);
        second.store(1, memory_order_relaxed);
    } else {
        while (!second.load(memory_order_relaxed))
            ;
        cuda::atomic_thread_fence(memory_order_acquire, cuda::thread_scope_device);
        out[id()] = out[id() + 32] + out[id() + 64];
    }
}

KERNEL(arrive_then_wait, "")
{
    __shared__ u32 values[2][64];
    auto &barrier = shared_object<block_barrier>(64);
    u32 x = in[id()];
    for (u32 round = 0; round < 4; round++) {
        values[round % 2][threadIdx.x] = x;
        if (round == 2 && threadIdx.x >= 48) {
            barrier.arrive_and_drop();
            break;
        }
        auto token = barrier.arrive();
        x *= 7;
        barrier.wait(cuda::std::move(token));
        x += values[round % 2][(threadIdx.x + 33) % 48];
    }
    out[id()] = x;
}

KERNEL(barrier_with_completion, "block=40")
{
    __shared__ u32 values[40], total;
    auto add_up = [] {
        total = 0;
        for (u32 value : values)
            total += value;
    };
    auto &barrier = shared_object<cuda::barrier<cuda::thread_scope_block, decltype(add_up)>>(40, add_up);
    u32 x = in[id()];
    for (int round = 0; round < 2; round++) {
        values[threadIdx.x] = x;
        barrier.arrive_and_wait();
        x ^= total;
    }
    out[id()] = x;
}

KERNEL(latch, "")
{
    __shared__ u32 values[40];
    auto &filled = shared_object<cuda::latch<cuda::thread_scope_block>>(40);
    if (threadIdx.x >= 24) {
        values[threadIdx.x - 24] = in[id()];
        filled.count_down();
    } else {
        filled.wait();
        out[id()] = values[39 - threadIdx.x];
    }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> between_blocks(1);

KERNEL(semaphores, "grid=3 block=36")
{
    auto &seats = shared_object<cuda::counting_semaphore<cuda::thread_scope_block, 3>>(3);
    if (threadIdx.x % 5)
        return;
    seats.acquire();
    between_blocks.acquire();
    out[0] += in[id()];
    between_blocks.release();
    seats.release();
}

KERNEL(copy_on_a_barrier, "")
{
    __shared__ __align__(16) u32 tile[256];
    auto &barrier = shared_object<block_barrier>(64);
    auto block = cooperative_groups::this_thread_block();
    cuda::memcpy_async(block, tile, in + 128 * blockIdx.x, cuda::aligned_size_t<16>(512), barrier);
    cuda::memcpy_async(tile + 128 + 2 * threadIdx.x, in + 3 * id(), cuda::aligned_size_t<4>(8), barrier);
    barrier.arrive_and_wait();
    Rows{out} << tile[127 - threadIdx.x] << tile[255 - threadIdx.x];
}

KERNEL(pipeline_of_a_block, "")
{
    __shared__ __align__(16) u32 stages[2][64];
    auto block = cooperative_groups::this_thread_block();
    auto pipeline =
        cuda::make_pipeline(block, &shared_object<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>());
    u32 sum = 0;
    for (u32 used = 0, fetched = 0; used < 5; used++) {
        for (; fetched < 5 && fetched < used + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, stages[fetched % 2], in + 64 * (fetched + blockIdx.x), 256, pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        sum = sum * 3 + stages[used % 2][63 - threadIdx.x];
        pipeline.consumer_release();
    }
    out[id()] = sum;
}

KERNEL(pipeline_of_a_thread, "")
{
    __shared__ uint4 stages[2][64];
    const uint4 *quads = reinterpret_cast<const uint4 *>(in);
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(&stages[0][threadIdx.x], quads + id(), sizeof(uint4), pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    __pipeline_memcpy_async(&stages[1][threadIdx.x], quads + 128 + id(), 16, 4);
    __pipeline_commit();
    Rows rows{out};
    rows << stages[0][threadIdx.x];
    pipeline.consumer_release();
    __pipeline_wait_prior(0);
    __syncthreads();
    rows << stages[1][63 - threadIdx.x];
}

KERNEL(complex_numbers, "floats approximate")
{
    cuda::std::complex<float> a(real(in[id()]), real(in[id() + 128])), b(2, real(in[id() + 256]));
    Rows{out} << a * b << a / b << exp(a) << abs(a);
}
