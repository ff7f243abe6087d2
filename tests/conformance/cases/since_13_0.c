/* Entry points that need the headers of 13.0, where several old names lead to them. */
#include "../scene.h"

#if CUDA_VERSION >= 13000

static CUgraphNodeParams memset_of(CUdeviceptr memory, unsigned value)
{
    CUgraphNodeParams parameters;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = CU_GRAPH_NODE_TYPE_MEMSET;
    parameters.memset = (CUDA_MEMSET_NODE_PARAMS_v2){memory, 0, value, 1, 8, 1, current_context()};
    return parameters;
}

CASE_INITIALISED(creating_a_context_with_parameters)
{
    CUcontext context = NULL;
    SEE(cuCtxCreate_v4(NULL, NULL, 0, 0));
    SEE(cuCtxCreate_v4(&context, NULL, 0, 1));
    SEE(cuCtxCreate_v4(&context, NULL, BAD_FLAGS, 0));
    SEE(cuCtxSynchronize_v2(NULL));
    SEE(cuCtxCreate_v4(&context, OUT(CUctxCreateParams), CU_CTX_SCHED_SPIN, 0));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
    GET(unsigned, cuCtxGetFlags(&out));
}

CASE(naming_the_context)
{
    CUcontext context = current_context();
    GET(CUdevice, cuCtxGetDevice_v2(&out, NULL));
    SEE(cuCtxSynchronize_v2(NULL));
    MUST(cuCtxSetCurrent(NULL));
    GET(CUdevice, cuCtxGetDevice_v2(&out, context));
    GET(CUdevice, cuCtxGetDevice_v2(&out, NULL));
    SEE(cuCtxSynchronize_v2(context));
    MUST(cuCtxSetCurrent(context));
}

CASE(device_and_context_of_a_stream)
{
    CUstream stream = new_stream();
    GET(CUdevice, cuStreamGetDevice(stream, &out));
    GET(CUdevice, cuStreamGetDevice(NULL, &out));
    SEE(cuStreamGetDevice(stream, NULL));
    SAME(CUgreenCtx, cuStreamGetCtx_v2(stream, OUT(CUcontext), &out), NULL);
}

CASE(event_for_a_whole_context)
{
    CUevent event = new_event(0);
    atomic_int *gate = hold(nonblocking_stream());
    SEE(cuCtxRecordEvent(current_context(), event));
    SEE(cuEventQuery(event));
    SEE(cuCtxWaitEvent(current_context(), event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
}

CASE(elapsed_time)
{
    CUevent done = recorded_event(NULL), never = new_event(0);
    MUST(cuEventSynchronize(done));
    SEE(cuEventElapsedTime_v2(OUT(float), done, done));
    SEE(cuEventElapsedTime_v2(OUT(float), done, never));
    SEE(cuEventElapsedTime_v2(OUT(float), NULL, done));
    SEE(cuEventElapsedTime_v2(NULL, done, done));
    atomic_int *gate = hold(NULL);
    SEE(cuEventElapsedTime_v2(OUT(float), done, recorded_event(NULL)));
    let_go(gate);
}

CASE(edges_with_data)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, NULL), from, to;
    CUgraphEdgeData data = {.type = UNTOUCHED};
    size_t count = 1;
    SEE(cuGraphAddDependencies_v2(graph, &a, &b, NULL, 1));
    SEE(cuGraphGetEdges_v2(graph, &from, &to, &data, &count));
    VALUE(data.type);
    GET(size_t, cuGraphNodeGetDependencies_v2(b, NULL, NULL, &out));
    GET(size_t, cuGraphNodeGetDependentNodes_v2(b, NULL, NULL, &out));
    SEE(cuGraphRemoveDependencies_v2(graph, &a, &b, NULL, 1));
    see_graph(graph);
}

CASE(programmatic_edge_between_empty_nodes)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, NULL);
    SEE(cuGraphAddDependencies_v2(graph, &a, &b, &(CUgraphEdgeData){.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC}, 1));
}

CASE(generic_node)
{
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUdeviceptr memory = device(8);
    CUgraphNodeParams p = memset_of(memory, 1);
    MUST(cuGraphAddNode_v2(&node, graph, NULL, NULL, 0, &p));
    p = memset_of(memory, 2);
    SEE(cuGraphNodeSetParams(node, &p));
    run_graph(graph);
    see_bytes(memory, 8);
    CUgraphExec executable = instantiate(graph);
    p = memset_of(memory, 3);
    SEE(cuGraphExecNodeSetParams(executable, node, &p));
    SEE(cuGraphLaunch(executable, NULL));
    see_bytes(memory, 8);
}

CASE(generic_node_with_bad_parameters)
{
    CUgraphNodeParams p = memset_of(device(8), 1);
    p.reserved2 = 1;
    SEE(cuGraphAddNode_v2(OUT(CUgraphNode), new_graph(), NULL, NULL, 0, &p));
    p.reserved2 = 0;
    p.type = BAD_ENUM;
    SEE(cuGraphAddNode_v2(OUT(CUgraphNode), new_graph(), NULL, NULL, 0, &p));
}

CASE(capture_information_with_edge_data)
{
    CUstream stream = capturing(GLOBAL);
    MUST(cuLaunchHostFunc(stream, count_call, new_counter()));
    GET(size_t, cuStreamGetCaptureInfo_v3(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *),
                                          OUT(const CUgraphEdgeData *), &out));
    SEE(cuStreamGetCaptureInfo_v3(stream, OUT(CUstreamCaptureStatus), NULL, NULL, NULL, OUT(const CUgraphEdgeData *),
                                  OUT(size_t)));
    SEE(cuStreamUpdateCaptureDependencies_v2(stream, NULL, NULL, 0, 0));
    see_capture_end(stream);
}

CASE(device_of_a_captured_stream)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamGetDevice(stream, OUT(CUdevice)));
    see_capture_end(stream);
}

CASE(prefetch_to_a_location_during_capture)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}, 0, stream));
    see_capture_end(stream);
}

CASE(pool_of_a_location)
{
    CUmemLocation here = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, &here, CU_MEM_ALLOCATION_TYPE_PINNED), default_pool());
    SAME(CUmemoryPool, cuMemGetMemPool(&out, &here, CU_MEM_ALLOCATION_TYPE_PINNED), default_pool());
    SEE(cuMemGetMemPool(OUT(CUmemoryPool), &here, CU_MEM_ALLOCATION_TYPE_INVALID));
}

CASE(log_tells_of_a_failed_call)
{
    static char text[25600];
    CUlogIterator position;
    size_t size = sizeof text;
    MUST(cuLogsCurrent(&position, 0));
    SEE(cuLogsDumpToMemory(&position, text, &size, 0));
    VALUE(size > 0);
    SEE(launch(kernel("noop"), 1, 2000, 0, NULL, NULL));
    size = sizeof text;
    SEE(cuLogsDumpToMemory(&position, text, &size, 0));
    VALUE(size > 0);
    SEE(cuLogsCurrent(&position, 1));
}

CASE_ALONE(a_log_that_does_not_fit_overruns_its_buffer)
{
    static char text[25600];
    size_t longest_overrun = 0;
    for (int i = 0; i < 50; i++)
        cuDriverGetVersion(NULL);
    for (size_t room = 1000; room < 1200; room++) {
        memset(text, 0, sizeof text);
        MUST(cuLogsDumpToMemory(NULL, text, &(size_t){room}, 0));
        if (strlen(text) > room + longest_overrun)
            longest_overrun = strlen(text) - room;
    }
    VALUE(longest_overrun > 0);
    VALUE(longest_overrun < 256);
}

#else
SKIP_THIS_FILE
#endif
