/* setp, set and testp. */
#include <math.h>

#include "ptx/ops/families.h"
#include "ptx/ops/float/lanes.h"
#include "ptx/ops/float/modifiers.h"
#include "ptx/ops/join.h"

/* A comparison is the set of relations for which it holds. Each word's position is that set. */
#define COMPARISONS ".lt .eq .le .gt .ne .ge .num .nan .ltu .equ .leu .gtu .neu .geu "
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
    ANY_RELATION = 15
};

typedef struct {
    ptx_type type; /**< an integer only for a set whose result is a float */
    unsigned relations;
    join join;
    uint32_t truth; /**< what set writes, to each half for an x2 type */
} comparison;

/* ---- Any comparison ---- */

static unsigned relation_of(uint64_t a, uint64_t b, ptx_type type, float_mode mode)
{
    if (is_float_type(type)) {
        double x = cushim_float_value(a, mode), y = cushim_float_value(b, mode);
        return x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
    }
    unsigned unused_bits = 64 - cushim_ptx_bits(type);
    uint64_t sign = (uint64_t)is_signed_type(type) << 63;
    a = a << unused_bits ^ sign;
    b = b << unused_bits ^ sign;
    return a < b ? LESS : a == b ? EQUAL : GREATER;
}

/* The operands of both handlers begin with a, b and the predicate to join with. */
static ptx_lanes compare(const ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes, unsigned shift)
{
    const comparison *how = instruction->detail;
    ptx_lanes holds = 0;
    EACH_LANE_IN (lane, lanes) {
        uint64_t a = lane_of(rows, instruction->operands[0], lane) >> shift;
        uint64_t b = lane_of(rows, instruction->operands[1], lane) >> shift;
        if (relation_of(a, b, how->type, instruction->mode) & how->relations)
            holds |= 1u << lane;
    }
    return holds;
}

static ptx_lanes joined_with_operand(const ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes holds)
{
    join how = ((const comparison *)instruction->detail)->join;
    return joined(holds, predicate_of(rows, instruction->operands[2]), how);
}

static void run_setp(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_lanes holds = compare(rows, instruction, lanes, 0);
    ptx_lanes second = instruction->mode & FLOAT_PAIR ? compare(rows, instruction, lanes, 16) : ~holds;
    holds = joined_with_operand(rows, instruction, holds);
    second = joined_with_operand(rows, instruction, second);
    set_predicate(rows, instruction->operands[3], holds, lanes);
    if (instruction->operand_count > 4)
        set_predicate(rows, instruction->operands[4], second, lanes);
}

static void run_set(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    uint32_t truth = ((const comparison *)instruction->detail)->truth;
    ptx_lanes low = joined_with_operand(rows, instruction, compare(rows, instruction, lanes, 0));
    ptx_lanes high = instruction->mode & FLOAT_PAIR
                         ? joined_with_operand(rows, instruction, compare(rows, instruction, lanes, 16))
                         : 0;
    EACH_LANE_IN (lane, lanes)
        set_lane(rows, instruction->operands[3], lane, (low >> lane & 1) * truth | (high >> lane & 1) * truth << 16);
}

static comparison take_comparison(ptx_statement *statement, ptx_type type)
{
    comparison how = {.type = type, .relations = cushim_ptx_take_one_of(statement, COMPARISONS)};
    if (!how.relations && !is_float_type(type)) {
        static const unsigned unsigned_relations[] = {0, LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
        how.relations = unsigned_relations[cushim_ptx_take_one_of(statement, ".lo .ls .hi .hs ")];
    }
    how.join = cushim_ptx_take_one_of(statement, JOINS);
    cushim_ptx_require(statement, how.relations && cushim_ptx_argument_count(statement) == (how.join ? 4 : 3));
    return how;
}

static void bind_compared(ptx_statement *statement, const comparison *how)
{
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 1), how->type);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 2), how->type);
    cushim_ptx_bind_input(statement,
                          how->join ? cushim_ptx_argument(statement, 3) : cushim_ptx_integer_argument(statement, 0),
                          TYPE_PRED);
}

/* ---- The plain setp of f32 and f64 ---- */

#define QUICK_TESTS(suffix, type, value)                               \
    QUICK_TEST(less_##suffix, type, value(a[lane]) < value(b[lane]))   \
    QUICK_TEST(equal_##suffix, type, value(a[lane]) == value(b[lane])) \
    QUICK_TEST(at_most_##suffix, type, value(a[lane]) <= value(b[lane]))

QUICK_TESTS(f32, uint32_t, f32_value)
QUICK_TESTS(ftz, uint32_t, f32_flushed_value)
QUICK_TESTS(f64, uint64_t, f64_value)

/* Inverting the result and swapping the operands make these three serve for ten comparisons. */
static bool emit_quick_setp(ptx_statement *statement, const comparison *how, float_mode mode)
{
    static const ptx_quick *const tests[][3] = {{&less_f32, &equal_f32, &at_most_f32},
                                                {&less_ftz, &equal_ftz, &at_most_ftz},
                                                {&less_f64, &equal_f64, &at_most_f64}};
    bool inverted = how->relations & UNORDERED;
    unsigned relations = inverted ? how->relations ^ ANY_RELATION : how->relations;
    bool swapped = relations & GREATER;
    if (format_of(mode) > FLOAT_F64 || how->join || (swapped && relations & LESS) || !relations)
        return false;
    if (swapped)
        relations ^= GREATER | LESS;

    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), TYPE_PRED);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, swapped ? 2 : 1), how->type);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, swapped ? 1 : 2), how->type);
    int kind = format_of(mode) == FLOAT_F64 ? 2 : mode & FLOAT_FTZ ? 1 : 0;
    cushim_ptx_emit_quick(statement, tests[kind][relations - 1], inverted ? ALL_LANES : 0);
    return true;
}

static void decode_setp(ptx_statement *statement)
{
    ptx_type type;
    float_mode mode = cushim_ptx_take_float_type(statement, &type);
    comparison how = take_comparison(statement, type);
    const ptx_argument *outputs = cushim_ptx_argument(statement, 0);
    bool has_two = outputs->kind == ARGUMENT_PAIR;
    if (!has_two && emit_quick_setp(statement, &how, mode))
        return;

    bind_compared(statement, &how);
    cushim_ptx_bind_output(statement, has_two ? cushim_ptx_item(outputs, 0) : outputs, TYPE_PRED);
    if (has_two)
        cushim_ptx_bind_output(statement, cushim_ptx_item(outputs, 1), TYPE_PRED);
    cushim_ptx_emit(statement, run_setp, mode);
    cushim_ptx_attach(statement, &how, sizeof how);
}

static void decode_set(ptx_statement *statement)
{
    ptx_type result = cushim_ptx_take_type(statement), type = cushim_ptx_take_type(statement);
    float_mode mode = cushim_ptx_float_format(type) | take_flag(statement, ".ftz", FLOAT_FTZ);
    cushim_ptx_require(statement, cushim_ptx_bits(result) >= 16 && cushim_ptx_bits(result) <= 32 &&
                                      cushim_ptx_bits(type) >= 16 && cushim_ptx_bits(type) <= 64);

    comparison how = take_comparison(statement, type);
    if (is_float_type(result))
        how.truth = (uint32_t)cushim_float_round(1, cushim_ptx_float_format(result));
    else
        how.truth = mode & FLOAT_PAIR ? UINT16_MAX : UINT32_MAX;
    bind_compared(statement, &how);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), result);
    cushim_ptx_emit(statement, run_set, mode);
    cushim_ptx_attach(statement, &how, sizeof how);
}

/* ---- testp ---- */

enum {
    IS_NORMAL = 1 << FIRST_OWN_BIT, /* PTX counts zero as normal */
    IS_SUBNORMAL = IS_NORMAL << 1,
    IS_INFINITE = IS_NORMAL << 2,
    IS_NAN = IS_NORMAL << 3
};

static uint32_t class_of(uint64_t bits, float_mode mode)
{
    double value = cushim_float_value(bits, mode);
    return isnan(value)                            ? IS_NAN
           : isinf(value)                          ? IS_INFINITE
           : cushim_float_is_subnormal(bits, mode) ? IS_SUBNORMAL
                                                   : IS_NORMAL;
}

FLOAT_SCALAR(is_in_classes, (class_of(a, mode) & mode) != 0)

static void decode_testp(ptx_statement *statement)
{
    static const uint32_t classes[] = {
        0,           IS_NORMAL | IS_SUBNORMAL, IS_INFINITE, IS_NORMAL | IS_SUBNORMAL | IS_INFINITE, IS_NAN, IS_NORMAL,
        IS_SUBNORMAL};
    unsigned test = cushim_ptx_take_one_of(statement, ".finite .infinite .number .notanumber .normal .subnormal ");
    ptx_type type;
    float_mode mode = cushim_ptx_take_float_type(statement, &type);
    cushim_ptx_require(statement, test && (mode == FLOAT_F32 || mode == FLOAT_F64));
    cushim_ptx_bind_plain(statement, TYPE_PRED, 1, type);
    cushim_ptx_emit_scalar(statement, is_in_classes, mode | classes[test]);
}

const ptx_opcode cushim_ptx_float_compare_opcodes[] = {
    {"setp", decode_setp, FOR_FLOATS},
    {"set", decode_set, FOR_FLOATS},
    {"testp", decode_testp, FOR_FLOATS},
    {0},
};
