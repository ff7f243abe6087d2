/* Warps, barriers, atomics, and threads that wait for each other. */
#include "kernel.cuh"

KERNEL(shuffles, "")
{
    u32 x = in[id()];
    double y = real(wide(in, id()));
    Rows{out} << __shfl_sync(ALL, x, x >> 8) << __shfl_sync(ALL, x, 11, 8) << __shfl_up_sync(ALL, x, 3)
              << __shfl_up_sync(ALL, x, 2, 4) << __shfl_down_sync(ALL, y, 5, 16) << __shfl_xor_sync(ALL, y, 9)
              << __shfl_xor_sync(ALL, x, 20, 8) << __shfl_down_sync(ALL, wide(in, id()), x % 4);
}

KERNEL(votes_in_branches, "")
{
    u32 x = in[id()], odd = __ballot_sync(ALL, x & 1), result;
    if (x & 1) {
        result = __ballot_sync(odd, x & 2) + __any_sync(odd, x % 32 == 1);
        result ^= __shfl_sync(odd, x, __ffs(odd) - 1);
    } else {
        result = __all_sync(~odd, x > 0x08000000) + 2 * __uni_sync(~odd, x > 0x10000000);
        result += __shfl_sync(~odd, x, 31 - __clz(~odd));
    }
    Rows{out} << result << __shfl_xor_sync(ALL, result, 1);
}

KERNEL(one_shuffle_from_two_branches, "")
{
    __shared__ u32 notes[64];
    u32 x = in[id()];
    if (x % 3) {
        notes[threadIdx.x] = x / 3;
        __syncwarp();
        out[id()] = __shfl_xor_sync(ALL, x * 3, 1) + notes[threadIdx.x ^ 2];
    } else {
        notes[threadIdx.x] = in[x % 100];
        __syncwarp();
        out[id() + 128] = __shfl_xor_sync(ALL, ~x, 1) ^ notes[threadIdx.x ^ 4];
    }
}

KERNEL(lanes_that_leave_a_loop, "")
{
    u32 x = in[id()], turns = x % 7, staying = ALL;
    for (u32 turn = 0;; turn++) {
        staying = __ballot_sync(staying, turn < turns);
        if (turn >= turns)
            break;
        x = x * 5 + __shfl_sync(staying, x, __ffs(staying) - 1) + staying;
    }
    out[id()] = x;
}

KERNEL(partial_warps_and_early_exits, "block=75")
{
    __shared__ u32 values[50];
    u32 t = threadIdx.x;
    if (t >= 50)
        return;
    values[t] = in[id()];
    __syncthreads();
    u32 present = t < 32 ? ALL : (1u << 18) - 1;
    out[id()] = values[49 - t] + __ballot_sync(present, values[t] & 1) + __shfl_sync(present, t, 17);
}

KERNEL(matches, "")
{
    u32 key = in[id()] % 5, peers = __match_any_sync(ALL, key);
    int same, different;
    Rows rows{out};
    rows << peers << __match_any_sync(ALL, (u64)(key % 2) << 40) << __match_all_sync(peers, key, &same)
         << __match_all_sync(ALL, key, &different);
    rows << same << different;
    if (threadIdx.x % 32 == __ffs(peers) - 1)
        atomicAdd(&out[2000 + key], __popc(peers));
}

#if __CUDA_ARCH__ >= 800
KERNEL(warp_reductions, "")
{
    u32 x = in[id()], peers = __match_any_sync(ALL, x % 3);
    Rows{out} << __reduce_add_sync(ALL, x) << __reduce_min_sync(ALL, (int)x) << __reduce_max_sync(peers, x)
              << __reduce_and_sync(peers, x | 0xff0f) << __reduce_or_sync(peers, x & x >> 9 & x >> 3)
              << __reduce_xor_sync(lane() < 16 ? 0xffff : 0xffff0000, x);
}
#endif

KERNEL(reduction_with_a_last_warp, "block=128")
{
    __shared__ u32 sums[128];
    u32 t = threadIdx.x, sum = sums[t] = in[id()];
    __syncthreads();
    if (t < 64)
        sums[t] = sum += sums[t + 64];
    __syncthreads();
    if (t >= 32)
        return;
    for (u32 step = 32; step; step /= 2) {
        sum += sums[t + step];
        __syncwarp();
        sums[t] = sum;
        __syncwarp();
    }
    if (t == 0)
        out[blockIdx.x] = sum;
}

KERNEL(counting_barriers, "block=100")
{
    u32 x = in[id()];
    Rows{out} << __syncthreads_count(x & 1) << __syncthreads_and(x) << __syncthreads_and(x & 4)
              << __syncthreads_or(id() == 199) << __syncthreads_or(0);
}

KERNEL(named_barriers, "block=96")
{
    __shared__ u32 slot[32];
    u32 sum = 0;
    for (u32 round = 0; round < 4; round++) {
        if (threadIdx.x < 32) {
            slot[threadIdx.x] = in[id() + round * 200];
            asm volatile("bar.arrive 1, 96;" ::: "memory");
            asm volatile("bar.sync 2, 96;" ::: "memory");
        } else {
            asm volatile("barrier.sync %0, %1;" ::"r"(1), "r"(blockDim.x) : "memory");
            u32 count;
            sum += slot[(threadIdx.x + round) % 32];
            asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 0; bar.red.popc.u32 %0, 15, 64, !p; }"
                         : "=r"(count)
                         : "r"(sum)
                         : "memory");
            sum += count;
            asm volatile("barrier.arrive 2, 96;" ::: "memory");
        }
    }
    out[id()] = sum;
}

template <typename Word> INLINE void commuting_atomics(Word *words, Word x)
{
    atomicAdd(words, x);
    atomicMin(words + 1, x);
    atomicMax(words + 2, x);
    atomicOr(words + 3, x & x >> 7 & x >> 13 & 0x7070707);
    atomicAnd(words + 3, ~(Word)0x8000);
    atomicXor(words + 4, x);
}

KERNEL(integer_atomics, "")
{
    __shared__ u64 shared[16];
    if (threadIdx.x < 16)
        shared[threadIdx.x] = 0;
    __syncthreads();
    u32 x = in[id()];
    commuting_atomics(out, x);
    commuting_atomics((int *)out + 8, (int)x);
    commuting_atomics((u64 *)out + 8, wide(in, id()));
    commuting_atomics((int *)shared, (int)x);
    commuting_atomics(shared + 8, wide(in, id()));
    atomicMin((s64 *)out + 16, (s64)wide(in, id()));
    atomicInc(out + 40, 36);
    atomicDec(out + 41, 50);
    atomicSub_system(out + 42, x);
    atomicAdd_block(out + 44 + blockIdx.x, x);
    atomicAdd(out + 43, atomicExch(out + 46, 5));
    atomicCAS((u16 *)(out + 48) + id() % 5, (u16)0, (u16)(id() % 5 + 1));
    __syncthreads();
    if (threadIdx.x < 16)
        ((u64 *)out)[32 + blockIdx.x * 16 + threadIdx.x] = shared[threadIdx.x];
}

/* Eighths add up exactly in any order. */
KERNEL(float_atomics, "")
{
    __shared__ float sum;
    float x = ((int)in[id()] >> 24) * 0.125f;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, x);
    atomicAdd((float *)out + id() % 3, x);
    atomicAdd((double *)out + 2, (double)x);
    for (u32 seen = 0, expected = 1; seen != expected;) {
        expected = seen;
        seen = atomicCAS(out + 6, expected, __float_as_uint(fmaxf(x, __uint_as_float(expected))));
    }
#if __CUDA_ARCH__ >= 900 && !defined __clang__
    atomicAdd((float4 *)out + 4, make_float4(x, 1, -x, 2 * x));
#endif
    __syncthreads();
    out[32 + id()] = __float_as_uint(sum);
}

KERNEL(hash_table, "grid=1 block=128")
{
    __shared__ u32 keys[256], counts[256];
    for (u32 i = threadIdx.x; i < 256; i += 128)
        keys[i] = counts[i] = 0;
    __syncthreads();
    u32 key = in[id()] % 90 + 1, slot = key * key % 256;
    for (u32 old; (old = atomicCAS(&keys[slot], 0, key)) && old != key;)
        slot = (slot + 1) % 256;
    atomicAdd(&counts[slot], 1);
    __syncthreads();
    Rows{out} << keys[slot] << counts[slot];
}

KERNEL(work_queue, "grid=3")
{
    for (u32 job; (job = atomicAdd(out, 1)) < 500;)
        out[1 + job] = in[job] * job;
}

KERNEL(spin_lock_within_a_warp, "")
{
    __shared__ u32 lock, total;
    if (threadIdx.x == 0)
        lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1))
        ;
    __threadfence_block();
    total += in[id()];
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[id()] = total;
}

KERNEL(ticket_lock_between_blocks, "grid=5 block=34")
{
    if (threadIdx.x % 16)
        return;
    u32 ticket = atomicAdd(out, 1);
    while (*(volatile u32 *)(out + 1) != ticket)
        __nanosleep(10);
    __threadfence();
    out[2] += in[id()];
    out[3 + ticket] = ticket * ticket;
    __threadfence();
    atomicAdd(out + 1, 1);
}

KERNEL(relay_from_the_last_lane, "grid=1 block=40")
{
    __shared__ volatile u32 turn;
    __shared__ u32 carried;
    if (threadIdx.x == 0)
        turn = 39, carried = 1;
    __syncthreads();
    while (turn != threadIdx.x)
        ;
    __threadfence_block();
    out[id()] = carried = carried * 3 + in[id()];
    __threadfence_block();
    turn = threadIdx.x - 1;
}

KERNEL(first_block_waits_for_the_last, "grid=4 block=32")
{
    u32 *flags = out + 200, ready = blockIdx.x == 3;
    while (!ready)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(flags + blockIdx.x + 1) : "memory");
    out[id()] = in[id()] + out[id() + 32 ^ 1];
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags + blockIdx.x) : "memory");
}

__device__ u32 blocks_done;

KERNEL(last_block_reduces, "grid=9")
{
    __shared__ u32 sum;
    __shared__ bool is_last;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, in[id()]);
    __syncthreads();
    if (threadIdx.x == 0) {
        out[1 + blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x)
        atomicAdd(out, out[1 + threadIdx.x]);
}

KERNEL(decoupled_look_back, "grid=12 block=32")
{
    const u64 partial = 1ull << 32, complete = 2ull << 32;
    volatile u64 *states = reinterpret_cast<u64 *>(out + 1000);
    u32 tile = __shfl_sync(ALL, lane() ? 0 : atomicAdd(out + 999, 1), 0), sum = in[tile * 32 + lane()], before = 0;
    for (u32 step = 1; step < 32; step *= 2) {
        u32 other = __shfl_up_sync(ALL, sum, step);
        sum += lane() >= step ? other : 0;
    }
    if (lane() == 31) {
        states[tile] = partial | sum;
        for (int earlier = (int)tile - 1; earlier >= 0; earlier--) {
            u64 state;
            while (!(state = states[earlier]))
                ;
            before += (u32)state;
            if (state & complete)
                break;
        }
        states[tile] = complete | (before + sum);
    }
    out[tile * 32 + lane()] = sum + __shfl_sync(ALL, before, 31);
}

KERNEL(home_made_grid_barrier, "grid=4")
{
    u32 value = in[id()];
    for (u32 round = 1; round <= 3; round++) {
        out[round * 256 + id()] = value;
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(out, 1);
            while (atomicAdd(out, 0) < round * gridDim.x)
                ;
            __threadfence();
        }
        __syncthreads();
        value += out[round * 256 + (id() + 100) % 256];
    }
    out[1024 + id()] = value;
}

#if __CUDA_ARCH__ >= 900
KERNEL(bulk_copy_by_an_elected_lane, "")
{
    __shared__ __align__(16) u32 tile[64];
    __shared__ u64 arrived;
    u32 barrier = (u32)__cvta_generic_to_shared(&arrived), target = (u32)__cvta_generic_to_shared(tile), flag;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    __syncthreads();
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(flag));
    if (flag && threadIdx.x < 32)
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 256, [%0];" ::"r"(barrier),
            "r"(target), "l"(__cvta_generic_to_global(in + 64 * blockIdx.x))
            : "memory");
    do
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(flag)
                     : "r"(barrier)
                     : "memory");
    while (!flag);
    out[id()] = tile[63 - threadIdx.x];
}
#endif
