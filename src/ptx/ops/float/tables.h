/* The coefficients of the approximate functions. */
#pragma once

#include <stdint.h>

#include "os/compiler.h"

/** A piece of a function, as a quadratic whose value has 41 binary places. */
typedef struct {
    int64_t constant;
    int32_t slope, curve;
} float_segment;

/* Each divides its range into equal parts, but for those whose range is several binades, which divide each binade. */
extern CUSHIM_HIDDEN const float_segment cushim_float_rcp_segments[128];   /* from 1 to 2 */
extern CUSHIM_HIDDEN const float_segment cushim_float_rsqrt_segments[128]; /* from 1 to 4 */
extern CUSHIM_HIDDEN const float_segment cushim_float_sqrt_segments[128];  /* from 1 to 4 */
extern CUSHIM_HIDDEN const float_segment cushim_float_ex2_segments[64];    /* from 0 to 1 */
extern CUSHIM_HIDDEN const float_segment cushim_float_lg2_segments[64];    /* from 1 to 2 */
extern CUSHIM_HIDDEN const float_segment cushim_float_sin_segments[64];    /* a quarter of a turn */
extern CUSHIM_HIDDEN const float_segment cushim_float_tanh_segments[51];   /* from 2^-8 to 8 */
