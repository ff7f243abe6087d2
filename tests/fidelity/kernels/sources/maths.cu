/* The maths library. The first threads get the edge values. */
#include "kernel.cuh"

__constant__ u32 edges_32[] = {0,          0x80000000, 0x7f800000, 0xff800000, 0x7fffffff, 0x3f800000,
                               0xbf800000, 0x00000123, 0x3f000000, 0x40200000, 0x7e000000, 0x00800000};
__constant__ double edges_64[] = {0.0, -0.0, 1, -1, 0.5, 2.5, 1e-310, 1e300, -3, 2147483648.5};

INLINE float single(const u32 *in, u32 row, float scale)
{
    u32 edge = id() - row * 5;
    return edge < 12 ? __uint_as_float(edges_32[edge]) : real(in[row * 128 + id()]) * scale;
}

INLINE double twice(const u32 *in, u32 row, double scale)
{
    u32 edge = id() - row * 5;
    if (edge == 10 || edge == 11)
        return __longlong_as_double(edge == 10 ? 0x7ff0000000000000 : 0xfff0000000000000);
    return edge < 10 ? edges_64[edge] : real(wide(in, row * 128 + id())) * scale;
}

/* These are written once for both types, and overloading picks the functions. */
template <typename T> INLINE void exponentials(Rows rows, T x, T y)
{
    rows << exp(x) << exp2(x) << expm1(x) << log(fabs(x)) << log2(x) << log10(x) << log1p(x) << pow(fabs(x), y)
         << pow(x, rint(y)) << sinh(x) << cosh(x) << tanh(x) << asinh(x) << acosh(x) << atanh(x / 16) << cbrt(x)
         << hypot(x, y);
}

template <typename T> INLINE void trigonometry(Rows rows, T x, T y)
{
    rows << sin(x) << cos(x) << tan(x) << sin(y * 1000000) << asin(x / 8) << acos(x / 8) << atan(x) << atan2(x, y);
}

template <typename T> INLINE void exact_functions(Rows rows, T x, T y)
{
    int exponent, quotient;
    T whole;
    rows << sqrt(fabs(x)) << x / y << 1 / x << fma(x, y, x) << floor(x) << ceil(x) << trunc(x) << rint(x) << round(x)
         << nearbyint(x) << fmod(x, y) << remainder(x, y) << fmin(x, y) << fmax(x, y) << fdim(x, y) << copysign(x, y)
         << nextafter(x, y) << ldexp(x, (int)id() * 5 - 160) << logb(x) << ilogb(x) << llrint(x) << llround(x)
         << frexp(x, &exponent) << modf(x, &whole) << remquo(x, y, &quotient) << (bool)isnan(x) << (bool)isinf(x)
         << (bool)isfinite(x) << (bool)signbit(x) << (x < y) << !(x >= y) << (x != y);
    rows << exponent << whole << quotient;
}

KERNEL(float_exponentials, "grid=1 floats approximate")
{
    exponentials(Rows{out}, single(in, 0, 16), single(in, 1, 3));
}

KERNEL(double_exponentials, "grid=1 doubles approximate")
{
    exponentials(Rows{out}, twice(in, 0, 16), twice(in, 1, 3));
}

KERNEL(float_trigonometry, "grid=1 floats approximate")
{
    trigonometry(Rows{out}, single(in, 0, 8), single(in, 1, 8));
}

KERNEL(double_trigonometry, "grid=1 doubles approximate")
{
    trigonometry(Rows{out}, twice(in, 0, 8), twice(in, 1, 8));
}

KERNEL(float_exact_functions, "grid=1")
{
    exact_functions(Rows{out}, single(in, 0, 100), single(in, 1, 7));
}

KERNEL(double_exact_functions, "grid=1")
{
    exact_functions(Rows{out}, twice(in, 0, 100), twice(in, 1, 7));
}

KERNEL(float_special_functions, "grid=1 floats approximate")
{
    float x = single(in, 0, 6), y = single(in, 1, 1);
    Rows{out} << erff(x) << erfcf(x) << erfcxf(x) << erfinvf(y) << erfcinvf(y + 1) << normcdff(x) << normcdfinvf(y)
              << lgammaf(x) << tgammaf(x) << exp10f(x) << sinpif(x) << cospif(x) << rsqrtf(x) << rcbrtf(x)
              << rhypotf(x, y) << norm3df(x, y, 2) << rnorm4df(x, y, 1, 2);
}

KERNEL(double_special_functions, "grid=1 doubles approximate")
{
    double x = twice(in, 0, 6), y = twice(in, 1, 1);
    Rows{out} << erf(x) << erfc(x) << erfcx(x) << erfinv(y) << erfcinv(y + 1) << normcdf(x) << normcdfinv(y)
              << lgamma(x) << tgamma(x) << exp10(x) << sinpi(x) << cospi(x) << rsqrt(x) << rcbrt(x) << rhypot(x, y)
              << norm3d(x, y, 2) << rnorm4d(x, y, 1, 2);
}

KERNEL(float_bessel_functions, "grid=1 floats approximate")
{
    float x = 11 + 10 * real(in[id()]);
    Rows{out} << j0f(x) << j1f(x) << jnf(3, x) << y0f(x) << y1f(x) << cyl_bessel_i0f(x) << cyl_bessel_i1f(x);
}

KERNEL(double_bessel_functions, "grid=1 doubles approximate")
{
    double x = 11 + 10 * real(wide(in, id()));
    Rows{out} << j0(x) << j1(x) << y0(x) << yn(2, x) << cyl_bessel_i0(x) << cyl_bessel_i1(x);
}

KERNEL(fast_intrinsics, "grid=1 floats approximate=2e-6")
{
    float x = 3 * real(in[id()]), y = single(in, 1, 9);
    Rows{out} << __sinf(x) << __cosf(x) << __tanf(x / 3) << __expf(y) << __exp10f(y) << __logf(y) << __log2f(y)
              << __log10f(y) << __powf(fabsf(x), 1.5f) << __fdividef(x, y);
}

#define EACH_ROUNDING(name, ...) \
    name##_rn(__VA_ARGS__) << name##_rz(__VA_ARGS__) << name##_ru(__VA_ARGS__) << name##_rd(__VA_ARGS__)

KERNEL(float_rounding_modes, "grid=1")
{
    float x = single(in, 0, 1000), y = single(in, 1, 0.001f), z = single(in, 2, 1);
    Rows{out} << EACH_ROUNDING(__fadd, x, y) << EACH_ROUNDING(__fsub, x, y) << EACH_ROUNDING(__fmul, x, y)
              << EACH_ROUNDING(__fdiv, x, y) << EACH_ROUNDING(__fmaf, x, y, z) << EACH_ROUNDING(__frcp, x)
              << EACH_ROUNDING(__fsqrt, x) << __frsqrt_rn(x) << __saturatef(z);
}

KERNEL(double_rounding_modes, "grid=1")
{
    double x = twice(in, 0, 1000), y = twice(in, 1, 0.001), z = twice(in, 2, 1);
    Rows{out} << EACH_ROUNDING(__dadd, x, y) << EACH_ROUNDING(__dmul, x, y) << EACH_ROUNDING(__ddiv, x, y)
              << EACH_ROUNDING(__fma, x, y, z) << EACH_ROUNDING(__drcp, x) << EACH_ROUNDING(__dsqrt, x);
}

KERNEL(conversions, "grid=1")
{
    float x = single(in, 0, id() % 2 ? 5e9f : 50);
    double y = twice(in, 0, id() % 2 ? 2e19 : 50);
    u64 bits = wide(in, id());
    Rows{out} << EACH_ROUNDING(__float2int, x) << EACH_ROUNDING(__float2uint, x) << EACH_ROUNDING(__float2ll, x)
              << EACH_ROUNDING(__float2ull, x) << EACH_ROUNDING(__double2int, y) << EACH_ROUNDING(__double2uint, y)
              << EACH_ROUNDING(__double2ll, y) << EACH_ROUNDING(__double2ull, y) << EACH_ROUNDING(__double2float, y)
              << EACH_ROUNDING(__int2float, bits) << EACH_ROUNDING(__uint2float, bits)
              << EACH_ROUNDING(__ll2float, bits) << EACH_ROUNDING(__ull2float, bits) << EACH_ROUNDING(__ll2double, bits)
              << EACH_ROUNDING(__ull2double, bits) << (double)x
              << __hiloint2double(__double2loint(y), __double2hiint(y));
}
