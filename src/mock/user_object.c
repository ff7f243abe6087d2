/* User objects: counted references, whose destructor runs on a thread of the driver's. */
#include <limits.h>

#include "graph.h"

struct user_object {
    struct object object;
    CUhostFn destructor;
    void *data;
    uint64_t references;
};

static struct list dying; /* objects whose destructors have yet to finish, oldest first */
static bool reaping;
static _Thread_local bool caused_death;

static void destroy_object(void *pointer)
{
    cushim_mock_list_remove(&dying, pointer);
    free(pointer);
}

static void reap(void *unused)
{
    (void)unused;
    while (dying.count) {
        struct user_object *object = dying.items[0];
        cushim_mock_call_back(object->destructor, object->data);
        cushim_mock_delete(object);
    }
    reaping = false;
}

void cushim_mock_await_destructors(void)
{
    if (!caused_death)
        return;
    caused_death = false;
    for (uint64_t deadline = cushim_mock_now() + GRACE; reaping && cushim_mock_wait_until(deadline);)
        continue;
}

void cushim_mock_forget_destructors(void)
{
    while (dying.count)
        cushim_mock_delete(dying.items[dying.count - 1]);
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
    if (!object->references && cushim_mock_list_add(&dying, object)) {
        object->object.internal = true; /* no leak, however long its destructor takes */
        reaping = reaping || cushim_mock_spawn(reap, NULL);
        caused_death = true;
    }
}

static struct holding *holding_of(const struct graph *graph, CUuserObject object)
{
    for (size_t i = 0; i < graph->holdings.count; i++) {
        struct holding *holding = graph->holdings.items[i];
        if (holding->object == object)
            return holding;
    }
    return NULL;
}

static bool add_holding(struct graph *graph, CUuserObject object, uint64_t count)
{
    struct holding *holding = holding_of(graph, object);
    if (!holding && (!(holding = calloc(1, sizeof *holding)) || !cushim_mock_list_add(&graph->holdings, holding))) {
        free(holding);
        return false;
    }
    holding->object = object;
    holding->count += count;
    return true;
}

bool cushim_mock_copy_holdings(struct graph *to, const struct graph *from)
{
    for (size_t i = 0; i < from->holdings.count; i++) {
        const struct holding *holding = from->holdings.items[i];
        if (!add_holding(to, holding->object, holding->count))
            return false;
        cushim_mock_retain_object(holding->object, holding->count);
    }
    return true;
}

void cushim_mock_release_holdings(struct graph *graph)
{
    for (size_t i = 0; i < graph->holdings.count; i++) {
        struct holding *holding = graph->holdings.items[i];
        cushim_mock_release_object(holding->object, holding->count);
        free(holding);
    }
    cushim_mock_list_clear(&graph->holdings);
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
    if (!holding)
        return CUDA_SUCCESS;
    uint64_t released = smaller(count, holding->count);
    holding->count -= released;
    if (!holding->count) {
        cushim_mock_list_remove(&graph->holdings, holding);
        free(holding);
    }
    cushim_mock_release_object(object, released);
    return CUDA_SUCCESS;
}
