/* Instructions that pass values between the lanes of a warp. Each has two outputs, then its inputs, then the mask. */
#include "ptx/decode/builder.h"
#include "ptx/machine/strand.h"

enum {
    UP = 1,
    DOWN,
    BUTTERFLY,
    INDEX
};

enum {
    VOTE_ALL = 1,
    VOTE_ANY,
    VOTE_SAME,
    VOTE_BALLOT
};

enum {
    ADD = 1,
    MINIMUM,
    MAXIMUM,
    AND,
    OR,
    XOR,
    SIGNED = 8
};

static ptx_lanes members_of(const ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_lanes lanes)
{
    return ((ptx_lanes)lane_of(rows, instruction->operands[instruction->operand_count - 1], lane) | 1u << lane) & lanes;
}

/* The low bits of c are the last lane of a segment, or the first for UP. Its next byte picks the segment's bits. */
#define FIND_SOURCES(source, is_valid)                                                \
    CUSHIM_UNROLLED_LOOP                                                              \
    EACH_LANE (lane) {                                                                \
        int32_t step = b[lane] & 31, segment = c[lane] >> 8 & 31;                     \
        int32_t edge = (lane & segment) | (c[lane] & 31 & ~segment), from = (source); \
        sources[lane] = (is_valid) ? from : lane;                                     \
        valid |= cushim_ptx_lane_bits[lane] & -(ptx_lanes)(is_valid);                 \
    }

QUICK_HANDLER(shuffle)
{
    INPUT_ROW(uint32_t, a, 2);
    INPUT_ROW(int32_t, b, 3);
    INPUT_ROW(int32_t, c, 4);
    int32_t sources[WARP_LANES];
    uint32_t values[WARP_LANES];
    ptx_lanes valid = 0;
    if (instruction->mode == UP) {
        FIND_SOURCES(lane - step, from >= edge)
    } else if (instruction->mode == DOWN) {
        FIND_SOURCES(lane + step, from <= edge)
    } else if (instruction->mode == BUTTERFLY) {
        FIND_SOURCES(lane ^ step, from <= edge)
    } else {
        FIND_SOURCES((lane & segment) | (step & ~segment), from <= edge)
    }
    gather_words(values, a, (const uint32_t *)sources, sizeof *a);
    SET_ROW(uint32_t, values[lane]);
    set_predicate(rows, instruction->operands[1], valid, lanes);
}

static void vote(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_lanes votes = predicate_of(rows, instruction->operands[2]);
    EACH_LANE_IN (lane, lanes) {
        ptx_lanes members = members_of(rows, instruction, lane, lanes), ayes = votes & members;
        set_lane(rows, instruction->operands[0], lane,
                 instruction->mode == VOTE_ALL    ? ayes == members
                 : instruction->mode == VOTE_SAME ? ayes == members || !ayes
                                                  : ayes);
    }
}

/* The mode says whether all must match. */
static void match(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_lanes alike[WARP_LANES] = {0};
    for (ptx_lanes left = lanes, found; left; left &= ~found) {
        found = cushim_ptx_lanes_alike(rows, instruction->operands[2], left);
        EACH_LANE_IN (lane, found)
            alike[lane] = found;
    }
    EACH_LANE_IN (lane, lanes) {
        ptx_lanes members = members_of(rows, instruction, lane, lanes);
        bool all = !(members & ~alike[lane]);
        set_lane(rows, instruction->operands[0], lane, all || !instruction->mode ? members & alike[lane] : 0);
        set_lane(rows, instruction->operands[1], lane, all);
    }
}

static uint32_t combine(uint32_t a, uint32_t b, uint32_t mode)
{
    uint32_t sign = mode & SIGNED ? 0x80000000u : 0;
    switch (mode & ~SIGNED) {
    case ADD:
        return a + b;
    case MINIMUM:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case MAXIMUM:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case AND:
        return a & b;
    case OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static void reduce(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    INPUT_ROW(uint32_t, a, 2);
    for (ptx_lanes members; lanes; lanes &= ~members) {
        members = members_of(rows, instruction, lowest_lane(lanes), lanes);
        uint32_t result = a[lowest_lane(members)];
        EACH_LANE_IN (lane, members & (members - 1))
            result = combine(result, a[lane], instruction->mode);
        EACH_LANE_IN (lane, members)
            set_lane(rows, instruction->operands[0], lane, result);
    }
}

static void elect(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    EACH_LANE_IN (lane, lanes) {
        unsigned leader = lowest_lane(members_of(rows, instruction, lane, lanes));
        set_lane(rows, instruction->operands[0], lane, leader);
        set_lane(rows, instruction->operands[1], lane, leader == lane);
    }
}

static void active_mask(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    EACH_LANE_IN (lane, lanes)
        set_lane(rows, instruction->operands[0], lane, lanes);
}

/* Without .sync, as in PTX for GPUs before sm_70, there is no mask, and the lanes that happen to be here take part. */
static void emit(ptx_statement *statement, ptx_handler *action, uint32_t mode, ptx_type output, size_t inputs,
                 ptx_type input)
{
    bool has_mask = cushim_ptx_take(statement, ".sync");
    const ptx_argument sink = {.kind = ARGUMENT_SINK}, *outputs = cushim_ptx_argument(statement, 0);
    cushim_ptx_require(statement, statement->argument_count == 1 + inputs + has_mask);
    cushim_ptx_bind_output(statement, cushim_ptx_item(outputs, 0), output);
    cushim_ptx_bind_output(statement, outputs->kind == ARGUMENT_PAIR ? &outputs->items[1] : &sink, TYPE_PRED);
    for (size_t i = 1; i <= inputs; i++)
        cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, i), input);
    cushim_ptx_bind_input(statement,
                          has_mask ? cushim_ptx_argument(statement, 1 + inputs)
                                   : cushim_ptx_integer_argument(statement, ALL_LANES),
                          TYPE_B32);
    if (has_mask)
        cushim_ptx_emit_flow(statement, cushim_ptx_meet, mode, FLOW_CONTROL)->instruction.action = action;
    else
        cushim_ptx_emit(statement, action, mode);
}

static uint32_t take_kind(ptx_statement *statement, const char *words)
{
    uint32_t kind = cushim_ptx_take_one_of(statement, words);
    cushim_ptx_require(statement, kind);
    return kind;
}

static void decode_shfl(ptx_statement *statement)
{
    cushim_ptx_take(statement, ".b32");
    emit(statement, statement->builder->request->wide ? shuffle.wide : shuffle.baseline,
         take_kind(statement, ".up .down .bfly .idx "), TYPE_B32, 3, TYPE_B32);
}

static void decode_vote(ptx_statement *statement)
{
    uint32_t kind = take_kind(statement, ".all .any .uni .ballot ");
    cushim_ptx_take_type(statement);
    emit(statement, vote, kind, kind == VOTE_BALLOT ? TYPE_B32 : TYPE_PRED, 1, TYPE_PRED);
}

static void decode_match(ptx_statement *statement)
{
    bool all = take_kind(statement, ".any .all ") == 2;
    emit(statement, match, all, TYPE_B32, 1, cushim_ptx_take_type(statement));
}

static void decode_redux(ptx_statement *statement)
{
    uint32_t kind = take_kind(statement, ".add .min .max .and .or .xor ");
    emit(statement, reduce, kind | (is_signed_type(cushim_ptx_take_type(statement)) ? SIGNED : 0), TYPE_B32, 1,
         TYPE_B32);
}

static void decode_elect(ptx_statement *statement)
{
    emit(statement, elect, 0, TYPE_B32, 0, TYPE_NONE);
}

static void decode_activemask(ptx_statement *statement)
{
    cushim_ptx_bind_plain(statement, cushim_ptx_take_type(statement), 0, TYPE_NONE);
    cushim_ptx_emit(statement, active_mask, 0);
}

const ptx_opcode cushim_ptx_warp_opcodes[] = {
    {"shfl", decode_shfl, FOR_ANY_TYPE},
    {"vote", decode_vote, FOR_ANY_TYPE},
    {"match", decode_match, FOR_ANY_TYPE},
    {"redux", decode_redux, FOR_INTEGERS},
    {"elect", decode_elect, FOR_ANY_TYPE},
    {"activemask", decode_activemask, FOR_ANY_TYPE},
    {0},
};
