/* Streams, and places in them. */
#pragma once

#include "mock/device/context.h"

/* A stream that has been destroyed stays allocated for as long as anything holds a reference to it. */
struct stream {
    struct object object;
    struct context *context;
    struct context *green; /* that it was made in, or NULL */
    unsigned references, flags;
    int priority;
    bool legacy;
    uint64_t id, thread; /* the thread whose default stream it is, or 0 */
    CUstreamAttrValue window, policy;

    struct work *first, *last;
    /* These are positions: each counts pieces of work from the stream's first. */
    uint64_t submitted, done;
    uint64_t hurried;       /* how far a helper is to get */
    uint64_t polled;        /* what had been submitted at the last query */
    uint64_t awaited;       /* the last work that something outside the driver may be waiting for */
    uint64_t last_plain;    /* the last copy or memset that came from a call without Async in its name */
    uint64_t last_callback; /* the last work that calls the user */
    /* These are times. */
    uint64_t last_submission, callback_due;
    bool running; /* a thread is running the first work */
    bool helped;  /* it has a helper */
    bool stalled; /* its work has had to wait for a value */
    struct chain_link among_busy, among_busy_in_context, among_unordered, among_watched, among_lingering;
    struct cushim_link by_thread;

    struct capture *capture;
    struct list frontier; /* the nodes that the next captured work depends on, perhaps with repeats */
};

/* A point has passed once its stream has done that many pieces of work. One with no stream has always passed. */
struct point {
    struct stream *stream;
    uint64_t position;
};

/* The end of what has been submitted. */
static inline struct point cushim_mock_end_of(struct stream *stream)
{
    return (struct point){stream, stream->submitted};
}

static inline bool cushim_mock_has_passed(struct point point)
{
    return !point.stream || point.stream->done >= point.position;
}

CUresult cushim_mock_new_stream(struct context *context, struct stream **stream);
void cushim_mock_delete_default_streams(struct context *context);

/* Resolves a handle, which may be that of a default stream. */
CUresult cushim_mock_stream(CUstream handle, struct stream **stream);
/* The same, but it fails if a capture keeps the stream from taking work. */
CUresult cushim_mock_open_stream(CUstream handle, struct stream **stream);
/* The green context that runs the stream's work, or NULL. For a default stream that is this thread's green context. */
struct context *cushim_mock_green_of(const struct stream *stream);

/* The first two store a new value, take a reference to its stream and release the old one's. NULL is allowed. */
void cushim_mock_keep_stream(struct stream **kept, struct stream *stream);
void cushim_mock_keep_point(struct point *kept, struct point point);
void cushim_mock_release_stream(struct stream *stream);
/* For a reset. Frees the streams whose holders will never release them: a thread that a fork left behind, or a call
 * that a kernel's body jumped out of. */
void cushim_mock_free_lingering_streams(void);
