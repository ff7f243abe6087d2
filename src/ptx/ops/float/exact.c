/*
 * Correctly rounded arithmetic in any format and rounding.
 *
 * The host computes the nearest double and the sign of its error, which is enough to round in any way. Operands are
 * first scaled to near 1, so that neither can overflow or underflow.
 */
#include "ptx/ops/float/formats.h"

#include <math.h>

/* A term that is this many bits below the other can only nudge it, as any smaller one would. */
enum {
    NEGLIGIBLE_BITS = 200
};

static bool is_ordinary(double value)
{
    return isfinite(value) && value != 0;
}

/*
 * For a result that needs no rounding, since an operand is zero, infinite or NaN. Hosts differ in which NaN they give,
 * so the other arguments are the operands in the order in which a GPU looks for one.
 */
static uint64_t special(double result, double first, double second, double third, float_mode mode)
{
    if (isnan(result))
        result = isnan(first) ? first : isnan(second) ? second : isnan(third) ? third : f64_value(F64_NAN);
    return cushim_float_round(result, mode);
}

static double error_of_sum(double x, double y)
{
    double sum = x + y;
    double from_y = sum - x;
    return (x - (sum - from_y)) + (y - from_y);
}

/* Boldo and Muller's error of a fused multiply-add, whose result was @p nearest. */
static double error_of_fma(double x, double y, double z, double nearest)
{
    double product = x * y;
    double product_error = fma(x, y, -product);
    double rest = z + product_error;
    return (((product + rest) - nearest) + error_of_sum(product, rest)) + error_of_sum(z, product_error);
}

/* Terms of opposite signs that cancel give +0, but -0 when rounding down. */
static double zero_sum(double x, double y, float_mode mode)
{
    return (mode & FLOAT_ROUNDING) == ROUND_DOWN ? -(-x - y) : x + y;
}

static int limited(int difference)
{
    return difference < -NEGLIGIBLE_BITS ? -NEGLIGIBLE_BITS : difference;
}

/* x * y + z, where all are finite and neither x nor y is 0. */
static uint64_t fuse(double x, double y, double z, float_mode mode)
{
    int scale = 0;
    double nearest, error;
    if (format_of(mode) == FLOAT_F64) {
        int x_scale, y_scale, z_scale;
        x = frexp(x, &x_scale);
        y = frexp(y, &y_scale);
        z = frexp(z, &z_scale);
        scale = z != 0 && z_scale > x_scale + y_scale ? z_scale : x_scale + y_scale;
        x = ldexp(x, limited(x_scale + y_scale - scale));
        z = ldexp(z, limited(z_scale - scale));
        nearest = fma(x, y, z);
        error = error_of_fma(x, y, z, nearest);
    } else {
        /* A product of narrower values is exact in a double, and far from its limits. */
        nearest = x * y + z;
        error = error_of_sum(x * y, z);
    }
    return cushim_float_round_sum(nearest == 0 ? zero_sum(x * y, z, mode) : nearest, error, scale, mode);
}

static uint64_t sum(double x, double y, float_mode mode)
{
    if (is_ordinary(x) && isfinite(y))
        return fuse(x, 1, y, mode);
    return special(zero_sum(x, y, mode), y, x, 0, mode);
}

uint64_t cushim_float_add(uint64_t a, uint64_t b, float_mode mode)
{
    return sum(cushim_float_value(a, mode), cushim_float_value(b, mode), mode);
}

uint64_t cushim_float_subtract(uint64_t a, uint64_t b, float_mode mode)
{
    double y = cushim_float_value(b, mode);
    return sum(cushim_float_value(a, mode), isnan(y) ? y : -y, mode);
}

uint64_t cushim_float_multiply(uint64_t a, uint64_t b, float_mode mode)
{
    double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode);
    return is_ordinary(x) && is_ordinary(y) ? fuse(x, y, 0, mode) : special(x * y, y, x, 0, mode);
}

uint64_t cushim_float_fma(uint64_t a, uint64_t b, uint64_t c, float_mode mode)
{
    double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode), z = cushim_float_value(c, mode);
    if (!is_ordinary(x) || !is_ordinary(y))
        return special(zero_sum(x * y, z, mode), y, z, x, mode);
    return isfinite(z) ? fuse(x, y, z, mode) : cushim_float_round(z, mode);
}

uint64_t cushim_float_divide(uint64_t a, uint64_t b, float_mode mode)
{
    double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode);
    if (!is_ordinary(x) || !is_ordinary(y))
        return special(x / y, x, y, 0, mode);
    int x_scale, y_scale;
    x = frexp(x, &x_scale);
    y = frexp(y, &y_scale);
    double nearest = x / y;
    return cushim_float_round_sum(nearest, fma(-nearest, y, x) * y, x_scale - y_scale, mode);
}

uint64_t cushim_float_square_root(uint64_t a, float_mode mode)
{
    double x = cushim_float_value(a, mode);
    if (x < 0 || !is_ordinary(x))
        return special(x < 0 ? NAN : x, x, 0, 0, mode);
    int scale;
    x = frexp(x, &scale);
    x = ldexp(x, scale % 2);
    double nearest = sqrt(x);
    return cushim_float_round_sum(nearest, fma(-nearest, nearest, x), scale / 2, mode);
}

static bool precedes(double x, double y)
{
    return x < y || (x == y && signbit(x));
}

uint64_t cushim_float_min(uint64_t a, uint64_t b, float_mode mode)
{
    double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode);
    return cushim_float_round(isnan(x) || precedes(y, x) ? y : x, mode);
}

uint64_t cushim_float_max(uint64_t a, uint64_t b, float_mode mode)
{
    double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode);
    return cushim_float_round(isnan(x) || precedes(x, y) ? y : x, mode);
}
