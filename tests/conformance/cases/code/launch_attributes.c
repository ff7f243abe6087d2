/* The attributes of cuLaunchKernelEx, and how they combine with those of the kernel. */
#include "scene_function.h"
#include "scene_ptx.h"

static void see_extended(CUfunction function, unsigned blocks, CUlaunchAttribute attribute)
{
    SEE(cuLaunchKernelEx(&(CUlaunchConfig){blocks, 1, 1, 32, 1, 1, 0, NULL, &attribute, 1}, function, NULL, NULL));
}

static CUlaunchAttribute cluster(unsigned size)
{
    return (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {size, 1, 1}};
}

static void see_with(CUfunction function, unsigned blocks, CUlaunchAttribute *attributes, unsigned count)
{
    CUlaunchConfig config = {blocks, 1, 1, 32, 1, 1, 0, NULL, attributes, count};
    SEE(cuLaunchKernelEx(&config, function, NULL, NULL));
}

CASE(other_launch_attributes)
{
    CUfunction function = kernel("noop");
    see_extended(function, 1, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_IGNORE});
    see_extended(function, 1, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -100});
    see_extended(function, 1, (CUlaunchAttribute){.id = 500});
    see_extended(function, 100000, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1});
    SEE(cuLaunchKernelEx(NULL, function, NULL, NULL));
}

CASE(priority_out_of_range)
{
    see_with(kernel("noop"), 1, &(CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -100}, 1);
}

CASE(launch_attribute_given_twice)
{
    CUlaunchAttribute twice[] = {{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {3, 1, 1}},
                                 {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}}};
    see_with(kernel("noop"), 2, twice, 2);
    see_with(kernel("noop"), 3, twice, 2);
}

CASE(cooperative_clusters)
{
    CUlaunchAttribute both[] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1},
                                {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}}};
    see_with(kernel("noop"), 4, both, 2);
    see_with(kernel("noop"), 100000, both, 2);
}

CASE(cluster_sizes)
{
    CUfunction function = kernel("noop");
    see_extended(function, 6, cluster(3));
    see_extended(function, 6, cluster(4));
    see_extended(function, 16, cluster(16));
    see_extended(function, 4, cluster(0));
}

CASE(large_clusters_after_opting_in)
{
    CUfunction function = kernel("noop");
    SET(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, function, 1);
    see_extended(function, 16, cluster(16));
    see_extended(function, 32, cluster(32));
}

CASE(declared_cluster_size)
{
    CUfunction function = kernel("paired");
    SEE(launch(function, 3, 1, 0, NULL, NULL));
    see_extended(function, 4, cluster(4));
    ASK(REQUIRED_CLUSTER_WIDTH, function);
    SET(REQUIRED_CLUSTER_WIDTH, function, 4);
}

CASE(kernel_that_needs_a_cluster_of_any_size)
{
    CUfunction k = compiled(HEADER ".entry k() .explicitcluster { ret; }");
    CUlaunchAttribute pairs = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    see_with(k, 2, NULL, 0);
    see_with(k, 2, &pairs, 1);
}

CASE(cluster_set_as_a_function_attribute)
{
    CUfunction noop = kernel("noop");
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
    see_with(noop, 2, NULL, 0);
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1));
    MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1));
    see_with(noop, 2, NULL, 0);
    see_with(noop, 3, NULL, 0);
}
