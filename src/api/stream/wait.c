#include "api/stream/wait.h"

#include <sched.h>

#include "api/core/failure.h"
#include "base/cancellation.h"
#include "os/compiler.h"

enum {
    NS_PER_MS = 1000 * 1000,
    /* The shortest sleep takes about this long, which would swamp a short kernel. */
    SPIN_NS = 100 * 1000,
    LONGEST_PAUSE_NS = NS_PER_MS
};

/* Apart from the clean-up handler, whose setjmp is not good for local variables. It has none itself: a cancellation
 * would leave AddressSanitizer's marks round them. */
CUSHIM_NOINLINE static void poll_cancellably(struct pollfd *watched, const struct timespec *timeout, int cancellation,
                                             int *ready)
{
    cushim_cancellation_restore(cancellation);
    *ready = ppoll(watched, watched != NULL, timeout, NULL);
}

int cushim_poll(struct pollfd *watched, int64_t timeout_ns, struct cushim_way_out way_out)
{
    int ready;
    struct timespec timeout = {timeout_ns / CUSHIM_SECOND_NS, timeout_ns % CUSHIM_SECOND_NS};
    pthread_cleanup_push(way_out.clean_up, way_out.data);
    poll_cancellably(watched, timeout_ns < 0 ? NULL : &timeout, way_out.cancellation, &ready);
    cushim_cancellation_off();
    pthread_cleanup_pop(0);
    return ready;
}

cushim_status cushim_check_timeout(const char *call, int timeout_ms)
{
    if (timeout_ms >= CUSHIM_FOREVER)
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the timeout is %d ms: pass 0 or more, or CUSHIM_FOREVER",
                       timeout_ms);
}

struct cushim_wait cushim_wait_start(int timeout_ms, struct cushim_scope *scope)
{
    return (struct cushim_wait){.start_ns = cushim_now_ns(), .timeout_ms = timeout_ms, .scope = scope};
}

static void leave(void *scope)
{
    cushim_leave(scope);
}

bool cushim_wait_pause(struct cushim_wait *wait)
{
    wait->waited_ns = cushim_now_ns() - wait->start_ns;
    if (wait->timeout_ms != CUSHIM_FOREVER && wait->waited_ns >= (int64_t)wait->timeout_ms * NS_PER_MS)
        return false;
    if (wait->waited_ns < SPIN_NS) {
        sched_yield();
        return true;
    }
    /* In proportion, so that pausing adds little to any wait. */
    int64_t pause_ns = wait->waited_ns / 8;
    cushim_poll(NULL, pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS,
                (struct cushim_way_out){wait->scope->callers_cancellation, leave, wait->scope});
    return true;
}
