/* What a launch may ask for: its flags, shared memory and clusters, and how many blocks fit at once. */
#include <limits.h>

#include "api/kernel/launch.h"
#include "api/stream/stream.h"

enum {
    SHARED_WITHOUT_OPT_IN = 48 * 1024
};

cushim_status cushim_launch_check_config(const char *call, const cushim_launch_config *config)
{
    if (!cushim_launch_reserved_is_zero(config))
        return cushim_fail_reserved(call, "cushim_launch_config");
    if (config->flags & ~(unsigned)CUSHIM_LAUNCH_COOPERATIVE)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the flags are %#x: pass 0 or CUSHIM_LAUNCH_COOPERATIVE",
                           config->flags);
    if (config->block.x == 0)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "block.x is 0: a block has at least 1 thread");
    if (config->cluster.x == 0 && cushim_launch_names_cluster(config))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "cluster.x is 0, but its y or z is not: set x to 1 or more, or zero them all");
    return CUSHIM_OK;
}

bool cushim_launch_needs_cluster(const cushim_kernel *kernel, const cushim_launch_config *config)
{
    if (!cushim_launch_names_cluster(config))
        return false;
    return cushim_dim_volume(config->cluster) > 1 ||
           (CU_HAS(cuLaunchKernelEx) &&
            cushim_gpu_attribute_or(kernel->device->gpu, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 0));
}

void cushim_launch_extend(const cushim_launch_config *config, struct cushim_extended_launch *extended)
{
    cushim_dim grid = cushim_dim_whole(config->grid), block = cushim_dim_whole(config->block);
    cushim_dim cluster = cushim_dim_whole(config->cluster);
    extended->attributes[0] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {cluster.x, cluster.y, cluster.z}};
    extended->attributes[1] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    extended->config = (CUlaunchConfig){
        .gridDimX = grid.x,
        .gridDimY = grid.y,
        .gridDimZ = grid.z,
        .blockDimX = block.x,
        .blockDimY = block.y,
        .blockDimZ = block.z,
        .sharedMemBytes = config->shared_bytes,
        .hStream = config->stream,
        .attrs = extended->attributes,
        .numAttrs = config->flags & CUSHIM_LAUNCH_COOPERATIVE ? 2 : 1,
    };
}

cushim_status cushim_gpu_most_shared(const char *call, CUdevice gpu, int *most)
{
    cushim_status status =
        CUSHIM_CALL(call, cuDeviceGetAttribute, most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, gpu);
    *most = *most > SHARED_WITHOUT_OPT_IN ? *most : SHARED_WITHOUT_OPT_IN;
    return status;
}

/* Always opts in to the GPU's maximum, so that threads that race here all set the same value. That costs no occupancy,
 * which depends on what each launch asks for. */
static cushim_status opt_in(const char *call, const cushim_kernel *kernel, unsigned shared_bytes, int static_bytes,
                            int *allowed)
{
    int most = 0;
    cushim_status status = cushim_gpu_most_shared(call, kernel->device->gpu, &most);
    if (status != CUSHIM_OK)
        return status;
    *allowed = most - static_bytes;
    if ((long long)shared_bytes > *allowed)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "kernel \"%s\" would have %u bytes of dynamic and %d of static shared memory, but GPU %d "
                           "gives a block at most %d: lower shared_bytes to %d",
                           kernel->name, shared_bytes, static_bytes, kernel->device->gpu, most, *allowed);
    return CUSHIM_CALL(call, cuFuncSetAttribute, kernel->native, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                       *allowed);
}

cushim_status cushim_kernel_allow_shared(const char *call, cushim_kernel *kernel, unsigned shared_bytes)
{
    unsigned known = atomic_load_explicit(&kernel->shared_allowed, memory_order_acquire);
    if (shared_bytes <= known)
        return CUSHIM_OK;
    int static_bytes = 0;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuFuncGetAttribute, &static_bytes,
                                                CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->native);
    int allowed = SHARED_WITHOUT_OPT_IN - static_bytes;
    if (status == CUSHIM_OK && (long long)shared_bytes > allowed)
        status = opt_in(call, kernel, shared_bytes, static_bytes, &allowed);
    /* If another thread wins this race, the only cost is that a later launch may ask the driver again. */
    if (status == CUSHIM_OK)
        atomic_compare_exchange_strong(&kernel->shared_allowed, &known, (unsigned)allowed);
    return status;
}

static cushim_status check_block(const char *call, const cushim_kernel *kernel, const cushim_launch_config *config)
{
    int most = INT_MAX;
    cushim_status status =
        CUSHIM_CALL_OPTIONAL(call, cuFuncGetAttribute, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->native);
    if (status != CUSHIM_OK || cushim_dim_volume(config->block) <= (unsigned)most)
        return status;
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "a block of %llu threads is more than the %d that kernel \"%s\" can have: use smaller blocks",
                       cushim_dim_volume(config->block), most, kernel->name);
}

/* If the kernel needs a cluster and was given none, @p cluster is all zero, and the driver refuses it. */
static cushim_status count_in_clusters(const char *call, const cushim_kernel *kernel,
                                       const cushim_launch_config *config, cushim_dim cluster, unsigned *count)
{
    cushim_launch_config one_cluster = *config;
    one_cluster.cluster = cluster;
    one_cluster.grid = cluster.x ? cluster : (cushim_dim){.x = 1};
    one_cluster.flags = 0;
    struct cushim_extended_launch extended;
    cushim_launch_extend(&one_cluster, &extended);
    extended.config.numAttrs = cluster.x != 0;
    int clusters = 0;
    cushim_status status = CUSHIM_CALL(call, cuOccupancyMaxActiveClusters, &clusters, kernel->native, &extended.config);
    if (status == CUSHIM_OK)
        *count = (unsigned)clusters *
                 (cushim_kernel_counts_clusters(kernel, config) ? 1 : (unsigned)cushim_dim_volume(cluster));
    return cushim_launch_explain(status, kernel, &one_cluster);
}

/* A launch gets the multiprocessors of its stream's context. A green context has only some of the GPU's. */
static cushim_status count_multiprocessors(const char *call, const cushim_device *device, cushim_stream stream,
                                           int *count)
{
    CUcontext context = NULL;
    if (cushim_stream_is_default(stream) || CU(cuStreamGetCtx)(stream, &context) != CUDA_SUCCESS)
        context = device->context;
    CUdevResource resource = {0};
    if (CU(cuCtxGetDevResource)(context, &resource, CU_DEV_RESOURCE_TYPE_SM) != CUDA_SUCCESS || !resource.sm.smCount)
        return CUSHIM_CALL(call, cuDeviceGetAttribute, count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device->gpu);
    *count = (int)resource.sm.smCount;
    return CUSHIM_OK;
}

/* Counts the blocks that fit at once, or the clusters if the kernel's grid counts clusters. */
static cushim_status count_resident(const char *call, const cushim_kernel *kernel, const cushim_launch_config *config,
                                    unsigned *count)
{
    cushim_status status = check_block(call, kernel, config);
    if (status != CUSHIM_OK)
        return status;
    if (cushim_launch_needs_cluster(kernel, config))
        return count_in_clusters(call, kernel, config, config->cluster, count);
    cushim_dim fixed = cushim_kernel_fixed_cluster(kernel);
    if (fixed.x != 0 || (CU_HAS(cuOccupancyMaxActiveClusters) &&
                         cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)))
        return count_in_clusters(call, kernel, config, fixed.x ? fixed : (cushim_dim){0}, count);
    int each = 0, multiprocessors = 0;
    status = CUSHIM_CALL(call, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel->native,
                         (int)cushim_dim_volume(config->block), config->shared_bytes);
    if (status == CUSHIM_OK)
        status = count_multiprocessors(call, kernel->device, config->stream, &multiprocessors);
    if (status == CUSHIM_OK)
        *count = (unsigned)each * (unsigned)multiprocessors;
    return status;
}

/* last_fit caches a count of resident blocks in its lower half, under this key in its upper half: the block's size and
 * its shared memory. Returns 0 if the configuration cannot be packed into a key. */
static unsigned long long fit_key(const cushim_launch_config *config)
{
    unsigned long long threads = cushim_dim_volume(config->block);
    if (cushim_launch_names_cluster(config) || threads >= 1 << 12 || config->shared_bytes >= 1 << 20)
        return 0;
    return (threads << 20 | config->shared_bytes) << 32;
}

cushim_status cushim_launch_check_fit(const char *call, cushim_kernel *kernel, const cushim_launch_config *config)
{
    unsigned long long wanted = cushim_dim_volume(config->grid), key = fit_key(config);
    unsigned long long last = atomic_load_explicit(&kernel->last_fit, memory_order_relaxed);
    if (key != 0 && last >> 32 == key >> 32 && wanted <= (uint32_t)last)
        return CUSHIM_OK;
    if (!CU_HAS(cuOccupancyMaxActiveBlocksPerMultiprocessor))
        return CUSHIM_OK;
    if (!cushim_gpu_attribute_or(kernel->device->gpu, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1))
        return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                           "GPU %d has no cooperative launch: split the kernel where its blocks wait for each other",
                           kernel->device->gpu);

    unsigned blocks = 0;
    cushim_status status = count_resident(call, kernel, config, &blocks);
    if (status != CUSHIM_OK)
        return status;
    atomic_store_explicit(&kernel->last_fit, key | blocks, memory_order_relaxed);
    if (wanted <= blocks)
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "a cooperative grid must be resident all at once, and GPU %d holds %u such blocks of kernel "
                       "\"%s\", not %llu: size the grid with cushim_kernel_max_blocks",
                       kernel->device->gpu, blocks, kernel->name, wanted);
}

cushim_status cushim_launch_check_fit_afresh(const char *call, cushim_kernel *kernel,
                                             const cushim_launch_config *config)
{
    atomic_store_explicit(&kernel->last_fit, 0, memory_order_relaxed);
    return cushim_launch_check_fit(call, kernel, config);
}

cushim_status cushim_kernel_max_blocks(cushim_kernel *kernel, const cushim_launch_config *config,
                                       unsigned *resident_at_once)
{
    if (!resident_at_once)
        return cushim_fail_null(__func__, "the output");
    *resident_at_once = 0;
    if (!kernel || !config)
        return cushim_fail_null(__func__, kernel ? "the configuration" : "the kernel");
    struct cushim_scope scope = {0};
    cushim_status status = cushim_launch_check_config(__func__, config);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, kernel->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_kernel_allow_shared(__func__, kernel, config->shared_bytes);
    if (status == CUSHIM_OK)
        status = count_resident(__func__, kernel, config, resident_at_once);
    cushim_leave(&scope);
    return status;
}
