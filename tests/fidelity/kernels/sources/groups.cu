/* Cooperative groups. */
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "kernel.cuh"

namespace cg = cooperative_groups;

KERNEL(tiles, "")
{
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    u32 x = in[id()];
    Rows{out} << tile.shfl(x, 3) << tile.shfl_up(x, 1) << tile.shfl_xor(wide(in, id()), 5) << tile.ballot(x & 1)
              << tile.any(x % 8 == 0) << tile.match_any(x % 3) << tile.meta_group_rank()
              << cg::reduce(tile, x, cg::plus<u32>()) << cg::reduce(tile, real(x), cg::greater<float>())
              << cg::inclusive_scan(tile, x) << cg::exclusive_scan(tile, x);
}

KERNEL(tiles_of_several_warps, "block=128")
{
    __shared__ cg::block_tile_memory<128> scratch;
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
    u32 x = in[id()];
    Rows{out} << cg::reduce(tile, x, cg::bit_xor<u32>()) << tile.shfl(x, 40) << tile.any(x % 64 == 0)
              << cg::inclusive_scan(tile, x);
}

KERNEL(tiles_sized_at_run_time, "")
{
    __shared__ u32 values[64];
    cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), 4 << blockIdx.x);
    u32 sum = in[id()];
    for (u32 step = tile.size() / 2; step; step /= 2) {
        values[threadIdx.x] = sum;
        tile.sync();
        sum += values[threadIdx.x ^ step];
        tile.sync();
    }
    out[id()] = sum;
}

/* Which lanes run together is the GPU's choice, so only what holds for any choice is kept. */
KERNEL(coalesced_counting, "")
{
    if (in[id()] % 3 == 0)
        return;
    cg::coalesced_group active = cg::coalesced_threads();
    u32 first = 0, sum = cg::reduce(active, in[id()], cg::plus<u32>());
    if (active.thread_rank() == 0) {
        first = atomicAdd(out, active.size());
        atomicAdd(out + 1, sum);
    }
    out[2 + active.shfl(first, 0) + active.thread_rank()] = 1;
}

KERNEL(labelled_partitions, "")
{
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    u32 x = in[id()];
    cg::coalesced_group same = cg::labeled_partition(warp, x % 5), side = cg::binary_partition(warp, (x & 64) != 0);
    Rows{out} << (u32)same.size() << (u32)same.thread_rank() << same.shfl(x, 0) << cg::reduce(same, x, cg::less<u32>())
              << cg::inclusive_scan(side, x) << side.ballot(x & 1) << side.shfl_down(x, 1) * (side.thread_rank() == 0)
              << cg::reduce(side, wide(in, id()), [](u64 a, u64 b) { return a + b; });
}

KERNEL(group_copies, "")
{
    __shared__ __align__(16) u32 tiles[2][128];
    cg::thread_block block = cg::this_thread_block();
    u32 sum = 0;
    cg::memcpy_async(block, tiles[0], in, 512);
    for (u32 round = 0; round < 3; round++) {
        cg::memcpy_async(block, tiles[~round & 1], in + 129 * (round + 1) + blockIdx.x, 512);
        cg::wait_prior<1>(block);
        sum = sum * 3 + tiles[round & 1][127 - threadIdx.x];
        block.sync();
    }
    cg::wait(block);
    out[id()] = sum + tiles[1][threadIdx.x];
}

KERNEL(grid_sync, "grid=3,2 cooperative")
{
    cg::grid_group grid = cg::this_grid();
    u32 n = grid.size(), rank = grid.thread_rank(), *from = out, *to = out + n;
    from[rank] = in[rank];
    for (u32 step = 1; step < n; step *= 2) {
        grid.sync();
        to[rank] = from[rank] + (rank >= step ? from[rank - step] : 0);
        u32 *written = to;
        to = from;
        from = written;
    }
    out[2 * n + rank] = grid.is_valid();
}

#if __CUDA_ARCH__ >= 900 && !defined __clang__
KERNEL_WITH(cluster_exchange, "grid=4,2", __cluster_dims__(2, 2, 1))
{
    __shared__ u32 values[64];
    cg::cluster_group cluster = cg::this_cluster();
    values[threadIdx.x] = in[id()];
    cluster.sync();
    u32 *next = cluster.map_shared_rank(values, (cluster.block_rank() + 1) % cluster.num_blocks());
    Rows{out} << next[63 - threadIdx.x] << cluster.block_rank() << cluster.thread_rank() << cluster.block_index().y
              << cluster.dim_blocks().x << cluster.query_shared_rank(next) << cg::this_grid().cluster_rank();
    cluster.sync();
}

KERNEL(cluster_histogram, "grid=6 cluster=3 shared=64")
{
    extern __shared__ u32 bins[];
    cg::cluster_group cluster = cg::this_cluster();
    if (threadIdx.x < 16)
        bins[threadIdx.x] = 0;
    cluster.barrier_arrive();
    u32 bin = in[id()] % 48;
    cluster.barrier_wait();
    atomicAdd(cluster.map_shared_rank(bins, bin / 16) + bin % 16, 1);
    cluster.sync();
    if (threadIdx.x < 16)
        out[blockIdx.x * 16 + threadIdx.x] = bins[threadIdx.x];
}
#endif
