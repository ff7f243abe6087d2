#include "api/wait.h"

#include <sched.h>
#include <time.h>

#include "api/failure.h"

enum {
    NS_PER_MS = 1000 * 1000,
    /* The shortest sleep takes about this long, which would swamp a short kernel. */
    SPIN_NS = 100 * 1000,
    LONGEST_PAUSE_NS = NS_PER_MS
};

int64_t cushim_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

cushim_status cushim_check_timeout(const char *call, int timeout_ms)
{
    if (timeout_ms >= CUSHIM_FOREVER)
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the timeout is %d ms: pass 0 or more, or CUSHIM_FOREVER",
                       timeout_ms);
}

struct cushim_wait cushim_wait_start(int timeout_ms)
{
    return (struct cushim_wait){.start_ns = cushim_now_ns(), .timeout_ms = timeout_ms};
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
    nanosleep(&(struct timespec){.tv_nsec = pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS}, NULL);
    return true;
}
