#include "api/memory/visitors.h"

#include <pthread.h>
#include <stdlib.h>

#include "api/core/drain.h"
#include "api/core/scope.h"
#include "loader/fork_guard.h"

/* It holds no reference: a context that the host lent may be destroyed as soon as its devices are closed. */
struct cushim_visitor {
    CUcontext context;
    struct cushim_visitor *next;
};

/* Guards the index and the visitors' lists. It is never held across a driver call. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cushim_index devices_by_context;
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
    pthread_mutex_unlock(&lock);
}

cushim_status cushim_visitors_add(const char *call, cushim_visitors *visitors, CUcontext context)
{
    lock_index();
    cushim_device *device = device_on(context);
    struct cushim_visitor *visitor = atomic_load(visitors);
    while (visitor && visitor->context != context)
        visitor = visitor->next;
    if (!visitor && (visitor = malloc(sizeof *visitor))) {
        *visitor = (struct cushim_visitor){context, atomic_load(visitors)};
        atomic_store(visitors, visitor);
    }
    if (device)
        atomic_store(&device->visits, true);
    pthread_mutex_unlock(&lock);
    return visitor ? CUSHIM_OK : cushim_fail_memory(call);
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

/* For a stream that the host lent. A GPU that is not in use is not woken. */
static cushim_status finish_work_if_primary(const char *call, CUcontext context)
{
    int count = 0;
    bool found = false;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuDeviceGetCount, &count);
    for (int gpu = 0; status == CUSHIM_OK && !found && gpu < count; gpu++) {
        int active = 0;
        cushim_device *device = NULL;
        status = CUSHIM_CALL_OPTIONAL(call, cuDevicePrimaryCtxGetState, gpu, &(unsigned){0}, &active);
        /* A context that cannot be opened has faulted. */
        if (status != CUSHIM_OK || !active || cushim_device_open(gpu, &device) != CUSHIM_OK)
            continue;
        found = device->context == context;
        if (found)
            finish_work(device);
        status = cushim_device_drop(call, device);
    }
    return status;
}

static cushim_status wait_for(const char *call, CUcontext context)
{
    cushim_device *device = retain_device_on(context);
    if (!device)
        return finish_work_if_primary(call, context);
    finish_work(device);
    return cushim_device_drop(call, device);
}

cushim_status cushim_visitors_dismiss(const char *call, cushim_visitors *visitors)
{
    cushim_status status = CUSHIM_OK;
    for (struct cushim_visitor *visitor = atomic_load(visitors), *next; visitor; visitor = next) {
        if (!cushim_driver_forked())
            status = cushim_last_failure(status, wait_for(call, visitor->context));
        next = visitor->next;
        free(visitor);
    }
    return status;
}
