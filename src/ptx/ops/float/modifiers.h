/* What the decoders of floating-point instructions share. */
#pragma once

#include "ptx/decode/statement.h"
#include "ptx/ops/float/formats.h"

/* Bits of an instruction's mode, above those of a float_mode. */
enum {
    FLOAT_PAIR = 1 << FLOAT_FIRST_SPARE_BIT, /**< an x2 type */
    FIRST_OWN_BIT = FLOAT_FIRST_SPARE_BIT + 1
};

/** The format of a floating-point type, with FLOAT_PAIR if it is an x2 one. */
float_mode cushim_ptx_float_format(ptx_type type);

/** Takes a type that has arithmetic, and .ftz. Gives the format, with FLOAT_PAIR and FLOAT_FTZ as they apply. */
float_mode cushim_ptx_take_float_type(ptx_statement *statement, ptx_type *type);

/** The same, and it binds an output and @p inputs of that type. */
float_mode cushim_ptx_bind_floats(ptx_statement *statement, size_t inputs);

/** Takes .rn, .rz, .rm or .rp. If there is none, it gives ROUND_NEAREST, and fails if one is @p required. */
float_mode cushim_ptx_take_rounding(ptx_statement *statement, bool required);

static inline float_mode take_flag(ptx_statement *statement, const char *modifier, float_mode flag)
{
    return cushim_ptx_take(statement, modifier) ? flag : 0;
}

/** A quick handler, and the one mode that it is for. A list of these ends with a NULL handler. */
typedef struct {
    float_mode mode;
    const ptx_quick *handler;
} float_shortcut;

/** Emits the handler that @p shortcuts has for @p mode, or else @p scalar. */
void cushim_ptx_emit_float(ptx_statement *statement, const float_shortcut *shortcuts, ptx_scalar *scalar,
                           float_mode mode);

/** Defines a ptx_scalar from an expression of a, b, c and mode. For an x2 type it works on each half. */
#define FLOAT_SCALAR(name, expression)                                                               \
    static uint64_t name##_of_one(uint64_t a, uint64_t b, uint64_t c, float_mode mode)               \
    {                                                                                                \
        (void)b, (void)c, (void)mode;                                                                \
        return expression;                                                                           \
    }                                                                                                \
    static uint64_t name(uint64_t a, uint64_t b, uint64_t c, uint64_t unused, uint32_t mode)         \
    {                                                                                                \
        (void)unused;                                                                                \
        uint64_t low = name##_of_one(a, b, c, mode);                                                 \
        return mode & FLOAT_PAIR ? low | name##_of_one(a >> 16, b >> 16, c >> 16, mode) << 16 : low; \
    }
