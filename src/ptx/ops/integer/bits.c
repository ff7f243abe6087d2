/* Shifts, bit fields, counting and finding bits, and permuting bytes. */
#include "ptx/ops/integer/integer.h"

enum {
    CLAMPS = 1 << OWN_BITS,
    COUNTS_FROM_TOP = CLAMPS << 1
};

static uint64_t shifted_left(uint64_t bits, uint64_t count)
{
    return count < 64 ? bits << count : 0;
}

static uint64_t shifted_right(uint64_t bits, uint64_t count, uint32_t mode)
{
    uint64_t fill = is_negative(bits, mode) ? UINT64_MAX : 0;
    return count < 64 ? ((extend(bits, mode) ^ fill) >> count) ^ fill : fill;
}

/* ---- shl and shr ---- */

/* The mode is the count, which is less than the width. SSE2 can shift a whole row only by one count. */
#define QUICK_FIXED_SHIFT(name, type, operator) \
    QUICK_HANDLER(name)                         \
    {                                           \
        INPUT_ROW(type, a, 1);                  \
        uint32_t count = instruction->mode;     \
        SET_ROW(type, a[lane] operator(count)); \
    }

QUICK_FIXED_SHIFT(fixed_left_32, uint32_t, <<)
QUICK_FIXED_SHIFT(fixed_left_64, uint64_t, <<)
QUICK_FIXED_SHIFT(fixed_right_u32, uint32_t, >>)
QUICK_FIXED_SHIFT(fixed_right_u64, uint64_t, >>)
QUICK_FIXED_SHIFT(fixed_right_s32, int32_t, >>)
QUICK_FIXED_SHIFT(fixed_right_s64, int64_t, >>)
QUICK_2(left_32, uint32_t, uint32_t, uint32_t, a[lane] << (b[lane] & 31) & -(uint32_t)(b[lane] < 32))
QUICK_2(right_u32, uint32_t, uint32_t, uint32_t, a[lane] >> (b[lane] & 31) & -(uint32_t)(b[lane] < 32))
QUICK_2(right_s32, int32_t, int32_t, uint32_t, a[lane] >> (b[lane] < 31 ? b[lane] : 31))
SCALAR(shift_left, shifted_left(a, b))
SCALAR(shift_right, shifted_right(a, b, mode))

static void decode_shift(ptx_statement *statement)
{
    static const ptx_quick *const fixed[][2] = {
        {&fixed_left_32, &fixed_left_64}, {&fixed_right_u32, &fixed_right_u64}, {&fixed_right_s32, &fixed_right_s64}};
    static const ptx_quick *const varying[] = {&left_32, &right_u32, &right_s32};
    bool is_left = cushim_ptx_is_named(statement, "shl");
    ptx_type type = take_type_among(statement, BIT_TYPES | (is_left ? 0 : NUMBER_TYPES));
    unsigned width = cushim_ptx_bits(type), kind = is_left ? 0 : is_signed_type(type) ? 2 : 1;
    bool can_be_quick = is_left || width > 16;
    const ptx_argument *count = cushim_ptx_argument(statement, 2);
    bind_result(statement, type, 2);
    bind_argument(statement, 1, type);
    if (can_be_quick && count->kind == ARGUMENT_INTEGER && count->value < width) {
        cushim_ptx_emit_quick(statement, fixed[kind][width == 64], (uint32_t)count->value);
        return;
    }
    cushim_ptx_bind_input(statement, count, TYPE_U32);
    if (can_be_quick && width < 64)
        cushim_ptx_emit_quick(statement, varying[kind], 0);
    else
        cushim_ptx_emit_scalar(statement, is_left ? shift_left : shift_right, mode_of(type));
}

/* ---- shf, bmsk and szext, whose counts either wrap or stop at 32 ---- */

static uint32_t count_of(uint64_t count, uint32_t mode)
{
    return mode & CLAMPS && count > 31 ? 32 : count & 31;
}

SCALAR(funnel_left, (b << 32 | a) << count_of(c, mode) >> 32)
SCALAR(funnel_right, (b << 32 | a) >> count_of(c, mode))
SCALAR(make_mask, low_bits(count_of(b, mode)) << count_of(a, mode))
SCALAR(extend_low_bits, extend(a, count_of(b, mode) | (mode & MODE_SIGNED)))

static void decode_counted(ptx_statement *statement, uint64_t types, size_t inputs, ptx_scalar *scalar)
{
    bool clamps = cushim_ptx_take(statement, ".clamp");
    cushim_ptx_require(statement, clamps || cushim_ptx_take(statement, ".wrap"));
    ptx_type type = take_type_among(statement, types);
    cushim_ptx_bind_plain(statement, type, inputs, type);
    cushim_ptx_emit_scalar(statement, scalar, mode_of(type) | (clamps ? CLAMPS : 0));
}

static void decode_shf(ptx_statement *statement)
{
    bool is_left = cushim_ptx_take(statement, ".l");
    cushim_ptx_require(statement, is_left || cushim_ptx_take(statement, ".r"));
    decode_counted(statement, TYPE_SET(B32), 3, is_left ? funnel_left : funnel_right);
}

static void decode_bmsk(ptx_statement *statement)
{
    decode_counted(statement, TYPE_SET(B32), 2, make_mask);
}

static void decode_szext(ptx_statement *statement)
{
    decode_counted(statement, WORD_TYPES, 2, extend_low_bits);
}

/* ---- bfe and bfi ---- */

/* The ISA uses a count's low byte, but for 64 bits a GPU uses all of it. */
static uint64_t field_count(uint64_t count, uint32_t mode)
{
    return width_of(mode) == 64 ? count : count & 0xff;
}

static uint64_t field_of(uint64_t bits, uint64_t start, uint64_t length, uint32_t mode)
{
    return extend(shifted_right(bits, start, mode), (length < 64 ? (uint32_t)length : 64) | (mode & MODE_SIGNED));
}

static uint64_t with_field(uint64_t bits, uint64_t field, uint64_t start, uint64_t length)
{
    uint64_t mask = shifted_left(low_bits(length), start);
    return (bits & ~mask) | (shifted_left(field, start) & mask);
}

SCALAR(extract_field, field_of(a, field_count(b, mode), field_count(c, mode), mode))
SCALAR(insert_field, with_field(b, a, field_count(c, mode), field_count(d, mode)))

static void decode_field(ptx_statement *statement)
{
    bool inserts = cushim_ptx_is_named(statement, "bfi");
    ptx_type type = take_type_among(statement, inserts ? LONG_BIT_TYPES : LONG_TYPES);
    size_t inputs = inserts ? 4 : 3;
    const ptx_argument *start = cushim_ptx_argument(statement, inputs - 1);
    const ptx_argument *length = cushim_ptx_argument(statement, inputs);
    bind_result(statement, type, inputs);
    /* NVIDIA's assembler departs from the ISA when it simplifies a constant field that overhangs a 32-bit word. */
    bool is_constant = start->kind == ARGUMENT_INTEGER && length->kind == ARGUMENT_INTEGER;
    if (is_constant && type == TYPE_B32 && start->value > 0)
        length = cushim_ptx_integer_argument(statement, length->value % 32);
    if (is_constant && type == TYPE_S32 && start->value >= 32)
        bind_literal(statement, UINT32_MAX, type);
    else
        bind_argument(statement, 1, type);
    if (inserts)
        bind_argument(statement, 2, type);
    cushim_ptx_bind_input(statement, start, TYPE_U32);
    cushim_ptx_bind_input(statement, length, TYPE_U32);
    cushim_ptx_emit_scalar(statement, inserts ? insert_field : extract_field, mode_of(type));
}

/* ---- popc, clz, bfind, fns and brev ---- */

static unsigned length_of(uint64_t bits)
{
    return bits ? 64 - (unsigned)cushim_leading_zeros(bits) : 0;
}

static uint32_t top_bit_of(uint64_t bits, uint32_t mode)
{
    unsigned length = length_of(is_negative(bits, mode) ? ~extend(bits, mode) : bits);
    return length && mode & COUNTS_FROM_TOP ? width_of(mode) - length : length - 1;
}

/* A positive offset counts set bits upward from the base, and a negative one downward. 0 asks about the base itself. */
static uint32_t nth_set_bit_of(uint64_t bits, uint64_t base, int64_t offset)
{
    if (offset == 0)
        return base < 32 && bits >> base & 1 ? (uint32_t)base : UINT32_MAX;
    if (offset == INT32_MIN) /* as on an H100 */
        return 0;
    int64_t step = offset > 0 ? 1 : -1;
    for (uint64_t position = base; position < 32; position += (uint64_t)step) {
        offset -= bits >> position & 1 ? step : 0;
        if (offset == 0)
            return (uint32_t)position;
    }
    return UINT32_MAX;
}

static uint64_t reversed(uint64_t bits)
{
    uint64_t lower_halves = UINT64_MAX;
    for (unsigned half = 32; half; half /= 2) {
        lower_halves ^= lower_halves << half;
        bits = (bits >> half & lower_halves) | (bits & lower_halves) << half;
    }
    return bits;
}

SCALAR(count_ones, cushim_count_ones(a))
SCALAR(count_leading_zeros, width_of(mode) - length_of(a))
SCALAR(find_top_bit, top_bit_of(a, mode))
SCALAR(find_nth_set_bit, nth_set_bit_of(a, b, (int32_t)c))
SCALAR(reverse, reversed(a) >> (64 - width_of(mode)))

static void decode_count(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, LONG_BIT_TYPES);
    cushim_ptx_bind_plain(statement, TYPE_U32, 1, type);
    cushim_ptx_emit_scalar(statement, cushim_ptx_is_named(statement, "popc") ? count_ones : count_leading_zeros,
                           mode_of(type));
}

static void decode_bfind(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, LONG_TYPES);
    cushim_ptx_bind_plain(statement, TYPE_U32, 1, type);
    cushim_ptx_emit_scalar(statement, find_top_bit,
                           mode_of(type) | (cushim_ptx_take(statement, ".shiftamt") ? COUNTS_FROM_TOP : 0));
}

static void decode_fns(ptx_statement *statement)
{
    cushim_ptx_bind_plain(statement, take_type_among(statement, TYPE_SET(B32)), 3, TYPE_B32);
    cushim_ptx_emit_scalar(statement, find_nth_set_bit, 0);
}

static void decode_brev(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, LONG_BIT_TYPES);
    cushim_ptx_bind_plain(statement, type, 1, type);
    cushim_ptx_emit_scalar(statement, reverse, mode_of(type));
}

/* ---- prmt ---- */

/* Each hexadecimal digit of the selector picks a byte. With 8 added, it picks that byte's sign. */
static uint64_t permuted(uint64_t bytes, uint64_t selector)
{
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8, selector >>= 4) {
        uint64_t byte = bytes >> (selector & 7) * 8 & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << shift;
    }
    return result;
}

/* Each named pattern has four selectors. */
#define PATTERNS ".f4e .b4e .rc8 .ecl .ecr .rc16 "
static const uint16_t selectors[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
    {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
};

SCALAR(permute, permuted(b << 32 | a, mode ? selectors[mode - 1][c & 3] : c))

static void decode_prmt(ptx_statement *statement)
{
    cushim_ptx_bind_plain(statement, take_type_among(statement, TYPE_SET(B32)), 3, TYPE_B32);
    cushim_ptx_emit_scalar(statement, permute, cushim_ptx_take_one_of(statement, PATTERNS));
}

const ptx_opcode cushim_ptx_bit_opcodes[] = {
    {"shl", decode_shift, FOR_INTEGERS},   {"shr", decode_shift, FOR_INTEGERS},
    {"shf", decode_shf, FOR_INTEGERS},     {"bmsk", decode_bmsk, FOR_INTEGERS},
    {"szext", decode_szext, FOR_INTEGERS}, {"bfe", decode_field, FOR_INTEGERS},
    {"bfi", decode_field, FOR_INTEGERS},   {"popc", decode_count, FOR_INTEGERS},
    {"clz", decode_count, FOR_INTEGERS},   {"bfind", decode_bfind, FOR_INTEGERS},
    {"fns", decode_fns, FOR_INTEGERS},     {"brev", decode_brev, FOR_INTEGERS},
    {"prmt", decode_prmt, FOR_INTEGERS},   {0},
};
