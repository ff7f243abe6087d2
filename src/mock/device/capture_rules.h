/* The captures that are in progress, and the calls that they forbid. These rules are this low because calls of every
 * kind obey them. graph/capture.c begins and ends a capture. */
#pragma once

#include "mock/device/context.h"

struct capture {
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    bool invalid;
    const struct context *context; /* of the origin */
    struct stream *origin;         /* on which the capture began */
    struct list streams;           /* all that take part, the origin too */
    const struct recorder *recorder;
    CUgraph graph;
    bool owns_graph;
    struct chain_link among_captures;
};

extern struct chain cushim_mock_captures;

/* NULL if the capture has ended or is invalid. */
struct capture *cushim_mock_capture_with_id(uint64_t id);
/* Invalidates the capture, and returns @p result. */
CUresult cushim_mock_invalidate(struct capture *capture, CUresult result);

/* An unsafe call is one that might synchronise. If the mode of any capture forbids this thread such calls, this
 * invalidates that capture and fails. */
CUresult cushim_mock_refuse_unsafe_call(void);
/* The same, after finding the current context. */
CUresult cushim_mock_begin_unsafe_call(struct context **context);
/* If any capture began in this context, this invalidates it and fails. */
CUresult cushim_mock_refuse_context_capture(const struct context *context);
