/*
 * Arithmetic that reads or writes the carry flag. As on a GPU, a subtraction adds the complement, so it sets the flag
 * when it does not borrow. Only code that mixes additions and subtractions in one chain can tell.
 */
#include "ptx/ops/integer/integer.h"

typedef enum {
    ADD,
    SUBTRACT,
    ADD_LOW_PRODUCT,
    ADD_HIGH_PRODUCT
} operation;

enum {
    SUM,
    CARRY_OUT,
    CARRY_IN,
    FIRST_INPUT
};

static void run_carrying(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_operand *operands = instruction->operands;
    uint32_t mode = instruction->mode;
    operation kind = mode >> OWN_BITS;
    uint64_t mask = low_bits(width_of(mode));
    ptx_lanes carries_in = predicate_of(rows, operands[CARRY_IN]), carries_out = 0;
    EACH_LANE_IN (lane, lanes) {
        uint64_t a = lane_of(rows, operands[FIRST_INPUT], lane), b = lane_of(rows, operands[FIRST_INPUT + 1], lane);
        if (kind >= ADD_LOW_PRODUCT) {
            a = (kind == ADD_LOW_PRODUCT ? a * b : high_product(a, b, mode)) & mask;
            b = lane_of(rows, operands[FIRST_INPUT + 2], lane);
        }
        uint64_t partial = (a + (kind == SUBTRACT ? ~b : b)) & mask, sum = (partial + (carries_in >> lane & 1)) & mask;
        carries_out |= (ptx_lanes)(partial < a || sum < partial) << lane;
        set_lane(rows, operands[SUM], lane, sum);
    }
    set_predicate(rows, operands[CARRY_OUT], carries_out, lanes);
}

void cushim_ptx_decode_carrying(ptx_statement *statement, bool reads_carry, bool writes_carry)
{
    operation kind = ADD;
    if (cushim_ptx_is_named(statement, reads_carry ? "subc" : "sub")) {
        kind = SUBTRACT;
    } else if (cushim_ptx_is_named(statement, reads_carry ? "madc" : "mad")) {
        kind = cushim_ptx_take(statement, ".hi") ? ADD_HIGH_PRODUCT : ADD_LOW_PRODUCT;
        cushim_ptx_require(statement, kind == ADD_HIGH_PRODUCT || cushim_ptx_take(statement, ".lo"));
    }
    ptx_type type = take_type_among(statement, LONG_TYPES);
    size_t inputs = kind >= ADD_LOW_PRODUCT ? 3 : 2;
    const ptx_argument *carry = cushim_ptx_carry(statement);
    bind_result(statement, type, inputs);
    cushim_ptx_bind_output(statement, writes_carry ? carry : cushim_ptx_temporary(statement, TYPE_PRED), TYPE_PRED);
    cushim_ptx_bind_input(statement, reads_carry ? carry : cushim_ptx_integer_argument(statement, kind == SUBTRACT),
                          TYPE_PRED);
    for (size_t i = 1; i <= inputs; i++)
        bind_argument(statement, i, type);
    cushim_ptx_emit(statement, run_carrying, mode_of(type) | (uint32_t)kind << OWN_BITS);
}

static void decode_with_carry(ptx_statement *statement)
{
    cushim_ptx_decode_carrying(statement, true, cushim_ptx_take(statement, ".cc"));
}

const ptx_opcode cushim_ptx_carry_opcodes[] = {
    {"addc", decode_with_carry, FOR_INTEGERS},
    {"subc", decode_with_carry, FOR_INTEGERS},
    {"madc", decode_with_carry, FOR_INTEGERS},
    {0},
};
