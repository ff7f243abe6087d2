/* Which capture a stream is in. */
#pragma once

#include "api/stream/stream.h"

/* Zeroed, it is none. */
struct cushim_capture {
    bool active;
    bool is_invalid; /* it will give no graph, and so is not active */
    cuuint64_t id;
    CUgraph graph; /* NULL before driver 11.3 */
};

/* Refuses what cushim_stream_capturing does. The device's context must be current. */
cushim_status cushim_stream_capture(const char *call, cushim_stream stream, struct cushim_capture *capture);

static inline bool cushim_capture_is_same(const struct cushim_capture *one, const struct cushim_capture *other)
{
    return one->active == other->active && one->id == other->id;
}
