/* User objects, and the references that graphs hold to them. */
#include <limits.h>
#include <stdlib.h>

#include "api/core/scope.h"
#include "api/stream/graph.h"
#include "api/stream/keep_loaded.h"

static cushim_status check_count(const char *call, unsigned count)
{
    if (count == 0 || count > INT_MAX)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the count of references is %u: pass 1 to %d", count, INT_MAX);
    return cushim_check_not_forked(call);
}

cushim_status cushim_object_create(cushim_device *device, void *data, void (*destroy)(void *), unsigned references,
                                   cushim_object *object)
{
    if (!object)
        return cushim_fail_null(__func__, "the output");
    *object = NULL;
    if (!device || !destroy)
        return cushim_fail_null(__func__, device ? "the destructor" : "the device");
    CUuserObject made = NULL;
    struct cushim_scope scope = {0};
    cushim_status status = check_count(__func__, references);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK && CU_HAS(cuUserObjectCreate))
        status = cushim_keep_loaded(__func__, destroy);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuUserObjectCreate, &made, data, destroy, references,
                             CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        *object = made;
    return status;
}

cushim_status cushim_object_retain(cushim_object object, unsigned count)
{
    if (!object)
        return cushim_fail_null(__func__, "the object");
    cushim_status status = check_count(__func__, count);
    return status == CUSHIM_OK ? CUSHIM_CALL(__func__, cuUserObjectRetain, object, count) : status;
}

cushim_status cushim_object_release(cushim_object object, unsigned count)
{
    if (!object)
        return CUSHIM_OK;
    cushim_status status = check_count(__func__, count);
    return status == CUSHIM_OK ? CUSHIM_CALL_FREE(__func__, cuUserObjectRelease, object, count) : status;
}

static struct cushim_holding *find_holding(const cushim_graph *graph, cushim_object object)
{
    for (struct cushim_link *link = cushim_index_first(&graph->holdings, cushim_hash_number((uintptr_t)object)); link;
         link = cushim_index_next(link)) {
        struct cushim_holding *holding = CUSHIM_ITEM(link, struct cushim_holding, by_object);
        if (holding->object == object)
            return holding;
    }
    return NULL;
}

static void forget_if_empty(cushim_graph *graph, struct cushim_holding *holding)
{
    if (holding->count == 0) {
        cushim_index_remove(&graph->holdings, &holding->by_object);
        free(holding);
    }
}

static cushim_status hold(const char *call, cushim_graph *graph, cushim_object object, unsigned count, unsigned flags)
{
    struct cushim_holding *holding = find_holding(graph, object);
    if (!holding) {
        if (!(holding = calloc(1, sizeof *holding)))
            return cushim_fail_memory(call);
        holding->object = object;
        cushim_index_add(&graph->holdings, &holding->by_object, cushim_hash_number((uintptr_t)object));
    }
    cushim_status status = CUSHIM_CALL(call, cuGraphRetainUserObject, graph->work.recording->native, object, count,
                                       flags & CUSHIM_OBJECT_MOVE ? CU_GRAPH_USER_OBJECT_MOVE : 0);
    if (status == CUSHIM_OK) {
        holding->count += count;
        cushim_recording_objects_changed(graph->work.recording);
    }
    forget_if_empty(graph, holding);
    return status;
}

static cushim_status let_go(const char *call, cushim_graph *graph, cushim_object object, unsigned count)
{
    struct cushim_holding *holding = find_holding(graph, object);
    if (!holding || holding->count < count)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "asked to release %u references to the object, but the graph holds %u: release no more "
                           "than cushim_graph_retain_object gave it",
                           count, holding ? (unsigned)holding->count : 0);
    cushim_status status =
        CUSHIM_CALL_FREE(call, cuGraphReleaseUserObject, graph->work.recording->native, object, count);
    cushim_recording_objects_changed(graph->work.recording);
    /* As with a destroy, the references count as gone even if the driver fails. */
    holding->count -= count;
    forget_if_empty(graph, holding);
    return status;
}

static cushim_status enter_to_change(const char *call, cushim_graph *graph, cushim_object object, unsigned count,
                                     struct cushim_scope *scope)
{
    *scope = (struct cushim_scope){0};
    if (!graph || !object)
        return cushim_fail_null(call, graph ? "the object" : "the graph");
    cushim_status status = check_count(call, count);
    return status == CUSHIM_OK ? cushim_enter_relaxed(call, graph->device, scope) : status;
}

cushim_status cushim_graph_retain_object(cushim_graph *graph, cushim_object object, unsigned count, unsigned flags)
{
    if (flags & ~(unsigned)CUSHIM_OBJECT_MOVE)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the flags are %#x: pass 0 or CUSHIM_OBJECT_MOVE", flags);
    struct cushim_scope scope;
    cushim_status status = enter_to_change(__func__, graph, object, count, &scope);
    if (status != CUSHIM_OK)
        return status;
    cushim_graph_lock(graph);
    status = hold(__func__, graph, object, count, flags);
    cushim_graph_unlock(graph);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_graph_release_object(cushim_graph *graph, cushim_object object, unsigned count)
{
    struct cushim_scope scope;
    cushim_status status = enter_to_change(__func__, graph, object, count, &scope);
    if (status != CUSHIM_OK)
        return status;
    cushim_graph_lock(graph);
    status = let_go(__func__, graph, object, count);
    cushim_graph_unlock(graph);
    cushim_leave(&scope);
    return status;
}
