/* The floating-point arithmetic of an H100's tensor cores, which rounds a whole dot product once. */
#pragma once

#include "ptx/ops/float/formats.h"

enum {
    CORE_COLUMNS = 8,
    CORE_MAX_FACTORS = 512
};

/** Each value is significand * 2^exponent. A subnormal one is not normalised. */
typedef struct {
    float significands[CORE_MAX_FACTORS];
    int32_t exponents[CORE_MAX_FACTORS];
    bool all_finite;
} core_factors;

/** Which factor of A multiplies which CORE_COLUMNS neighbouring factors of B. */
typedef struct {
    uint16_t a, b;
} core_term;

/** @p format is FLOAT_F16, FLOAT_BF16 or FLOAT_TF32. */
void cushim_ptx_split_factors(core_factors *factors, const uint64_t *bits, unsigned count, float_mode format);

/** Adds up to 16 terms to each of CORE_COLUMNS sums, whose @p format is FLOAT_F16 or FLOAT_F32. */
void cushim_ptx_accumulate(uint64_t *sums, float_mode format, const core_factors *a, const core_factors *b,
                           unsigned first_column, const core_term *terms, unsigned count);
