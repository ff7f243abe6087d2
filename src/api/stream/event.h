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
    /* The driver's part of the last drop, inside cushim_enter_to_free: skipped when that says so. */
    cushim_status (*release)(const char *call, cushim_event *event);
    /* The host's part, afterwards and always. */
    cushim_status (*dispose)(const char *call, cushim_event *event);
    /* Asked from any thread while the event is pending; it leaves the message alone. With it, a sync polls. */
    bool (*exporter_died)(const cushim_event *event);
};

struct cushim_event {
    CUevent native;
    cushim_event_kind kind; /* unknown, and so plain, for a wrapped event */
    cushim_device *device;
    const struct cushim_event_class *class;
    void *data; /* the class's own */

    atomic_bool captured; /* its last record was in a capture, which asking about it would invalidate */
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
