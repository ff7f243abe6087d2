/* What the integer instructions share. The mode of a scalar function gives its type's width and sign. */
#pragma once

#include "ptx/ops/families.h"

enum {
    MODE_WIDTH = 0x7f,
    MODE_SIGNED = 0x80,
    MODE_TYPE = MODE_WIDTH | MODE_SIGNED,
    /** A second type's mode is shifted up by this much. */
    SECOND_TYPE = 8,
    /** The bits from this one up are each instruction's own. */
    OWN_BITS = 16
};

/** Defines a ptx_scalar. */
#define SCALAR(name, expression)                                                        \
    static uint64_t name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t mode) \
    {                                                                                   \
        (void)a, (void)b, (void)c, (void)d, (void)mode;                                 \
        return (uint64_t)(expression);                                                  \
    }

static inline uint32_t mode_of(ptx_type type)
{
    return cushim_ptx_bits(type) | (is_signed_type(type) ? MODE_SIGNED : 0);
}

static inline unsigned width_of(uint32_t mode)
{
    return mode & MODE_WIDTH;
}

static inline uint64_t low_bits(uint64_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/** Drops the bits above the type, and extends what is left to 64 bits as its sign says. */
static inline uint64_t extend(uint64_t value, uint32_t mode)
{
    uint64_t mask = low_bits(width_of(mode)), sign = mode & MODE_SIGNED ? mask ^ mask >> 1 : 0;
    return ((value & mask) ^ sign) - sign;
}

/** For a type of up to 32 bits, or a signed one. */
static inline int64_t value_of(uint64_t bits, uint32_t mode)
{
    return (int64_t)extend(bits, mode);
}

static inline bool is_less(uint64_t a, uint64_t b, uint32_t mode)
{
    return mode & MODE_SIGNED ? value_of(a, mode) < value_of(b, mode) : extend(a, mode) < extend(b, mode);
}

static inline bool is_negative(uint64_t bits, uint32_t mode)
{
    return is_less(bits, 0, mode);
}

static inline uint64_t largest_of(uint32_t mode)
{
    return low_bits(width_of(mode) - (mode & MODE_SIGNED ? 1 : 0));
}

static inline int64_t saturate(int64_t value, uint32_t mode)
{
    int64_t smallest = mode & MODE_SIGNED ? (int64_t)~largest_of(mode) : 0;
    if (value < 0)
        return value < smallest ? smallest : value;
    return (uint64_t)value > largest_of(mode) ? (int64_t)largest_of(mode) : value;
}

/** The upper half of the whole product. */
static inline uint64_t high_product(uint64_t a, uint64_t b, uint32_t mode)
{
    if (width_of(mode) < 64)
        return extend(a, mode) * extend(b, mode) >> width_of(mode);
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t first = (a >> 32) * b_low + (a_low * b_low >> 32), second = a_low * (b >> 32) + (uint32_t)first;
    uint64_t high = (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
    return high - (is_negative(a, mode) ? b : 0) - (is_negative(b, mode) ? a : 0);
}

/* ---- Decoding ---- */

#define TYPE_SET(type) (UINT64_C(1) << TYPE_##type)
#define WORD_TYPES (TYPE_SET(U32) | TYPE_SET(S32))
#define LONG_TYPES (WORD_TYPES | TYPE_SET(U64) | TYPE_SET(S64))
#define NUMBER_TYPES (LONG_TYPES | TYPE_SET(U16) | TYPE_SET(S16))
#define LONG_BIT_TYPES (TYPE_SET(B32) | TYPE_SET(B64))
#define BIT_TYPES (LONG_BIT_TYPES | TYPE_SET(B16))

/** Takes the next type, and fails unless it is in @p allowed. */
static inline ptx_type take_type_among(ptx_statement *statement, uint64_t allowed)
{
    ptx_type type = cushim_ptx_take_type(statement);
    cushim_ptx_require(statement, allowed >> type & 1);
    return type;
}

static inline void bind_argument(ptx_statement *statement, size_t position, ptx_type type)
{
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, position), type);
}

static inline void bind_literal(ptx_statement *statement, uint64_t value, ptx_type type)
{
    cushim_ptx_bind_input(statement, cushim_ptx_integer_argument(statement, value), type);
}

/** Binds argument 0, and fails unless the statement has just @p inputs more. */
static inline void bind_result(ptx_statement *statement, ptx_type type, size_t inputs)
{
    cushim_ptx_require(statement, cushim_ptx_argument_count(statement) == inputs + 1);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), type);
}

/** Decodes the rest of an add, sub or mad that has .cc, or of an addc, subc or madc. */
void cushim_ptx_decode_carrying(ptx_statement *statement, bool reads_carry, bool writes_carry);
