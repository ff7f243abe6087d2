/*
 * One instruction as it is written, and the calls that turn it into decoded ones.
 *
 * A family's decoder takes the modifiers that it knows, binds operands in the order that its handler wants, and emits.
 * It may emit several times. A call that fails jumps out of the decoder, so a decoder checks no results.
 * A modifier that is left over, or a statement that emits nothing and is not skipped, makes the kernel unable to run.
 */
#pragma once

#include "image/ptx.h"
#include "ptx/machine/access.h"
#include "ptx/machine/quick.h"

/* X(constant, modifier, bits) */
/* clang-format off */
#define PTX_TYPES(X) \
    X(PRED, pred, 1) X(B1, b1, 1) X(B8, b8, 8) X(B16, b16, 16) X(B32, b32, 32) X(B64, b64, 64) \
    X(B128, b128, 128) X(U2, u2, 2) X(U4, u4, 4) X(U8, u8, 8) X(U16, u16, 16) X(U32, u32, 32) X(U64, u64, 64) \
    X(U16X2, u16x2, 32) X(S2, s2, 2) X(S4, s4, 4) X(S8, s8, 8) X(S16, s16, 16) X(S32, s32, 32) X(S64, s64, 64) \
    X(S16X2, s16x2, 32) X(F16, f16, 16) X(F16X2, f16x2, 32) X(BF16, bf16, 16) X(BF16X2, bf16x2, 32) \
    X(TF32, tf32, 32) X(F32, f32, 32) X(F64, f64, 64) X(E4M3, e4m3, 8) X(E5M2, e5m2, 8) X(E4M3X2, e4m3x2, 16) \
    X(E5M2X2, e5m2x2, 16)
/* clang-format on */

typedef enum {
    TYPE_NONE,
#define PTX_TYPE_CONSTANT(constant, modifier, bits) TYPE_##constant,
    PTX_TYPES(PTX_TYPE_CONSTANT)
} ptx_type;

unsigned cushim_ptx_bits(ptx_type type);

static inline bool is_signed_type(ptx_type type)
{
    return type >= TYPE_S2 && type <= TYPE_S16X2;
}

static inline bool is_float_type(ptx_type type)
{
    return type >= TYPE_F16;
}

typedef enum {
    ARGUMENT_MISSING,
    ARGUMENT_SINK,     /**< _ */
    ARGUMENT_REGISTER, /**< a vector register arrives as a vector of these */
    ARGUMENT_SPECIAL,  /**< %tid.x */
    ARGUMENT_INTEGER,
    ARGUMENT_FLOAT,  /**< its value is a double's bits */
    ARGUMENT_SINGLE, /**< 0f3f800000 */
    ARGUMENT_SYMBOL, /**< a variable or a function, plus its value */
    ARGUMENT_LABEL,
    ARGUMENT_VECTOR,  /**< {a, b} */
    ARGUMENT_PAIR,    /**< a|b */
    ARGUMENT_ADDRESS, /**< [a + value], or [a, b, {c, d}] */
    ARGUMENT_LIST     /**< (a, b) */
} ptx_argument_kind;

typedef struct ptx_argument {
    ptx_argument_kind kind;
    bool negated;       /**< !p, or the -a of vmad */
    ptx_token selector; /**< the .b0 or .h10 after a register; its length is 0 if there is none */
    uint32_t index;     /**< which register, special register, symbol or label */
    uint64_t value;
    const struct ptx_argument *items;
    size_t count;
} ptx_argument;

typedef struct ptx_statement ptx_statement;
typedef void ptx_decoder(ptx_statement *statement);

/** A family's table ends with a NULL name. Of the entries for one name, the first whose type fits is used. */
typedef struct {
    const char *name; /**< up to the first dot */
    ptx_decoder *decode;
    enum {
        FOR_ANY_TYPE,
        FOR_INTEGERS, /**< no modifier is a floating-point type */
        FOR_FLOATS
    } types;
} ptx_opcode;

/* ---- Modifiers. Each is written with its dot, and can be taken once. ---- */

bool cushim_ptx_is_named(const ptx_statement *statement, const char *name);
bool cushim_ptx_take(ptx_statement *statement, const char *modifier);
/** Takes the first modifier that is among @p words, as in ".rn .rz ". Gives its position there from 1, or else 0. */
unsigned cushim_ptx_take_one_of(ptx_statement *statement, const char *words);
/** Takes the first type that is left, or gives TYPE_NONE. */
ptx_type cushim_ptx_take_type(ptx_statement *statement);
ptx_space cushim_ptx_take_space(ptx_statement *statement);

/* ---- Arguments ---- */

size_t cushim_ptx_argument_count(const ptx_statement *statement);
/** Past the end, these give an ARGUMENT_MISSING, which fails when it is bound. */
const ptx_argument *cushim_ptx_argument(const ptx_statement *statement, size_t position);
/** An item of a vector, pair, address or list. Anything else is its own item 0. */
const ptx_argument *cushim_ptx_item(const ptx_argument *argument, size_t position);

/* These make arguments that are not in the text. They last until the statement ends. */
const ptx_argument *cushim_ptx_integer_argument(ptx_statement *statement, uint64_t value);
const ptx_argument *cushim_ptx_temporary(ptx_statement *statement, ptx_type type);
/** The carry flag, as a predicate. */
const ptx_argument *cushim_ptx_carry(ptx_statement *statement);

/* ---- Binding. Each call adds operands to the instruction that is emitted next. ---- */

/**
 * The operand is a row that suits @p type, whatever the argument is: a number, a symbol, a special register, a negated
 * predicate or a wider register. The selector and the minus of a video instruction are left to the caller.
 */
void cushim_ptx_bind_input(ptx_statement *statement, const ptx_argument *argument, ptx_type type);
/**
 * The argument is a register or a sink. The handler of a type under 32 bits must extend its result to 32, as the type's
 * sign says, if PTX allows a wider register there. Going on from 32 to 64 bits is done for it.
 */
void cushim_ptx_bind_output(ptx_statement *statement, const ptx_argument *argument, ptx_type type);
/** Binds each item of a vector, and fails unless there are @p count. */
void cushim_ptx_bind_inputs(ptx_statement *statement, const ptx_argument *vector, size_t count, ptx_type type);
void cushim_ptx_bind_outputs(ptx_statement *statement, const ptx_argument *vector, size_t count, ptx_type type);
/** Binds argument 0 as the output and the next @p count as inputs, and fails if there are more. */
void cushim_ptx_bind_plain(ptx_statement *statement, ptx_type output, size_t count, ptx_type inputs);
/** Adds two operands, for address_of. */
void cushim_ptx_bind_address(ptx_statement *statement, const ptx_argument *address, ptx_space space);

/* ---- Emitting. Each instruction gets the statement's guard. ---- */

void cushim_ptx_emit(ptx_statement *statement, ptx_handler *handler, uint32_t mode);
void cushim_ptx_emit_quick(ptx_statement *statement, const ptx_quick *handler, uint32_t mode);
/** For one output and up to four inputs. It calls @p scalar for each lane, which is slower but compiles to little. */
void cushim_ptx_emit_scalar(ptx_statement *statement, ptx_scalar *scalar, uint32_t mode);
/** Gives the instruction that was emitted last a copy of these bytes as its detail. */
void cushim_ptx_attach(ptx_statement *statement, const void *detail, size_t size);
/** Emits a wait for the whole warp. Call it first for a .sync.aligned instruction, whose handler then gets ALL_LANES.
 */
void cushim_ptx_emit_convergence(ptx_statement *statement);
/** For a statement that has no effect here, such as a prefetch. It takes all the modifiers. */
void cushim_ptx_skip(ptx_statement *statement);

/** The kernel cannot run, because the engine lacks this form. */
_Noreturn void cushim_ptx_refuse(ptx_statement *statement);

static inline void cushim_ptx_require(ptx_statement *statement, bool condition)
{
    if (!condition)
        cushim_ptx_refuse(statement);
}
