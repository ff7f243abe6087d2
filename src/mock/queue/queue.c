/*
 * When work runs: as late as it may, so that a missing synchronisation shows.
 *
 * A caller that has to wait runs the work itself. A caller that must not block, as in a query, runs only quick work.
 * It hands the user's code, and waits for values, to a helper thread.
 */
#include "mock/queue/queue.h"

#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/base/helper.h"
#include "mock/base/state.h"
#include "mock/queue/stream_capture.h"

#define CALLBACK_DELAY (500 * MILLISECOND) /* a host function runs after this long, even if nothing waits for it */
#define MAX_BACKLOG 65536                  /* as in the driver, a call blocks if its stream has more work than this */

#define LONG_PAUSE (100 * MILLISECOND)

enum role {
    MUST_NOT_BLOCK,
    WAITING_CALLER,
    HELPER
};

static struct chain busy;    /* the streams that have work; this chain holds a reference to each */
static struct chain watched; /* the busy streams with a host function that nothing waits for, soonest due first */
static bool watching;        /* a helper is running watch */

/* These tell a kernel that polls memory whether anything else could still write it. */
static uint64_t retired_count, last_query;
static unsigned waiting_callers, pollers;

static struct point awaited_point(const struct work *wait)
{
    return *(const struct point *)wait->details;
}

static void hold_awaited_stream(const struct work *wait)
{
    awaited_point(wait).stream->references++;
}

static void release_awaited_stream(const struct work *wait)
{
    cushim_mock_release_stream(awaited_point(wait).stream);
}

/* One stream's wait for another. This is the only kind of work that the queue looks into. */
static const struct work_kind wait_work = {
    .details_size = sizeof(struct point), .hold = hold_awaited_stream, .release = release_awaited_stream};

static bool is_blocking(const struct stream *stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

/* The caller must hold a reference to the stream. */
static void retire_first(struct stream *stream)
{
    struct work *work = stream->first;
    stream->first = work->next;
    stream->done++;
    retired_count++;
    if (!stream->first) {
        chain_remove(&busy, &stream->among_busy);
        chain_remove(&watched, &stream->among_watched);
        chain_remove(&stream->context->busy_streams, &stream->among_busy_in_context);
        chain_remove(&stream->context->unordered_streams, &stream->among_unordered);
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
    for (struct chain_link *link = busy.first; link; link = link->next) {
        if (link != &waiter->among_busy)
            hand_to_helper(cushim_mock_end_of(CUSHIM_ITEM(link, struct stream, among_busy)));
    }
}

static bool runs_user_code(const struct work *work)
{
    return work->kind->runs_user_code && work->kind->runs_user_code(work);
}

static void execute(const struct stream *stream, const struct work *work)
{
    struct context *context = stream->context;
    if (!work->kind->run || (context->fault && !work->kind->runs_after_fault))
        return;
    CUresult fault = work->kind->run(stream, work);
    if (fault && !context->fault)
        context->fault = context->device->fault = fault;
}

static bool waits_for_another_stream(const struct stream *stream)
{
    const struct work *work = stream->first;
    return !stream->running && !stream->context->fault && work->kind == &wait_work &&
           !cushim_mock_has_passed(awaited_point(work));
}

/* Does the stream's first work, or waits a while for it. If the role forbids both, it gives false. */
static bool step(struct stream *stream, enum role role, struct stream *root)
{
    const struct work *work = stream->first;
    bool healthy = !stream->context->fault;
    /* This is reached only if advance had no memory for another goal. */
    if (waits_for_another_stream(stream))
        return advance(awaited_point(work), role, root);
    if (role == MUST_NOT_BLOCK && (stream->running || runs_user_code(work)))
        return false;
    /* As in the driver, a host function never runs on the caller's thread. */
    if (stream->running || (role == WAITING_CALLER && work->kind->needs_helper &&
                            hand_to_helper((struct point){stream, stream->done + 1}))) {
        cushim_mock_wait();
        return true;
    }
    if (healthy && work->kind->try_pass && !work->kind->try_pass(work)) {
        if (role == MUST_NOT_BLOCK)
            return false;
        if (work->kind->waits_for_any_stream)
            start_other_streams(stream);
        if (!root->stalled)
            cushim_mock_notify();
        root->stalled = true;
        cushim_mock_wait_until(cushim_mock_now() + POLL_INTERVAL);
        return true;
    }
    stream->running = true;
    execute(stream, work);
    stream->running = false;
    retire_first(stream);
    return true;
}

/* A chain of streams that wait for one another can be too long to follow by recursion, so its goals go on the heap. */
struct goal {
    struct point point; /* holds a reference to its stream */
    struct goal *needed_by;
};

static struct goal *drop_goal(struct goal *goal)
{
    struct goal *next = goal->needed_by;
    cushim_mock_release_stream(goal->point.stream);
    free(goal);
    return next;
}

static bool advance(struct point point, enum role role, struct stream *root)
{
    struct goal last = {0}, *goal = &last, *earlier;
    cushim_mock_keep_point(&last.point, point);
    while (!cushim_mock_has_passed(point) && !cushim_mock_state.resetting &&
           (role != HELPER || cushim_mock_state.phase == PHASE_READY)) {
        struct stream *stream = goal->point.stream;
        if (goal != &last && cushim_mock_has_passed(goal->point)) {
            goal = drop_goal(goal);
        } else if (waits_for_another_stream(stream) && (earlier = calloc(1, sizeof *earlier))) {
            cushim_mock_keep_point(&earlier->point, awaited_point(stream->first));
            earlier->needed_by = goal;
            goal = earlier;
        } else if (!step(stream, role, root)) {
            break;
        }
    }
    while (goal != &last)
        goal = drop_goal(goal);
    bool passed = cushim_mock_has_passed(point);
    cushim_mock_release_stream(last.point.stream);
    return passed;
}

CUresult cushim_mock_finish(struct point point)
{
    if (!point.stream)
        return CUDA_SUCCESS;
    const struct context *context = point.stream->context;
    waiting_callers++;
    advance(point, WAITING_CALLER, point.stream);
    waiting_callers--;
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

CUresult cushim_mock_poll(struct point point, bool again)
{
    if (cushim_mock_has_passed(point))
        return CUDA_SUCCESS;
    struct point held = {0};
    cushim_mock_keep_point(&held, point);
    last_query = cushim_mock_now();
    if (again || last_query - point.stream->last_submission > LONG_PAUSE)
        cushim_mock_hurry(point);
    CUresult fault = point.stream->context->fault;
    bool passed = cushim_mock_has_passed(point);
    cushim_mock_release_stream(held.stream);
    return fault ? fault : passed ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cushim_mock_finish_context(struct context *context)
{
    /* Only work that is queued by now is waited for. Otherwise other threads could keep this one waiting for ever. */
    uint64_t round = ++cushim_mock_state.last_id;
    for (struct chain_link *link = context->busy_streams.first; link && !cushim_mock_state.resetting;) {
        struct stream *stream = CUSHIM_ITEM(link, struct stream, among_busy_in_context);
        link = link->next;
        if (stream->first->serial > round)
            continue;
        struct point goal = {stream, stream->done};
        for (const struct work *work = stream->first; work && work->serial < round; work = work->next)
            goal.position++;
        cushim_mock_finish(goal);
        link = context->busy_streams.first;
    }
    return context->fault;
}

static enum prospect prospect_for_poller(void)
{
    unsigned running = 0;
    bool waits_for_outside = false;
    for (struct chain_link *link = busy.first; link; link = link->next) {
        const struct stream *stream = CUSHIM_ITEM(link, struct stream, among_busy);
        running += stream->running;
        waits_for_outside |= stream->first->kind->try_pass != NULL;
    }
    if (running > pollers)
        return OTHERS_ARE_WORKING;
    bool is_awaited = waiting_callers || cushim_mock_now() - last_query < LONG_PAUSE;
    return waits_for_outside || !is_awaited ? MORE_WORK_MAY_COME : ALL_IS_STUCK;
}

enum prospect cushim_mock_let_others_run(const struct stream *poller, uint64_t deadline)
{
    uint64_t retired_before = retired_count;
    /* Quick work is done here and now, so that it does not race with the poller's reads. That may change the chain. */
    for (struct chain_link *link = busy.first; link;) {
        struct stream *stream = CUSHIM_ITEM(link, struct stream, among_busy);
        uint64_t retired = retired_count;
        if (stream != poller && !advance(cushim_mock_end_of(stream), MUST_NOT_BLOCK, stream))
            hand_to_helper(cushim_mock_end_of(stream));
        link = retired == retired_count ? link->next : busy.first;
    }
    pollers++;
    if (retired_count == retired_before)
        cushim_mock_wait_until(deadline);
    enum prospect prospect = retired_count == retired_before ? prospect_for_poller() : OTHERS_HAVE_PROGRESSED;
    pollers--;
    return prospect;
}

/* Given NULL, it drops the work of every context, even work that is running. */
static void drop_work(const struct context *context)
{
    for (struct chain_link *link = busy.first; link;) {
        struct stream *stream = CUSHIM_ITEM(link, struct stream, among_busy);
        link = link->next;
        if (context && (stream->context != context || stream->running))
            continue;
        stream->references++;
        while (stream->first)
            retire_first(stream);
        cushim_mock_release_stream(stream);
    }
}

void cushim_mock_empty_context(struct context *context)
{
    drop_work(context);
    cushim_mock_delete_owned(context);
    cushim_mock_delete_default_streams(context);
    cushim_mock_keep_stream(&context->gate, NULL);
}

void cushim_mock_drop_all_work(void)
{
    drop_work(NULL);
    watching = false;
    waiting_callers = pollers = 0;
    cushim_mock_keep_stream(&cushim_mock_caller()->unsettled, NULL);
}

static bool has_idle_callback(const struct stream *stream)
{
    return stream->last_callback > larger(stream->done, stream->hurried);
}

/* Starts each host function that has been left for CALLBACK_DELAY. A program may be waiting for it by its own means,
 * such as a condition variable, which the driver never sees. */
static void watch(void *unused)
{
    (void)unused;
    while (watched.first && cushim_mock_state.phase == PHASE_READY && !cushim_mock_state.resetting) {
        struct stream *stream = CUSHIM_ITEM(watched.first, struct stream, among_watched);
        if (has_idle_callback(stream) && stream->callback_due > cushim_mock_now()) {
            cushim_mock_wait_until(stream->callback_due);
            continue;
        }
        chain_remove(&watched, watched.first);
        /* A short wait lets the helper finish. Without it, every stream could have a thread at once. */
        if (has_idle_callback(stream) && hand_to_helper((struct point){stream, stream->last_callback}))
            cushim_mock_wait_until(cushim_mock_now() + POLL_INTERVAL);
    }
    watching = false;
}

static CUresult append(struct stream *stream, struct work *work)
{
    ALLOCATED(work);
    chain_add(&busy, &stream->among_busy);
    chain_add(&stream->context->busy_streams, &stream->among_busy_in_context);
    if (is_blocking(stream) && !stream->legacy)
        chain_add(&stream->context->unordered_streams, &stream->among_unordered);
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
    return append(stream, cushim_mock_new_work(&wait_work, &point, 0));
}

CUresult cushim_mock_order_with_context(struct stream *stream)
{
    for (struct chain_link *link = stream->context->busy_streams.first; link; link = link->next)
        TRY(cushim_mock_submit_wait(stream,
                                    cushim_mock_end_of(CUSHIM_ITEM(link, struct stream, among_busy_in_context))));
    return CUDA_SUCCESS;
}

static CUresult wait_for_blocking_streams(struct stream *legacy)
{
    for (struct chain *unordered = &legacy->context->unordered_streams; unordered->first;
         chain_remove(unordered, unordered->first))
        TRY(cushim_mock_submit_wait(legacy,
                                    cushim_mock_end_of(CUSHIM_ITEM(unordered->first, struct stream, among_unordered))));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_order_with_legacy(struct stream *stream)
{
    if (stream->context->gate)
        TRY(cushim_mock_submit_wait(stream, cushim_mock_end_of(stream->context->gate)));
    if (stream->legacy)
        return wait_for_blocking_streams(stream);
    struct stream *legacy = is_blocking(stream) ? busy_legacy_stream(stream->context) : NULL;
    return legacy ? cushim_mock_submit_wait(stream, cushim_mock_end_of(legacy)) : CUDA_SUCCESS;
}

CUresult cushim_mock_submit(struct stream *stream, struct work *work)
{
    ALLOCATED(work);
    if (stream->capture)
        return stream->capture->recorder->add_work(stream, work);
    const struct work_kind *kind = work->kind;
    CUresult ordered = cushim_mock_order_with_legacy(stream);
    if (ordered != CUDA_SUCCESS) {
        cushim_mock_free_work(work);
        return ordered;
    }
    TRY(append(stream, work));
    if (kind->calls_the_user) {
        if (!has_idle_callback(stream)) {
            stream->callback_due = cushim_mock_now() + CALLBACK_DELAY;
            chain_remove(&watched, &stream->among_watched);
        }
        chain_add(&watched, &stream->among_watched);
        stream->last_callback = stream->submitted;
        watching = watching || cushim_mock_spawn(watch, NULL);
    }
    if (kind->signals)
        stream->awaited = stream->submitted;
    cushim_mock_keep_stream(&cushim_mock_caller()->unsettled, stream);
    return CUDA_SUCCESS;
}

void cushim_mock_settle(void)
{
    struct thread_state *caller = cushim_mock_caller();
    struct stream *stream = caller->unsettled;
    caller->unsettled = NULL;
    if (stream && stream->awaited > larger(stream->done, stream->hurried))
        cushim_mock_hurry((struct point){stream, stream->awaited});
    else if (stream && stream->submitted - stream->done > MAX_BACKLOG)
        cushim_mock_finish((struct point){stream, stream->submitted - MAX_BACKLOG / 2});
    cushim_mock_release_stream(stream);
}
