/* A plugin, with its own copy of cushim, that leaves a function of its own with the driver. */
#include <stdatomic.h>

#include <cushim/cushim.h>

#include "api/stream/plugin.h"

static void count_call(void *calls)
{
    atomic_fetch_add((atomic_int *)calls, 1);
}

static cushim_status work(const struct plugin_task *task)
{
    cushim_device *device = NULL;
    cushim_status status = cushim_driver_use(task->driver);
    if (status == CUSHIM_OK)
        status = cushim_device_borrow(task->context, &device);
    if (status == CUSHIM_OK && task->object)
        status = cushim_object_create(device, task->calls, count_call, 1, task->object);
    else if (status == CUSHIM_OK && task->calls)
        status = cushim_stream_call(device, task->stream, count_call, task->calls);
    cushim_device_close(device);
    cushim_driver_use(NULL);
    return status;
}

const struct plugin plugin = {work};
