/* The calls that ask how many of a kernel's blocks or clusters the GPU holds at once. */
#include "mock/base/lock.h"
#include "mock/code/capacity.h"
#include "mock/code/launch.h"
#include "mock/code/library.h"
#include "mock/queue/stream.h"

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
