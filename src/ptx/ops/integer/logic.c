/* Logic on bits and on predicates, comparing integers, and selecting by the result. */
#include "ptx/ops/integer/integer.h"
#include "ptx/ops/join.h"

/* ---- and, or, xor, not, cnot ---- */

QUICK_2(and_32, uint32_t, uint32_t, uint32_t, a[lane] & b[lane])
QUICK_2(and_64, uint64_t, uint64_t, uint64_t, a[lane] & b[lane])
QUICK_2(or_32, uint32_t, uint32_t, uint32_t, a[lane] | b[lane])
QUICK_2(or_64, uint64_t, uint64_t, uint64_t, a[lane] | b[lane])
QUICK_2(xor_32, uint32_t, uint32_t, uint32_t, a[lane] ^ b[lane])
QUICK_2(xor_64, uint64_t, uint64_t, uint64_t, a[lane] ^ b[lane])
SCALAR(is_zero, extend(a, mode) == 0)

static void join_predicates(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_operand *operands = instruction->operands;
    ptx_lanes result = joined(predicate_of(rows, operands[1]), predicate_of(rows, operands[2]), instruction->mode);
    set_predicate(rows, operands[0], result, lanes);
}

static void emit_join(ptx_statement *statement, join how, ptx_type type)
{
    static const ptx_quick *const handlers[][2] = {{&and_32, &and_64}, {&or_32, &or_64}, {&xor_32, &xor_64}};
    if (type == TYPE_PRED)
        cushim_ptx_emit(statement, join_predicates, how);
    else
        cushim_ptx_emit_quick(statement, handlers[how - JOIN_AND][type == TYPE_B64], 0);
}

static void decode_join(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, BIT_TYPES | TYPE_SET(PRED));
    join how = cushim_ptx_is_named(statement, "and")  ? JOIN_AND
               : cushim_ptx_is_named(statement, "or") ? JOIN_OR
                                                      : JOIN_XOR;
    cushim_ptx_bind_plain(statement, type, 2, type);
    emit_join(statement, how, type);
}

static void decode_not(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, BIT_TYPES | TYPE_SET(PRED));
    cushim_ptx_bind_plain(statement, type, 1, type);
    bind_literal(statement, UINT64_MAX, type);
    emit_join(statement, JOIN_XOR, type);
}

static void decode_cnot(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, BIT_TYPES);
    cushim_ptx_bind_plain(statement, type, 1, type);
    cushim_ptx_emit_scalar(statement, is_zero, mode_of(type));
}

/* ---- selp and slct ---- */

#define SELECTED_TYPES (BIT_TYPES | NUMBER_TYPES | TYPE_SET(F32) | TYPE_SET(F64))

#define QUICK_SELECT(name, type)                                                                               \
    QUICK_HANDLER(name)                                                                                        \
    {                                                                                                          \
        INPUT_ROW(type, a, 1);                                                                                 \
        INPUT_ROW(type, b, 2);                                                                                 \
        ptx_lanes takes_a = predicate_of(rows, instruction->operands[3]);                                      \
        SET_ROW(type, b[lane] ^ ((a[lane] ^ b[lane]) & -(type)((takes_a & cushim_ptx_lane_bits[lane]) != 0))); \
    }

QUICK_SELECT(select_32, uint32_t)
QUICK_SELECT(select_64, uint64_t)

static void decode_selp(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, SELECTED_TYPES);
    bind_result(statement, type, 3);
    bind_argument(statement, 1, type);
    bind_argument(statement, 2, type);
    bind_argument(statement, 3, TYPE_PRED);
    cushim_ptx_emit_quick(statement, cushim_ptx_bits(type) == 64 ? &select_64 : &select_32, 0);
}

enum {
    F32_LARGEST_SUBNORMAL = 0x7fffff,
    F32_INFINITY = 0x7f800000
};

SCALAR(select_by_sign, c >> 31 ? b : a)
/* The mode is the largest magnitude that counts as zero. */
SCALAR(select_by_float, (c & INT32_MAX) <= mode || c <= F32_INFINITY ? a : b)

static void decode_slct(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, SELECTED_TYPES);
    ptx_type tested = take_type_among(statement, TYPE_SET(S32) | TYPE_SET(F32));
    bind_result(statement, type, 3);
    bind_argument(statement, 1, type);
    bind_argument(statement, 2, type);
    bind_argument(statement, 3, tested);
    if (tested == TYPE_S32)
        cushim_ptx_emit_scalar(statement, select_by_sign, 0);
    else
        cushim_ptx_emit_scalar(statement, select_by_float,
                               cushim_ptx_take(statement, ".ftz") ? F32_LARGEST_SUBNORMAL : 0);
}

/* ---- setp and set ---- */

QUICK_TEST(equal_16, uint32_t, (uint16_t)a[lane] == (uint16_t)b[lane])
QUICK_TEST(equal_32, uint32_t, a[lane] == b[lane])
QUICK_TEST(equal_64, uint64_t, a[lane] == b[lane])
QUICK_TEST(less_u16, uint32_t, a[lane] << 16 < b[lane] << 16)
QUICK_TEST(less_u32, uint32_t, a[lane] < b[lane])
QUICK_TEST(less_u64, uint64_t, a[lane] < b[lane])
QUICK_TEST(less_s16, uint32_t, (int32_t)(a[lane] << 16) < (int32_t)(b[lane] << 16))
QUICK_TEST(less_s32, int32_t, a[lane] < b[lane])
QUICK_TEST(less_s64, int64_t, a[lane] < b[lane])

/* Compares arguments 1 and 2. Inverting the result and swapping them make "equal" and "less" serve for all. */
static void emit_comparison(ptx_statement *statement, const ptx_argument *result, ptx_type type)
{
    static const ptx_quick *const tests[][3] = {
        {&equal_16, &equal_32, &equal_64}, {&less_u16, &less_u32, &less_u64}, {&less_s16, &less_s32, &less_s64}};
    unsigned position = cushim_ptx_take_one_of(statement, ".eq .ne .lt .ge .gt .le .lo .hs .hi .ls ");
    cushim_ptx_require(statement, position);
    unsigned pair = (position - 1) / 2;
    bool inverted = position % 2 == 0, swapped = pair == 2 || pair == 4;
    unsigned test = pair == 0 ? 0 : pair <= 2 && is_signed_type(type) ? 2 : 1;
    cushim_ptx_bind_output(statement, result, TYPE_PRED);
    bind_argument(statement, swapped ? 2 : 1, type);
    bind_argument(statement, swapped ? 1 : 2, type);
    cushim_ptx_emit_quick(statement, tests[test][cushim_ptx_bits(type) / 32], inverted ? ALL_LANES : 0);
}

/* The operands are two outputs, what a comparison gave, and the predicate to join it and its opposite with. */
static void join_both_ways(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_operand *operands = instruction->operands;
    ptx_lanes holds = predicate_of(rows, operands[2]), other = predicate_of(rows, operands[3]);
    set_predicate(rows, operands[0], joined(holds, other, instruction->mode), lanes);
    set_predicate(rows, operands[1], joined(~holds, other, instruction->mode), lanes);
}

static void emit_setp(ptx_statement *statement, const ptx_argument *results)
{
    ptx_type type = take_type_among(statement, NUMBER_TYPES | BIT_TYPES);
    join how = cushim_ptx_take_one_of(statement, JOINS);
    bool has_two = results->kind == ARGUMENT_PAIR;
    cushim_ptx_require(statement, cushim_ptx_argument_count(statement) == (how ? 4 : 3));
    if (!how && !has_two) {
        emit_comparison(statement, results, type);
        return;
    }
    const ptx_argument *holds = cushim_ptx_temporary(statement, TYPE_PRED);
    emit_comparison(statement, holds, type);
    cushim_ptx_bind_output(statement, has_two ? cushim_ptx_item(results, 0) : results, TYPE_PRED);
    if (has_two)
        cushim_ptx_bind_output(statement, cushim_ptx_item(results, 1), TYPE_PRED);
    cushim_ptx_bind_input(statement, holds, TYPE_PRED);
    cushim_ptx_bind_input(
        statement, how ? cushim_ptx_argument(statement, 3) : cushim_ptx_integer_argument(statement, 0), TYPE_PRED);
    cushim_ptx_emit(statement, has_two ? join_both_ways : join_predicates, how);
}

static void decode_setp(ptx_statement *statement)
{
    emit_setp(statement, cushim_ptx_argument(statement, 0));
}

static void decode_set(ptx_statement *statement)
{
    ptx_type type = take_type_among(statement, WORD_TYPES);
    const ptx_argument *holds = cushim_ptx_temporary(statement, TYPE_PRED);
    emit_setp(statement, holds);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), type);
    bind_literal(statement, UINT32_MAX, type);
    bind_literal(statement, 0, type);
    cushim_ptx_bind_input(statement, holds, TYPE_PRED);
    cushim_ptx_emit_quick(statement, &select_32, 0);
}

/* ---- lop3 ---- */

static uint64_t look_up_bits(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

SCALAR(apply_table, look_up_bits(a, b, c, d))
SCALAR(test_table, mode == JOIN_AND ? a && b : a || b)

static void decode_lop3(ptx_statement *statement)
{
    take_type_among(statement, TYPE_SET(B32));
    join how = cushim_ptx_take_one_of(statement, JOINS);
    if (!how) {
        cushim_ptx_bind_plain(statement, TYPE_B32, 4, TYPE_B32);
        cushim_ptx_emit_scalar(statement, apply_table, 0);
        return;
    }
    const ptx_argument *results = cushim_ptx_argument(statement, 0), *bits = cushim_ptx_item(results, 0);
    cushim_ptx_require(statement,
                       how != JOIN_XOR && results->kind == ARGUMENT_PAIR && cushim_ptx_argument_count(statement) == 6);
    if (bits->kind == ARGUMENT_SINK)
        bits = cushim_ptx_temporary(statement, TYPE_B32);
    cushim_ptx_bind_output(statement, bits, TYPE_B32);
    for (size_t i = 1; i <= 4; i++)
        bind_argument(statement, i, TYPE_B32);
    cushim_ptx_emit_scalar(statement, apply_table, 0);

    cushim_ptx_bind_output(statement, cushim_ptx_item(results, 1), TYPE_PRED);
    cushim_ptx_bind_input(statement, bits, TYPE_B32);
    bind_argument(statement, 5, TYPE_PRED);
    cushim_ptx_emit_scalar(statement, test_table, how);
}

const ptx_opcode cushim_ptx_logic_opcodes[] = {
    {"and", decode_join, FOR_INTEGERS},
    {"or", decode_join, FOR_INTEGERS},
    {"xor", decode_join, FOR_INTEGERS},
    {"not", decode_not, FOR_INTEGERS},
    {"cnot", decode_cnot, FOR_INTEGERS},
    {"lop3", decode_lop3, FOR_INTEGERS},
    {"selp", decode_selp, FOR_ANY_TYPE},
    {"slct", decode_slct, FOR_ANY_TYPE},
    {"setp", decode_setp, FOR_INTEGERS},
    {"set", decode_set, FOR_INTEGERS},
    {0},
};
