/*
 * When work runs: as late as it may, so that a missing synchronisation shows.
 *
 * A caller that has to wait runs the work itself. Where the caller must not block, as in a query or when another
 * process could be waiting, whatever might take long goes to a helper thread: the user's code, and waits for the
 * outside.
 */
#include "allocation.h"
#include "graph.h"
#include "module.h"

#define CALLBACK_DELAY (500 * MILLISECOND) /* after which a host function runs although nothing has waited for it */
#define MAX_BACKLOG 65536                  /* like the driver's, a queue that is full blocks */

enum role {
    MUST_NOT_BLOCK,
    WAITING_CALLER,
    HELPER
};

static struct list busy; /* the streams with work, each held by this list */
static bool watching;
static _Thread_local struct point unsettled; /* where the call in progress has submitted work */

struct point cushim_mock_end_of(struct stream *stream)
{
    return (struct point){stream, stream->submitted};
}

bool cushim_mock_has_passed(struct point point)
{
    return !point.stream || point.stream->done >= point.position;
}

void cushim_mock_keep_point(struct point *kept, struct point point)
{
    if (point.stream)
        point.stream->references++;
    cushim_mock_release_stream(kept->stream);
    *kept = point;
}

/* The caller holds the stream. */
static void retire_first(struct stream *stream)
{
    struct work *work = stream->first;
    stream->first = work->next;
    stream->done++;
    if (!stream->first) {
        cushim_mock_list_remove(&busy, stream);
        stream->references--;
    }
    cushim_mock_free_work(work);
    cushim_mock_notify();
}

static bool advance(struct point goal, enum role role, struct stream *root);

static void help(void *pointer)
{
    struct stream *stream = pointer;
    while (stream->done < stream->hurried && advance((struct point){stream, stream->hurried}, HELPER, stream))
        continue;
    stream->helped = false;
    cushim_mock_release_stream(stream);
}

static bool hand_to_helper(struct point point)
{
    struct stream *stream = point.stream;
    stream->hurried = larger(stream->hurried, point.position);
    if (!stream->helped && cushim_mock_spawn(help, stream)) {
        stream->references++;
        stream->helped = true;
        stream->stalled = false;
    }
    return stream->helped;
}

/* Any stream might write the value that another waits for. */
static void start_other_streams(const struct stream *waiter)
{
    for (size_t i = 0; i < busy.count; i++) {
        if (busy.items[i] != waiter)
            hand_to_helper(cushim_mock_end_of(busy.items[i]));
    }
}

static bool runs_user_code(const struct work *work)
{
    return work->kind == WORK_HOST || (work->kind == WORK_KERNEL && cushim_mock_has_body(work));
}

/* Does the stream's first work, or waits a while for it. False where the role forbids that. */
static bool step(struct stream *stream, enum role role, struct stream *root)
{
    const struct work *work = stream->first;
    bool healthy = !stream->context->fault;
    if (!stream->running && healthy && work->kind == WORK_WAIT && !cushim_mock_has_passed(work->wait))
        return advance(work->wait, role, root);
    if (role == MUST_NOT_BLOCK && (stream->running || runs_user_code(work)))
        return false;
    /* As in the driver, a host function never runs on the caller's thread. */
    if (stream->running || (role == WAITING_CALLER && work->kind == WORK_HOST &&
                            hand_to_helper((struct point){stream, stream->done + 1}))) {
        cushim_mock_wait();
        return true;
    }
    if (healthy && !cushim_mock_try_pass(work)) {
        if (role == MUST_NOT_BLOCK)
            return false;
        if (work->kind == WORK_AWAIT_VALUE)
            start_other_streams(stream);
        if (!root->stalled)
            cushim_mock_notify();
        root->stalled = true;
        cushim_mock_wait_until(cushim_mock_now() + POLL_INTERVAL);
        return true;
    }
    stream->running = true;
    cushim_mock_execute(stream, work);
    stream->running = false;
    retire_first(stream);
    return true;
}

static bool advance(struct point goal, enum role role, struct stream *root)
{
    struct point held = {0};
    cushim_mock_keep_point(&held, goal);
    while (!cushim_mock_has_passed(goal) && !cushim_mock_state.resetting &&
           (role != HELPER || cushim_mock_state.phase == PHASE_READY) && step(goal.stream, role, root))
        continue;
    bool passed = cushim_mock_has_passed(goal);
    cushim_mock_release_stream(held.stream);
    return passed;
}

CUresult cushim_mock_finish(struct point point)
{
    if (!point.stream)
        return CUDA_SUCCESS;
    const struct context *context = point.stream->context;
    advance(point, WAITING_CALLER, point.stream);
    return context->fault;
}

void cushim_mock_hurry(struct point point)
{
    struct point held = {0};
    cushim_mock_keep_point(&held, point);
    if (!advance(point, MUST_NOT_BLOCK, point.stream)) {
        bool was_helped = point.stream->helped;
        uint64_t deadline = cushim_mock_now() + GRACE;
        if (hand_to_helper(point) && !was_helped) {
            while (!cushim_mock_has_passed(point) && !point.stream->stalled && cushim_mock_wait_until(deadline))
                continue;
        }
    }
    cushim_mock_release_stream(held.stream);
}

static struct stream *busy_legacy_stream(const struct context *context)
{
    struct stream *legacy = context->legacy_stream;
    return legacy && legacy->first ? legacy : NULL;
}

void cushim_mock_hurry_legacy(const struct context *context)
{
    struct stream *legacy = busy_legacy_stream(context);
    if (legacy && legacy->last_plain > legacy->done)
        cushim_mock_hurry((struct point){legacy, legacy->last_plain});
}

CUresult cushim_mock_finish_context(struct context *context)
{
    /* Only what is queued now counts, or other threads could keep this one waiting for ever. */
    uint64_t round = ++cushim_mock_state.last_id;
    for (size_t i = 0; i < busy.count && !cushim_mock_state.resetting;) {
        struct stream *stream = busy.items[i++];
        if (stream->context != context || stream->first->serial > round)
            continue;
        struct point goal = {stream, stream->done};
        for (const struct work *work = stream->first; work && work->serial < round; work = work->next)
            goal.position++;
        cushim_mock_finish(goal);
        i = 0;
    }
    return context->fault;
}

void cushim_mock_drop_work(const struct context *context)
{
    for (size_t i = 0; i < busy.count;) {
        struct stream *stream = busy.items[i++];
        if (context && (stream->context != context || stream->running))
            continue;
        stream->references++;
        while (stream->first)
            retire_first(stream);
        cushim_mock_release_stream(stream);
        i = 0;
    }
    if (!context) {
        watching = false;
        cushim_mock_keep_point(&unsettled, (struct point){0});
    }
}

static bool has_idle_callback(const struct stream *stream)
{
    return stream->last_callback > larger(stream->done, stream->hurried);
}

/* A program may wait for a host function by means of its own, which the driver never sees. */
static void watch(void *unused)
{
    (void)unused;
    for (uint64_t next = 0;
         next != UINT64_MAX && cushim_mock_state.phase == PHASE_READY && !cushim_mock_state.resetting;) {
        next = UINT64_MAX;
        for (size_t i = 0; i < busy.count; i++) {
            struct stream *stream = busy.items[i];
            if (has_idle_callback(stream) && stream->callback_due <= cushim_mock_now())
                hand_to_helper((struct point){stream, stream->last_callback});
            else if (has_idle_callback(stream))
                next = smaller(next, stream->callback_due);
        }
        if (next != UINT64_MAX)
            cushim_mock_wait_until(next);
    }
    watching = false;
}

static CUresult append(struct stream *stream, struct work *work)
{
    if (!work || (!stream->first && !cushim_mock_list_add(&busy, stream))) {
        cushim_mock_free_work(work);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    work->serial = ++cushim_mock_state.last_id;
    if (stream->first) {
        stream->last->next = work;
    } else {
        stream->first = work;
        stream->references++;
    }
    stream->last = work;
    stream->submitted++;
    stream->last_submission = cushim_mock_now();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_submit_wait(struct stream *stream, struct point point)
{
    if (cushim_mock_has_passed(point) || point.stream == stream)
        return CUDA_SUCCESS;
    return append(stream, cushim_mock_new_work(&(struct work){.kind = WORK_WAIT, .wait = point}));
}

static bool is_blocking(const struct stream *stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

static CUresult wait_for_others(struct stream *stream, bool blocking_only)
{
    for (size_t i = 0; i < busy.count; i++) {
        struct stream *other = busy.items[i];
        if (other->context == stream->context && (!blocking_only || is_blocking(other)))
            TRY(cushim_mock_submit_wait(stream, cushim_mock_end_of(other)));
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_order_with_context(struct stream *stream)
{
    return wait_for_others(stream, false);
}

CUresult cushim_mock_order_with_legacy(struct stream *stream)
{
    TRY(cushim_mock_submit_wait(stream, stream->context->gate));
    if (stream->legacy)
        return wait_for_others(stream, true);
    struct stream *legacy = is_blocking(stream) ? busy_legacy_stream(stream->context) : NULL;
    return legacy ? cushim_mock_submit_wait(stream, cushim_mock_end_of(legacy)) : CUDA_SUCCESS;
}

CUresult cushim_mock_submit(struct stream *stream, struct work *work)
{
    ALLOCATED(work);
    if (stream->capture)
        return cushim_mock_capture_work(stream, work);
    enum work_kind kind = work->kind;
    CUresult ordered = cushim_mock_order_with_legacy(stream);
    if (ordered != CUDA_SUCCESS) {
        cushim_mock_free_work(work);
        return ordered;
    }
    TRY(append(stream, work));
    if (kind == WORK_HOST || kind == WORK_HOLD_OBJECT) {
        if (!has_idle_callback(stream))
            stream->callback_due = cushim_mock_now() + CALLBACK_DELAY;
        stream->last_callback = stream->submitted;
        watching = watching || cushim_mock_spawn(watch, NULL);
    }
    if (kind == WORK_RAISE_COUNTER || kind == WORK_WRITE_VALUE)
        stream->awaited = stream->submitted;
    cushim_mock_keep_point(&unsettled, cushim_mock_end_of(stream));
    return CUDA_SUCCESS;
}

void cushim_mock_settle(void)
{
    struct stream *stream = unsettled.stream;
    unsettled.stream = NULL;
    if (stream && stream->awaited > larger(stream->done, stream->hurried))
        cushim_mock_hurry((struct point){stream, stream->awaited});
    else if (stream && stream->submitted - stream->done > MAX_BACKLOG)
        cushim_mock_finish((struct point){stream, stream->submitted - MAX_BACKLOG / 2});
    cushim_mock_release_stream(stream);
}
