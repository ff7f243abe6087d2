/* Time, on a clock that never goes back. */
#pragma once

#include <stdint.h>
#include <time.h>

#define CUSHIM_SECOND_NS INT64_C(1000000000)

static inline int64_t cushim_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CUSHIM_SECOND_NS + now.tv_nsec;
}
