/* Each group of everyday calls, made during each kind of capture. */
#include "../../everyday_calls.h"

#include <pthread.h>

static struct props props;
static CUstream captured;
static CUstreamCaptureMode capture_mode;
static pthread_t capturer;
static pthread_barrier_t handover;

/* A new capture begins before each call and ends after it. The answer notes how each capture ended. */
static void begin(struct props *p)
{
    (void)p;
    MUST(cuStreamBeginCapture(captured, capture_mode));
}

static void end(struct props *p)
{
    (void)p;
    CUgraph graph;
    size_t nodes = 0;
    CUresult result = cuStreamEndCapture(captured, &graph);
    if (result == CUDA_SUCCESS)
        MUST(cuGraphGetNodes(graph, NULL, &nodes));
    note("/end=%d", (int)result);
    if (nodes)
        note("/nodes=%zu", nodes);
}

static void *capture_meanwhile(void *p)
{
    MUST(cuCtxSetCurrent(props.context));
    begin(p);
    pthread_barrier_wait(&handover);
    pthread_barrier_wait(&handover);
    end(p);
    return NULL;
}

static void begin_elsewhere(struct props *p)
{
    if (pthread_barrier_init(&handover, NULL, 2) != 0 || pthread_create(&capturer, NULL, capture_meanwhile, p) != 0)
        abort();
    pthread_barrier_wait(&handover);
}

static void end_elsewhere(struct props *p)
{
    (void)p;
    pthread_barrier_wait(&handover);
    pthread_join(capturer, NULL);
    pthread_barrier_destroy(&handover);
}

static void around_each(calls *group, CUstream stream, CUstreamCaptureMode mode, calls *before, calls *after)
{
    struct props hooked = {.before = before, .after = after};
    make_props(&hooked);
    props.context = hooked.context;
    captured = stream ? stream : hooked.stream;
    capture_mode = mode;
    group(&hooked);
}

static void during_global_capture(calls *group)
{
    around_each(group, nonblocking_stream(), GLOBAL, begin, end);
}

static void during_thread_local_capture(calls *group)
{
    around_each(group, nonblocking_stream(), THREAD_LOCAL, begin, end);
}

static void during_relaxed_capture(calls *group)
{
    around_each(group, nonblocking_stream(), RELAXED, begin, end);
}

static void during_relaxed_capture_of_a_blocking_stream(calls *group)
{
    around_each(group, new_stream(), RELAXED, begin, end);
}

static void during_global_capture_on_a_relaxed_thread(calls *group)
{
    CUstreamCaptureMode mode = RELAXED;
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    during_global_capture(group);
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
}

static void during_another_threads_global_capture(calls *group)
{
    around_each(group, nonblocking_stream(), GLOBAL, begin_elsewhere, end_elsewhere);
}

static void during_another_threads_local_capture(calls *group)
{
    around_each(group, nonblocking_stream(), THREAD_LOCAL, begin_elsewhere, end_elsewhere);
}

CASE(calls_on_the_captured_stream_itself)
{
    around_each(own_stream_calls, NULL, GLOBAL, begin, end);
}

CASE(calls_on_the_captured_stream_itself_when_relaxed)
{
    around_each(own_stream_calls, NULL, RELAXED, begin, end);
}

EVERY_GROUP(CASE, during_global_capture)
EVERY_GROUP(CASE, during_thread_local_capture)
EVERY_GROUP(CASE, during_relaxed_capture)
EVERY_GROUP(CASE, during_relaxed_capture_of_a_blocking_stream)
EVERY_GROUP(CASE, during_global_capture_on_a_relaxed_thread)
EVERY_GROUP(CASE, during_another_threads_global_capture)
EVERY_GROUP(CASE, during_another_threads_local_capture)
