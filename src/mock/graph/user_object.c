#include "mock/graph/user_object.h"

#include <limits.h>
#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/base/helper.h"
#include "mock/base/state.h"
#include "mock/queue/queue.h"

struct user_object {
    struct object object;
    CUhostFn destructor;
    void *data;
    uint64_t references;
    struct chain_link among_dying;
};

struct holding {
    CUuserObject object;
    uint64_t count;
    struct chain_link in_order;
    struct cushim_link by_object;
};

static struct chain dying; /* objects whose destructors have yet to finish, oldest first */
static bool reaping;       /* a helper is running reap */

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

static void retain(CUuserObject handle, uint64_t count)
{
    struct user_object *object = find_alive(handle);
    if (object)
        object->references += count;
}

static void release(CUuserObject handle, uint64_t count)
{
    struct user_object *object = find_alive(handle);
    if (!object || cushim_mock_state.resetting)
        return;
    object->references -= smaller(count, object->references);
    if (!object->references) {
        chain_add(&dying, &object->among_dying);
        object->object.internal = true; /* so that it is not reported as a leak while its destructor runs */
        reaping = reaping || cushim_mock_spawn(reap, NULL);
        cushim_mock_caller()->caused_death = true;
    }
}

static struct holding *holding_of(const struct holdings *holdings, CUuserObject object)
{
    for (struct cushim_link *link = cushim_index_first(&holdings->by_object, cushim_hash_number((uintptr_t)object));
         link; link = cushim_index_next(link)) {
        struct holding *holding = CUSHIM_ITEM(link, struct holding, by_object);
        if (holding->object == object)
            return holding;
    }
    return NULL;
}

static bool add_holding(struct holdings *holdings, CUuserObject object, uint64_t count)
{
    struct holding *holding = holding_of(holdings, object);
    if (!holding) {
        if (!(holding = calloc(1, sizeof *holding)))
            return false;
        holding->object = object;
        chain_add(&holdings->in_order, &holding->in_order);
        cushim_index_add(&holdings->by_object, &holding->by_object, cushim_hash_number((uintptr_t)object));
    }
    holding->count += count;
    return true;
}

bool cushim_mock_copy_holdings(struct holdings *to, const struct holdings *from)
{
    for (struct chain_link *link = from->in_order.first; link; link = link->next) {
        const struct holding *holding = CUSHIM_ITEM(link, struct holding, in_order);
        if (!add_holding(to, holding->object, holding->count))
            return false;
        retain(holding->object, holding->count);
    }
    return true;
}

static void release_held(struct holdings *holdings, struct holding *holding, uint64_t count)
{
    release(holding->object, count);
    holding->count -= count;
    if (holding->count)
        return;
    chain_remove(&holdings->in_order, &holding->in_order);
    cushim_index_remove(&holdings->by_object, &holding->by_object);
    free(holding);
}

void cushim_mock_release_holdings(struct holdings *holdings)
{
    for (struct chain_link *link = holdings->in_order.first, *next; link; link = next) {
        struct holding *holding = CUSHIM_ITEM(link, struct holding, in_order);
        next = link->next;
        release_held(holdings, holding, holding->count);
    }
}

static void hold_for_launch(const struct work *work)
{
    retain(*(const CUuserObject *)work->details, 1);
}

static void release_after_launch(const struct work *work)
{
    release(*(const CUuserObject *)work->details, 1);
}

/* This work does nothing, but its release may set off the object's destructor. */
static const struct work_kind holding_work = {.details_size = sizeof(CUuserObject),
                                              .hold = hold_for_launch,
                                              .release = release_after_launch,
                                              .calls_the_user = true};

CUresult cushim_mock_submit_holdings(const struct holdings *holdings, struct stream *stream)
{
    for (struct chain_link *link = holdings->in_order.first; link; link = link->next) {
        const struct holding *holding = CUSHIM_ITEM(link, struct holding, in_order);
        TRY(cushim_mock_submit(stream, cushim_mock_new_work(&holding_work, &holding->object, 0)));
    }
    return CUDA_SUCCESS;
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
    retain(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuUserObjectRelease(CUuserObject object, unsigned count)
{
    ARGUMENT(find_alive(object) && is_count(count));
    release(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_hold_object(struct holdings *holdings, CUuserObject object, unsigned count, unsigned flags)
{
    ARGUMENT(find_alive(object) && is_count(count) && flags <= CU_GRAPH_USER_OBJECT_MOVE);
    ALLOCATED(add_holding(holdings, object, count));
    if (!flags)
        retain(object, count);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_release_held_object(struct holdings *holdings, CUuserObject object, unsigned count)
{
    ARGUMENT(find_alive(object) && is_count(count));
    struct holding *holding = holding_of(holdings, object);
    if (holding)
        release_held(holdings, holding, smaller(count, holding->count));
    return CUDA_SUCCESS;
}
