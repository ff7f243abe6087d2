/*
 * The functions that a GPU approximates in hardware, with an H100's bits.
 *
 * All but tanh read a subnormal as 0, and flush their result. A result may be any NaN where a GPU gives its own.
 */
#pragma once

#include <stdint.h>

float cushim_float_rcp(float x);
float cushim_float_rsqrt(float x);
float cushim_float_sqrt(float x);
float cushim_float_ex2(float x);
float cushim_float_lg2(float x);
float cushim_float_tanh(float x);

/** The sine of an angle in turns, moved on by @p quarters of a turn. With 1 it is the cosine, if @p turns is positive.
 */
float cushim_float_sin(float turns, unsigned quarters);

/* These see only the upper 32 bits of an f64, and give only those. */
uint32_t cushim_float_rcp_upper(uint32_t upper);
uint32_t cushim_float_rsqrt_upper(uint32_t upper);
