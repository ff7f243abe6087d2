/* The sizes that a cluster may have, and how many clusters are resident at once. */
#include "scene_launch.h"

#include <stdio.h>

static CUfunction compile(const char *version, const char *directives)
{
    char ptx[256];
    CUmodule module;
    CUfunction function;
    snprintf(ptx, sizeof ptx, ".version %s\n.target sm_90\n.address_size 64\n.visible .entry k() %s { ret; }\n",
             version, directives);
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

static CUresult count_clusters(int *clusters, CUfunction function, unsigned grid)
{
    CUlaunchConfig config = {
        .gridDimX = grid, .gridDimY = 1, .gridDimZ = 1, .blockDimX = 64, .blockDimY = 1, .blockDimZ = 1};
    return cuOccupancyMaxActiveClusters(clusters, function, &config);
}

static CUresult cooperate(CUfunction function, int grid)
{
    return cuLaunchCooperativeKernel(function, (unsigned)grid, 1, 1, 64, 1, 1, 0, NULL, NULL);
}

static void see_limit(CUfunction function, int grid_of_a_cluster)
{
    int clusters, each, processors;
    MUST(count_clusters(&clusters, function, (unsigned)grid_of_a_cluster));
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, 64, 0));
    MUST(cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    VALUE(clusters * grid_of_a_cluster < each * processors);
    SEE(cooperate(function, clusters * grid_of_a_cluster));
    SEE(cooperate(function, (clusters + 1) * grid_of_a_cluster));
}

CASE(cluster_must_divide_the_grid)
{
    CUfunction noop = kernel("noop");
    see_extended(noop, 6, 1, cluster(3, 1, 1));
    see_extended(noop, 7, 1, cluster(2, 1, 1));
    see_extended(noop, 4, 1, cluster(2, 2, 1));
    see_extended(noop, 4, 1, cluster(2, 0, 0));
}

CASE(cluster_size_limits)
{
    CUfunction noop = kernel("noop");
    see_extended(noop, 8, 1, cluster(8, 1, 1));
    see_extended(noop, 9, 1, cluster(9, 1, 1));
    see_extended(noop, 16, 1, cluster(16, 1, 1));
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    see_extended(noop, 16, 1, cluster(16, 1, 1));
    see_extended(noop, 32, 1, cluster(32, 1, 1));
}

CASE(required_cluster)
{
    CUfunction paired = kernel("paired");
    see_grid(paired, 4, 1, 1);
    see_grid(paired, 3, 1, 1);
    see_extended(paired, 4, 1, cluster(2, 1, 1));
    see_extended(paired, 4, 1, cluster(4, 1, 1));
}

CASE(cluster_occupancy)
{
    CUfunction noop = kernel("noop");
    CUlaunchAttribute pairs = cluster(2, 1, 1);
    CUlaunchConfig config = configuration(16, 128, NULL);
    int clusters = 0;
    GET(int, cuOccupancyMaxPotentialClusterSize(&out, noop, &config));
    SEE(cuOccupancyMaxActiveClusters(&clusters, noop, &config));
    config = configuration(16, 128, &pairs);
    SEE(cuOccupancyMaxActiveClusters(&clusters, noop, &config));
    VALUE(clusters > 0);
    SEE(cuOccupancyMaxActiveClusters(&clusters, noop, NULL));
}

CASE(fewer_blocks_fit_in_clusters)
{
    see_limit(compile("8.0", ".explicitcluster .reqnctapercluster 2, 1, 1"), 2);
    see_limit(compile("8.0", ".explicitcluster .reqnctapercluster 8, 1, 1"), 8);
}

CASE(counting_needs_a_whole_cluster)
{
    SEE(count_clusters(OUT(int), compile("8.0", ".explicitcluster .reqnctapercluster 2, 1, 1"), 1));
    SEE(count_clusters(OUT(int), compile("8.0", ".explicitcluster"), 1));
    GET(int, count_clusters(&out, compile("8.0", ""), 1));
    SEE(count_clusters(OUT(int), compile("8.0", ""), 0));
}

CASE(a_grid_of_blocks_that_are_clusters_counts_clusters)
{
    CUfunction function = compile("9.0", ".blocksareclusters .reqntid 64, 1, 1 .reqnctapercluster 2, 1, 1");
    SEE(launch(function, 3, 64, 0, NULL, NULL));
    see_limit(function, 1);
}

CASE(which_queries_know_of_a_required_block)
{
    CUfunction function = compile("8.0", ".reqntid 96, 1, 1");
    int threads = 0;
    SEE(cuOccupancyMaxPotentialBlockSize(OUT(int), &threads, function, NULL, 0, 0));
    VALUE(threads);
    for (unsigned block = 64; block <= 128; block += 32) {
        CUlaunchAttribute one = cluster(1, 1, 1);
        CUlaunchConfig config = configuration(1, block, &one);
        CUDA_KERNEL_NODE_PARAMS node = kernel_parameters(function, block, NULL);
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, function, (int)block, 0));
        SEE(cuOccupancyMaxActiveClusters(OUT(int), function, &config));
        SEE(cuOccupancyMaxPotentialClusterSize(OUT(int), function, &config));
        SEE(cuGraphAddKernelNode(OUT(CUgraphNode), new_graph(), NULL, 0, &node));
    }
}
