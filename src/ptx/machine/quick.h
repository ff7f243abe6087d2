/*
 * Handlers for the instructions that kernels spend their time in. Each is a loop over all 32 lanes, which the compiler
 * vectorises, once for the baseline and once for AVX2. So its expression must be harmless on any bits.
 */
#pragma once

#include "ptx/machine/rows.h"

typedef struct {
    ptx_handler *baseline, *wide;
} ptx_quick;

/** Is followed by a handler's body, which sees rows, instruction and lanes. Defines the ptx_quick @p name. */
#define QUICK_HANDLER(name)                                                                                          \
    static CUSHIM_ALWAYS_INLINE void name##_body(ptx_rows *, const ptx_instruction *, ptx_lanes);                    \
    static void name##_baseline(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)                 \
    {                                                                                                                \
        name##_body(rows, instruction, lanes);                                                                       \
    }                                                                                                                \
    CUSHIM_WIDE_VECTORS static void name##_wide(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes) \
    {                                                                                                                \
        name##_body(rows, instruction, lanes);                                                                       \
    }                                                                                                                \
    static const ptx_quick name = {name##_baseline, name##_wide};                                                    \
    static CUSHIM_ALWAYS_INLINE void name##_body(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)

/* Entry n has only bit n set. A table lets SSE2, which cannot shift each lane by its own count, test a mask. */
extern CUSHIM_HIDDEN const uint32_t cushim_ptx_lane_bits[WARP_LANES];

/** Copies a whole row whose lanes have @p size bytes, which is 4 or 8. Either side may be unaligned. */
static CUSHIM_ALWAYS_INLINE void copy_row(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t half = 0; half < size / 4; half++)
        memcpy((char *)to + half * 4 * WARP_LANES, (const char *)from + half * 4 * WARP_LANES, 4 * WARP_LANES);
}

/** Copies some lanes of a row whose lanes have @p size bytes, which is 4 or 8. */
void cushim_ptx_blend(void *restrict row, const void *restrict values, size_t size, ptx_lanes lanes);

/*
 * Sets operand 0, a row of @p type, to @p expression, which may use `lane`. If all lanes run, it writes in place: a
 * lane reads only its own column, so an output that is also an input does no harm.
 */
#define SET_ROW(type, expression)                                 \
    do {                                                          \
        type spare[WARP_LANES];                                   \
        type *output = row_of(rows, instruction->operands[0]);    \
        type *results = lanes == ALL_LANES ? output : spare;      \
        CUSHIM_INDEPENDENT_LOOP                                   \
        EACH_LANE (lane)                                          \
            results[lane] = (type)(expression);                   \
        if (lanes != ALL_LANES)                                   \
            cushim_ptx_blend(output, spare, sizeof(type), lanes); \
    } while (0)

#define INPUT_ROW(type, name, position) const type *name = row_of(rows, instruction->operands[position])

/* In these, the expression uses a[lane], b[lane] and c[lane], which are operands 1 to 3. */
#define QUICK_1(name, result, type_a, expression) \
    QUICK_HANDLER(name)                           \
    {                                             \
        INPUT_ROW(type_a, a, 1);                  \
        SET_ROW(result, expression);              \
    }

#define QUICK_2(name, result, type_a, type_b, expression) \
    QUICK_HANDLER(name)                                   \
    {                                                     \
        INPUT_ROW(type_a, a, 1);                          \
        INPUT_ROW(type_b, b, 2);                          \
        SET_ROW(result, expression);                      \
    }

#define QUICK_3(name, result, type_a, type_b, type_c, expression) \
    QUICK_HANDLER(name)                                           \
    {                                                             \
        INPUT_ROW(type_a, a, 1);                                  \
        INPUT_ROW(type_b, b, 2);                                  \
        INPUT_ROW(type_c, c, 3);                                  \
        SET_ROW(result, expression);                              \
    }

/** Sets operand 0, a predicate, to @p condition of a[lane] and b[lane]. The mode, 0 or ALL_LANES, inverts it. */
#define QUICK_TEST(name, type, condition)                                                \
    QUICK_HANDLER(name)                                                                  \
    {                                                                                    \
        INPUT_ROW(type, a, 1);                                                           \
        INPUT_ROW(type, b, 2);                                                           \
        ptx_lanes holds = 0;                                                             \
        EACH_LANE (lane)                                                                 \
            holds |= cushim_ptx_lane_bits[lane] & -(ptx_lanes)(condition);               \
        set_predicate(rows, instruction->operands[0], holds ^ instruction->mode, lanes); \
    }
