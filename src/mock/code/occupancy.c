/* How many of a kernel's blocks the GPU holds at once. */
#include "mock/code/module.h"

enum {
    WARP = 32,
    PROCESSOR_WARPS = 64,
    PROCESSOR_BLOCKS = 32,
    PROCESSOR_BLOCKS_IN_CLUSTERS = 8,
    PROCESSOR_REGISTERS = 65536,
    PROCESSOR_SHARED = 228 * 1024,
    RESERVED_SHARED = 1024
};

static int warps_by_registers(int registers)
{
    /* Each quarter of a processor has its own registers, and hands them to warps 256 at a time. */
    return 4 * (int)(PROCESSOR_REGISTERS / 4 / round_up((size_t)registers * WARP, 256));
}

int cushim_mock_most_threads(const cushim_code_kernel *facts, int registers)
{
    const uint32_t *bound = facts->max_threads;
    size_t most = smaller(MAX_BLOCK_THREADS, (size_t)warps_by_registers(registers) * WARP);
    return (int)(bound[0] ? smaller(most, (size_t)bound[0] * bound[1] * bound[2]) : most);
}

/* A processor splits its cache in one of a few ways: the least that meets the preference and holds a block. */
static size_t shared_capacity(const struct function *function, size_t block)
{
    static const size_t splits[] = {8, 16, 32, 64, 100, 132, 164, 196};
    int percent = function->attributes[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT];
    static const int preferred[] = {[CU_FUNC_CACHE_PREFER_NONE] = 100,
                                    [CU_FUNC_CACHE_PREFER_SHARED] = 100,
                                    [CU_FUNC_CACHE_PREFER_L1] = 0,
                                    [CU_FUNC_CACHE_PREFER_EQUAL] = 50};
    if (percent < 0)
        percent = preferred[function->cache_config ? function->cache_config : function->object.context->cache_config];
    for (size_t i = 0; i < COUNT(splits); i++) {
        if (splits[i] * KIB >= larger(block, (size_t)percent * PROCESSOR_SHARED / 100))
            return splits[i] * KIB;
    }
    return PROCESSOR_SHARED;
}

int cushim_mock_blocks_per_processor(const struct function *function, size_t threads, size_t dynamic_shared)
{
    const int *attributes = function->attributes;
    /* Here a kernel's limit counts only where it is above the default, though a launch is held to a lower one. */
    size_t allowed = larger((size_t)attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
                            DEFAULT_SHARED_BYTES - smaller(function->facts->shared_bytes, DEFAULT_SHARED_BYTES));
    if (!threads || threads > MAX_BLOCK_THREADS || dynamic_shared > allowed)
        return 0;
    size_t warps = smaller(PROCESSOR_WARPS, (size_t)warps_by_registers(attributes[CU_FUNC_ATTRIBUTE_NUM_REGS]));
    size_t shared = round_up(function->facts->shared_bytes + dynamic_shared + RESERVED_SHARED, 128);
    return (int)smaller(smaller(PROCESSOR_BLOCKS, warps * WARP / round_up(threads, WARP)),
                        shared_capacity(function, shared) / shared);
}

size_t cushim_mock_clusters_at_once(size_t cluster_blocks, size_t blocks_each, size_t processors)
{
    /* A cluster lies within one group of processors. The 8 that are in none take only clusters of 1 or 2. */
    static const size_t groups[] = {18, 18, 16, 16, 16, 16, 16, 8};
    if (cluster_blocks <= 2 || processors < PROCESSOR_COUNT)
        return blocks_each * processors / cluster_blocks;
    size_t clusters = 0;
    for (size_t i = 0; i < COUNT(groups); i++)
        clusters += groups[i] >= cluster_blocks ? blocks_each * groups[i] / cluster_blocks : 0;
    return clusters;
}

size_t cushim_mock_resident_clusters(const struct function *function, const struct launch *launch)
{
    size_t blocks = (size_t)cushim_mock_blocks_per_processor(function, volume(launch->block), launch->shared_bytes);
    return launch->cluster.x
               ? cushim_mock_clusters_at_once(volume(launch->cluster), smaller(blocks, PROCESSOR_BLOCKS_IN_CLUSTERS),
                                              launch->processors)
               : 0;
}

static CUresult find_for_occupancy(CUfunction handle, struct function **function)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    return cushim_mock_function_in(context, handle, function);
}

CUresult cushim_mock_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle, int threads,
                                                                          size_t dynamic_shared, unsigned flags)
{
    struct function *function;
    TRY(find_for_occupancy(handle, &function));
    ARGUMENT(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks = cushim_mock_blocks_per_processor(function, (size_t)threads, dynamic_shared);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                                 size_t dynamic_shared)
{
    return cushim_mock_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, dynamic_shared,
                                                                            0);
}

struct shared_query {
    CUoccupancyB2DSize ask;
    int threads;
    size_t answer;
};

static void ask_for_shared(void *pointer)
{
    struct shared_query *query = pointer;
    query->answer = query->ask(query->threads);
}

CUresult cushim_mock_cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction handle,
                                                               CUoccupancyB2DSize ask, size_t dynamic_shared, int limit,
                                                               unsigned flags)
{
    struct function *function;
    TRY(find_for_occupancy(handle, &function));
    ARGUMENT(grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    int most = function->attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK], best = 0;
    limit = limit && limit < most ? limit : most;
    *grid = *block = 0;
    for (int size = (int)round_up((size_t)limit, WARP); size > 0; size -= WARP) {
        struct shared_query query = {ask, size < limit ? size : limit, dynamic_shared};
        if (ask) {
            cushim_mock_call_back(ask_for_shared, &query);
            TRY(find_for_occupancy(handle, &function));
        }
        int blocks = cushim_mock_blocks_per_processor(function, (size_t)query.threads, query.answer);
        if (blocks * query.threads > best) {
            best = blocks * query.threads;
            *grid = blocks * PROCESSOR_COUNT;
            *block = query.threads;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                                      CUoccupancyB2DSize ask, size_t dynamic_shared, int limit)
{
    return cushim_mock_cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, ask, dynamic_shared, limit, 0);
}

CUresult cushim_mock_cuOccupancyAvailableDynamicSMemPerBlock(size_t *size, CUfunction handle, int blocks, int threads)
{
    struct function *function;
    TRY(find_for_occupancy(handle, &function));
    ARGUMENT(size && blocks > 0 && threads > 0 &&
             blocks <= cushim_mock_blocks_per_processor(function, (size_t)threads, 0));
    size_t each = (size_t)(PROCESSOR_SHARED / blocks / 128) * 128 - function->facts->shared_bytes;
    *size = smaller(each, (size_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuOccupancyMaxPotentialClusterSize(int *size, CUfunction handle, const CUlaunchConfig *config)
{
    struct function *function;
    TRY(find_for_occupancy(handle, &function));
    ARGUMENT(size && config);
    *size =
        function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuOccupancyMaxActiveClusters(int *clusters, CUfunction handle, const CUlaunchConfig *config)
{
    struct function *function;
    struct launch launch;
    TRY(find_for_occupancy(handle, &function));
    ARGUMENT(clusters);
    TRY(cushim_mock_read_launch_config(config, handle, &launch));
    ARGUMENT(volume(launch.grid));
    TRY(cushim_mock_settle_cluster(function, &launch));
    const struct stream *stream = cushim_mock_find(KIND_STREAM, config->hStream);
    launch.processors = cushim_mock_processors_of(stream ? stream->green : cushim_mock_current_green());
    *clusters = (int)cushim_mock_resident_clusters(function, &launch);
    return CUDA_SUCCESS;
}
