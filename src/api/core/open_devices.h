/* Every open device, by its context. A buffer that another context has used finds that context's device here. */
#pragma once

#include "api/core/device.h"

void cushim_open_devices_add(cushim_device *device);

/* If the device's work may use another context's buffers, this waits for that work: once the device is gone, their
 * frees cannot. */
void cushim_open_devices_remove(cushim_device *device);

/* Notes that this context's work may use another context's buffers. */
void cushim_open_devices_note_visit(CUcontext context);

/* Gives a reference to a device that is open on the context, or NULL. */
cushim_device *cushim_open_devices_retain(CUcontext context);

/* Waits for the device's queued work, and leaves the message alone. */
void cushim_device_finish_work(cushim_device *device);
