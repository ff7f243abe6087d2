/** @file Points in a stream's work, which a thread or another stream can wait for. */
#ifndef CUSHIM_EVENT_H
#define CUSHIM_EVENT_H

#include "stream.h"

CUSHIM_BEGIN_DECLS

struct CUevent_st;

/** An event. One that was never recorded counts as reached. */
typedef struct cushim_event cushim_event;

/** What an event can do besides being waited for. */
typedef enum {
    CUSHIM_EVENT_PLAIN,    /**< nothing, which is the cheapest */
    CUSHIM_EVENT_TIMED,    /**< cushim_event_elapsed() */
    CUSHIM_EVENT_SHAREABLE /**< cushim_event_export() */
} cushim_event_kind;

/** Make an event. It keeps the device alive. */
CUSHIM_API cushim_status cushim_event_create(cushim_device *device, cushim_event_kind kind, cushim_event **event);

/** Use a CUevent or cudaEvent_t that other code owns. It must outlive the wrapper. */
CUSHIM_API cushim_status cushim_event_wrap(cushim_device *device, struct CUevent_st *native, cushim_event **event);

/**
 * Make the event stand for all the work that is now on @p stream, a stream of the event's device. Returns at once.
 *
 * If the stream is capturing, this only marks a place in the graph. No thread can then wait for the event or time it
 * until it is recorded again outside a capture. The driver refuses to record a shareable event during a capture.
 *
 * @retval CUSHIM_ERROR_PEER_GONE  the event is imported and pending, and its exporter has died
 */
CUSHIM_API cushim_status cushim_event_record(cushim_event *event, cushim_stream stream);

/**
 * Make the later work of @p stream wait for the event. Returns at once. The stream may be of another device.
 *
 * If the stream is capturing, the event must have been recorded in that capture. Any other invalidates the capture.
 *
 * @retval CUSHIM_ERROR_ARGUMENT   the event was last recorded in a capture, and @p stream is the legacy default stream
 * @retval CUSHIM_ERROR_PEER_GONE  the event is imported and pending, and its exporter has died
 */
CUSHIM_API cushim_status cushim_event_wait(cushim_event *event, cushim_stream stream);

/**
 * Make this thread wait for the event.
 *
 * @retval CUSHIM_ERROR_TIMEOUT    it was still pending after @p timeout_ms
 * @retval CUSHIM_ERROR_PEER_GONE  it is imported and pending, and its exporter has died
 * @retval CUSHIM_ERROR_ARGUMENT   it was last recorded in a capture
 */
CUSHIM_API cushim_status cushim_event_sync(cushim_event *event, int timeout_ms);

/**
 * The time between two events, in milliseconds. It does not wait: sync @p end first.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  an event is not CUSHIM_EVENT_TIMED, or the events' contexts share no clock
 * @retval CUDA_ERROR_NOT_READY   an event is still pending
 */
CUSHIM_API cushim_status cushim_event_elapsed(const cushim_event *start, const cushim_event *end, float *ms);

/** The CUevent, for raw calls. */
CUSHIM_API struct CUevent_st *cushim_event_native(const cushim_event *event);

/** Destroy an event, pending or not. A stream that is already waiting for it goes on waiting. */
CUSHIM_API cushim_status cushim_event_destroy(cushim_event *event);

CUSHIM_END_DECLS

#endif
