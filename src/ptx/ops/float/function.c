/*
 * div, rcp, sqrt, rsqrt, ex2, lg2, sin, cos and tanh.
 *
 * An approximate form is one of the hardware's functions, with the scaling that a GPU does around it to widen its
 * range.
 */
#include "ptx/ops/families.h"
#include "ptx/ops/float/interpolate.h"
#include "ptx/ops/float/lanes.h"
#include "ptx/ops/float/modifiers.h"

/* ---- Correctly rounded ---- */

FLOAT_SCALAR(exact_div, cushim_float_divide(a, b, mode))
FLOAT_SCALAR(exact_rcp, cushim_float_divide(cushim_float_round(1, mode), a, mode))
FLOAT_SCALAR(exact_sqrt, cushim_float_square_root(a, mode))

/* sqrtf never sees a negative value, since it would set errno. */
static CUSHIM_ALWAYS_INLINE uint32_t f32_root(float x)
{
    return choose_32(x >= 0, f32_bits(copysignf(sqrtf(fabsf(x)), x)), F32_NAN);
}

QUICK_2(div_f32, uint32_t, uint32_t, uint32_t, f32_result(f32_value(a[lane]) / f32_value(b[lane])))
QUICK_2(div_f64, uint64_t, uint64_t, uint64_t, f64_result(f64_value(a[lane]) / f64_value(b[lane]), a[lane], b[lane], 0))
QUICK_1(rcp_f32, uint32_t, uint32_t, f32_result(1 / f32_value(a[lane])))
QUICK_1(sqrt_f32, uint32_t, uint32_t, f32_root(f32_value(a[lane])))

static const float_shortcut div_shortcuts[] = {{FLOAT_F32, &div_f32}, {FLOAT_F64, &div_f64}, {0}};
static const float_shortcut rcp_shortcuts[] = {{FLOAT_F32, &rcp_f32}, {0}};
static const float_shortcut sqrt_shortcuts[] = {{FLOAT_F32, &sqrt_f32}, {0}};

/* ---- Approximate, in f32 ---- */

static float input(uint64_t bits, float_mode mode)
{
    return mode & FLOAT_FTZ ? f32_flushed_value((uint32_t)bits) : f32_value((uint32_t)bits);
}

static bool is_tiny(float x)
{
    return fabsf(x) < FLT_MIN;
}

static float product(float x, float y, float_mode mode)
{
    return mode & FLOAT_FTZ ? f32_value(f32_flushed_product(x, y)) : x * y;
}

static float quotient(float x, float y, float_mode mode)
{
    if (is_tiny(y) && !(mode & FLOAT_FTZ))
        return x * 0x1p24f * cushim_float_rcp(y * 0x1p24f);
    return product(x, cushim_float_rcp(y), mode);
}

static float full_quotient(float x, float y, float_mode mode)
{
    return fabsf(y) > 0x1p126f ? quotient(product(x, 0.25f, mode), y * 0.25f, mode) : quotient(x, y, mode);
}

static float square_root(float x)
{
    return is_tiny(x) ? cushim_float_sqrt(x * 0x1p24f) * 0x1p-12f : cushim_float_sqrt(x);
}

static float reciprocal_root(float x)
{
    return is_tiny(x) ? cushim_float_rsqrt(x * 0x1p24f) * 0x1p12f : cushim_float_rsqrt(x);
}

static float logarithm(float x)
{
    return is_tiny(x) ? cushim_float_lg2(x * 0x1p24f) - 24 : cushim_float_lg2(x);
}

static float power(float x, float_mode mode)
{
    if (x < -126 && !(mode & FLOAT_FTZ)) {
        float root = cushim_float_ex2(x * 0.5f);
        return root * root;
    }
    return cushim_float_ex2(x);
}

static float turns(uint64_t radians)
{
    const float turns_per_radian = 0.15915494f;
    return f32_value((uint32_t)cushim_float_multiply(radians, f32_bits(turns_per_radian), FLOAT_F32 | ROUND_TO_ZERO));
}

FLOAT_SCALAR(approximate_div, f32_result(quotient(input(a, mode), input(b, mode), mode)))
FLOAT_SCALAR(full_div, f32_result(full_quotient(input(a, mode), input(b, mode), mode)))
FLOAT_SCALAR(approximate_rcp, f32_result(full_quotient(1, input(a, mode), mode)))
FLOAT_SCALAR(approximate_sqrt, f32_result(square_root(input(a, mode))))
FLOAT_SCALAR(approximate_rsqrt, f32_result(reciprocal_root(input(a, mode))))
FLOAT_SCALAR(approximate_ex2, f32_result(power(input(a, mode), mode)))
FLOAT_SCALAR(approximate_lg2, f32_result(logarithm(input(a, mode))))
FLOAT_SCALAR(approximate_sin, f32_result(cushim_float_sin(turns(a), 0)))
FLOAT_SCALAR(approximate_cos, f32_result(cushim_float_sin(fabsf(turns(a)), 1)))
FLOAT_SCALAR(approximate_tanh, f32_result(cushim_float_tanh(input(a, mode))))

/* ---- Approximate, in f16 and bf16 ---- */

/* The f32 result is truncated, but one that is too large becomes infinite. */
static uint64_t through_f32(float (*function)(float), uint64_t a, float_mode mode)
{
    float value = function((float)cushim_float_value(a, mode));
    return cushim_float_round(format_of(mode) == FLOAT_F16 && value >= 0x1p16f ? INFINITY : value,
                              mode | ROUND_TO_ZERO);
}

FLOAT_SCALAR(half_ex2, through_f32(cushim_float_ex2, a, mode))
FLOAT_SCALAR(half_tanh, through_f32(cushim_float_tanh, a, mode))

/* ---- Approximate, in f64 ---- */

static uint64_t rough(uint32_t (*function)(uint32_t), uint64_t a)
{
    return (uint64_t)function((uint32_t)(a >> 32)) << 32;
}

/* One step of third order takes the rough value to full precision. */
static double refined_reciprocal_root(double x)
{
    double estimate = f64_value(rough(cushim_float_rsqrt_upper, f64_bits(x)));
    double error = fma(x, -(estimate * estimate), 1);
    return fma(fma(error, 0.375, 0.5), estimate * error, estimate);
}

static uint64_t f64_reciprocal_root(uint64_t a)
{
    double x = f64_value(a);
    if (!(x > 0 && isfinite(x)))
        return f64_result(x < 0 ? NAN : 1 / x, a, 0, 0);
    return f64_bits(x < DBL_MIN ? refined_reciprocal_root(x * 0x1p54) * 0x1p27 : refined_reciprocal_root(x));
}

FLOAT_SCALAR(f64_rough_rcp, rough(cushim_float_rcp_upper, a))
FLOAT_SCALAR(f64_rsqrt, mode &FLOAT_FTZ ? rough(cushim_float_rsqrt_upper, a) : f64_reciprocal_root(a))

/* ---- Decoders ---- */

/* Each list has a function's approximate forms by format: f32, f64, f16 and bf16. */
typedef ptx_scalar *const approximations[FLOAT_BF16 + 1];

static void emit_approximate(ptx_statement *statement, approximations forms, float_mode mode)
{
    cushim_ptx_require(statement, forms[format_of(mode)]);
    cushim_ptx_emit_scalar(statement, forms[format_of(mode)], mode);
}

static void emit_exact(ptx_statement *statement, const float_shortcut *shortcuts, ptx_scalar *scalar, float_mode mode)
{
    cushim_ptx_require(statement, format_of(mode) <= FLOAT_F64);
    /* A GPU ignores the .ftz of rcp.rn.ftz.f64. */
    if (format_of(mode) == FLOAT_F64)
        mode = FLOAT_F64;
    cushim_ptx_emit_float(statement, shortcuts, scalar, mode | cushim_ptx_take_rounding(statement, true));
}

static void decode_div(ptx_statement *statement)
{
    float_mode mode = cushim_ptx_bind_floats(statement, 2);
    if (cushim_ptx_take(statement, ".approx"))
        emit_approximate(statement, (approximations){approximate_div}, mode);
    else if (cushim_ptx_take(statement, ".full"))
        emit_approximate(statement, (approximations){full_div}, mode);
    else
        emit_exact(statement, div_shortcuts, exact_div, mode);
}

static void decode_rcp(ptx_statement *statement)
{
    float_mode mode = cushim_ptx_bind_floats(statement, 1);
    if (cushim_ptx_take(statement, ".approx"))
        emit_approximate(statement, (approximations){approximate_rcp, mode & FLOAT_FTZ ? f64_rough_rcp : NULL}, mode);
    else
        emit_exact(statement, rcp_shortcuts, exact_rcp, mode);
}

static void decode_sqrt(ptx_statement *statement)
{
    float_mode mode = cushim_ptx_bind_floats(statement, 1);
    if (cushim_ptx_take(statement, ".approx"))
        emit_approximate(statement, (approximations){approximate_sqrt}, mode);
    else
        emit_exact(statement, sqrt_shortcuts, exact_sqrt, mode);
}

static void decode_only_approximate(ptx_statement *statement)
{
    static const struct {
        const char *name;
        approximations forms;
    } functions[] = {
        {"rsqrt", {approximate_rsqrt, f64_rsqrt}},
        {"ex2", {approximate_ex2, NULL, half_ex2, half_ex2}},
        {"lg2", {approximate_lg2}},
        {"sin", {approximate_sin}},
        {"cos", {approximate_cos}},
        {"tanh", {approximate_tanh, NULL, half_tanh, half_tanh}},
    };
    float_mode mode = cushim_ptx_bind_floats(statement, 1);
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".approx"));
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (cushim_ptx_is_named(statement, functions[i].name))
            emit_approximate(statement, functions[i].forms, mode);
    }
}

const ptx_opcode cushim_ptx_float_function_opcodes[] = {
    {"div", decode_div, FOR_FLOATS},
    {"rcp", decode_rcp, FOR_FLOATS},
    {"sqrt", decode_sqrt, FOR_FLOATS},
    {"rsqrt", decode_only_approximate, FOR_FLOATS},
    {"ex2", decode_only_approximate, FOR_FLOATS},
    {"lg2", decode_only_approximate, FOR_FLOATS},
    {"sin", decode_only_approximate, FOR_FLOATS},
    {"cos", decode_only_approximate, FOR_FLOATS},
    {"tanh", decode_only_approximate, FOR_FLOATS},
    {0},
};
