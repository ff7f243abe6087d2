/* The driver's free waits only for the work of the memory's own context. A visitor is another context that cushim has
 * let use a buffer, and whose work must be waited for as well. */
#pragma once

#include "api/core/device.h"

/* Zeroed, there are none. */
typedef _Atomic(struct cushim_visitor *) cushim_visitors;

/* Safe from any thread. */
cushim_status cushim_visitors_add(const char *call, cushim_visitors *visitors, CUcontext context);

/* Waits for their queued work, and empties the list. The host may have destroyed a visitor, so one is entered only if a
 * device is open on it, or it is a GPU's primary context. */
cushim_status cushim_visitors_dismiss(const char *call, cushim_visitors *visitors);
