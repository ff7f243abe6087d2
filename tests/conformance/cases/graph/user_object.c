/* User objects, and when their destructors run. */
#include "../../scene.h"

static CUgraph owning(atomic_int *destroyed)
{
    CUgraph graph = new_graph();
    empty_node(graph, NULL);
    MUST(cuGraphRetainUserObject(graph, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    return graph;
}

static void see_alive(atomic_int *destroyed)
{
    VALUE(settled(destroyed, 0));
}

static void see_destroyed(atomic_int *destroyed)
{
    MUST(cuCtxSynchronize());
    VALUE(settled(destroyed, 1));
}

CASE(last_release_runs_the_destructor)
{
    atomic_int *destroyed = new_counter();
    CUuserObject object = new_user_object(destroyed, 2);
    SEE(cuUserObjectRetain(object, 3));
    SEE(cuUserObjectRelease(object, 4));
    see_alive(destroyed);
    SEE(cuUserObjectRelease(object, 1));
    see_destroyed(destroyed);
}

CASE(user_object_counts)
{
    atomic_int *destroyed = new_counter();
    CUuserObject object = new_user_object(destroyed, 2);
    SEE(cuUserObjectRetain(object, 0));
    SEE(cuUserObjectRelease(object, 0));
    SEE(cuUserObjectRetain(object, 3));
    SEE(cuUserObjectRelease(object, 5));
    VALUE(settled(destroyed, 1));
}

CASE(creating_with_bad_arguments)
{
    atomic_int *destroyed = new_counter();
    SEE(cuUserObjectCreate(NULL, destroyed, count_call, 1, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), destroyed, NULL, 1, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), NULL, count_call, 1, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), destroyed, count_call, 1, 0));
    SEE(cuUserObjectCreate(OUT(CUuserObject), destroyed, count_call, 1, 3));
    see_alive(destroyed);
}

CASE(user_object_arguments)
{
    atomic_int *counter = new_counter();
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, count_call, 0, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, count_call, 1, 0));
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, NULL, 1, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), NULL, count_call, UINT_MAX, 1));
}

CASE(initial_count_out_of_range)
{
    static const unsigned counts[] = {0, INT_MAX, INT_MAX + 1U};
    for (size_t i = 0; i < COUNT(counts); i++)
        SEE(cuUserObjectCreate(OUT(CUuserObject), new_counter(), count_call, counts[i], 1));
}

CASE(count_out_of_range)
{
    CUuserObject object = new_user_object(new_counter(), 1);
    SEE(cuUserObjectRetain(object, 0));
    SEE(cuUserObjectRelease(object, 0));
    SEE(cuUserObjectRetain(object, INT_MAX + 1U));
    SEE(cuUserObjectRelease(object, INT_MAX + 1U));
    SEE(cuUserObjectRetain(object, INT_MAX));
}

CASE(null_object)
{
    SEE(cuUserObjectRetain(NULL, 1));
    SEE(cuUserObjectRelease(NULL, 1));
    SEE(cuGraphRetainUserObject(new_graph(), NULL, 1, 0));
    SEE(cuGraphReleaseUserObject(new_graph(), NULL, 1));
}

CASE(graph_references_with_bad_arguments)
{
    CUuserObject object = new_user_object(new_counter(), 1);
    CUgraph graph = new_graph();
    SEE(cuGraphRetainUserObject(NULL, object, 1, 0));
    SEE(cuGraphRetainUserObject(graph, object, 0, 0));
    SEE(cuGraphRetainUserObject(graph, object, INT_MAX + 1U, 0));
    SEE(cuGraphRetainUserObject(graph, object, 1, 2));
    SEE(cuGraphReleaseUserObject(NULL, object, 1));
    SEE(cuGraphReleaseUserObject(graph, object, 0));
    SEE(cuGraphReleaseUserObject(graph, object, 1));
}

CASE(graph_references_that_are_wrong)
{
    CUuserObject object = new_user_object(new_counter(), 4);
    CUgraph graph = new_graph();
    SEE(cuGraphReleaseUserObject(graph, object, 1));
    SEE(cuGraphRetainUserObject(graph, object, 1, 2));
    SEE(cuGraphRetainUserObject(graph, object, 0, 0));
    SEE(cuGraphRetainUserObject(graph, NULL, 1, 0));
}

CASE(moved_reference_dies_with_the_graph)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = owning(destroyed);
    see_alive(destroyed);
    SEE(cuGraphDestroy(graph));
    see_destroyed(destroyed);
}

CASE(graph_adds_its_own_references)
{
    atomic_int *destroyed = new_counter();
    CUuserObject object = new_user_object(destroyed, 1);
    CUgraph graph = new_graph();
    SEE(cuGraphRetainUserObject(graph, object, 2, 0));
    SEE(cuUserObjectRelease(object, 1));
    SEE(cuGraphReleaseUserObject(graph, object, 1));
    see_alive(destroyed);
    SEE(cuGraphReleaseUserObject(graph, object, 1));
    see_destroyed(destroyed);
}

CASE(graph_releases_more_than_it_has)
{
    atomic_int *destroyed = new_counter();
    CUuserObject object = new_user_object(destroyed, 5);
    CUgraph graph = new_graph();
    MUST(cuGraphRetainUserObject(graph, object, 1, 0));
    SEE(cuGraphReleaseUserObject(graph, object, 2));
    see_alive(destroyed);
}

CASE(executable_keeps_it_alive)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = owning(destroyed);
    CUgraphExec executable = instantiate(graph);
    MUST(cuGraphDestroy(graph));
    see_alive(destroyed);
    SEE(cuGraphExecDestroy(executable));
    see_destroyed(destroyed);
}

CASE(clone_keeps_it_alive)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = owning(destroyed), clone;
    MUST(cuGraphClone(&clone, graph));
    MUST(cuGraphDestroy(graph));
    see_alive(destroyed);
    SEE(cuGraphDestroy(clone));
    see_destroyed(destroyed);
}

CASE(clone_holds_a_user_object)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = new_graph(), clone;
    SEE(cuGraphRetainUserObject(graph, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    MUST(cuGraphClone(&clone, graph));
    MUST(cuGraphDestroy(graph));
    VALUE(settled(destroyed, 0));
    MUST(cuGraphDestroy(clone));
    VALUE(settled(destroyed, 1));
}

CASE(child_node_keeps_it_alive)
{
    atomic_int *destroyed = new_counter();
    CUgraph child = owning(destroyed);
    CUgraphNode node;
    MUST(cuGraphAddChildGraphNode(&node, new_graph(), NULL, 0, child));
    MUST(cuGraphDestroy(child));
    see_alive(destroyed);
    SEE(cuGraphDestroyNode(node));
    see_destroyed(destroyed);
}

CASE(earlier_executable_does_not_keep_it)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = new_graph();
    instantiate(graph);
    SEE(cuGraphRetainUserObject(graph, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    MUST(cuGraphDestroy(graph));
    see_destroyed(destroyed);
}

CASE(pending_launch_keeps_it_alive)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = owning(destroyed);
    memset_node(graph, NULL, device(8), 1, 8);
    CUgraphExec executable = instantiate(graph);
    CUstream stream = new_stream();
    MUST(cuGraphDestroy(graph));
    atomic_int *gate = hold(stream);
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuGraphExecDestroy(executable));
    see_alive(destroyed);
    let_go(gate);
    see_destroyed(destroyed);
}

CASE(update_swaps_the_references)
{
    atomic_int *before = new_counter(), *after = new_counter();
    CUgraph first = owning(before), second = owning(after);
    CUgraphExec executable = instantiate(first);
    SEE(cuGraphExecUpdate(executable, second, OUT(CUgraphExecUpdateResultInfo)));
    MUST(cuGraphDestroy(first));
    MUST(cuGraphDestroy(second));
    see_destroyed(before);
    see_alive(after);
}
