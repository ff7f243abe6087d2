/* The only places at which a thread can be cancelled inside cushim. */
#pragma once

#include <stdint.h>

enum cushim_poll_goal {
    CUSHIM_POLL_TIME, /* only sleep; the descriptor is ignored */
    CUSHIM_POLL_READ,
    CUSHIM_POLL_WRITE
};

/* How a call that has turned cancellation off can still be cancelled while it waits. */
struct cushim_way_out {
    int cancellation;         /* the caller's own state */
    void (*clean_up)(void *); /* gives back all that the call holds */
    void *data;
};

/* Gives 1 when the descriptor is ready, 0 at the timeout, and -1 with errno set. A negative timeout is none. */
int cushim_poll(int fd, enum cushim_poll_goal goal, int64_t timeout_ns, struct cushim_way_out way_out);

/* For the start of a call that may wait, while it holds nothing. */
void cushim_cancellation_point(void);
