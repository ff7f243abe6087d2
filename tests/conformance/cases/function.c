/* Attributes of kernels, and how many of their blocks fit. */
#include "../scene.h"

#define DYNAMIC_LIMIT CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

static void see_attributes(const char *name)
{
    CUfunction function = kernel(name);
    for (int attribute = 0; attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE; attribute++)
        if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS) { /* up to the compiler */
            note(" #%d", attribute);
            GET(int, cuFuncGetAttribute(&out, (CUfunction_attribute)attribute, function));
        }
}

static void see_change(CUfunction function, CUfunction_attribute attribute, int value)
{
    SEE(cuFuncSetAttribute(function, attribute, value));
    GET(int, cuFuncGetAttribute(&out, attribute, function));
}

static void see_blocks(CUfunction function, int threads, size_t shared)
{
    GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, function, threads, shared));
}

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

CASE(attributes_of_a_plain_kernel)
{
    see_attributes("fill");
}

CASE(attributes_with_static_shared_memory)
{
    see_attributes("tiled");
}

CASE(attributes_with_a_thread_bound)
{
    see_attributes("bounded");
}

CASE(attributes_with_a_required_block)
{
    see_attributes("exact");
}

CASE(attributes_with_a_required_cluster)
{
    see_attributes("paired");
}

CASE(attributes_with_bad_arguments)
{
    CUfunction noop = kernel("noop");
    SEE(cuFuncGetAttribute(NULL, 0, noop));
    SEE(cuFuncGetAttribute(OUT(int), 0, NULL));
    SEE(cuFuncGetAttribute(OUT(int), BAD_ENUM, noop));
    SEE(cuFuncSetAttribute(NULL, DYNAMIC_LIMIT, 0));
    SEE(cuFuncSetAttribute(noop, BAD_ENUM, 0));
}

CASE(setting_each_attribute)
{
    CUfunction noop = kernel("noop");
    for (int attribute = 0; attribute <= 15; attribute++)
        SEE(cuFuncSetAttribute(noop, (CUfunction_attribute)attribute, 1));
}

CASE(dynamic_shared_limit)
{
    CUfunction noop = kernel("noop");
    see_change(noop, DYNAMIC_LIMIT, 227 * 1024);
    see_change(noop, DYNAMIC_LIMIT, 227 * 1024 + 1);
    see_change(noop, DYNAMIC_LIMIT, 0);
    see_change(noop, DYNAMIC_LIMIT, -1);
}

CASE(dynamic_shared_limit_beside_static_memory)
{
    CUfunction tiled = kernel("tiled");
    see_change(tiled, DYNAMIC_LIMIT, 211 * 1024);
    see_change(tiled, DYNAMIC_LIMIT, 211 * 1024 + 1);
}

CASE(carveout)
{
    CUfunction noop = kernel("noop");
    static const int values[] = {50, 100, 101, -1, -2, 0};
    for (size_t i = 0; i < COUNT(values); i++)
        see_change(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, values[i]);
}

CASE(changing_a_required_cluster)
{
    see_change(kernel("paired"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4);
    see_change(kernel("noop"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4);
    see_change(kernel("noop"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, -1);
}

CASE(cache_preferences)
{
    CUfunction noop = kernel("noop");
    SEE(cuFuncSetCacheConfig(noop, CU_FUNC_CACHE_PREFER_SHARED));
    SEE(cuFuncSetCacheConfig(noop, 4));
    SEE(cuFuncSetCacheConfig(NULL, 0));
    SEE(cuFuncSetSharedMemConfig(noop, 1));
    SEE(cuFuncSetSharedMemConfig(noop, 3));
}

CASE(occupancy_by_block_size)
{
    CUfunction noop = kernel("noop");
    static const int sizes[] = {1, 32, 64, 65, 96, 128, 200, 256, 672, 673, 1024};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_blocks(noop, sizes[i], 0);
}

CASE(occupancy_by_shared_memory)
{
    CUfunction noop = kernel("noop");
    static const size_t sizes[] = {1, 6272, 6273, 10000, 16 * KIB, 32 * KIB, 48 * KIB, 48 * KIB + 1, MIB};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_blocks(noop, 32, sizes[i]);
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
