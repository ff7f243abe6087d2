#include "api/stream/wait.h"

#include "api/core/failure.h"
#include "os/poll.h"
#include "os/thread.h"

enum {
    /* A sleep overruns by 50 to 100 microseconds. From here on, that is a small part of the wait. */
    SPIN_NS = 2 * 1000 * 1000,
    LONGEST_PAUSE_NS = 1000 * 1000
};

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
    if (wait->timeout_ms != CUSHIM_FOREVER && wait->waited_ns >= wait->timeout_ms * CUSHIM_MILLISECOND_NS)
        return false;
    if (wait->waited_ns < SPIN_NS) {
        cushim_yield();
        return true;
    }
    /* The pause grows with the time waited, so that it adds little to any wait. */
    int64_t pause_ns = wait->waited_ns / 32;
    cushim_poll(-1, CUSHIM_POLL_TIME, pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS,
                (struct cushim_way_out){wait->scope->callers_cancellation, leave, wait->scope});
    return true;
}
