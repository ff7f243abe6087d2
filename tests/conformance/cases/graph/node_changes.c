/* Changing a node after it is added, in its graph or in an executable graph. */
#include "scene_graph.h"

static CUgraph filling(CUdeviceptr memory, unsigned value, size_t size)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, size);
    return graph;
}

CASE(memset_node_can_be_changed)
{
    CUgraph graph = new_graph();
    CUdeviceptr memory = device(8);
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 2, 4);
    SEE(cuGraphMemsetNodeSetParams(node, &p));
    SEE(cuGraphMemsetNodeGetParams(node, &p));
    VALUE(p.value);
    VALUE(p.pitch);
    run_graph(graph);
    see_bytes(memory, 8);
}

CASE(changing_one_memset)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8);
    CUgraphExec executable = instantiate(graph);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 2, 4);
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    see_launch(executable, memory);
    see_launch(instantiate(graph), memory);
    SEE(cuGraphExecMemsetNodeSetParams(executable, memset_node(graph, NULL, memory, 1, 8), &p, current_context()));
}

CASE(changing_the_shape_of_a_memset)
{
    CUdeviceptr memory = device(64);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 0, 8);
    CUgraphExec executable = instantiate(graph);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 1, 16);
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    p.height = 2;
    p.pitch = 16;
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    SEE(cuGraphAddMemsetNode(&node, graph, NULL, 0, &p, NULL));
    p.value = 256;
    SEE(cuGraphAddMemsetNode(&node, graph, NULL, 0, &p, current_context()));
}

CASE(update_with_a_new_value)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = instantiate(filling(memory, 1, 8));
    see_update(executable, filling(memory, 2, 4));
    run(executable);
    see_bytes(memory, 8);
}

CASE(update_with_another_shape)
{
    CUgraphExec executable = instantiate(filling(device(8), 1, 8));
    CUgraph other = new_graph();
    see_update(executable, other);
    host_node(other, new_counter());
    see_update(executable, other);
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

CASE(changing_one_kernel)
{
    CUdeviceptr memory = device(8);
    unsigned value = 0x01010101, words = 2;
    CUgraph graph = new_graph();
    CUgraphNode node;
    void *arguments[] = {&memory, &value, &words};
    CUDA_KERNEL_NODE_PARAMS p = kernel_parameters(kernel("fill"), 2, arguments);
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &p));
    CUgraphExec executable = instantiate(graph);
    see_launch(executable, memory);
    p.func = kernel("increase");
    words = 1;
    SEE(cuGraphExecKernelNodeSetParams(executable, node, &p));
    see_launch(executable, memory);
    p.blockDimX = 2000;
    SEE(cuGraphExecKernelNodeSetParams(executable, node, &p));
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

CASE(child_graph_is_a_copy)
{
    CUdeviceptr memory = device(8);
    CUgraph parent = new_graph(), child = filling(memory, 1, 4), inner;
    CUgraphNode node;
    SEE(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
    memset_node(child, NULL, memory + 4, 2, 4);
    run_graph(parent);
    see_bytes(memory, 8);
    MUST(cuGraphChildGraphNodeGetGraph(node, &inner));
    VALUE(inner == child);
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

CASE(changing_a_node_of_another_graph)
{
    struct one_node mine = with_noop(), theirs = with_noop();
    CUDA_KERNEL_NODE_PARAMS p = kernel_parameters(kernel("noop"), 2, NULL);
    SEE(cuGraphExecKernelNodeSetParams(mine.executable, theirs.node, &p));
    SEE(cuGraphNodeSetEnabled(mine.executable, theirs.node, 0));
    SEE(cuGraphExecKernelNodeSetParams(NULL, mine.node, &p));
    SEE(cuGraphExecKernelNodeSetParams(mine.executable, NULL, &p));
}

CASE(changing_a_node_added_later)
{
    CUgraph graph = new_graph();
    CUgraphExec executable = instantiate(graph);
    CUgraphNode node = host_node(graph, new_counter());
    SEE(cuGraphExecHostNodeSetParams(executable, node, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
    SEE(cuGraphExecHostNodeSetParams(executable, NULL, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
}

CASE(changing_a_node_as_another_type)
{
    struct one_node made = with_noop();
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(device(8), 0, 8);
    SEE(cuGraphExecMemsetNodeSetParams(made.executable, made.node, &p, current_context()));
    SEE(cuGraphExecHostNodeSetParams(made.executable, made.node, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
}

CASE(disabling_a_node)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode empty = empty_node(graph, NULL), node = memset_node(graph, empty, memory, 1, 8);
    CUgraphExec executable = instantiate(graph);
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    SEE(cuGraphNodeSetEnabled(executable, node, 0));
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    see_launch(executable, memory);
    SEE(cuGraphNodeSetEnabled(executable, empty, 0));
}

CASE(disabling_nodes)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8), host = host_node(graph, new_counter());
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphNodeSetEnabled(executable, node, 0));
    SEE(cuGraphNodeSetEnabled(executable, host, 0));
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    run(executable);
    see_bytes(memory, 8);
}
