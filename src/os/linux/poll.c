#include "os/poll.h"

#include <poll.h>
#include <pthread.h>

#include "os/clock.h"
#include "os/compiler.h"
#include "os/thread.h"

/* This is kept apart from the clean-up handler, whose setjmp can clobber local variables. It has no local variables
 * itself, because a cancellation would leave AddressSanitizer's guard marks on the stack. */
CUSHIM_NOINLINE static void poll_cancellably(struct pollfd *watched, const struct timespec *timeout, int cancellation,
                                             int *ready)
{
    cushim_cancellation_restore(cancellation);
    *ready = ppoll(watched, watched->events != 0, timeout, NULL);
}

int cushim_poll(int fd, enum cushim_poll_goal goal, int64_t timeout_ns, struct cushim_way_out way_out)
{
    int ready;
    struct pollfd watched = {.fd = fd};
    if (goal != CUSHIM_POLL_TIME)
        watched.events = goal == CUSHIM_POLL_READ ? POLLIN : POLLOUT;
    struct timespec timeout = {timeout_ns / CUSHIM_SECOND_NS, timeout_ns % CUSHIM_SECOND_NS};
    pthread_cleanup_push(way_out.clean_up, way_out.data);
    poll_cancellably(&watched, timeout_ns < 0 ? NULL : &timeout, way_out.cancellation, &ready);
    cushim_cancellation_off();
    pthread_cleanup_pop(0);
    return ready;
}

void cushim_cancellation_point(void)
{
    pthread_testcancel();
}
