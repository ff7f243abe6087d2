/* Small graphs, and ways to run them. */
#ifndef CONFORMANCE_SCENE_GRAPH_H
#define CONFORMANCE_SCENE_GRAPH_H

#include "../../scene.h"

struct one_node {
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
};

static inline struct one_node with_kernel(const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    struct one_node made = {.graph = new_graph()};
    MUST(cuGraphAddKernelNode(&made.node, made.graph, NULL, 0, parameters));
    made.executable = instantiate(made.graph);
    return made;
}

static inline struct one_node with_noop(void)
{
    CUDA_KERNEL_NODE_PARAMS parameters = kernel_parameters(kernel("noop"), 1, NULL);
    return with_kernel(&parameters);
}

static inline struct one_node with_copy(const CUDA_MEMCPY3D *copy)
{
    struct one_node made = {.graph = new_graph()};
    MUST(cuGraphAddMemcpyNode(&made.node, made.graph, NULL, 0, copy, current_context()));
    made.executable = instantiate(made.graph);
    return made;
}

static inline CUgraph with_memset(CUdeviceptr memory, unsigned value)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, 8);
    return graph;
}

static inline CUgraphNode host_node(CUgraph graph, atomic_int *counter)
{
    CUgraphNode node;
    MUST(cuGraphAddHostNode(&node, graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){count_call, counter}));
    return node;
}

static inline CUresult add_copy_from(CUdeviceptr address, size_t size)
{
    CUDA_MEMCPY3D copy = copy_3d(0, address, size);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = pageable(1);
    return cuGraphAddMemcpyNode(OUT(CUgraphNode), new_graph(), NULL, 0, &copy, current_context());
}

static inline void run(CUgraphExec executable)
{
    SEE(cuGraphLaunch(executable, NULL));
    MUST(cuStreamSynchronize(NULL));
}

static inline void see_run(CUgraphExec executable)
{
    SEE(cuGraphLaunch(executable, NULL));
    SEE(cuStreamSynchronize(NULL));
}

static inline void see_launch(CUgraphExec executable, CUdeviceptr memory)
{
    SEE(cuGraphLaunch(executable, NULL));
    see_bytes(memory, 8);
}

#endif
