/* cvt from one integer type to another, and cvt.pack. A mode has the result's type, and then the source's. */
#include "ptx/ops/integer/integer.h"

#define BYTE_TYPES (TYPE_SET(U8) | TYPE_SET(S8))
#define PACKED_TYPES \
    (TYPE_SET(U2) | TYPE_SET(S2) | TYPE_SET(U4) | TYPE_SET(S4) | BYTE_TYPES | TYPE_SET(U16) | TYPE_SET(S16))

QUICK_1(narrow, uint32_t, uint64_t, a[lane])
QUICK_1(widen, uint64_t, uint32_t, a[lane])
QUICK_1(widen_signed, int64_t, int32_t, a[lane])

/* This is the function extend, for 32 bits. */
QUICK_HANDLER(extend_to_32)
{
    INPUT_ROW(uint32_t, a, 1);
    uint32_t mask = (uint32_t)low_bits(width_of(instruction->mode));
    uint32_t sign = instruction->mode & MODE_SIGNED ? mask ^ mask >> 1 : 0;
    SET_ROW(uint32_t, ((a[lane] & mask) ^ sign) - sign);
}

static uint64_t saturated(uint64_t bits, uint32_t mode)
{
    uint32_t source = mode >> SECOND_TYPE;
    if (is_negative(bits, source))
        return (uint64_t)saturate(value_of(bits, source), mode);
    return extend(bits, source) < largest_of(mode) ? extend(bits, source) : largest_of(mode);
}

static uint64_t packed_onto(uint64_t others, uint64_t bits, uint32_t mode)
{
    return others << width_of(mode) | (saturated(bits, mode) & low_bits(width_of(mode)));
}

SCALAR(convert, extend(extend(a, mode >> SECOND_TYPE), mode))
SCALAR(convert_saturated, saturated(a, mode))
SCALAR(pack, packed_onto(packed_onto(c, a, mode), b, mode))

static void decode_pack(ptx_statement *statement)
{
    ptx_type element = take_type_among(statement, PACKED_TYPES), source = take_type_among(statement, TYPE_SET(S32));
    bool has_room = cushim_ptx_bits(element) < 16;
    if (has_room)
        take_type_among(statement, TYPE_SET(B32));
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".sat"));
    cushim_ptx_bind_plain(statement, TYPE_B32, has_room ? 3 : 2, source);
    cushim_ptx_emit_scalar(statement, pack, mode_of(element) | mode_of(source) << SECOND_TYPE);
}

static void decode_cvt(ptx_statement *statement)
{
    if (cushim_ptx_take(statement, ".pack")) {
        decode_pack(statement);
        return;
    }
    ptx_type result = take_type_among(statement, NUMBER_TYPES | BYTE_TYPES);
    ptx_type source = take_type_among(statement, NUMBER_TYPES | BYTE_TYPES);
    unsigned to = cushim_ptx_bits(result), from = cushim_ptx_bits(source);
    uint32_t mode = mode_of(result) | mode_of(source) << SECOND_TYPE;
    cushim_ptx_bind_plain(statement, result, 1, source);
    if (cushim_ptx_take(statement, ".sat"))
        cushim_ptx_emit_scalar(statement, convert_saturated, mode);
    else if (from == 64 && to == 32)
        cushim_ptx_emit_quick(statement, &narrow, 0);
    else if (from == 32 && to == 64)
        cushim_ptx_emit_quick(statement, is_signed_type(source) ? &widen_signed : &widen, 0);
    else if (from <= 32 && to <= from)
        cushim_ptx_emit_quick(statement, &extend_to_32, mode_of(result));
    else if (from < 32 && to == 32)
        cushim_ptx_emit_quick(statement, &extend_to_32, mode_of(source));
    else
        cushim_ptx_emit_scalar(statement, convert, mode);
}

const ptx_opcode cushim_ptx_integer_convert_opcodes[] = {
    {"cvt", decode_cvt, FOR_INTEGERS},
    {0},
};
