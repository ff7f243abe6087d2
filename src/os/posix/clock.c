#include "os/clock.h"

#include <time.h>

int64_t cushim_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CUSHIM_SECOND_NS + now.tv_nsec;
}
