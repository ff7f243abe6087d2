#include "api/core/open_devices.h"

#include "api/core/drain.h"
#include "api/core/scope.h"
#include "os/lock.h"
#include "os/thread.h"

/* Guards the index. It is never held across a driver call. */
static cushim_mutex lock;
static struct cushim_index devices_by_context;
static unsigned indexed_generation;

/* A forked child gets here only if it started a driver of its own. Its parent's devices mean nothing to that driver, so
 * they are dropped. */
static void lock_index(void)
{
    cushim_mutex_lock(&lock);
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
void cushim_device_finish_work(cushim_device *device)
{
    struct cushim_scope scope;
    const char *entry_point;
    if (cushim_enter_quietly(device, &scope))
        cushim_drain_quietly(&entry_point);
    cushim_leave(&scope);
}

void cushim_open_devices_add(cushim_device *device)
{
    lock_index();
    cushim_index_add(&devices_by_context, &device->by_context, hash_of(device->context));
    device->generation = indexed_generation;
    cushim_mutex_unlock(&lock);
}

void cushim_open_devices_remove(cushim_device *device)
{
    /* In a forked child, the lock may be held by a thread that exists only in the parent. */
    if (device->generation != cushim_generation())
        return;
    if (atomic_load(&device->visits))
        cushim_device_finish_work(device);
    lock_index();
    cushim_index_remove(&devices_by_context, &device->by_context);
    cushim_mutex_unlock(&lock);
}

void cushim_open_devices_note_visit(CUcontext context)
{
    lock_index();
    cushim_device *device = device_on(context);
    if (device)
        atomic_store(&device->visits, true);
    cushim_mutex_unlock(&lock);
}

/* If the device is being closed, it is waiting for its work. In that case this waits until the device has gone. */
cushim_device *cushim_open_devices_retain(CUcontext context)
{
    for (;; cushim_pause()) {
        lock_index();
        cushim_device *device = device_on(context);
        bool settled = !device || cushim_references_add_if_live(&device->references);
        cushim_mutex_unlock(&lock);
        if (settled)
            return device;
    }
}
