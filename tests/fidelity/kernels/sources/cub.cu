/* CUB's algorithms for a block and for a warp. */
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "kernel.cuh"

template <typename Algorithm> INLINE Algorithm in_shared_memory(u32 index = 0)
{
    __shared__ typename Algorithm::TempStorage storage[sizeof(typename Algorithm::TempStorage) > 2048 ? 2 : 8];
    return Algorithm(storage[index]);
}

/* CUB's merge sorts read one item past their keys and then ignore it. A strict mock reports that unless it is set. */
template <typename Algorithm> INLINE Algorithm in_cleared_memory(u32 index = 0)
{
    __shared__ typename Algorithm::TempStorage storage[8];
    for (u32 i = threadIdx.x; i < sizeof storage; i += blockDim.x)
        reinterpret_cast<u8 *>(storage)[i] = 0;
    __syncthreads();
    return Algorithm(storage[index]);
}

template <typename T> struct Items {
    T of[3];

    __device__ Items(const u32 *in, int shift = 0)
    {
        for (int i = 0; i < 3; i++)
            of[i] = (T)((int)in[id() * 3 + i] >> shift);
    }
};

struct Larger {
    template <typename T> __device__ T operator()(T a, T b) const
    {
        return a > b ? a : b;
    }
};

struct Before {
    template <typename T> __device__ bool operator()(T a, T b) const
    {
        return a < b;
    }
};

KERNEL(block_reductions, "block=96")
{
    Items<u32> items(in);
    u32 sum = in_shared_memory<cub::BlockReduce<u32, 96>>().Sum(items.of);
    s64 top =
        in_shared_memory<cub::BlockReduce<s64, 96, cub::BLOCK_REDUCE_RAKING>>().Reduce((s64)wide(in, id()), Larger());
    float part = in_shared_memory<cub::BlockReduce<float, 96>>().Sum(real(in[id()]), 70);
    if (threadIdx.x == 0)
        Rows{out} << sum << top << part;
}

KERNEL(block_scans, "block=96")
{
    Items<u32> items(in);
    u32 total;
    double top;
    in_shared_memory<cub::BlockScan<u32, 96>>().ExclusiveSum(items.of, items.of, total);
    in_shared_memory<cub::BlockScan<double, 96, cub::BLOCK_SCAN_WARP_SCANS>>().InclusiveScan(real(wide(in, id())), top,
                                                                                             Larger());
    Rows{out} << items << total << top;
}

KERNEL(block_radix_sort, "grid=1")
{
    Items<short> keys(in, 16);
    Items<u32> values(in + 1000);
    in_shared_memory<cub::BlockRadixSort<short, 64, 3, u32>>().Sort(keys.of, values.of);
    Rows{out} << keys << values;
}

KERNEL(block_radix_sort_of_floats, "grid=1")
{
    Items<float> keys(in);
    in_shared_memory<cub::BlockRadixSort<float, 64, 3>>().SortDescendingBlockedToStriped(keys.of, 20, 32);
    Rows{out} << keys;
}

KERNEL(block_merge_sort, "grid=1")
{
    Items<int> keys(in);
    in_cleared_memory<cub::BlockMergeSort<int, 64, 3>>().Sort(keys.of, Before());
    Rows{out} << keys;
}

KERNEL(block_histograms, "grid=1")
{
    __shared__ u32 sorted[32], counted[32];
    u8 first[3], second[3];
    for (int i = 0; i < 3; i++)
        first[i] = in[id() * 3 + i] % 32, second[i] = in[id() * 3 + i] >> 27;
    in_shared_memory<cub::BlockHistogram<u8, 64, 3, 32, cub::BLOCK_HISTO_SORT>>().Histogram(first, sorted);
    in_shared_memory<cub::BlockHistogram<u8, 64, 3, 32, cub::BLOCK_HISTO_ATOMIC>>().Histogram(second, counted);
    __syncthreads();
    Rows{out} << sorted[lane()] << counted[lane()];
}

KERNEL(block_loads_and_neighbours, "grid=1")
{
    u32 items[4], heads[4], steps[4];
    in_shared_memory<cub::BlockLoad<u32, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>>().Load(in, items, 241, 7u);
    in_shared_memory<cub::BlockDiscontinuity<u32, 64>>().FlagHeads(heads, items, Before());
    in_shared_memory<cub::BlockAdjacentDifference<u32, 64>>().SubtractLeft(items, steps, Larger());
    in_shared_memory<cub::BlockStore<u32, 64, 4, cub::BLOCK_STORE_TRANSPOSE>>().Store(out, heads, 250);
    in_shared_memory<cub::BlockStore<u32, 64, 4, cub::BLOCK_STORE_VECTORIZE>>().Store(out + 256, steps);
}

KERNEL(warp_algorithms, "")
{
    u32 x = in[id()], warp = threadIdx.x / 32, scanned;
    u64 total, running;
    Items<int> keys(in);
    u32 sum = in_shared_memory<cub::WarpReduce<u32>>(warp).Sum(x);
    bool is_head = lane() == 0 || x % 4 == 0;
    int segment = in_shared_memory<cub::WarpReduce<int>>(warp).HeadSegmentedSum((int)x >> 8, is_head);
    in_shared_memory<cub::WarpScan<u32, 8>>(threadIdx.x / 8).ExclusiveSum(x, scanned);
    in_shared_memory<cub::WarpScan<u64>>(warp).InclusiveSum(wide(in, id()), running, total);
    in_cleared_memory<cub::WarpMergeSort<int, 3, 16>>(threadIdx.x / 16).Sort(keys.of, Before());
    Rows{out} << (lane() ? 0 : sum) << (is_head ? segment : 0) << scanned << running << total << keys;
}

KERNEL(warp_of_odd_size, "block=7")
{
    u32 scanned;
    in_shared_memory<cub::WarpScan<u32, 7>>().InclusiveSum(in[id()], scanned);
    u32 top = in_shared_memory<cub::WarpReduce<u32, 7>>().Reduce(in[id()], Larger());
    Rows{out} << scanned << (threadIdx.x ? 0 : top);
}
