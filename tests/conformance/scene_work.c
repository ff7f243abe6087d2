#include "scene.h"

CUcontext open_primary(void)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

CUcontext new_context(void)
{
    CUcontext context;
    MUST(cuCtxCreate(&context, 0, 0));
    return context;
}

CUcontext current_context(void)
{
    CUcontext context;
    MUST(cuCtxGetCurrent(&context));
    return context;
}

CUstream new_stream(void)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, 0));
    return stream;
}

CUstream nonblocking_stream(void)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

CUevent new_event(unsigned flags)
{
    CUevent event;
    MUST(cuEventCreate(&event, flags));
    return event;
}

CUevent recorded_event(CUstream stream)
{
    CUevent event = new_event(0);
    MUST(cuEventRecord(event, stream));
    return event;
}

void count_call(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

void count_callback(CUstream stream, CUresult status, void *counter)
{
    (void)stream;
    if (status == CUDA_SUCCESS)
        count_call(counter);
}

atomic_int *new_counter(void)
{
    return (void *)pageable(sizeof(atomic_int));
}

static int await_count(atomic_int *counter, int goal, int milliseconds)
{
    while (atomic_load(counter) < goal && milliseconds-- > 0)
        usleep(1000);
    return atomic_load(counter);
}

int settled(atomic_int *counter, int goal)
{
    usleep(20000);
    return await_count(counter, goal, 500);
}

static void await_gate(void *gate)
{
    await_count(gate, 1, 2000);
}

atomic_int *hold(CUstream stream)
{
    atomic_int *gate = new_counter();
    MUST(cuLaunchHostFunc(stream, await_gate, gate));
    return gate;
}

void let_go(atomic_int *gate)
{
    atomic_store(gate, 1);
}

CUmodule new_module(void)
{
    CUmodule module;
    MUST(cuModuleLoadData(&module, kernels_ptx));
    return module;
}

CUfunction kernel(const char *name)
{
    CUfunction function;
    MUST(cuModuleGetFunction(&function, new_module(), name));
    return function;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned threads, unsigned shared, CUstream stream,
                void **arguments)
{
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared, stream, arguments, NULL);
}

CUresult apply(CUfunction function, CUdeviceptr address, unsigned value, unsigned words, CUstream stream)
{
    return launch(function, (words + 63) / 64, 64, 0, stream, (void *[]){&address, &value, &words});
}

void provoke_fault(CUstream stream)
{
    MUST(apply(kernel("fill"), NOWHERE, 1, 1, stream));
}

CUstream capturing(CUstreamCaptureMode mode)
{
    CUstream stream = nonblocking_stream();
    MUST(cuStreamBeginCapture(stream, mode));
    return stream;
}

CUgraph end_capture(CUstream stream)
{
    CUgraph graph;
    MUST(cuStreamEndCapture(stream, &graph));
    return graph;
}

void see_capture_end(CUstream stream)
{
    CUgraph graph = NULL;
    if (SEE(cuStreamEndCapture(stream, &graph)) == CUDA_SUCCESS)
        see_graph(graph);
}

CUgraph new_graph(void)
{
    CUgraph graph;
    MUST(cuGraphCreate(&graph, 0));
    return graph;
}

CUgraphNode empty_node(CUgraph graph, CUgraphNode after)
{
    CUgraphNode node;
    MUST(cuGraphAddEmptyNode(&node, graph, after ? &after : NULL, after != NULL));
    return node;
}

CUDA_MEMSET_NODE_PARAMS memset_parameters(CUdeviceptr address, unsigned value, size_t size)
{
    return (CUDA_MEMSET_NODE_PARAMS){.dst = address, .value = value, .elementSize = 1, .width = size, .height = 1};
}

CUgraphNode memset_node(CUgraph graph, CUgraphNode after, CUdeviceptr address, unsigned value, size_t size)
{
    CUgraphNode node;
    CUDA_MEMSET_NODE_PARAMS parameters = memset_parameters(address, value, size);
    MUST(cuGraphAddMemsetNode(&node, graph, after ? &after : NULL, after != NULL, &parameters, current_context()));
    return node;
}

CUDA_KERNEL_NODE_PARAMS kernel_parameters(CUfunction function, unsigned threads, void **arguments)
{
    return (CUDA_KERNEL_NODE_PARAMS){.func = function,
                                     .gridDimX = 1,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = threads,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = arguments};
}

CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable;
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

void run_graph(CUgraph graph)
{
    MUST(cuGraphLaunch(instantiate(graph), NULL));
    MUST(cuStreamSynchronize(NULL));
}

void see_graph(CUgraph graph)
{
    CUgraphNode nodes[32];
    size_t count = COUNT(nodes), edges = 0, roots = 0;
    MUST(cuGraphGetNodes(graph, nodes, &count));
    MUST(cuGraphGetEdges(graph, NULL, NULL, &edges));
    MUST(cuGraphGetRootNodes(graph, NULL, &roots));
    note(" graph=types(");
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type;
        MUST(cuGraphNodeGetType(nodes[i], &type));
        note("%s%d", i ? "," : "", (int)type);
    }
    note("),edges(%zu),roots(%zu)", edges, roots);
}

CUuserObject new_user_object(atomic_int *destroyed, unsigned references)
{
    CUuserObject object;
    MUST(cuUserObjectCreate(&object, destroyed, count_call, references, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    return object;
}

void see_update(CUgraphExec executable, CUgraph graph)
{
    CUgraphExecUpdateResultInfo outcome = {0};
    SEE(cuGraphExecUpdate(executable, graph, &outcome));
    VALUE(outcome.result);
    VALUE(outcome.errorNode != NULL);
}
