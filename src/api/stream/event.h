/* What an event is, and how another file makes one of its own kind. */
#pragma once

#include <cushim/event.h>

#include "api/core/device.h"
#include "api/core/export_place.h"

enum cushim_event_origin {
    CUSHIM_EVENT_CREATED,
    CUSHIM_EVENT_WRAPPED,
    CUSHIM_EVENT_IMPORTED
};

/* Any of the functions may be NULL. */
struct cushim_event_class {
    enum cushim_event_origin origin;
    /* Frees the driver's objects at the last drop. It is skipped if cushim_enter_to_free gives false. */
    cushim_status (*release)(const char *call, cushim_event *event);
    /* Frees what the host holds. It runs after release, even if that was skipped. */
    cushim_status (*dispose)(const char *call, cushim_event *event);
    /* Called from any thread while the event is pending, and must leave the message alone. If it is set, a sync
     * polls. */
    bool (*exporter_died)(const cushim_event *event);
};

struct cushim_event {
    CUevent native;
    cushim_event_kind kind; /* plain for a wrapped event, whose real kind is unknown */
    cushim_device *device;
    const struct cushim_event_class *class;
    void *data; /* the class's own */

    atomic_bool captured; /* it was last recorded in a capture; querying it would invalidate that capture */
    cushim_references references;
    struct cushim_export_place exported;
};

/* Makes an event from the first group of fields of @p draft, and retains its device. It takes the native event over
 * even when it fails: release and dispose have then run. */
cushim_status cushim_event_adopt(const char *call, cushim_event *draft, cushim_event **event);

cushim_event *cushim_event_retain(cushim_event *event);
cushim_status cushim_event_drop(const char *call, cushim_event *event);

/* The release step for an event that cushim owns. */
cushim_status cushim_event_release_native(const char *call, cushim_event *event);
