/* Integer arithmetic. Where the low bits of a result depend only on low bits, 16-bit types use the 32-bit handler. */
#include "ptx/ops/integer/integer.h"

#define PAIR_TYPES (TYPE_SET(U16X2) | TYPE_SET(S16X2))
#define SIGNED_TYPES (TYPE_SET(S16) | TYPE_SET(S32) | TYPE_SET(S64))

enum {
    S32_MODE = 32 | MODE_SIGNED,
    TAKES_HIGH = 1 << OWN_BITS,
    SATURATES = TAKES_HIGH << 1,
    TAKES_LARGER = TAKES_HIGH << 2,
    CLAMPS_AT_ZERO = TAKES_HIGH << 3
};

static bool is_pair(ptx_type type)
{
    return PAIR_TYPES >> type & 1;
}

static bool is_wide(ptx_type type)
{
    return cushim_ptx_bits(type) == 64;
}

static bool take_saturation(ptx_statement *statement, ptx_type type)
{
    return type == TYPE_S32 && cushim_ptx_take(statement, ".sat");
}

/* ---- add, sub, neg, abs, sad ---- */

QUICK_2(add_32, uint32_t, uint32_t, uint32_t, a[lane] + b[lane])
QUICK_2(add_64, uint64_t, uint64_t, uint64_t, a[lane] + b[lane])
QUICK_2(subtract_32, uint32_t, uint32_t, uint32_t, a[lane] - b[lane])
QUICK_2(subtract_64, uint64_t, uint64_t, uint64_t, a[lane] - b[lane])
SCALAR(add_saturated, saturate(value_of(a, mode) + value_of(b, mode), mode))
SCALAR(subtract_saturated, saturate(value_of(a, mode) - value_of(b, mode), mode))
SCALAR(add_pairs, ((a >> 16) + (b >> 16)) << 16 | (uint16_t)(a + b))
SCALAR(absolute, is_negative(a, mode) ? 0 - a : a)
SCALAR(add_distance, c + (is_less(a, b, mode) ? b - a : a - b))

static void decode_add_or_sub(ptx_statement *statement)
{
    if (cushim_ptx_take(statement, ".cc")) {
        cushim_ptx_decode_carrying(statement, false, true);
        return;
    }
    static const ptx_quick *const handlers[2][2] = {{&subtract_32, &subtract_64}, {&add_32, &add_64}};
    bool adds = cushim_ptx_is_named(statement, "add");
    ptx_type type = take_type_among(statement, NUMBER_TYPES | (adds ? PAIR_TYPES : 0));
    cushim_ptx_bind_plain(statement, type, 2, type);
    if (is_pair(type))
        cushim_ptx_emit_scalar(statement, add_pairs, 0);
    else if (take_saturation(statement, type))
        cushim_ptx_emit_scalar(statement, adds ? add_saturated : subtract_saturated, S32_MODE);
    else
        cushim_ptx_emit_quick(statement, handlers[adds][is_wide(type)], 0);
}

static void decode_neg(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, SIGNED_TYPES);
    bind_result(statement, type, 1);
    bind_literal(statement, 0, type);
    bind_argument(statement, 1, type);
    cushim_ptx_emit_quick(statement, is_wide(type) ? &subtract_64 : &subtract_32, 0);
}

static void decode_plain(ptx_statement *statement, uint64_t types, size_t inputs, ptx_scalar *scalar)
{
    ptx_type type = take_type_among(statement, types);
    cushim_ptx_bind_plain(statement, type, inputs, type);
    cushim_ptx_emit_scalar(statement, scalar, mode_of(type));
}

static void decode_abs(ptx_statement *statement)
{
    decode_plain(statement, SIGNED_TYPES, 1, absolute);
}

static void decode_sad(ptx_statement *statement)
{
    decode_plain(statement, NUMBER_TYPES, 3, add_distance);
}

/* ---- mul, mad, mul24, mad24. A scalar function serves for both, because the missing addend of a mul is 0. ---- */

QUICK_2(multiply_32, uint32_t, uint32_t, uint32_t, a[lane] * b[lane])
QUICK_2(multiply_64, uint64_t, uint64_t, uint64_t, a[lane] * b[lane])
QUICK_2(multiply_wide_u32, uint64_t, uint32_t, uint32_t, (uint64_t)a[lane] * b[lane])
QUICK_2(multiply_wide_s32, int64_t, int32_t, int32_t, (int64_t)a[lane] * b[lane])
QUICK_2(multiply_high_u32, uint32_t, uint32_t, uint32_t, (uint64_t)a[lane] * b[lane] >> 32)
QUICK_2(multiply_high_s32, int32_t, int32_t, int32_t, (int64_t)a[lane] * b[lane] >> 32)
QUICK_3(multiply_add_32, uint32_t, uint32_t, uint32_t, uint32_t, a[lane] * b[lane] + c[lane])
QUICK_3(multiply_add_64, uint64_t, uint64_t, uint64_t, uint64_t, a[lane] * b[lane] + c[lane])
QUICK_3(multiply_add_wide_u32, uint64_t, uint32_t, uint32_t, uint64_t, (uint64_t)a[lane] * b[lane] + c[lane])
QUICK_3(multiply_add_wide_s32, uint64_t, int32_t, int32_t, uint64_t, (uint64_t)((int64_t)a[lane] * b[lane]) + c[lane])

static uint64_t accumulate(uint64_t product, uint64_t addend, uint32_t mode)
{
    if (mode & SATURATES)
        return (uint64_t)saturate(value_of(product, S32_MODE) + value_of(addend, S32_MODE), S32_MODE);
    return product + addend;
}

SCALAR(multiply_add_wide, extend(a, mode) * extend(b, mode) + c)
SCALAR(multiply_add_high, accumulate(high_product(a, b, mode), c, mode))
SCALAR(multiply_add_24, accumulate(extend(a, mode) * extend(b, mode) >> (mode & TAKES_HIGH ? 16 : 0), c, mode))

#define PARTS ".lo .hi .wide "
typedef enum {
    PART_LOW = 1,
    PART_HIGH,
    PART_WIDE
} product_part;

static const ptx_quick *quick_product(product_part part, ptx_type type, bool adds)
{
    static const ptx_quick *const low[2][2] = {{&multiply_32, &multiply_64}, {&multiply_add_32, &multiply_add_64}};
    static const ptx_quick *const high[2][2] = {{&multiply_high_u32, &multiply_high_s32}};
    static const ptx_quick *const wide[2][2] = {{&multiply_wide_u32, &multiply_wide_s32},
                                                {&multiply_add_wide_u32, &multiply_add_wide_s32}};
    if (part == PART_LOW)
        return low[adds][is_wide(type)];
    return cushim_ptx_bits(type) == 32 ? (part == PART_HIGH ? high : wide)[adds][is_signed_type(type)] : NULL;
}

static void decode_mul_or_mad(ptx_statement *statement)
{
    bool adds = cushim_ptx_is_named(statement, "mad");
    if (adds && cushim_ptx_take(statement, ".cc")) {
        cushim_ptx_decode_carrying(statement, false, true);
        return;
    }
    product_part part = cushim_ptx_take_one_of(statement, PARTS);
    ptx_type type = take_type_among(statement, NUMBER_TYPES), result = type;
    cushim_ptx_require(statement, part && !(part == PART_WIDE && is_wide(type)));
    if (part == PART_WIDE)
        result = cushim_ptx_bits(type) == 16 ? TYPE_B32 : TYPE_B64;
    bind_result(statement, result, adds ? 3 : 2);
    bind_argument(statement, 1, type);
    bind_argument(statement, 2, type);
    if (adds)
        bind_argument(statement, 3, result);

    const ptx_quick *handler = quick_product(part, type, adds);
    uint32_t mode = mode_of(type) | (adds && part == PART_HIGH && take_saturation(statement, type) ? SATURATES : 0);
    if (handler)
        cushim_ptx_emit_quick(statement, handler, 0);
    else
        cushim_ptx_emit_scalar(statement, part == PART_HIGH ? multiply_add_high : multiply_add_wide, mode);
}

static void decode_mul24_or_mad24(ptx_statement *statement)
{
    bool adds = cushim_ptx_is_named(statement, "mad24");
    product_part part = cushim_ptx_take_one_of(statement, PARTS);
    ptx_type type = take_type_among(statement, WORD_TYPES);
    cushim_ptx_require(statement, part == PART_LOW || part == PART_HIGH);
    uint32_t mode = 24 | (mode_of(type) & MODE_SIGNED);
    if (part == PART_HIGH)
        mode |= TAKES_HIGH | (adds && take_saturation(statement, type) ? SATURATES : 0);
    cushim_ptx_bind_plain(statement, type, adds ? 3 : 2, type);
    cushim_ptx_emit_scalar(statement, multiply_add_24, mode);
}

/* ---- div and rem ---- */

/* The divisor is not 0. Working on magnitudes makes the smallest number over -1 wrap around, as it does on a GPU. */
static uint64_t quotient_of(uint64_t a, uint64_t b, uint32_t mode)
{
    bool a_negative = is_negative(a, mode), b_negative = is_negative(b, mode);
    uint64_t dividend = a_negative ? 0 - extend(a, mode) : extend(a, mode);
    uint64_t divisor = b_negative ? 0 - extend(b, mode) : extend(b, mode);
    /* Many processors divide 32 bits several times as fast as 64. */
    uint64_t size = (dividend | divisor) >> 32 ? dividend / divisor : (uint32_t)dividend / (uint32_t)divisor;
    return a_negative == b_negative ? size : 0 - size;
}

/* PTX leaves division by zero open. A GPU sets every bit, of the remainder too. */
SCALAR(divide, extend(b, mode) ? quotient_of(a, b, mode) : UINT64_MAX)
SCALAR(remainder_of, extend(b, mode) ? a - quotient_of(a, b, mode) * b : UINT64_MAX)

static void decode_div(ptx_statement *statement)
{
    decode_plain(statement, NUMBER_TYPES, 2, divide);
}

static void decode_rem(ptx_statement *statement)
{
    decode_plain(statement, NUMBER_TYPES, 2, remainder_of);
}

/* ---- min and max ---- */

QUICK_2(min_u32, uint32_t, uint32_t, uint32_t, a[lane] < b[lane] ? a[lane] : b[lane])
QUICK_2(min_s32, int32_t, int32_t, int32_t, a[lane] < b[lane] ? a[lane] : b[lane])
QUICK_2(max_u32, uint32_t, uint32_t, uint32_t, a[lane] > b[lane] ? a[lane] : b[lane])
QUICK_2(max_s32, int32_t, int32_t, int32_t, a[lane] > b[lane] ? a[lane] : b[lane])

static uint64_t extreme_of(uint64_t a, uint64_t b, uint32_t mode)
{
    uint64_t chosen = is_less(a, b, mode) == !(mode & TAKES_LARGER) ? a : b;
    return mode & CLAMPS_AT_ZERO && is_negative(chosen, mode) ? 0 : chosen;
}

SCALAR(extreme, extreme_of(a, b, mode))
SCALAR(extremes_of_pairs, extreme_of(a >> 16, b >> 16, mode) << 16 | (uint16_t)extreme_of(a, b, mode))

static void decode_min_or_max(ptx_statement *statement)
{
    static const ptx_quick *const handlers[2][2] = {{&min_u32, &min_s32}, {&max_u32, &max_s32}};
    bool is_max = cushim_ptx_is_named(statement, "max");
    ptx_type type = take_type_among(statement, NUMBER_TYPES | PAIR_TYPES);
    bool clamps = (type == TYPE_S32 || type == TYPE_S16X2) && cushim_ptx_take(statement, ".relu");
    uint32_t flags = (is_max ? TAKES_LARGER : 0) | (clamps ? CLAMPS_AT_ZERO : 0);
    cushim_ptx_bind_plain(statement, type, 2, type);
    if (is_pair(type))
        cushim_ptx_emit_scalar(statement, extremes_of_pairs, 16 | (mode_of(type) & MODE_SIGNED) | flags);
    else if (clamps || cushim_ptx_bits(type) != 32)
        cushim_ptx_emit_scalar(statement, extreme, mode_of(type) | flags);
    else
        cushim_ptx_emit_quick(statement, handlers[is_max][is_signed_type(type)], 0);
}

/* ---- dp2a and dp4a. The mode has the types of an element of a, and of b. ---- */

static uint64_t dot_product_of(uint64_t a, uint64_t b, uint32_t mode)
{
    uint64_t sum = 0;
    if (mode & TAKES_HIGH)
        b >>= 16;
    for (unsigned shift = 0; shift < 32; shift += width_of(mode), b >>= 8)
        sum += extend(a >> shift, mode) * extend(b, mode >> SECOND_TYPE);
    return sum;
}

SCALAR(add_dot_product, c + dot_product_of(a, b, mode))

static void decode_dot_product(ptx_statement *statement)
{
    uint32_t mode = 8;
    if (cushim_ptx_is_named(statement, "dp2a")) {
        product_part part = cushim_ptx_take_one_of(statement, PARTS);
        cushim_ptx_require(statement, part == PART_LOW || part == PART_HIGH);
        mode = 16 | (part == PART_HIGH ? TAKES_HIGH : 0);
    }
    mode |= mode_of(take_type_among(statement, WORD_TYPES)) & MODE_SIGNED;
    mode |= (8 | (mode_of(take_type_among(statement, WORD_TYPES)) & MODE_SIGNED)) << SECOND_TYPE;
    cushim_ptx_bind_plain(statement, TYPE_B32, 3, TYPE_B32);
    cushim_ptx_emit_scalar(statement, add_dot_product, mode);
}

const ptx_opcode cushim_ptx_integer_arithmetic_opcodes[] = {
    {"add", decode_add_or_sub, FOR_INTEGERS},
    {"sub", decode_add_or_sub, FOR_INTEGERS},
    {"neg", decode_neg, FOR_INTEGERS},
    {"abs", decode_abs, FOR_INTEGERS},
    {"sad", decode_sad, FOR_INTEGERS},
    {"mul", decode_mul_or_mad, FOR_INTEGERS},
    {"mad", decode_mul_or_mad, FOR_INTEGERS},
    {"mul24", decode_mul24_or_mad24, FOR_INTEGERS},
    {"mad24", decode_mul24_or_mad24, FOR_INTEGERS},
    {"div", decode_div, FOR_INTEGERS},
    {"rem", decode_rem, FOR_INTEGERS},
    {"min", decode_min_or_max, FOR_INTEGERS},
    {"max", decode_min_or_max, FOR_INTEGERS},
    {"dp2a", decode_dot_product, FOR_INTEGERS},
    {"dp4a", decode_dot_product, FOR_INTEGERS},
    {0},
};
