/*
 * Each function reduces its argument to a position in a table, evaluates that segment's quadratic in fixed point, and
 * truncates. The coefficients, and each choice of where bits are dropped, come from an H100's results.
 */
#include "ptx/ops/float/interpolate.h"

#include "ptx/ops/float/lanes.h"
#include "ptx/ops/float/tables.h"

enum {
    FRACTION_BITS = 23,
    FRACTION = (1 << FRACTION_BITS) - 1,
    BIAS = 127,
    OFFSET_BITS = 17, /**< of a position. Those above choose the segment. */
    PLACES = 41,      /**< of a segment's value */
    SQUARE_CUT = 19,
    LOGARITHM_PLACES = 36,
    UPPER_FRACTION_BITS = 20,
    UPPER_FRACTION = (1 << UPPER_FRACTION_BITS) - 1,
    UPPER_BIAS = 1023,
    UPPER_INFINITY = 0x7ff00000
};

#define ONE ((int64_t)1 << PLACES)

/*
 * The hardware adds up one product for each pair of bits of x, but leaves out those below 2^SQUARE_CUT. All that it
 * keeps of the pairs within the upper 8 bits is their square, less the product of bit 9 with itself.
 */
static uint32_t truncated_square(uint32_t x)
{
    uint32_t upper = x >> 9;
    uint32_t square = upper * upper >> 1;
    for (int bit = 2; bit < 9; bit++)
        square += (x >> bit & 1) * (x >> (SQUARE_CUT - 1 - bit));
    return square;
}

static int64_t interpolate(const float_segment *segments, uint32_t position)
{
    const float_segment *segment = &segments[position >> OFFSET_BITS];
    uint32_t offset = position & ((1 << OFFSET_BITS) - 1);
    return segment->constant + (int64_t)segment->slope * offset + (int64_t)segment->curve * truncated_square(offset);
}

/* Truncates value * 2^(scale - PLACES), where the value is not negative. */
static float truncated(int64_t value, int scale)
{
    uint64_t bits = f64_bits((double)value);
    int exponent = (int)(bits >> 52) - UPPER_BIAS + BIAS + scale - PLACES;
    if (exponent <= 0)
        return 0;
    if (exponent > 2 * BIAS)
        return INFINITY;
    return f32_value((uint32_t)exponent << FRACTION_BITS | (bits >> (52 - FRACTION_BITS) & FRACTION));
}

static int exponent_of(float x)
{
    return (int)((f32_bits(x) & F32_INFINITY) >> FRACTION_BITS) - BIAS;
}

static uint32_t fraction_of(float x)
{
    return f32_bits(x) & FRACTION;
}

static float flushed(float x)
{
    return f32_flushed_value(f32_bits(x));
}

/* ---- Reciprocals and roots, which are exact where the table begins ---- */

static int64_t reciprocal(uint32_t fraction)
{
    return fraction ? interpolate(cushim_float_rcp_segments, fraction << 1) : ONE;
}

static int64_t root(const float_segment *segments, uint32_t fraction, int exponent)
{
    uint32_t position = (uint32_t)(exponent % 2 != 0) << FRACTION_BITS | fraction;
    return position ? interpolate(segments, position) : ONE;
}

static int half_rounded_down(int exponent)
{
    return (exponent - (exponent % 2 != 0)) / 2;
}

float cushim_float_rcp(float x)
{
    if (!isnormal(x))
        return 1 / flushed(x);
    return copysignf(truncated(reciprocal(fraction_of(x)), -exponent_of(x)), x);
}

/* For a value that is negative or not normal. */
static float special_root(float x)
{
    return flushed(x) < 0 ? NAN : flushed(x);
}

float cushim_float_rsqrt(float x)
{
    if (!isnormal(x) || x < 0)
        return 1 / special_root(x);
    int exponent = exponent_of(x);
    return truncated(root(cushim_float_rsqrt_segments, fraction_of(x), exponent), -half_rounded_down(exponent));
}

float cushim_float_sqrt(float x)
{
    if (!isnormal(x) || x < 0)
        return special_root(x);
    int exponent = exponent_of(x);
    return truncated(root(cushim_float_sqrt_segments, fraction_of(x), exponent), half_rounded_down(exponent));
}

static double upper_value(uint32_t upper)
{
    return f64_value((uint64_t)(upper & UPPER_INFINITY ? upper : upper & F32_SIGN) << 32);
}

static uint32_t upper_result(double value)
{
    uint32_t upper = (uint32_t)(f64_bits(value) >> 32);
    return isnan(value) ? F32_NAN : upper & UPPER_INFINITY ? upper : upper & F32_SIGN;
}

static int upper_exponent(uint32_t upper)
{
    return (int)((upper & UPPER_INFINITY) >> UPPER_FRACTION_BITS) - UPPER_BIAS;
}

static uint32_t upper_fraction(uint32_t upper)
{
    return (upper & UPPER_FRACTION) << (FRACTION_BITS - UPPER_FRACTION_BITS);
}

uint32_t cushim_float_rcp_upper(uint32_t upper)
{
    double x = upper_value(upper);
    if (!isnormal(x))
        return upper_result(1 / x);
    return upper_result(copysign(ldexp((double)reciprocal(upper_fraction(upper)), -upper_exponent(upper) - PLACES), x));
}

uint32_t cushim_float_rsqrt_upper(uint32_t upper)
{
    double x = upper_value(upper);
    if (!isnormal(x) || x < 0)
        return upper_result(x < 0 ? NAN : 1 / x);
    int exponent = upper_exponent(upper);
    int64_t value = root(cushim_float_rsqrt_segments, upper_fraction(upper), exponent);
    return upper_result(ldexp((double)value, -half_rounded_down(exponent) - PLACES));
}

/* ---- The others. The hardware negates a fixed-point value by inverting its bits. ---- */

float cushim_float_ex2(float x)
{
    if (!(fabsf(x) < 128))
        return x < 0 ? 0 : x * INFINITY;
    uint32_t fixed = (uint32_t)(fabsf(x) * 0x1p23f);
    uint32_t fraction = fixed & FRACTION;
    int whole = (int)(fixed >> FRACTION_BITS);
    if (x < 0 && fraction)
        return truncated(interpolate(cushim_float_ex2_segments, fraction ^ FRACTION), -whole - 1);
    return truncated(interpolate(cushim_float_ex2_segments, fraction), x < 0 ? -whole : whole);
}

float cushim_float_lg2(float x)
{
    if (!isnormal(x) || x < 0)
        return flushed(x) == 0 ? -INFINITY : special_root(x);
    if (x == 1)
        return 0;
    int64_t value = exponent_of(x) * ONE + interpolate(cushim_float_lg2_segments, fraction_of(x));
    int dropped = PLACES - LOGARITHM_PLACES;
    return value < 0 ? -truncated(~value >> dropped, dropped) : truncated(value >> dropped, dropped);
}

float cushim_float_sin(float turns, unsigned quarters)
{
    if (!isfinite(turns))
        return NAN;
    uint32_t fixed = fabsf(turns) < 0x1p23f ? (uint32_t)(int64_t)(fabsf(turns) * 0x1p25f) : 0;
    quarters += fixed >> FRACTION_BITS;
    float value = truncated(interpolate(cushim_float_sin_segments, (quarters & 1 ? ~fixed : fixed) & FRACTION), 0);
    return (bool)(quarters & 2) != (bool)signbit(turns) ? -value : value;
}

float cushim_float_tanh(float x)
{
    static const struct {
        uint8_t first, index_bits;
    } binades[] = {{0, 0}, {1, 0}, {2, 0}, {3, 1}, {5, 1}, {7, 2}, {11, 2}, {15, 2}, {19, 3}, {27, 4}, {43, 3}};
    if (isnan(x) || fabsf(x) < 0x1p-8f)
        return x;
    if (fabsf(x) >= 8)
        return copysignf(1, x);
    int binade = exponent_of(x) + 8;
    uint32_t position = fraction_of(x) >> (FRACTION_BITS - OFFSET_BITS - binades[binade].index_bits);
    return copysignf(truncated(interpolate(&cushim_float_tanh_segments[binades[binade].first], position), 0), x);
}
