/* Inspecting a capture in progress, and editing its graph and dependencies. */
#include "scene_capture.h"

static CUgraph graph_so_far(CUstream stream)
{
    CUgraph graph;
    MUST(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    return graph;
}

CASE(information_names_the_graph)
{
    CUstream stream = capturing(GLOBAL);
    CUgraph graph = NULL;
    SEE(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    see_frontier(stream);
    add_work(stream);
    see_frontier(stream);
    see_graph(graph);
    SAME(CUgraph, cuStreamEndCapture(stream, &out), graph);
    see_frontier(stream);
}

CASE(information_with_null_outputs)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamIsCapturing(stream, NULL));
    SEE(cuStreamGetCaptureInfo(stream, NULL, NULL, NULL, NULL, NULL));
    SEE(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *), NULL));
    see_capture_end(stream);
}

CASE(capture_information_outside_capture)
{
    CUstream stream = new_stream();
    GET(CUstreamCaptureStatus, cuStreamGetCaptureInfo(stream, &out, NULL, NULL, NULL, NULL));
    SEE(cuStreamGetCaptureInfo(stream, NULL, NULL, NULL, NULL, NULL));
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 0));
}

CASE(each_capture_has_its_own_identifier)
{
    cuuint64_t ids[3] = {0};
    CUstream first = capturing(RELAXED), streams[] = {first, fork_from(first), capturing(RELAXED)};
    for (size_t i = 0; i < COUNT(streams); i++)
        SEE(cuStreamGetCaptureInfo(streams[i], OUT(CUstreamCaptureStatus), &ids[i], NULL, NULL, NULL));
    VALUE(ids[0] == ids[1]);
    VALUE(ids[0] == ids[2]);
    see_capture_end(first);
    see_capture_end(streams[2]);
}

CASE(replacing_the_dependencies)
{
    CUstream stream = capturing(GLOBAL);
    add_work(stream);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    see_frontier(stream);
    add_work(stream);
    see_capture_end(stream);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 0));
}

CASE(clearing_the_dependencies)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(RELAXED);
    MUST(cuMemsetD8Async(memory, 1, 4, stream));
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    MUST(cuMemsetD8Async(memory + 4, 1, 4, stream));
    see_capture_end(stream);
}

CASE(dependencies_with_bad_arguments)
{
    CUgraphNode foreign = empty_node(new_graph(), NULL);
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 2));
    SEE(cuStreamUpdateCaptureDependencies(stream, &foreign, 1, 0));
    see_capture_end(stream);
}

CASE(node_added_by_hand_and_joined)
{
    CUstream stream = capturing(GLOBAL);
    CUgraphNode node = empty_node(graph_so_far(stream), NULL);
    SEE(cuStreamUpdateCaptureDependencies(stream, &node, 1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES));
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(node_added_by_hand_and_left)
{
    CUstream stream = capturing(GLOBAL);
    empty_node(graph_so_far(stream), NULL);
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(instantiating_the_unfinished_graph)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph_so_far(stream), 0));
    SEE(cuGraphClone(OUT(CUgraph), graph_so_far(stream)));
    see_capture_end(stream);
}

CASE(using_the_graph_of_an_open_capture)
{
    CUgraph graph;
    CUstream stream = capturing(RELAXED);
    MUST(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    SEE(cuGraphClone(OUT(CUgraph), graph));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), graph, 0));
    see_capture_end(stream);
}

CASE(user_object_given_to_the_unfinished_graph)
{
    atomic_int *destroyed = new_counter();
    CUstream stream = capturing(GLOBAL);
    SEE(cuGraphRetainUserObject(graph_so_far(stream), new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    SEE(cuStreamSynchronize(stream));
    see_capture_end(stream);
    VALUE(settled(destroyed, 1));
}

#if CUDA_VERSION >= 13000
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
#else
SKIP_CASE(capture_information_with_edge_data)
#endif
