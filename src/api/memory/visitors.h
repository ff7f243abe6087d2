/* The driver's free waits only for the work of the memory's own context. A visitor is another context that cushim has
 * let use a buffer, and whose work must be waited for as well. */
#pragma once

#include "api/core/device.h"

/* Zeroed, there are none. */
typedef _Atomic(struct cushim_visitor *) cushim_visitors;

/* The host may have destroyed a visitor, so it is entered only if it is a GPU's primary context or a device is open on
 * it. For that, every device is listed for as long as it lives. */
void cushim_device_enlist(cushim_device *device);
/* Waits for the device's work if that may use another context's buffers, since nobody can do so afterwards. */
void cushim_device_delist(cushim_device *device);

/* Safe from any thread. */
cushim_status cushim_visitors_add(const char *call, cushim_visitors *visitors, CUcontext context);

/* Waits for their queued work, and frees the list. */
cushim_status cushim_visitors_dismiss(const char *call, cushim_visitors *visitors);
