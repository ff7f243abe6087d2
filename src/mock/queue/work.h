/* Streams, and the work that waits in them until something needs it done. */
#pragma once

#include <stddef.h>

#include "mock/base/core.h"

#define GRACE (50 * MILLISECOND)        /* for a helper thread to finish, which keeps quick work deterministic */
#define POLL_INTERVAL (MILLISECOND / 5) /* for what another process does, which wakes nobody here */

struct side {
    uintptr_t start;
    size_t pitch, slice_pitch;
    CUmemorytype type; /* as the caller declared it */
    bool pageable;     /* unknown to the driver */
    CUarray array;
};

struct copy {
    struct side to, from; /* where there is a payload, that is the source */
    size_t width, height, depth;
};

struct launch {
    CUfunction function;
    cushim_dim grid, block, cluster;
    unsigned shared_bytes;
    bool cooperative;
    int priority;
    bool counts_clusters; /* the grid does, not blocks */
    unsigned processors;  /* that its stream has; 0 for all */
};

enum work_kind {
    WORK_WAIT,
    WORK_RECORD,
    WORK_COPY,
    WORK_FILL,
    WORK_KERNEL,
    WORK_HOST,
    WORK_AWAIT_COUNTER,
    WORK_RAISE_COUNTER,
    WORK_AWAIT_VALUE,
    WORK_WRITE_VALUE,
    WORK_HOLD_MEMORY,
    WORK_HOLD_OBJECT,
    WORK_USE_FREED, /* in place of a graph's node whose memory is gone */
    WORK_NOTHING
};

struct work {
    struct work *next;
    enum work_kind kind;
    uint64_t serial; /* orders it among all work */
    union {
        struct point wait;
        CUevent record;
        struct copy copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        struct launch launch; /* the payload is its arguments */
        struct {
            CUhostFn function;
            CUstreamCallback callback;
            CUstream stream;
            void *data;
        } host;
        struct {
            struct counter *counter;
            uint64_t value;
        } count;
        struct {
            uintptr_t address;
            uint64_t value;
            unsigned flags, size;
        } value;
        void *held; /* a handle */
    };
    size_t payload_size;
    _Alignas(max_align_t) unsigned char payload[];
};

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
    uint64_t submitted, done;
    uint64_t hurried;         /* a helper thread is to get this far */
    uint64_t polled;          /* how much had been submitted at the last query */
    uint64_t awaited;         /* the last work that something outside could be waiting for */
    uint64_t last_plain;      /* the last copy or memset that did not call itself asynchronous */
    uint64_t last_submission; /* a time */
    uint64_t last_callback, callback_due;
    bool running, helped, stalled;
    struct chain_link among_busy, among_busy_in_context, among_unordered, among_watched, among_lingering;
    struct cushim_link by_thread;

    struct capture *capture;
    struct list frontier; /* the nodes that captured work comes after, perhaps with repeats */
};

struct event {
    struct object object;
    unsigned flags;
    bool recorded, polled;
    struct point point;
    uint64_t time;
    struct counter *counter; /* of one that another process can see */
    int fd;                  /* of the counter, in the process that made it; else -1 */
    uint64_t capture_id;     /* where it was last recorded into a capture */
    struct list frontier;
};

/* ---- Work ---- */

/* A copy of the model that holds what it refers to. The payload is left to the caller. */
struct work *cushim_mock_new_work(const struct work *model);
struct work *cushim_mock_clone_work(const struct work *work);
void cushim_mock_free_work(struct work *work);
/* Whether its wait for another process or for a value is over. Passing a binary semaphore resets it. */
bool cushim_mock_try_pass(const struct work *work);
/* Kernels and host functions drop the lock while they run. */
void cushim_mock_execute(struct stream *stream, const struct work *work);

CUresult cushim_mock_run_copy(const struct work *work);
CUresult cushim_mock_run_fill(const CUDA_MEMSET_NODE_PARAMS *fill);
CUresult cushim_mock_plan_copy(const CUDA_MEMCPY3D *params, struct copy *copy);
CUresult cushim_mock_check_fill(const CUDA_MEMSET_NODE_PARAMS *fill);

/* ---- Queues ---- */

/* Queues the work, or captures it. It takes the work even on failure; NULL is a lack of memory. */
CUresult cushim_mock_submit(struct stream *stream, struct work *work);
CUresult cushim_mock_submit_wait(struct stream *stream, struct point point);
/* As a call ends, runs what it submitted if that cannot be left for later. Submitting itself never drops the lock. */
void cushim_mock_settle(void);
/* The end of what has been submitted. */
struct point cushim_mock_end_of(struct stream *stream);
/* Replaces a stored point, holding the new stream and releasing the old. */
void cushim_mock_keep_point(struct point *kept, struct point point);
bool cushim_mock_has_passed(struct point point);
void cushim_mock_release_stream(struct stream *stream);
/* For a reset: those held by a thread that a fork left behind, or by a call that a body jumped out of. */
void cushim_mock_free_lingering_streams(void);

/* Blocks until the point has passed, and gives its context's fault. */
CUresult cushim_mock_finish(struct point point);
CUresult cushim_mock_finish_context(struct context *context);
/* Gets the work going without ever blocking for long. */
void cushim_mock_hurry(struct point point);
void cushim_mock_hurry_legacy(const struct context *context);
/* The first query finds work pending, as it may. One that comes again, or after a long pause, gets it going. */
CUresult cushim_mock_poll(struct point point, bool again);
/* Throws away what a context has queued; NULL, all of it. */
void cushim_mock_drop_work(const struct context *context);
/* Makes a stream wait for all that its context has queued. */
CUresult cushim_mock_order_with_context(struct stream *stream);
/* Makes the legacy stream wait for the blocking ones, or a blocking stream for the legacy one. */
CUresult cushim_mock_order_with_legacy(struct stream *stream);

/* ---- Streams and events ---- */

CUresult cushim_mock_new_stream(struct context *context, struct stream **stream);
void cushim_mock_delete_default_streams(struct context *context);
/* The green context that runs the stream's work, or NULL. A default stream goes by this thread's. */
struct context *cushim_mock_green_of(const struct stream *stream);
/* Resolves a handle, the default ones too. */
CUresult cushim_mock_stream(CUstream handle, struct stream **stream);
/* The same, where the stream must be able to take work. */
CUresult cushim_mock_open_stream(CUstream handle, struct stream **stream);

/* Where a copy or memset goes. The plain calls use the default stream, and return early only if the host cannot tell.
 */
struct pace {
    CUstream stream;
    bool async;
};
#define PLAIN ((struct pace){NULL, false})
#define ON(stream) ((struct pace){stream, true})

CUresult cushim_mock_open_paced(struct pace pace, struct stream **stream);
CUresult cushim_mock_submit_paced(struct stream *stream, struct work *work, struct pace pace, bool wait,
                                  uintptr_t target);

CUresult cushim_mock_event(CUevent handle, struct event **event);
CUresult cushim_mock_create_event(unsigned flags, struct event **event);
CUresult cushim_mock_record(struct event *event, struct stream *stream);
CUresult cushim_mock_await(struct event *event, struct stream *stream);
