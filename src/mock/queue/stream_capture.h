/* A stream's part in a capture. */
#pragma once

#include "mock/device/capture_rules.h"
#include "mock/queue/stream.h"
#include "mock/queue/work.h"

/* What a capturing stream needs from the graphs, which stand above this folder. Each capture is given one. */
struct recorder {
    /* Both add a node after the stream's frontier. The first takes the work even on failure. */
    CUresult (*add_work)(struct stream *, struct work *);
    CUresult (*add_event)(struct stream *, CUgraphNodeType, CUevent);
    /* Keeps only the first of each node in a list. */
    void (*drop_repeats)(struct list *nodes);
    /* Ends a capture whose origin is being destroyed. */
    void (*abandon)(struct capture *);
};

/* False when out of memory. */
bool cushim_mock_join_capture(struct stream *stream, struct capture *capture);
/* If the stream is the origin, the whole capture ends. A stream that is not capturing is allowed. */
void cushim_mock_leave_capture(struct stream *stream);
/* Takes every stream out of a capture that is ending. */
void cushim_mock_release_captured_streams(struct capture *capture);

/* For a call that cannot be captured. If the stream is capturing, this invalidates the capture and fails. */
CUresult cushim_mock_refuse_capture(const struct stream *stream);
/* Fails if this is the legacy stream and a stream that it would wait for is capturing. */
CUresult cushim_mock_refuse_implicit(const struct stream *stream, bool invalidate);
/* Returns @p result. If that is a failure and the stream is capturing, it invalidates the capture. */
CUresult cushim_mock_spoil_capture(const struct stream *stream, CUresult result);
