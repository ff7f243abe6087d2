/* User objects: counted references, whose destructor runs on a thread of the driver's. */
#include <limits.h>

#include "mock/graph/graph.h"

struct user_object {
    struct object object;
    CUhostFn destructor;
    void *data;
    uint64_t references;
    struct chain_link among_dying;
};

static struct chain dying; /* objects whose destructors have yet to finish, oldest first */
static bool reaping;

static void destroy_object(void *pointer)
{
    chain_remove(&dying, &((struct user_object *)pointer)->among_dying);
    free(pointer);
}

static void reap(void *unused)
{
    (void)unused;
    while (dying.first) {
        struct user_object *object = CUSHIM_ITEM(dying.first, struct user_object, among_dying);
        cushim_mock_call_back(object->destructor, object->data);
        cushim_mock_delete(object);
    }
    reaping = false;
}

void cushim_mock_await_destructors(void)
{
    if (!cushim_mock_caller()->caused_death)
        return;
    cushim_mock_caller()->caused_death = false;
    for (uint64_t deadline = cushim_mock_now() + GRACE; reaping && cushim_mock_wait_until(deadline);)
        continue;
}

void cushim_mock_forget_destructors(void)
{
    while (dying.first)
        cushim_mock_delete(CUSHIM_ITEM(dying.first, struct user_object, among_dying));
    reaping = false;
}

static struct user_object *find_alive(CUuserObject handle)
{
    struct user_object *object = cushim_mock_find(KIND_USER_OBJECT, handle);
    return object && object->references ? object : NULL;
}

void cushim_mock_retain_object(CUuserObject handle, uint64_t count)
{
    struct user_object *object = find_alive(handle);
    if (object)
        object->references += count;
}

void cushim_mock_release_object(CUuserObject handle, uint64_t count)
{
    struct user_object *object = find_alive(handle);
    if (!object || cushim_mock_state.resetting)
        return;
    object->references -= smaller(count, object->references);
    if (!object->references) {
        chain_add(&dying, &object->among_dying);
        object->object.internal = true; /* no leak, however long its destructor takes */
        reaping = reaping || cushim_mock_spawn(reap, NULL);
        cushim_mock_caller()->caused_death = true;
    }
}

static struct holding *holding_of(const struct graph *graph, CUuserObject object)
{
    for (struct cushim_link *link =
             cushim_index_first(&graph->holdings_by_object, cushim_hash_number((uintptr_t)object));
         link; link = cushim_index_next(link)) {
        struct holding *holding = CUSHIM_ITEM(link, struct holding, by_object);
        if (holding->object == object)
            return holding;
    }
    return NULL;
}

static bool add_holding(struct graph *graph, CUuserObject object, uint64_t count)
{
    struct holding *holding = holding_of(graph, object);
    if (!holding) {
        if (!(holding = calloc(1, sizeof *holding)))
            return false;
        holding->object = object;
        chain_add(&graph->holdings, &holding->in_order);
        cushim_index_add(&graph->holdings_by_object, &holding->by_object, cushim_hash_number((uintptr_t)object));
    }
    holding->count += count;
    return true;
}

bool cushim_mock_copy_holdings(struct graph *to, const struct graph *from)
{
    for (struct chain_link *link = from->holdings.first; link; link = link->next) {
        const struct holding *holding = CUSHIM_ITEM(link, struct holding, in_order);
        if (!add_holding(to, holding->object, holding->count))
            return false;
        cushim_mock_retain_object(holding->object, holding->count);
    }
    return true;
}

static void release_held(struct graph *graph, struct holding *holding, uint64_t count)
{
    cushim_mock_release_object(holding->object, count);
    holding->count -= count;
    if (holding->count)
        return;
    chain_remove(&graph->holdings, &holding->in_order);
    cushim_index_remove(&graph->holdings_by_object, &holding->by_object);
    free(holding);
}

void cushim_mock_release_holdings(struct graph *graph)
{
    for (struct chain_link *link = graph->holdings.first, *next; link; link = next) {
        struct holding *holding = CUSHIM_ITEM(link, struct holding, in_order);
        next = link->next;
        release_held(graph, holding, holding->count);
    }
}

static bool is_count(unsigned count)
{
    return count >= 1 && count <= INT_MAX;
}

CUresult cushim_mock_cuUserObjectCreate(CUuserObject *handle, void *data, CUhostFn destructor, unsigned references,
                                        unsigned flags)
{
    ARGUMENT(handle && destructor && references && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    struct user_object *object = cushim_mock_new(KIND_USER_OBJECT, sizeof *object, NULL, destroy_object);
    ALLOCATED(object);
    object->destructor = destructor;
    object->data = data;
    object->references = references;
    *handle = object->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuUserObjectRetain(CUuserObject object, unsigned count)
{
    ARGUMENT(find_alive(object) && is_count(count));
    cushim_mock_retain_object(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuUserObjectRelease(CUuserObject object, unsigned count)
{
    ARGUMENT(find_alive(object) && is_count(count));
    cushim_mock_release_object(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphRetainUserObject(CUgraph handle, CUuserObject object, unsigned count, unsigned flags)
{
    struct graph *graph;
    TRY(cushim_mock_graph(handle, &graph));
    ARGUMENT(find_alive(object) && is_count(count) && flags <= CU_GRAPH_USER_OBJECT_MOVE);
    ALLOCATED(add_holding(graph, object, count));
    if (!flags)
        cushim_mock_retain_object(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphReleaseUserObject(CUgraph handle, CUuserObject object, unsigned count)
{
    struct graph *graph;
    TRY(cushim_mock_graph(handle, &graph));
    ARGUMENT(find_alive(object) && is_count(count));
    struct holding *holding = holding_of(graph, object);
    if (holding)
        release_held(graph, holding, smaller(count, holding->count));
    return CUDA_SUCCESS;
}
