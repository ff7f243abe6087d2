/* How many blocks of a kernel fit on a multiprocessor. */
#include "scene_function.h"

static void see_best_size(CUfunction function, CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    int blocks, threads, multiprocessors;
    MUST(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    if (SEE(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, shared_for, shared, limit)) == CUDA_SUCCESS)
        note(":%dx%d", blocks / multiprocessors, threads);
}

static size_t shared_for_each_thread(int threads)
{
    return (size_t)threads * 128;
}

CASE(occupancy_by_block_size)
{
    CUfunction noop = kernel("noop");
    static const int sizes[] = {1, 32, 64, 65, 96, 128, 200, 256, 672, 673, 1024};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_blocks(noop, sizes[i], 0);
}

CASE(occupancy_by_block_size_in_and_out_of_range)
{
    CUfunction function = kernel("noop");
    see_blocks(function, 1, 0);
    see_blocks(function, 97, 0);
    see_blocks(function, 700, 0);
    see_blocks(function, 1025, 0);
    see_blocks(function, 0, 0);
}

CASE(occupancy_by_shared_memory)
{
    CUfunction noop = kernel("noop");
    static const size_t sizes[] = {1, 6272, 6273, 10000, 16 * KIB, 32 * KIB, 48 * KIB, 48 * KIB + 1, MIB};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_blocks(noop, 32, sizes[i]);
}

CASE(occupancy_of_each_kernel_by_shared_memory)
{
    see_blocks(kernel("noop"), 64, 10000);
    see_blocks(kernel("noop"), 64, 48 * KIB);
    see_blocks(kernel("tiled"), 64, 5000);
    see_blocks(kernel("bounded"), 256, 0);
}

CASE(occupancy_at_odd_sizes)
{
    CUfunction fill = kernel("fill");
    for (int threads = 33; threads < 1024; threads += 157)
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, fill, threads, (size_t)(1024 - threads) * 37));
}

CASE(occupancy_after_opting_in)
{
    CUfunction noop = kernel("noop");
    MUST(cuFuncSetAttribute(noop, DYNAMIC_LIMIT, 227 * 1024));
    see_blocks(noop, 32, 64 * KIB);
    see_blocks(noop, 32, 113 * KIB);
    see_blocks(noop, 32, 113 * KIB + 1);
    see_blocks(noop, 32, 227 * KIB);
    see_blocks(noop, 32, 228 * KIB);
}

CASE(occupancy_of_constrained_kernels)
{
    see_blocks(kernel("tiled"), 32, 0);
    see_blocks(kernel("tiled"), 32, 32 * KIB);
    see_blocks(kernel("tiled"), 32, 33 * KIB);
    see_blocks(kernel("bounded"), 128, 0);
    see_blocks(kernel("bounded"), 256, 0);
    see_blocks(kernel("exact"), 32, 0);
}

CASE(occupancy_follows_the_carveout)
{
    CUfunction noop = kernel("noop");
    for (int percent = 0; percent <= 100; percent += 25) {
        MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 64, 12000));
    }
}

CASE(occupancy_with_a_carveout)
{
    CUfunction function = kernel("noop");
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, 25);
    see_blocks(function, 64, 8 * KIB);
    see_blocks(function, 64, 0);
}

CASE(occupancy_at_each_carveout)
{
    CUfunction noop = kernel("noop");
    static const int percents[] = {1, 3, 4, 7, 8, 14, 15, 28, 29, 43, 44, 57, 58, 71, 72, 85, 86};
    for (size_t i = 0; i < COUNT(percents); i++) {
        MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percents[i]));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 32, 6144));
    }
    for (int preference = 0; preference <= 3; preference++) {
        noop = kernel("noop");
        MUST(cuFuncSetCacheConfig(noop, (CUfunc_cache)preference));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 32, 6144));
    }
}

CASE(occupancy_with_bad_arguments)
{
    CUfunction noop = kernel("noop");
    see_blocks(noop, 0, 0);
    see_blocks(noop, -1, 0);
    see_blocks(noop, 1025, 0);
    see_blocks(NULL, 32, 0);
    SEE(cuOccupancyMaxActiveBlocksPerMultiprocessor(NULL, noop, 32, 0));
    for (unsigned flags = 1; flags <= 2; flags++)
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&out, noop, 128, 0, flags));
}

CASE(best_block_size)
{
    CUfunction noop = kernel("noop");
    see_best_size(noop, NULL, 0, 0);
    see_best_size(noop, NULL, 0, 100);
    see_best_size(noop, NULL, 0, 800);
    see_best_size(noop, NULL, 0, 5000);
    see_best_size(noop, NULL, 40 * KIB, 0);
    see_best_size(noop, shared_for_each_thread, 0, 0);
    see_best_size(kernel("bounded"), NULL, 0, 0);
}

CASE(suggested_block_sizes)
{
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, 0, 300));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("bounded"), NULL, 0, 0));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, MIB, 0));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, 0, -1));
}

CASE(best_block_size_with_bad_arguments)
{
    CUfunction noop = kernel("noop");
    see_best_size(noop, NULL, 0, -1);
    see_best_size(noop, NULL, MIB, 0);
    see_best_size(NULL, NULL, 0, 0);
    SEE(cuOccupancyMaxPotentialBlockSize(NULL, OUT(int), noop, NULL, 0, 0));
    SEE(cuOccupancyMaxPotentialBlockSize(OUT(int), NULL, noop, NULL, 0, 0));
}

CASE(shared_memory_available_to_each_block)
{
    CUfunction noop = kernel("noop");
    static const int blocks[] = {0, 1, 4, 8, 16, 17};
    for (size_t i = 0; i < COUNT(blocks); i++)
        GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, noop, blocks[i], 128));
}

CASE(shared_memory_left_per_block)
{
    CUfunction function = kernel("noop");
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 8, 128));
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 1, 128));
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 3, 1024));
}
