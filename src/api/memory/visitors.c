#include "api/memory/visitors.h"

#include <stdlib.h>

#include "api/core/open_devices.h"

/* A visitor holds no reference to its context, since the host may destroy a context that it lent as soon as its devices
 * are closed. */
struct cushim_visitor {
    CUcontext context;
    struct cushim_visitor *next;
};

cushim_status cushim_visitors_add(const char *call, cushim_visitors *visitors, CUcontext context)
{
    cushim_open_devices_note_visit(context);
    struct cushim_visitor *first = atomic_load(visitors);
    for (const struct cushim_visitor *known = first; known; known = known->next)
        if (known->context == context)
            return CUSHIM_OK;
    struct cushim_visitor *visitor = malloc(sizeof *visitor);
    if (!visitor)
        return cushim_fail_memory(call);
    /* If two threads add one context at once, it is listed twice, which costs only a second wait. */
    *visitor = (struct cushim_visitor){context, first};
    while (!atomic_compare_exchange_weak(visitors, &visitor->next, visitor))
        continue;
    return CUSHIM_OK;
}

/* For a context on which no device is open, such as that of a stream that the host lent. If a GPU's primary context is
 * not active, it is left so. */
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
            cushim_device_finish_work(device);
        status = cushim_device_close(device);
    }
    return status;
}

static cushim_status wait_for(const char *call, CUcontext context)
{
    cushim_device *device = cushim_open_devices_retain(context);
    if (!device)
        return finish_work_if_primary(call, context);
    cushim_device_finish_work(device);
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
    atomic_store_explicit(visitors, NULL, memory_order_relaxed);
    return status;
}
