/* Using a stream without harm to a capture. The device's context must be current. */
#pragma once

#include <cushim/stream.h>

#include "api/core/scope.h"

static inline bool cushim_stream_is_legacy(cushim_stream stream)
{
    return stream == NULL || stream == CU_STREAM_LEGACY;
}

static inline bool cushim_stream_is_default(cushim_stream stream)
{
    return cushim_stream_is_legacy(stream) || stream == CU_STREAM_PER_THREAD;
}

/* Whether a kernel or graph can be launched on the stream whichever context is current. Only drivers from 13.0 on are
 * known to allow that. */
static inline bool cushim_stream_brings_context(const cushim_device *device, cushim_stream stream)
{
    return !cushim_stream_is_default(stream) && device->driver_version >= 13000;
}

/* Refuses the legacy stream while a blocking stream captures. */
cushim_status cushim_stream_capturing(const char *call, cushim_stream stream, bool *capturing);

/* Before queueing work that a graph can hold. */
static inline cushim_status cushim_stream_check_usable(const char *call, cushim_stream stream)
{
    bool capturing;
    return cushim_stream_is_legacy(stream) ? cushim_stream_capturing(call, stream, &capturing) : CUSHIM_OK;
}

/* Before waiting, or queueing work that no graph can hold. @p cure ends the message. */
cushim_status cushim_stream_check_not_capturing(const char *call, cushim_stream stream, const char *cure);

/* cushim_enter and cushim_stream_check_usable. */
cushim_status cushim_enter_to_queue(const char *call, cushim_device *device, cushim_stream stream,
                                    struct cushim_scope *scope);

/* After a failure: adds to the message if the stream is not of the device's context. Returns @p status. */
cushim_status cushim_stream_explain(cushim_status status, const cushim_device *device, cushim_stream stream);
