/* Waiting with a timeout, which the driver cannot do. */
#pragma once

#include <cushim/stream.h>

#include "api/core/scope.h"
#include "os/clock.h"

struct cushim_wait {
    int64_t start_ns;
    int64_t waited_ns; /* as of the last pause */
    int timeout_ms;
    struct cushim_scope *scope;
};

/* Refuses a negative timeout other than CUSHIM_FOREVER. */
cushim_status cushim_check_timeout(const char *call, int timeout_ms);

/* A thread that is cancelled in a pause leaves the scope. */
struct cushim_wait cushim_wait_start(int timeout_ms, struct cushim_scope *scope);

/* Pauses between two polls, for longer as the wait goes on. False, at once, when the time has run out. */
bool cushim_wait_pause(struct cushim_wait *wait);
