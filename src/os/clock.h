/* Time, on a clock that never goes back. */
#pragma once

#include <stdint.h>

#define CUSHIM_MILLISECOND_NS INT64_C(1000000)
#define CUSHIM_SECOND_NS INT64_C(1000000000)

int64_t cushim_now_ns(void);
