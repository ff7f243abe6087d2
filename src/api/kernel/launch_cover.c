/* Choosing the block and the grid for a number of threads. */
#include <limits.h>

#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/kernel/launch.h"

/* The values of a kernel's required_row that are not a number of threads. */
enum {
    NOT_ASKED,
    ANY_ROW = -1,
    NO_ROW = -2
};

/* No attribute shows the block that a kernel requires (.reqntid), but a graph refuses a node that has another. */
struct trial {
    CUgraph graph;
    CUDA_KERNEL_NODE_PARAMS_v1 node;
};

static cushim_status try_row(const char *call, struct trial *trial, int threads, bool *accepted)
{
    trial->node.blockDimX = (unsigned)threads;
    CUresult result = CU(cuGraphAddKernelNode)(&(CUgraphNode){0}, trial->graph, NULL, 0, &trial->node);
    *accepted = result != CUDA_ERROR_INVALID_VALUE;
    /* The node names no cluster, which some kernels need. */
    if (*accepted && result != CUDA_ERROR_INVALID_CLUSTER_SIZE)
        return cushim_checked(call, "cuGraphAddKernelNode", result);
    cushim_driver_log_skip();
    return CUSHIM_OK;
}

/* A block of 1 shows nothing, since every kernel accepts it. */
static cushim_status find_row(const char *call, struct trial *trial, int most, int *row)
{
    bool accepted = false;
    cushim_status status = CUSHIM_OK;
    int threads = most;
    for (; threads > 1 && (status = try_row(call, trial, threads, &accepted)) == CUSHIM_OK && !accepted; threads--)
        continue;
    *row = accepted ? threads : NO_ROW;
    if (status == CUSHIM_OK && threads == most && (status = try_row(call, trial, most - 1, &accepted)) == CUSHIM_OK)
        *row = accepted ? ANY_ROW : most;
    return status;
}

static cushim_status ask_for_required_row(const char *call, const cushim_kernel *kernel, int *row)
{
    int most = 0;
    *row = ANY_ROW;
    cushim_status status =
        CUSHIM_CALL(call, cuFuncGetAttribute, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->native);
    if (status != CUSHIM_OK || most <= 2 || !kernel->knows_params)
        return status;
    /* After the list come the zeros that every parameter is given. */
    void **values = calloc(1, kernel->param_count * sizeof *values + CUSHIM_MOST_ARGUMENTS);
    if (!values)
        return cushim_fail_memory(call);
    for (size_t i = 0; i < kernel->param_count; i++)
        values[i] = values + kernel->param_count;
    cushim_dim grid = cushim_dim_whole(cushim_kernel_fixed_cluster(kernel));
    struct trial trial = {
        .node = {kernel->native, grid.x ? grid.x : 1, grid.y, grid.z, 1, 1, 1, .kernelParams = values}};
    status = CUSHIM_CALL(call, cuGraphCreate, &trial.graph, 0);
    if (status == CUSHIM_OK) {
        status = find_row(call, &trial, most, row);
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuGraphDestroy, trial.graph));
    }
    free(values);
    return status;
}

static cushim_status choose_block(const char *call, cushim_kernel *kernel, cushim_launch_config *config)
{
    int row = atomic_load_explicit(&kernel->required_row, memory_order_relaxed);
    cushim_status status = row == NOT_ASKED ? ask_for_required_row(call, kernel, &row) : CUSHIM_OK;
    if (status != CUSHIM_OK)
        return status;
    atomic_store_explicit(&kernel->required_row, row, memory_order_relaxed);
    if (row == NO_ROW)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "kernel \"%s\" requires a block of several rows, or of one thread: set the block and the "
                           "grid yourself",
                           kernel->name);
    if (row == ANY_ROW)
        status = CUSHIM_CALL(call, cuOccupancyMaxPotentialBlockSize, &(int){0}, &row, kernel->native, NULL,
                             config->shared_bytes, 0);
    if (status == CUSHIM_OK && row <= 0)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "no block of kernel \"%s\" fits with %u bytes of dynamic shared memory: lower shared_bytes",
                           kernel->name, config->shared_bytes);
    config->block = (cushim_dim){(unsigned)row, 1, 1};
    return status;
}

static cushim_status choose_grid(const char *call, const cushim_kernel *kernel, size_t threads,
                                 cushim_launch_config *config)
{
    cushim_dim cluster = config->cluster.x ? config->cluster : cushim_kernel_fixed_cluster(kernel);
    cluster = cluster.x ? cushim_dim_whole(cluster) : (cushim_dim){1, 1, 1};
    unsigned long long clusters = (threads - 1) / ((unsigned long long)config->block.x * cluster.x) + 1;
    if (clusters > INT_MAX / cluster.x)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu threads in blocks of %u are more than the %d blocks of a grid: check whether the count "
                           "was negative, or let each thread do several items",
                           threads, config->block.x, INT_MAX);
    config->grid = cushim_kernel_counts_clusters(kernel, config)
                       ? (cushim_dim){(unsigned)clusters, 1, 1}
                       : (cushim_dim){(unsigned)clusters * cluster.x, cluster.y, cluster.z};
    return CUSHIM_OK;
}

cushim_status cushim_kernel_cover(cushim_kernel *kernel, size_t threads, cushim_launch_config *config)
{
    if (!kernel || !config)
        return cushim_fail_null(__func__, kernel ? "the configuration" : "the kernel");
    if (threads == 0)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the count of threads is 0: a grid has at least 1, so skip a launch that has nothing to do");
    cushim_launch_config chosen = *config;
    chosen.block.x = 1;
    struct cushim_scope scope = {0};
    cushim_status status = cushim_launch_check_config(__func__, &chosen);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, kernel->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_kernel_allow_shared(__func__, kernel, chosen.shared_bytes);
    if (status == CUSHIM_OK)
        status = choose_block(__func__, kernel, &chosen);
    if (status == CUSHIM_OK)
        status = choose_grid(__func__, kernel, threads, &chosen);
    if (status == CUSHIM_OK && (chosen.flags & CUSHIM_LAUNCH_COOPERATIVE))
        status = cushim_launch_check_fit(__func__, kernel, &chosen);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        *config = chosen;
    return status;
}
