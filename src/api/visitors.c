#include "api/visitors.h"

#include <pthread.h>
#include <stdlib.h>

#include "api/drain.h"
#include "api/scope.h"
#include "loader/fork_guard.h"

/* It holds no reference: a context that the host lent may be destroyed as soon as its devices are closed. */
struct cushim_visitor {
    CUcontext context;
    struct cushim_visitor *next;
};

/* Guards the index and the visitors' lists. It is never held across a driver call. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cushim_index devices_by_context;
static atomic_size_t device_count;
static unsigned indexed_generation;

/* A child gets this far only with a driver of its own, to which its parent's devices mean nothing. */
static void lock_index(void)
{
    pthread_mutex_lock(&lock);
    if (indexed_generation != cushim_generation()) {
        indexed_generation = cushim_generation();
        cushim_index_clear(&devices_by_context, NULL);
    }
}

static size_t hash_of(CUcontext context)
{
    return cushim_hash_number((uintptr_t)context);
}

static cushim_device *device_on(CUcontext context)
{
    for (struct cushim_link *link = cushim_index_first(&devices_by_context, hash_of(context)); link;
         link = cushim_index_next(link)) {
        cushim_device *device = CUSHIM_ITEM(link, cushim_device, by_context);
        if (device->context == context)
            return device;
    }
    return NULL;
}

/* A context that has faulted, or is gone, has no work left to wait for. */
static void finish_work(cushim_device *device)
{
    struct cushim_scope scope;
    const char *entry_point;
    if (cushim_enter_quietly(device, &scope))
        cushim_drain_quietly(&entry_point);
    cushim_leave(&scope);
}

void cushim_device_enlist(cushim_device *device)
{
    lock_index();
    cushim_index_add(&devices_by_context, &device->by_context, hash_of(device->context));
    device->generation = indexed_generation;
    atomic_store(&device_count, devices_by_context.count);
    pthread_mutex_unlock(&lock);
}

void cushim_device_delist(cushim_device *device)
{
    /* In a child the lock may be held by a thread that is not there. */
    if (device->generation != cushim_generation())
        return;
    if (atomic_load(&device->visits))
        finish_work(device);
    lock_index();
    cushim_index_remove(&devices_by_context, &device->by_context);
    atomic_store(&device_count, devices_by_context.count);
    pthread_mutex_unlock(&lock);
}

bool cushim_several_devices_are_open(void)
{
    return atomic_load_explicit(&device_count, memory_order_relaxed) > 1;
}

cushim_status cushim_visitors_add(const char *call, cushim_visitors *visitors, CUcontext context)
{
    lock_index();
    cushim_device *device = device_on(context);
    struct cushim_visitor *visitor = atomic_load(visitors);
    while (visitor && visitor->context != context)
        visitor = visitor->next;
    if (device && !visitor && (visitor = malloc(sizeof *visitor))) {
        *visitor = (struct cushim_visitor){context, atomic_load(visitors)};
        atomic_store(visitors, visitor);
    }
    if (device)
        atomic_store(&device->visits, true);
    pthread_mutex_unlock(&lock);
    return device && !visitor ? cushim_fail_memory(call) : CUSHIM_OK;
}

/* NULL if none is open. One that is being closed is waiting for the same work, and is given time to finish. */
static cushim_device *retain_device_on(CUcontext context)
{
    for (;; cushim_pause()) {
        lock_index();
        cushim_device *device = device_on(context);
        bool settled = !device || cushim_references_add_if_live(&device->references);
        pthread_mutex_unlock(&lock);
        if (settled)
            return device;
    }
}

cushim_status cushim_visitors_dismiss(const char *call, cushim_visitors *visitors)
{
    cushim_status status = CUSHIM_OK;
    for (struct cushim_visitor *visitor = atomic_load(visitors), *next; visitor; visitor = next) {
        cushim_device *device = cushim_driver_forked() ? NULL : retain_device_on(visitor->context);
        if (device) {
            finish_work(device);
            status = cushim_last_failure(status, cushim_device_drop(call, device));
        }
        next = visitor->next;
        free(visitor);
    }
    return status;
}
