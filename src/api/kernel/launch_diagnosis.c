/* Saying why the driver refused a launch. If the driver does not report a limit, that limit is not blamed. */
#include "api/kernel/launch.h"
#include "api/stream/stream.h"

enum {
    PORTABLE_CLUSTER_BLOCKS = 8
};

/* The attributes for the largest y and z are numbered right after @p most_x. */
static void blame_extent(const char *what, cushim_dim dim, CUdevice gpu, CUdevice_attribute most_x)
{
    const unsigned extents[] = {dim.x, dim.y, dim.z};
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned most = (unsigned)cushim_gpu_attribute_or(gpu, (CUdevice_attribute)(most_x + axis), 0);
        if (most != 0 && extents[axis] > most)
            cushim_fail_append(": %s.%c is %u, and the GPU allows %u: lower it", what, "xyz"[axis], extents[axis],
                               most);
    }
}

static void blame_threads(const cushim_kernel *kernel, cushim_dim block)
{
    unsigned long long threads = cushim_dim_volume(block);
    unsigned gpu_most =
        (unsigned)cushim_gpu_attribute_or(kernel->device->gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0);
    unsigned kernel_most = cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (kernel_most != 0 && kernel_most < gpu_most && threads > kernel_most)
        cushim_fail_append(": a block has %llu threads, and the kernel's registers or launch bounds allow %u: use "
                           "smaller blocks",
                           threads, kernel_most);
    else if (gpu_most != 0 && threads > gpu_most)
        cushim_fail_append(": a block has %llu threads, and the GPU allows %u: use smaller blocks", threads, gpu_most);
    else
        blame_extent("block", block, kernel->device->gpu, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
}

static void blame_cluster(const cushim_kernel *kernel, const cushim_launch_config *config)
{
    if (!CU_HAS(cuLaunchKernelEx))
        return;
    cushim_dim given = cushim_dim_whole(config->cluster), grid = cushim_dim_whole(config->grid);
    cushim_dim fixed = cushim_kernel_fixed_cluster(kernel);
    if (fixed.x != 0) {
        bool differs = given.x != 0 && (given.x != fixed.x || given.y != fixed.y || given.z != fixed.z);
        if (differs || (!cushim_dim_divides(fixed, grid) && !cushim_kernel_counts_clusters(kernel, config)))
            cushim_fail_append(": it was compiled for clusters of %u x %u x %u: use those, and a grid made of them",
                               fixed.x, fixed.y, fixed.z);
    } else if (given.x == 0 && cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET)) {
        cushim_fail_append(": it runs only in clusters: set the cluster");
    } else if (cushim_dim_volume(given) > PORTABLE_CLUSTER_BLOCKS &&
               !cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)) {
        cushim_fail_append(": a cluster has %llu blocks, and %d is the portable limit: use smaller clusters",
                           cushim_dim_volume(given), PORTABLE_CLUSTER_BLOCKS);
    }
}

static bool is_about_the_configuration(cushim_status status)
{
    return status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           status == CUDA_ERROR_INVALID_CLUSTER_SIZE || status == CUDA_ERROR_NOT_SUPPORTED;
}

cushim_status cushim_launch_explain(cushim_status status, const cushim_kernel *kernel,
                                    const cushim_launch_config *config)
{
    if (status <= CUSHIM_OK)
        return status;
    cushim_fail_append(" (kernel \"%s\")", kernel->name);
    cushim_stream_explain(status, kernel->device, config->stream);
    if (!is_about_the_configuration(status))
        return status;
    CUdevice gpu = kernel->device->gpu;
    if (cushim_dim_volume(config->cluster) > 1 &&
        !cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1)) {
        cushim_fail_append(": GPU %d has no clusters, which came with sm_90: zero the cluster", gpu);
        return CUSHIM_ERROR_UNSUPPORTED;
    }
    blame_threads(kernel, config->block);
    blame_extent("grid", config->grid, gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
    blame_cluster(kernel, config);
    return status;
}
