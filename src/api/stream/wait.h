/* Waiting with a timeout, which the driver cannot do. */
#pragma once

#include <poll.h>

#include <cushim/stream.h>

#include "api/core/scope.h"
#include "base/clock.h"

struct cushim_wait {
    int64_t start_ns;
    int64_t waited_ns; /* as of the last pause */
    int timeout_ms;
    struct cushim_scope *scope;
};

/* How a call that has turned cancellation off can still be cancelled while it waits. */
struct cushim_way_out {
    int cancellation;         /* the caller's own state */
    void (*clean_up)(void *); /* gives back all that the call holds */
    void *data;
};

/* poll, as the library's only cancellation point that holds anything. @p watched may be NULL; below 0 is no timeout. */
int cushim_poll(struct pollfd *watched, int64_t timeout_ns, struct cushim_way_out way_out);

/* Refuses a negative timeout other than CUSHIM_FOREVER. */
cushim_status cushim_check_timeout(const char *call, int timeout_ms);

/* A thread that is cancelled in a pause leaves the scope. */
struct cushim_wait cushim_wait_start(int timeout_ms, struct cushim_scope *scope);

/* Pauses between two polls, for longer as the wait goes on. False, at once, when the time has run out. */
bool cushim_wait_pause(struct cushim_wait *wait);
