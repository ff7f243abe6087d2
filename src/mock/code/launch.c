#include "mock/code/launch.h"

#include <limits.h>
#include <string.h>

#include "mock/base/log.h"
#include "mock/code/capacity.h"
#include "mock/code/library.h"
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

static bool is_within(cushim_dim dim, unsigned x, unsigned y, unsigned z)
{
    return dim.x && dim.y && dim.z && dim.x <= x && dim.y <= y && dim.z <= z;
}

static bool is_same(cushim_dim a, cushim_dim b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

CUresult cushim_mock_settle_cluster(const struct function *function, struct launch *launch)
{
    const int *sizes = &function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    cushim_dim none = {0, 0, 0}, required = {(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
    if (is_same(launch->cluster, none))
        launch->cluster = required;
    cushim_dim cluster = launch->cluster, grid = launch->grid;
    if (is_same(cluster, none))
        return function->facts->explicit_cluster ? CUDA_ERROR_INVALID_CLUSTER_SIZE : CUDA_SUCCESS;
    size_t most =
        function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    launch->counts_clusters = function->facts->blocks_are_clusters;
    if ((is_same(required, none) || is_same(required, cluster)) && cluster.x && cluster.y && cluster.z &&
        volume(cluster) <= most &&
        (launch->counts_clusters || (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0)))
        return CUDA_SUCCESS;
    return cushim_mock_log(CUDA_ERROR_INVALID_CLUSTER_SIZE,
                           "a cluster of %u x %u x %u blocks does not suit this kernel and grid", cluster.x, cluster.y,
                           cluster.z);
}

CUresult cushim_mock_check_block(const struct function *function, cushim_dim block)
{
    const uint32_t *required = function->facts->required_threads;
    size_t threads = volume(block);
    if (!is_within(block, MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64) || threads > MAX_BLOCK_THREADS)
        return cushim_mock_log(CUDA_ERROR_INVALID_VALUE, "the block is empty or too large");
    /* The driver accepts a block of one thread, whatever size the kernel requires. */
    ARGUMENT(!required[0] || threads == 1 || is_same(block, (cushim_dim){required[0], required[1], required[2]}));
    REQUIRE(threads <= (size_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
            function->facts->max_threads[0] ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    return CUDA_SUCCESS;
}

static CUresult check_limits(const struct function *function, struct launch *launch)
{
    const int *attributes = function->attributes;
    size_t threads = volume(launch->block);
    if (!is_within(launch->grid, INT_MAX, 65535, 65535))
        return cushim_mock_log(CUDA_ERROR_INVALID_VALUE, "the grid is empty or too large");
    TRY(cushim_mock_check_block(function, launch->block));
    REQUIRE(!launch->cooperative || volume(launch->grid) <= (size_t)cushim_mock_blocks_per_processor(
                                                                function, threads, launch->shared_bytes) *
                                                                launch->processors,
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    if (launch->shared_bytes > (unsigned)attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES])
        return cushim_mock_log(CUDA_ERROR_INVALID_VALUE,
                               "the kernel is allowed %d bytes of dynamic shared memory, not %u",
                               attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES], launch->shared_bytes);
    TRY(cushim_mock_settle_cluster(function, launch));
    REQUIRE(!launch->cooperative || !launch->cluster.x ||
                volume(launch->grid) / (launch->counts_clusters ? 1 : volume(launch->cluster)) <=
                    cushim_mock_resident_clusters(function, launch),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

static CUresult read_extra(void **extra, const void **buffer, size_t *size)
{
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        ARGUMENT(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1]));
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *buffer = extra[1];
        else
            *size = *(const size_t *)extra[1];
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_plan_launch(struct context *context, struct launch launch, void **params, void **extra,
                                 struct work **work)
{
    struct function *function;
    const void *buffer = NULL;
    size_t buffer_size = 0;
    TRY(cushim_mock_function_in(context, launch.function, &function));
    HANDLE(function->object.context == context);
    launch.function = function->object.handle;
    launch.processors = launch.processors ? launch.processors : PROCESSOR_COUNT;
    TRY(check_limits(function, &launch));

    const cushim_code_kernel *facts = function->facts;
    ARGUMENT(!params || !extra);
    TRY(read_extra(extra, &buffer, &buffer_size));
    ARGUMENT(!facts->param_count || params || (buffer && buffer_size));
    REQUIRE(buffer_size <= facts->param_bytes, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    for (size_t i = 0; params && i < facts->param_count; i++)
        ARGUMENT(params[i]);

    ALLOCATED(*work = cushim_mock_new_work(&cushim_mock_kernel_work, &launch, facts->param_bytes));
    memset((*work)->payload, 0, facts->param_bytes);
    if (buffer)
        memcpy((*work)->payload, buffer, buffer_size);
    for (size_t i = 0; params && i < facts->param_count; i++)
        memcpy((*work)->payload + facts->params[i].offset, params[i], facts->params[i].size);
    return CUDA_SUCCESS;
}

static bool has_what_it_needs(CUfunction handle, void **params, void **extra)
{
    const struct function *function = cushim_mock_find(KIND_FUNCTION, handle);
    return function && (params || extra || !function->facts->param_count);
}

static void leave_values_in_function(const struct work *work)
{
    const struct launch *launch = work->details;
    struct function *function = cushim_mock_find(KIND_FUNCTION, launch->function);
    function->block = launch->block;
    function->shared_bytes = launch->shared_bytes;
    function->argument_bytes = function->facts->param_bytes;
    memcpy(function->arguments, work->payload, function->argument_bytes);
}

static CUresult submit(struct launch launch, CUstream handle, void **params, void **extra)
{
    struct stream *stream;
    struct work *work;
    TRY(cushim_mock_open_stream(handle, &stream));
    launch.processors = cushim_mock_processors_of(cushim_mock_green_of(stream));
    CUresult planned = cushim_mock_plan_launch(stream->context, launch, params, extra, &work);
    /* A launch that breaks a limit invalidates a capture. One that lacks its kernel or its arguments does not. */
    if (planned != CUDA_SUCCESS)
        return has_what_it_needs(launch.function, params, extra) ? cushim_mock_spoil_capture(stream, planned) : planned;
    leave_values_in_function(work);
    return cushim_mock_submit(stream, work);
}

CUresult cushim_mock_cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                    CUstream stream, void **params, void **extra)
{
    struct launch launch = {.function = function,
                            .grid = {grid_x, grid_y, grid_z},
                            .block = {block_x, block_y, block_z},
                            .shared_bytes = shared_bytes};
    return submit(launch, stream, params, extra);
}

CUresult cushim_mock_cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                               unsigned block_x, unsigned block_y, unsigned block_z,
                                               unsigned shared_bytes, CUstream stream, void **params)
{
    struct launch launch = {.function = function,
                            .grid = {grid_x, grid_y, grid_z},
                            .block = {block_x, block_y, block_z},
                            .shared_bytes = shared_bytes,
                            .cooperative = true};
    return submit(launch, stream, params, NULL);
}

CUresult cushim_mock_read_launch_config(const CUlaunchConfig *config, CUfunction function, struct launch *launch)
{
    ARGUMENT(config && (config->attrs || !config->numAttrs));
    *launch = (struct launch){.function = function,
                              .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                              .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                              .shared_bytes = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        ARGUMENT((unsigned)attribute->id <= LAST_LAUNCH_ATTRIBUTE &&
                 attribute->id != CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY);
        HANDLE(attribute->id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
               cushim_mock_find(KIND_EVENT, attribute->value.programmaticEvent.event));
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch->cooperative = attribute->value.cooperative;
        else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
            launch->priority = attribute->value.priority;
        else if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch->cluster = (cushim_dim){attribute->value.clusterDim.x, attribute->value.clusterDim.y,
                                           attribute->value.clusterDim.z};
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params, void **extra)
{
    struct launch launch;
    TRY(cushim_mock_read_launch_config(config, function, &launch));
    return submit(launch, config->hStream, params, extra);
}
