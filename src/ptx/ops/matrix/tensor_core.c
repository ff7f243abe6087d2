/*
 * The products are exact. They and the sum so far are aligned to the largest exponent among them, and each is cut off
 * 25 bits below it. Their total is then truncated to f32, or rounded to the nearest f16.
 */
#include "ptx/ops/matrix/tensor_core.h"

#include <math.h>

#include "os/compiler.h"

enum {
    KEPT_BITS = 25,
    ZERO_EXPONENT = -1000, /* so low that a zero never decides the alignment */
    LOWEST_ALIGNMENT = -133
};

static CUSHIM_ALWAYS_INLINE float power_of_two(int32_t exponent)
{
    return f32_value((uint32_t)(exponent + 127) << 23);
}

static CUSHIM_ALWAYS_INLINE float split(uint32_t bits, int exponent_bits, int fraction_bits, int32_t *exponent)
{
    uint32_t top = (1u << exponent_bits) - 1, one = 1u << fraction_bits;
    uint32_t biased = bits >> fraction_bits & top, fraction = bits & (one - 1);
    uint32_t sign = bits >> (exponent_bits + fraction_bits) << 31;
    uint32_t magnitude = f32_bits((float)(int32_t)(fraction | (biased ? one : 0)) * power_of_two(-fraction_bits));
    *exponent = biased | fraction ? (int32_t)(biased ? biased : 1) - (int32_t)(top / 2) : ZERO_EXPONENT;
    return f32_value(sign | (biased == top ? F32_INFINITY | fraction : magnitude));
}

void cushim_ptx_split_factors(core_factors *factors, const uint64_t *bits, unsigned count, float_mode format)
{
    int exponent_bits = format == FLOAT_F16 ? 5 : 8, fraction_bits = format == FLOAT_BF16 ? 7 : 10;
    int padding = format == FLOAT_TF32 ? 13 : 0;
    bool all_finite = true;
    for (unsigned i = 0; i < count; i++) {
        float significand = split((uint32_t)bits[i] >> padding, exponent_bits, fraction_bits, &factors->exponents[i]);
        factors->significands[i] = significand;
        all_finite &= isfinite(significand) != 0;
    }
    factors->all_finite = all_finite;
}

/* @p below is how far the term's exponent lies under the largest. */
static CUSHIM_ALWAYS_INLINE int32_t aligned(float significand, int32_t below)
{
    uint32_t finite = f32_bits(significand) & -(uint32_t)((f32_bits(significand) & F32_INFINITY) != F32_INFINITY);
    return (int32_t)(f32_value(finite) * power_of_two(KEPT_BITS - (below < 32 ? below : 32)));
}

static uint64_t round_total(int64_t total, int32_t alignment, float_mode format)
{
    double value = (double)total * f64_value((uint64_t)(alignment - KEPT_BITS + 1023) << 52);
    if (format == FLOAT_F32 && fabs(value) >= 0x1p-126 && fabs(value) < 0x1p128)
        return f32_bits((float)f64_value(f64_bits(value) >> 29 << 29));
    /* Though it truncates, a sum that is too large becomes infinite. */
    uint64_t bits = cushim_float_round(value, format | (format == FLOAT_F32 && fabs(value) < 1 ? ROUND_TO_ZERO : 0));
    return bits == cushim_float_sign_bit(format) ? 0 : bits;
}

void cushim_ptx_accumulate(uint64_t *sums, float_mode format, const core_factors *a, const core_factors *b,
                           unsigned first_column, const core_term *terms, unsigned count)
{
    const float *b_significands = b->significands + first_column;
    const int32_t *b_exponents = b->exponents + first_column;
    float starts[CORE_COLUMNS];
    int32_t exponents[CORE_COLUMNS], largest[CORE_COLUMNS];
    for (int n = 0; n < CORE_COLUMNS; n++) {
        starts[n] = format == FLOAT_F32 ? split((uint32_t)sums[n], 8, 23, &exponents[n])
                                        : split((uint32_t)sums[n], 5, 10, &exponents[n]);
        largest[n] = exponents[n] > LOWEST_ALIGNMENT ? exponents[n] : LOWEST_ALIGNMENT;
    }
    for (const core_term *term = terms; term < terms + count; term++) {
        const int32_t *row = b_exponents + term->b;
        for (int n = 0; n < CORE_COLUMNS; n++) {
            int32_t exponent = a->exponents[term->a] + row[n];
            largest[n] = exponent > largest[n] ? exponent : largest[n];
        }
    }

    /* Each product is under 2^27, so 16 of them fit. */
    int32_t totals[CORE_COLUMNS] = {0};
    for (const core_term *term = terms; term < terms + count; term++) {
        const float *significands = b_significands + term->b;
        const int32_t *row = b_exponents + term->b;
        for (int n = 0; n < CORE_COLUMNS; n++)
            totals[n] +=
                aligned(a->significands[term->a] * significands[n], largest[n] - a->exponents[term->a] - row[n]);
    }

    for (int n = 0; n < CORE_COLUMNS; n++) {
        /* Significands are small, so this is finite unless an input is not. */
        float special = starts[n];
        if (!a->all_finite || !b->all_finite)
            for (const core_term *term = terms; term < terms + count; term++)
                special += a->significands[term->a] * b_significands[term->b + n];
        int64_t total = (int64_t)totals[n] + aligned(starts[n], largest[n] - exponents[n]);
        sums[n] = isfinite(special) ? round_total(total, largest[n], format) : cushim_float_round(special, format);
    }
}
