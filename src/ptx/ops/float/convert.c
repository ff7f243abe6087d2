/* cvt, where either type is a floating-point one. */
#include <math.h>

#include "ptx/ops/families.h"
#include "ptx/ops/float/lanes.h"
#include "ptx/ops/float/modifiers.h"

/* The float_mode is the result's, or the source's if the result is an integer. These bits give the other type. */
#define OTHER(type) ((uint32_t)(type) << FIRST_OWN_BIT)

static ptx_type other_type(uint32_t mode)
{
    return mode >> FIRST_OWN_BIT;
}

/* Here .ftz applies to f32 alone. */
static float_mode in_format(float_mode format, uint32_t mode)
{
    mode = (mode & ~(uint32_t)FLOAT_FORMAT) | format_of(format);
    return format_of(format) == FLOAT_F32 ? mode : mode & ~(uint32_t)FLOAT_FTZ;
}

static double whole(double value, float_mode mode)
{
    switch (mode & FLOAT_ROUNDING) {
    case ROUND_TO_ZERO:
        return trunc(value);
    case ROUND_DOWN:
        return floor(value);
    case ROUND_UP:
        return ceil(value);
    default:
        return rint(value);
    }
}

/* ---- Any types and mode ---- */

static uint64_t float_to_whole(uint64_t a, float_mode mode)
{
    double value = cushim_float_value(a, mode);
    return cushim_float_round(isnan(value) ? value : whole(value, mode), mode);
}

static uint64_t float_to_integer(uint64_t a, uint32_t mode)
{
    unsigned bits = cushim_ptx_bits(other_type(mode));
    bool is_signed = is_signed_type(other_type(mode));
    uint64_t top_bit = (uint64_t)1 << (bits - 1);
    double value = whole(cushim_float_value(a, mode), mode);
    if (isnan(value))
        return format_of(mode) != FLOAT_F64 && bits < 64 ? 0 : is_signed ? -top_bit : top_bit;

    if (is_signed)
        return value >= (double)top_bit ? top_bit - 1 : value < -(double)top_bit ? -top_bit : (uint64_t)(int64_t)value;
    return value >= 2 * (double)top_bit ? 2 * top_bit - 1 : value < 0 ? 0 : (uint64_t)value;
}

static uint64_t integer_to_float(uint64_t a, uint32_t mode)
{
    uint64_t top_bit = (uint64_t)1 << (cushim_ptx_bits(other_type(mode)) - 1);
    bool negative = is_signed_type(other_type(mode)) && a & top_bit;
    uint64_t magnitude = (negative ? -a : a) & (2 * top_bit - 1);

    double high = (double)(uint32_t)(magnitude >> 32) * 0x1p32, low = (uint32_t)magnitude;
    double nearest = high + low, error = (high - nearest) + low;
    return cushim_float_round_sum(negative ? -nearest : nearest, negative ? -error : error, 0, mode);
}

static uint64_t float_to_float(uint64_t a, uint32_t mode)
{
    float_mode source = in_format(cushim_ptx_float_format(other_type(mode)), mode);
    double value = cushim_float_value(a, source);
    if (isnan(value) && source & FLOAT_FTZ)
        value = cushim_float_value(F32_NAN, FLOAT_F32);
    if (isnan(value) && format_of(source) == FLOAT_F64 && !(mode & FLOAT_SAT))
        return cushim_float_narrow_nan(value, mode);
    return cushim_float_round(value, in_format(mode, mode));
}

/* A GPU does cvt.rna with integer instructions, which do not know a NaN from an infinity. */
static uint64_t f32_to_tf32(uint32_t a, float_mode mode)
{
    const uint32_t last_place = 1u << 13;
    if (isfinite(f32_value(a)))
        return cushim_float_round(f32_value(a), mode);
    return (a & -last_place) - (mode & FLOAT_SATFINITE ? last_place : 0);
}

static unsigned bits_in_pair(float_mode mode)
{
    return format_of(mode) >= FLOAT_E4M3 ? 8 : 16;
}

/* The source is two f32 values, of which the first goes in the upper half, or else another pair. */
static uint64_t any_to_pair(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t mode)
{
    (void)c, (void)d;
    float_mode source = cushim_ptx_float_format(other_type(mode));
    if (source & FLOAT_PAIR) {
        b = a;
        a >>= bits_in_pair(source);
    }
    return float_to_float(a, mode) << bits_in_pair(mode) | float_to_float(b, mode);
}

FLOAT_SCALAR(any_to_whole, float_to_whole(a, mode))
FLOAT_SCALAR(any_to_integer, float_to_integer(a, mode))
FLOAT_SCALAR(any_from_integer, integer_to_float(a, mode))
FLOAT_SCALAR(any_to_float, float_to_float(a, mode))
FLOAT_SCALAR(any_to_tf32, f32_to_tf32((uint32_t)a, mode))
FLOAT_SCALAR(unchanged, a)

/* ---- The common ones ---- */

static CUSHIM_ALWAYS_INLINE uint32_t truncated_to_s32(float value)
{
    int32_t in_range = (int32_t)f32_value(choose_32(fabsf(value) < 0x1p31f, f32_bits(value), 0));
    return (uint32_t)in_range | choose_32(value >= 0x1p31f, INT32_MAX, 0) | choose_32(value <= -0x1p31f, 1u << 31, 0);
}

static CUSHIM_ALWAYS_INLINE uint32_t saturated(float value)
{
    return choose_32(value >= 1, f32_bits(1), choose_32(value > 0, f32_bits(value), 0));
}

static CUSHIM_ALWAYS_INLINE uint32_t widened_f16(uint32_t bits)
{
    int32_t magnitude = (int32_t)(bits & 0x7fff);
    uint32_t normal = ((uint32_t)magnitude << 13) + ((127 - 15) << 23);
    uint32_t finite = choose_32(magnitude < 0x400, f32_bits((float)magnitude * 0x1p-24f), normal);
    uint32_t value = choose_32(magnitude == 0x7c00, F32_INFINITY, finite) | (bits << 16 & F32_SIGN);
    return choose_32(magnitude > 0x7c00, F32_NAN, value);
}

static CUSHIM_ALWAYS_INLINE uint32_t narrowed_to_f16(uint32_t bits)
{
    uint32_t magnitude = bits & ~F32_SIGN;
    float size = f32_value(magnitude);
    uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* The last place of 0.5 in f32 is that of a subnormal in f16, so this sum does the rounding. */
    uint32_t subnormal = f32_bits(size + 0.5f) - f32_bits(0.5f);
    uint32_t value = choose_32(size >= 0x1p16f, 0x7c00, choose_32(size < 0x1p-14f, subnormal, normal));
    return choose_32(isnan(size), 0x7fff, value | (bits & F32_SIGN) >> 16);
}

static CUSHIM_ALWAYS_INLINE uint32_t narrowed_to_bf16(uint32_t bits)
{
    return choose_32(isnan(f32_value(bits)), 0x7fff, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* From 2^23 up every f32 is whole, so adding that much rounds a smaller one. */
static CUSHIM_ALWAYS_INLINE float nearest_whole(float value)
{
    float rounded = copysignf((fabsf(value) + 0x1p23f) - 0x1p23f, value);
    return f32_value(choose_32(fabsf(value) < 0x1p23f, f32_bits(rounded), f32_bits(value)));
}

static CUSHIM_ALWAYS_INLINE float whole_below(float value)
{
    float nearest = nearest_whole(value);
    return nearest - f32_value(choose_32(nearest > value, f32_bits(1), 0));
}

QUICK_1(f32_rint, uint32_t, uint32_t, f32_result(nearest_whole(f32_value(a[lane]))))
QUICK_1(f32_floor, uint32_t, uint32_t, f32_result(whole_below(f32_value(a[lane]))))
QUICK_1(s32_nearest_f32, uint32_t, uint32_t, truncated_to_s32(nearest_whole(f32_value(a[lane]))))
QUICK_1(f16_from_f32, uint32_t, uint32_t, narrowed_to_f16(a[lane]))
QUICK_1(bf16_from_f32, uint32_t, uint32_t, narrowed_to_bf16(a[lane]))
/* x86-64 and AArch64 both carry a NaN's payload across these two, as a GPU does. */
QUICK_1(f64_from_f32, uint64_t, uint32_t, f64_bits(f32_value(a[lane])))
QUICK_1(f32_from_f64, uint32_t, uint64_t, f32_bits((float)f64_value(a[lane])))
QUICK_1(s32_from_f32, uint32_t, uint32_t, truncated_to_s32(f32_value(a[lane])))
QUICK_1(f32_from_s32, uint32_t, int32_t, f32_bits((float)a[lane]))
QUICK_1(f32_from_u32, uint32_t, uint32_t, f32_bits((float)a[lane]))
QUICK_1(f32_from_u16, uint32_t, int32_t, f32_bits((float)(a[lane] & UINT16_MAX)))
QUICK_1(f64_from_s32, uint64_t, int32_t, f64_bits(a[lane]))
QUICK_1(f32_from_f16, uint32_t, uint32_t, widened_f16(a[lane]))
QUICK_1(f32_from_bf16, uint32_t, uint32_t, a[lane] << 16)
QUICK_1(f32_saturated, uint32_t, uint32_t, saturated(f32_value(a[lane])))

static const float_shortcut to_whole_shortcuts[] = {{FLOAT_F32, &f32_rint}, {FLOAT_F32 | ROUND_DOWN, &f32_floor}, {0}};

static const float_shortcut to_integer_shortcuts[] = {
    {FLOAT_F32 | OTHER(TYPE_S32), &s32_nearest_f32},
    {FLOAT_F32 | ROUND_TO_ZERO | OTHER(TYPE_S32), &s32_from_f32},
    {FLOAT_F32 | ROUND_TO_ZERO | FLOAT_FTZ | OTHER(TYPE_S32), &s32_from_f32},
    {0},
};

static const float_shortcut from_integer_shortcuts[] = {
    {FLOAT_F32 | OTHER(TYPE_S32), &f32_from_s32},
    {FLOAT_F32 | OTHER(TYPE_U32), &f32_from_u32},
    {FLOAT_F32 | OTHER(TYPE_U16), &f32_from_u16},
    {FLOAT_F64 | OTHER(TYPE_S32), &f64_from_s32},
    {0},
};

static const float_shortcut to_float_shortcuts[] = {
    {FLOAT_F16 | OTHER(TYPE_F32), &f16_from_f32},
    {FLOAT_BF16 | OTHER(TYPE_F32), &bf16_from_f32},
    {FLOAT_F64 | OTHER(TYPE_F32), &f64_from_f32},
    {FLOAT_F32 | OTHER(TYPE_F64), &f32_from_f64},
    {FLOAT_F32 | OTHER(TYPE_F16), &f32_from_f16},
    {FLOAT_F32 | OTHER(TYPE_BF16), &f32_from_bf16},
    {FLOAT_F32 | FLOAT_SAT | OTHER(TYPE_F32), &f32_saturated},
    {0},
};

/* ---- Decoding ---- */

static float_mode take_whole_rounding(ptx_statement *statement, bool *found)
{
    static const float_mode roundings[] = {ROUND_NEAREST, ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP};
    unsigned position = cushim_ptx_take_one_of(statement, ".rni .rzi .rmi .rpi ");
    *found = position;
    return roundings[position];
}

static bool is_plain_integer(ptx_type type)
{
    return (type >= TYPE_U8 && type <= TYPE_U64) || (type >= TYPE_S8 && type <= TYPE_S64);
}

static bool is_plain_float(ptx_type type)
{
    return is_float_type(type) && cushim_ptx_float_format(type) <= FLOAT_BF16;
}

static void decode_between_floats(ptx_statement *statement, ptx_type result, ptx_type source, float_mode mode)
{
    mode |= cushim_ptx_float_format(result) | OTHER(source);
    mode |= cushim_ptx_take(statement, ".rna") ? ROUND_TIES_AWAY : cushim_ptx_take_rounding(statement, false);
    mode |= take_flag(statement, ".relu", FLOAT_RELU) | take_flag(statement, ".satfinite", FLOAT_SATFINITE);
    bool from_pair = cushim_ptx_float_format(source) & FLOAT_PAIR;
    if (mode & FLOAT_PAIR) {
        cushim_ptx_require(statement, from_pair || source == TYPE_F32);
        cushim_ptx_bind_plain(statement, result, from_pair ? 1 : 2, source);
        cushim_ptx_emit_scalar(statement, any_to_pair, mode);
        return;
    }

    cushim_ptx_require(statement,
                       result == TYPE_TF32 ? source == TYPE_F32 : is_plain_float(result) && is_plain_float(source));
    cushim_ptx_bind_plain(statement, result, 1, source);
    /* A GPU ignores .ftz here, though rounding up or down shows the difference. */
    if (result == TYPE_F16)
        mode &= ~(float_mode)FLOAT_FTZ;
    /* There is nothing to round, and a GPU only shifts, which leaves a NaN as it is. */
    if (result == TYPE_F32 && source == TYPE_BF16)
        mode &= ~(float_mode)FLOAT_ROUNDING;
    bool ties_away = (mode & FLOAT_ROUNDING) == ROUND_TIES_AWAY;
    cushim_ptx_require(statement, !ties_away || result == TYPE_TF32);
    if (ties_away)
        cushim_ptx_emit_scalar(statement, any_to_tf32, mode);
    else if (result == source && cushim_ptx_bits(result) >= 32 && !(mode & (FLOAT_FTZ | FLOAT_SAT)))
        cushim_ptx_emit_scalar(statement, unchanged, mode);
    else
        cushim_ptx_emit_float(statement, to_float_shortcuts, any_to_float, mode);
}

static void decode_cvt(ptx_statement *statement)
{
    ptx_type result = cushim_ptx_take_type(statement), source = cushim_ptx_take_type(statement);
    bool to_whole;
    float_mode mode = take_whole_rounding(statement, &to_whole);
    mode |= take_flag(statement, ".ftz", FLOAT_FTZ) | take_flag(statement, ".sat", FLOAT_SAT);
    if (is_float_type(result) && is_float_type(source) && !to_whole) {
        decode_between_floats(statement, result, source, mode);
        return;
    }

    cushim_ptx_bind_plain(statement, result, 1, source);
    if (is_plain_integer(source) && is_plain_float(result) && !to_whole) {
        /* No integer is subnormal. */
        mode = (mode & FLOAT_SAT) | cushim_ptx_take_rounding(statement, true) | cushim_ptx_float_format(result);
        cushim_ptx_emit_float(statement, from_integer_shortcuts, any_from_integer, mode | OTHER(source));
    } else if (is_plain_integer(result) && is_plain_float(source) && to_whole) {
        /* It saturates with or without .sat. */
        mode = (mode & ~(float_mode)FLOAT_SAT) | cushim_ptx_float_format(source);
        cushim_ptx_emit_float(statement, to_integer_shortcuts, any_to_integer, mode | OTHER(result));
    } else {
        cushim_ptx_require(statement, result == source && is_plain_float(source));
        cushim_ptx_emit_float(statement, to_whole_shortcuts, any_to_whole, mode | cushim_ptx_float_format(source));
    }
}

const ptx_opcode cushim_ptx_float_convert_opcodes[] = {{"cvt", decode_cvt, FOR_FLOATS}, {0}};
