/* Updating an executable from a graph that was captured anew. */
#include "scene_graph.h"

#include <stdio.h>

/* Passes the value through memory that the graph allocates and frees. */
static CUgraph with_temporary(CUdeviceptr result, unsigned char value, size_t size)
{
    CUdeviceptr temporary;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&temporary, size, stream));
    MUST(cuMemsetD8Async(temporary + size - 8, value, 8, stream));
    MUST(cuMemcpyDtoDAsync(result, temporary + size - 8, 8, stream));
    MUST(cuMemFreeAsync(temporary, stream));
    return end_capture(stream);
}

static void see_instantiation(CUgraph graph)
{
    SEE(cuGraphInstantiate(OUT(CUgraphExec), graph, 0));
}

static CUgraph with_launch(const char *name, unsigned blocks, CUlaunchAttribute attribute)
{
    CUfunction function = kernel(name);
    CUlaunchConfig config = {blocks, 1, 1, 32, 1, 1, 0, capturing(RELAXED), &attribute, 1};
    MUST(cuLaunchKernelEx(&config, function, NULL, NULL));
    return end_capture(config.hStream);
}

static void see_change(CUgraph before, CUgraph after)
{
    CUgraphExec executable = instantiate(before);
    see_update(executable, after);
    see_run(executable);
}

CASE(temporary_of_the_same_size)
{
    CUdeviceptr result = device(8);
    CUgraph first = with_temporary(result, 1, 8), second = with_temporary(result, 2, 8);
    CUgraphExec executable = instantiate(first);
    see_launch(executable, result);
    see_update(executable, second);
    MUST(cuGraphDestroy(first));
    MUST(cuGraphDestroy(second));
    see_launch(executable, result);
    see_launch(executable, result);
}

CASE(temporary_of_another_size)
{
    CUdeviceptr result = device(8);
    CUgraphExec executable = instantiate(with_temporary(result, 1, 8));
    see_update(executable, with_temporary(result, 2, 8 * MIB));
    see_launch(executable, result);
}

CASE(which_graph_with_a_temporary_counts_as_instantiated)
{
    CUdeviceptr result = device(8);
    CUgraph first = with_temporary(result, 1, 8), second = with_temporary(result, 2, 8);
    CUgraphExec executable = instantiate(first);
    see_update(executable, second);
    see_instantiation(first);
    see_instantiation(second);
    MUST(cuGraphExecDestroy(executable));
    see_instantiation(second);
}

CASE(from_a_graph_with_a_temporary_that_is_instantiated)
{
    CUdeviceptr result = device(8);
    CUgraph first = with_temporary(result, 1, 8), second = with_temporary(result, 2, 8);
    CUgraphExec executable = instantiate(first);
    instantiate(second);
    see_update(executable, second);
    see_launch(executable, result);
}

CASE(from_its_own_graph_with_a_temporary)
{
    CUdeviceptr result = device(8);
    CUgraph graph = with_temporary(result, 1, 8);
    CUgraphExec executable = instantiate(graph);
    see_update(executable, graph);
    see_launch(executable, result);
}

CASE(from_its_own_graph_after_an_object_was_added)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = with_memset(device(8), 1);
    CUgraphExec executable = instantiate(graph);
    MUST(cuGraphRetainUserObject(graph, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    see_update(executable, graph);
    MUST(cuGraphDestroy(graph));
    VALUE(settled(destroyed, 0));
    MUST(cuGraphExecDestroy(executable));
    VALUE(settled(destroyed, 1));
}

CASE(pending_launch_keeps_the_objects_that_it_had)
{
    atomic_int *destroyed = new_counter();
    CUgraph first = with_memset(device(8), 1), second = with_memset(device(8), 2);
    MUST(cuGraphRetainUserObject(first, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    CUgraphExec executable = instantiate(first);
    CUstream stream = nonblocking_stream();
    atomic_int *gate = hold(stream);
    MUST(cuGraphLaunch(executable, stream));
    see_update(executable, second);
    MUST(cuGraphDestroy(first));
    VALUE(settled(destroyed, 0));
    let_go(gate);
    MUST(cuStreamSynchronize(stream));
    VALUE(settled(destroyed, 1));
}

CASE(to_and_from_a_cooperative_launch)
{
    CUlaunchAttribute on = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchAttribute off = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    see_change(with_launch("noop", 2, off), with_launch("noop", 2, on));
    see_change(with_launch("noop", 2, on), with_launch("noop", 2, off));
    see_change(with_launch("noop", 2, on), with_launch("noop", 4, on));
}

CASE(to_and_from_a_cluster)
{
    CUlaunchAttribute none = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    CUlaunchAttribute two = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    CUlaunchAttribute four = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {4, 1, 1}};
    see_change(with_launch("noop", 4, none), with_launch("noop", 4, two));
    see_change(with_launch("noop", 4, two), with_launch("noop", 4, four));
    see_change(with_launch("noop", 4, two), with_launch("noop", 3, none));
    see_change(with_launch("noop", 4, none), with_launch("paired", 4, none));
}

/* It stores the number of blocks in its cluster. */
static CUfunction reporter(const char *directives)
{
    char ptx[512];
    CUmodule module;
    CUfunction function;
    snprintf(ptx, sizeof ptx,
             ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 out) %s { .reg .u32 r; .reg .u64 a;\n"
             "  ld.param.u64 a, [out]; mov.u32 r, %%cluster_nctaid.x; atom.exch.b32 r, [a], r; ret; }\n",
             directives);
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

static CUgraph reporting(CUfunction function, unsigned cluster, unsigned blocks, CUdeviceptr result)
{
    CUlaunchAttribute size = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {cluster, 1, 1}};
    CUlaunchConfig config = {blocks, 1, 1, 1, 1, 1, 0, capturing(RELAXED), &size, cluster != 0};
    MUST(cuLaunchKernelEx(&config, function, (void *[]){&result}, NULL));
    return end_capture(config.hStream);
}

/* Once before the executable's first launch, and once after it. */
static void see_cluster_change(CUfunction before, unsigned old_cluster, CUfunction after, unsigned cluster,
                               unsigned blocks)
{
    CUdeviceptr result = device(4);
    for (int launched = 0; launched < 2; launched++) {
        CUgraphExec executable = instantiate(reporting(before, old_cluster, 4, result));
        if (launched)
            MUST(cuGraphLaunch(executable, NULL));
        MUST(
            cuGraphExecUpdate(executable, reporting(after, cluster, blocks, result), OUT(CUgraphExecUpdateResultInfo)));
        MUST(cuGraphLaunch(executable, NULL));
        MUST(cuStreamSynchronize(NULL));
        see_bytes(result, 1);
    }
}

CASE(cluster_that_runs_after_two_updates)
{
    CUfunction function = reporter("");
    CUdeviceptr result = device(4), other = device(4);
    CUgraphExec executable = instantiate(reporting(function, 0, 8, result));
    const struct {
        unsigned cluster;
        CUdeviceptr result;
    } steps[] = {{2, result}, {4, result}, {8, other}, {1, other}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        see_update(executable, reporting(function, steps[i].cluster, 8, steps[i].result));
        run(executable);
        see_bytes(steps[i].result, 1);
    }
}

CASE(cluster_that_runs_is_an_attribute_of_the_node)
{
    static const char *const directives[] = {"", ".reqnctapercluster 2"};
    for (size_t i = 0; i < COUNT(directives); i++) {
        CUgraphNode node;
        CUlaunchAttributeValue value = {.clusterDim.x = UNTOUCHED};
        MUST(cuGraphGetNodes(reporting(reporter(directives[i]), 0, 4, device(4)), &node, &(size_t){1}));
        SEE(cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value));
        VALUE(value.clusterDim.x);
    }
}

CASE(cluster_that_runs_with_the_same_kernel)
{
    CUfunction function = reporter("");
    see_cluster_change(function, 0, function, 2, 4);
    see_cluster_change(function, 2, function, 4, 4);
    see_cluster_change(function, 2, function, 0, 4);
}

CASE(cluster_that_runs_with_another_grid)
{
    CUfunction function = reporter("");
    see_cluster_change(function, 0, function, 2, 8);
    see_cluster_change(function, 2, function, 4, 8);
    see_cluster_change(function, 2, function, 0, 8);
}

CASE(cluster_that_runs_with_another_kernel)
{
    CUfunction one = reporter(""), other = reporter("");
    see_cluster_change(one, 0, other, 2, 4);
    see_cluster_change(one, 2, other, 4, 4);
    see_cluster_change(one, 2, other, 0, 4);
}

CASE(cluster_that_runs_when_it_is_compiled_in)
{
    CUfunction none = reporter(""), two = reporter(".reqnctapercluster 2"), four = reporter(".reqnctapercluster 4");
    see_cluster_change(none, 0, two, 0, 4);
    see_cluster_change(two, 0, four, 0, 4);
    see_cluster_change(two, 0, none, 0, 4);
}

CASE(to_a_fill_of_another_size)
{
    CUdeviceptr memory = device(MIB);
    CUgraph larger = new_graph();
    memset_node(larger, NULL, memory, 2, MIB);
    see_change(with_memset(memory, 1), larger);
    see_bytes(memory, MIB);
}

CASE(to_a_copy_into_another_array)
{
    CUgraphExec executable = NULL;
    for (size_t width = 8; width <= 32; width *= 2) {
        CUDA_MEMCPY3D copy = copy_3d(0, device(32), width < 32 ? 8 : 32);
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        MUST(cuArrayCreate(&copy.dstArray, &(CUDA_ARRAY_DESCRIPTOR){width, 1, CU_AD_FORMAT_UNSIGNED_INT8, 1}));
        struct one_node made = with_copy(&copy);
        if (executable)
            see_update(executable, made.graph);
        else
            executable = made.executable;
    }
}
