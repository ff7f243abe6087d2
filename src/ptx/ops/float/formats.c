/* Reads and rounds to each format. The rounding is done on integers, so the host's own mode is never changed. */
#include "ptx/ops/float/formats.h"

#include <math.h>

#include "os/compiler.h"

typedef struct {
    int fraction_bits, exponent_bits;
    int padding;      /**< unused bits below the fraction */
    uint64_t largest; /**< the largest finite value, without the padding */
} layout;

static const layout layouts[] = {
    [FLOAT_F32] = {23, 8, 0, 0x7f7fffff}, [FLOAT_F64] = {52, 11, 0, 0x7fefffffffffffff},
    [FLOAT_F16] = {10, 5, 0, 0x7bff},     [FLOAT_BF16] = {7, 8, 0, 0x7f7f},
    [FLOAT_TF32] = {10, 8, 13, 0x3fbff},  [FLOAT_E4M3] = {3, 4, 0, 0x7e},
    [FLOAT_E5M2] = {2, 5, 0, 0x7b},
};

enum {
    DOUBLE_FRACTION_BITS = 52,
    DOUBLE_BIAS = 1023,
    /* Where the leading bit of a significand is put for rounding. The bit above is room for a carry. */
    LEADING_BIT = 62
};

static uint64_t bit(int position)
{
    return (uint64_t)1 << position;
}

static int bias_of(const layout *format)
{
    return (1 << (format->exponent_bits - 1)) - 1;
}

static uint64_t sign_of(const layout *format)
{
    return bit(format->fraction_bits + format->exponent_bits);
}

uint64_t cushim_float_sign_bit(float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    return sign_of(format) << format->padding;
}

bool cushim_float_is_subnormal(uint64_t bits, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    uint64_t magnitude = bits >> format->padding & (sign_of(format) - 1);
    return magnitude != 0 && magnitude < bit(format->fraction_bits);
}

double cushim_float_value(uint64_t bits, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    bits >>= format->padding;
    uint64_t sign = bits & sign_of(format) ? F64_SIGN : 0;
    uint64_t magnitude = bits & (sign_of(format) - 1);
    uint64_t aligned = magnitude << (DOUBLE_FRACTION_BITS - format->fraction_bits);

    if (magnitude > format->largest) {
        bool is_nan = magnitude & (bit(format->fraction_bits) - 1);
        return f64_value(sign | f64_bits(INFINITY) | aligned | (is_nan ? F64_QUIET : 0));
    }
    if (magnitude >= bit(format->fraction_bits))
        return f64_value(sign | (aligned + ((uint64_t)(DOUBLE_BIAS - bias_of(format)) << DOUBLE_FRACTION_BITS)));
    if (magnitude == 0 || mode & FLOAT_FTZ)
        return f64_value(sign);
    return f64_value(sign | f64_bits(ldexp((double)magnitude, 1 - bias_of(format) - format->fraction_bits)));
}

static bool rounds_outward(bool negative, float_mode mode)
{
    return (mode & FLOAT_ROUNDING) == (negative ? ROUND_DOWN : ROUND_UP);
}

static bool rounds_inward(bool negative, float_mode mode)
{
    return (mode & FLOAT_ROUNDING) == ROUND_TO_ZERO || rounds_outward(!negative, mode);
}

/* Drops the low @p count bits, which is at least 1. */
static uint64_t shift_and_round(uint64_t significand, int count, bool negative, float_mode mode)
{
    if (count > LEADING_BIT + 1)
        return rounds_outward(negative, mode);
    if (rounds_outward(negative, mode))
        significand += bit(count) - 1;
    else if ((mode & FLOAT_ROUNDING) == ROUND_NEAREST)
        significand += bit(count - 1) - 1 + (significand >> count & 1);
    else if ((mode & FLOAT_ROUNDING) == ROUND_TIES_AWAY)
        significand += bit(count - 1);
    return significand >> count;
}

/* Applies the flags that limit a result, and puts its sign on. */
static uint64_t finish(uint64_t magnitude, bool negative, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    uint64_t one = (uint64_t)bias_of(format) << format->fraction_bits;
    if (negative && mode & (FLOAT_SAT | FLOAT_RELU))
        return 0;
    if (magnitude > one && mode & FLOAT_SAT)
        magnitude = one;
    if (magnitude > format->largest && (mode & FLOAT_SATFINITE || format_of(mode) == FLOAT_E4M3))
        magnitude = format->largest;
    return (magnitude | (negative ? sign_of(format) : 0)) << format->padding;
}

uint64_t cushim_float_round_sum(double nearest, double error, int scale, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    bool negative = signbit(nearest);
    if (nearest == 0)
        return finish(0, negative, mode);

    uint64_t bits = f64_bits(fabs(nearest));
    int exponent = (int)(bits >> DOUBLE_FRACTION_BITS);
    uint64_t significand = bits & (bit(DOUBLE_FRACTION_BITS) - 1);
    if (exponent)
        significand |= bit(DOUBLE_FRACTION_BITS);
    else
        exponent = 1;

    /* The error is under half of the last place, so any small nudge in its direction rounds as it does. */
    significand <<= LEADING_BIT - DOUBLE_FRACTION_BITS;
    if (error != 0)
        significand = (error < 0) == negative ? significand + 1 : significand - 1;
    int slack = cushim_leading_zeros(significand) - (63 - LEADING_BIT);
    significand <<= slack;
    exponent += scale - slack - DOUBLE_BIAS + bias_of(format);

    int dropped = LEADING_BIT - format->fraction_bits;
    uint64_t magnitude;
    if (exponent >= 1 << format->exponent_bits) {
        magnitude = UINT64_MAX;
    } else if (exponent >= 1) {
        /* The leading bit adds the missing 1 to the exponent, and a carry out of the fraction adds another. */
        magnitude = (uint64_t)(exponent - 1) << format->fraction_bits;
        magnitude += shift_and_round(significand, dropped, negative, mode);
    } else if (mode & FLOAT_FTZ) {
        bool carries = shift_and_round(significand, dropped, negative, mode) >> (format->fraction_bits + 1);
        magnitude = exponent == 0 && carries ? bit(format->fraction_bits) : 0;
    } else {
        magnitude = shift_and_round(significand, dropped + 1 - exponent, negative, mode);
    }
    if (magnitude > format->largest)
        magnitude = format->largest + !rounds_inward(negative, mode);
    return finish(magnitude, negative, mode);
}

uint64_t cushim_float_round(double value, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    if (isfinite(value))
        return cushim_float_round_sum(value, 0, 0, mode);
    if (isinf(value))
        return finish(format->largest + 1, value < 0, mode);
    if (mode & FLOAT_SAT)
        return 0;
    return format_of(mode) == FLOAT_F64 ? f64_bits(value) : (sign_of(format) - 1) << format->padding;
}

uint64_t cushim_float_narrow_nan(double value, float_mode mode)
{
    const layout *format = &layouts[format_of(mode)];
    uint64_t magnitude = f64_bits(value) >> (DOUBLE_FRACTION_BITS - format->fraction_bits) & (sign_of(format) - 1);
    return (magnitude | (signbit(value) ? sign_of(format) : 0)) << format->padding;
}
