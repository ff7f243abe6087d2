/* Changing graphs and executables after they are made. */
#include "../scene.h"

struct one_node {
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
};

static struct one_node with_kernel(const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    struct one_node made = {.graph = new_graph()};
    MUST(cuGraphAddKernelNode(&made.node, made.graph, NULL, 0, parameters));
    made.executable = instantiate(made.graph);
    return made;
}

static struct one_node with_noop(void)
{
    CUDA_KERNEL_NODE_PARAMS parameters = kernel_parameters(kernel("noop"), 1, NULL);
    return with_kernel(&parameters);
}

static struct one_node with_copy(const CUDA_MEMCPY3D *copy)
{
    struct one_node made = {.graph = new_graph()};
    MUST(cuGraphAddMemcpyNode(&made.node, made.graph, NULL, 0, copy, current_context()));
    made.executable = instantiate(made.graph);
    return made;
}

static CUgraph with_memset(CUdeviceptr memory, unsigned value)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, 8);
    return graph;
}

static void see_run(CUgraphExec executable)
{
    SEE(cuGraphLaunch(executable, NULL));
    SEE(cuStreamSynchronize(NULL));
}

static CUDA_MEM_ALLOC_NODE_PARAMS allocation_of(size_t size)
{
    return (CUDA_MEM_ALLOC_NODE_PARAMS){.poolProps = pool_properties(0), .bytesize = size};
}

CASE(update_with_other_edges)
{
    CUgraph chain = new_graph(), apart = new_graph();
    CUdeviceptr memory = device(8);
    memset_node(chain, memset_node(chain, NULL, memory, 1, 8), memory, 1, 8);
    memset_node(apart, NULL, memory, 1, 8);
    memset_node(apart, NULL, memory, 1, 8);
    see_update(instantiate(chain), apart);
}

CASE(update_with_another_kernel)
{
    CUDA_KERNEL_NODE_PARAMS other = kernel_parameters(kernel("tiled"), 64, NULL);
    see_update(with_noop().executable, with_kernel(&other).graph);
}

CASE(update_with_a_copy_of_another_size)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device_pattern(8), 2);
    CUgraphExec executable = with_copy(&copy).executable;
    copy.WidthInBytes = 4;
    see_update(executable, with_copy(&copy).graph);
    see_run(executable);
    see_bytes(copy.dstDevice, 8);
}

CASE(update_with_a_copy_from_the_host)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device(8), 8);
    CUgraphExec executable = with_copy(&copy).executable;
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = pinned(8);
    see_update(executable, with_copy(&copy).graph);
}

CASE(update_leaves_a_pending_launch_alone)
{
    CUdeviceptr first = device(8), second = device(8);
    CUgraph later = with_memset(second, 2);
    CUgraphExec executable = instantiate(with_memset(first, 1));
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    MUST(cuGraphLaunch(executable, stream));
    see_update(executable, later);
    let_go(gate);
    see_bytes(first, 8);
    see_bytes(second, 8);
}

CASE(changing_a_copy_in_the_executable)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device(8), 8);
    struct one_node made = with_copy(&copy);
    copy.srcDevice = device_pattern(8);
    SEE(cuGraphExecMemcpyNodeSetParams(made.executable, made.node, &copy, current_context()));
    see_run(made.executable);
    see_bytes(copy.dstDevice, 8);
    copy.WidthInBytes = 9;
    SEE(cuGraphExecMemcpyNodeSetParams(made.executable, made.node, &copy, current_context()));
    copy.WidthInBytes = 0;
    SEE(cuGraphExecMemcpyNodeSetParams(made.executable, made.node, &copy, current_context()));
}

CASE(changing_a_copy_in_the_graph)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device_pattern(8), 1);
    struct one_node made = with_copy(&copy);
    copy.WidthInBytes = 3;
    SEE(cuGraphMemcpyNodeSetParams(made.node, &copy));
    see_run(made.executable);
    see_bytes(copy.dstDevice, 8);
    run_graph(made.graph);
    see_bytes(copy.dstDevice, 8);
}

CASE(changing_a_host_node)
{
    CUgraph graph = new_graph();
    CUgraphNode node;
    atomic_int *first = new_counter(), *second = new_counter();
    MUST(cuGraphAddHostNode(&node, graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){count_call, first}));
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphExecHostNodeSetParams(executable, node, &(CUDA_HOST_NODE_PARAMS){count_call, second}));
    see_run(executable);
    VALUE(*first);
    VALUE(*second);
    SEE(cuGraphHostNodeSetParams(node, OUT(CUDA_HOST_NODE_PARAMS)));
    SEE(cuGraphNodeSetEnabled(executable, node, 0));
}

CASE(changing_a_kernel_in_the_graph)
{
    struct one_node made = with_noop();
    CUdeviceptr memory = device(7);
    void *arguments[] = {&memory};
    CUDA_KERNEL_NODE_PARAMS p = kernel_parameters(kernel("geometry"), 9, arguments);
    SEE(cuGraphKernelNodeSetParams(made.node, &p));
    run_graph(made.graph);
    see_bytes(memory, 7);
    p.gridDimY = 0;
    SEE(cuGraphKernelNodeSetParams(made.node, &p));
    SEE(cuGraphKernelNodeSetParams(made.node, NULL));
}

CASE(changing_a_node_of_another_graph)
{
    struct one_node mine = with_noop(), theirs = with_noop();
    CUDA_KERNEL_NODE_PARAMS p = kernel_parameters(kernel("noop"), 2, NULL);
    SEE(cuGraphExecKernelNodeSetParams(mine.executable, theirs.node, &p));
    SEE(cuGraphNodeSetEnabled(mine.executable, theirs.node, 0));
    SEE(cuGraphExecKernelNodeSetParams(NULL, mine.node, &p));
    SEE(cuGraphExecKernelNodeSetParams(mine.executable, NULL, &p));
}

CASE(changing_a_node_as_another_type)
{
    struct one_node made = with_noop();
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(device(8), 0, 8);
    SEE(cuGraphExecMemsetNodeSetParams(made.executable, made.node, &p, current_context()));
    SEE(cuGraphExecHostNodeSetParams(made.executable, made.node, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
}

CASE(changing_the_event_of_a_node)
{
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUevent first = new_event(0), second = new_event(0);
    MUST(cuGraphAddEventRecordNode(&node, graph, NULL, 0, first));
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphExecEventRecordNodeSetEvent(executable, node, second));
    see_run(executable);
    SEE(cuEventElapsedTime(OUT(float), first, first));
    SEE(cuEventElapsedTime(OUT(float), second, second));
    SEE(cuGraphEventRecordNodeSetEvent(node, second));
    SEE(cuGraphEventWaitNodeSetEvent(node, second));
}

CASE(changing_a_child_graph)
{
    CUdeviceptr memory = device(8);
    CUgraph parent = new_graph();
    CUgraphNode node;
    MUST(cuGraphAddChildGraphNode(&node, parent, NULL, 0, with_memset(memory, 1)));
    CUgraphExec executable = instantiate(parent);
    SEE(cuGraphExecChildGraphNodeSetParams(executable, node, with_memset(memory, 2)));
    see_run(executable);
    see_bytes(memory, 8);
    SEE(cuGraphExecChildGraphNodeSetParams(executable, node, new_graph()));
}

CASE(editing_a_child_in_place)
{
    CUdeviceptr memory = device(8);
    CUgraph parent = new_graph(), inner;
    CUgraphNode node;
    MUST(cuGraphAddChildGraphNode(&node, parent, NULL, 0, new_graph()));
    MUST(cuGraphChildGraphNodeGetGraph(node, &inner));
    memset_node(inner, NULL, memory, 3, 8);
    run_graph(parent);
    see_bytes(memory, 8);
}

CASE(destroying_an_embedded_child)
{
    CUgraph inner;
    CUgraphNode node;
    MUST(cuGraphAddChildGraphNode(&node, new_graph(), NULL, 0, new_graph()));
    MUST(cuGraphChildGraphNodeGetGraph(node, &inner));
    SEE(cuGraphDestroy(inner));
}

CASE(kernel_node_attributes)
{
    CUgraphNode node = with_noop().node;
    CUkernelNodeAttrValue value = {.cooperative = 1};
    SEE(cuGraphKernelNodeSetAttribute(node, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
    value.cooperative = UNTOUCHED;
    SEE(cuGraphKernelNodeGetAttribute(node, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
    VALUE(value.cooperative);
    SEE(cuGraphKernelNodeGetAttribute(node, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &value));
    VALUE(value.priority);
    SEE(cuGraphKernelNodeGetAttribute(node, BAD_ENUM, &value));
    SEE(cuGraphKernelNodeCopyAttributes(with_noop().node, node));
}

CASE(several_edges_of_which_one_is_bad)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, a), c = empty_node(graph, NULL);
    SEE(cuGraphAddDependencies(graph, (CUgraphNode[]){b, a}, (CUgraphNode[]){c, b}, 2));
    see_graph(graph);
    SEE(cuGraphRemoveDependencies(graph, (CUgraphNode[]){a, c}, (CUgraphNode[]){b, a}, 2));
    see_graph(graph);
}

CASE(order_of_nodes_after_a_removal)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL);
    memset_node(graph, first, device(8), 0, 8);
    MUST(cuGraphAddHostNode(OUT(CUgraphNode), graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
    SEE(cuGraphDestroyNode(first));
    empty_node(graph, NULL);
    see_graph(graph);
}

CASE(instantiating_a_cycle_with_parameters)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, a);
    CUDA_GRAPH_INSTANTIATE_PARAMS p = {0};
    MUST(cuGraphAddDependencies(graph, &b, &a, 1));
    SEE(cuGraphInstantiateWithParams(OUT(CUgraphExec), graph, &p));
    VALUE(p.result_out);
    SEE(cuGraphClone(OUT(CUgraph), graph));
}

CASE(instantiating_after_its_memory_is_freed)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = with_memset(memory, 1);
    MUST(cuMemFree(memory));
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 0));
}

CASE(allocation_and_free_nodes)
{
    CUgraph graph = new_graph();
    CUgraphNode allocate, release;
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(100), read = {0};
    MUST(cuGraphAddMemAllocNode(&allocate, graph, NULL, 0, &p));
    SEE(cuGraphMemAllocNodeGetParams(allocate, &read));
    VALUE(read.bytesize);
    VALUE(read.dptr == p.dptr);
    MUST(cuGraphAddMemFreeNode(&release, graph, &allocate, 1, p.dptr));
    SAME(CUdeviceptr, cuGraphMemFreeNodeGetParams(release, &out), p.dptr);
    SEE(cuGraphAddMemFreeNode(&release, graph, &allocate, 1, p.dptr));
    CUgraphExec executable = instantiate(graph);
    see_run(executable);
    see_run(executable);
}

CASE(allocation_and_free_nodes_with_bad_arguments)
{
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(0);
    SEE(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    p = allocation_of(8);
    p.poolProps.location.id = 1;
    SEE(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    SEE(cuGraphAddMemFreeNode(OUT(CUgraphNode), new_graph(), NULL, 0, 0));
    SEE(cuGraphAddMemFreeNode(OUT(CUgraphNode), new_graph(), NULL, 0, device(8)));
}

CASE(captured_allocation_before_any_launch)
{
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(8);
    MUST(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    SEE(cuMemFree(p.dptr));
    SEE(cuMemFreeAsync(p.dptr, NULL));
}
