/* Moving values between registers, and addresses between spaces. */
#include "ptx/decode/builder.h"

#include "ptx/machine/space.h"
#include "ptx/ops/ordering.h"

QUICK_2(add_window, uint64_t, uint64_t, uint64_t, a[lane] + b[lane])
QUICK_2(join_halves, uint32_t, uint32_t, uint32_t, (a[lane] & 0xffff) | b[lane] << 16)
QUICK_2(join_words, uint64_t, uint32_t, uint32_t, a[lane] | (uint64_t)b[lane] << 32)
QUICK_1(part_of_32, uint32_t, uint32_t, a[lane] >> instruction->mode)
QUICK_1(part_of_64, uint32_t, uint64_t, a[lane] >> instruction->mode)

static uint64_t join(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t bits)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    return (a & mask) | (b & mask) << bits | (c & mask) << 2 * bits | (d & mask) << 3 * bits;
}

static ptx_type type_of_part(ptx_statement *statement, ptx_type whole, size_t count)
{
    cushim_ptx_require(statement, (count == 2 || count == 4) && cushim_ptx_bits(whole) >= 8 * count);
    unsigned bits = cushim_ptx_bits(whole) / (unsigned)count;
    return bits == 32 ? TYPE_B32 : bits == 16 ? TYPE_B16 : TYPE_B8;
}

static void pack(ptx_statement *statement, const ptx_argument *to, const ptx_argument *parts, ptx_type type)
{
    ptx_type part = type_of_part(statement, type, parts->count);
    cushim_ptx_bind_output(statement, to, type);
    cushim_ptx_bind_inputs(statement, parts, parts->count, part);
    if (parts->count == 2 && part != TYPE_B8)
        cushim_ptx_emit_quick(statement, part == TYPE_B32 ? &join_words : &join_halves, 0);
    else
        cushim_ptx_emit_scalar(statement, join, cushim_ptx_bits(part));
}

static bool is_among(const ptx_argument *wanted, const ptx_argument *vector)
{
    for (size_t i = 0; wanted->kind == ARGUMENT_REGISTER && i < vector->count; i++) {
        if (vector->items[i].kind == ARGUMENT_REGISTER && vector->items[i].index == wanted->index)
            return true;
    }
    return false;
}

/* An input that is also among the outputs is copied, so that the first output does not spoil it for the next. */
static ptx_operand safe_input(ptx_statement *statement, const ptx_argument *from, const ptx_argument *outputs,
                              ptx_type type)
{
    if (!is_among(from, outputs))
        return cushim_ptx_input(statement, from, type);
    const ptx_argument *copy = cushim_ptx_temporary(statement, type);
    cushim_ptx_emit_move(statement, copy, cushim_ptx_input(statement, from, type), type);
    return cushim_ptx_input(statement, copy, type);
}

static void unpack(ptx_statement *statement, const ptx_argument *parts, const ptx_argument *from, ptx_type type)
{
    ptx_type part = type_of_part(statement, type, parts->count);
    ptx_operand whole = safe_input(statement, from, parts, type);
    for (unsigned i = 0; i < parts->count; i++) {
        cushim_ptx_bind_output(statement, &parts->items[i], part);
        cushim_ptx_bind(statement, whole, ROLE_INPUT);
        cushim_ptx_emit_quick(statement, whole & OPERAND_WIDE ? &part_of_64 : &part_of_32, i * cushim_ptx_bits(part));
    }
}

static void move_each(ptx_statement *statement, const ptx_argument *to, const ptx_argument *from, ptx_type type)
{
    ptx_operand inputs[8];
    cushim_ptx_require(statement, to->count == from->count && to->count <= COUNT_OF(inputs));
    for (size_t i = 0; i < to->count; i++)
        inputs[i] = safe_input(statement, &from->items[i], to, type);
    for (size_t i = 0; i < to->count; i++)
        cushim_ptx_emit_move(statement, &to->items[i], inputs[i], type);
}

/* A .b128 register is two of 64 bits. It may be made of, or taken apart into, four of 32. */
static void move_128(ptx_statement *statement, const ptx_argument *to, const ptx_argument *from)
{
    if (to->count == from->count) {
        move_each(statement, to, from, TYPE_B64);
        return;
    }
    const ptx_argument *words = to->count == 4 ? to : from, *halves = to->count == 4 ? from : to;
    cushim_ptx_require(statement, words->count == 4 && halves->count == 2);
    for (size_t i = 0; i < 2; i++) {
        ptx_argument two = {ARGUMENT_VECTOR, .items = &words->items[2 * i], .count = 2};
        if (words == to)
            unpack(statement, &two, &halves->items[i], TYPE_B64);
        else
            pack(statement, &halves->items[i], &two, TYPE_B64);
    }
}

static void decode_mov(ptx_statement *statement)
{
    bool is_vector = take_vector(statement) > 1;
    ptx_type type = cushim_ptx_take_type(statement);
    const ptx_argument *to = cushim_ptx_argument(statement, 0), *from = cushim_ptx_argument(statement, 1);
    if (type == TYPE_B128)
        move_128(statement, to, from);
    else if (is_vector)
        move_each(statement, to, from, type);
    else if (from->count > 1)
        pack(statement, to, from, type);
    else if (to->count > 1)
        unpack(statement, to, from, type);
    else
        cushim_ptx_emit_move(statement, to, cushim_ptx_input(statement, from, type), type);
}

static uint64_t window_for(ptx_space space)
{
    return space == SPACE_SHARED ? SHARED_WINDOW : space == SPACE_LOCAL ? LOCAL_WINDOW : 0;
}

/* Global and constant addresses are generic as they are, and so is a kernel parameter's. */
static void decode_cvta(ptx_statement *statement)
{
    bool to_space = cushim_ptx_take(statement, ".to");
    ptx_space space = cushim_ptx_take_space(statement);
    ptx_type type = cushim_ptx_take_type(statement);
    const ptx_argument *to = cushim_ptx_argument(statement, 0), *from = cushim_ptx_argument(statement, 1);
    bool is_local =
        from->kind == ARGUMENT_SYMBOL && statement->builder->current.symbols.items[from->index].kind == SYMBOL_LOCAL;
    uint64_t window = is_local ? LOCAL_WINDOW : window_for(space);
    if (!window || cushim_ptx_bits(type) != 64) {
        cushim_ptx_emit_move(statement, to, cushim_ptx_input(statement, from, type), type);
        return;
    }
    cushim_ptx_bind_plain(statement, type, 1, type);
    cushim_ptx_bind_input(statement, cushim_ptx_integer_argument(statement, to_space ? -window : window), type);
    cushim_ptx_emit_quick(statement, &add_window, 0);
}

static uint64_t is_in_space(uint64_t address, uint64_t own_block_only, uint64_t c, uint64_t d, uint32_t space)
{
    (void)c, (void)d;
    uint64_t window = window_of(address);
    if (space == SPACE_SHARED)
        return window == SHARED_WINDOW && !(own_block_only && (uint32_t)address >> SHARED_RANK_SHIFT);
    return window == (space == SPACE_LOCAL ? LOCAL_WINDOW : PARAM_WINDOW);
}

/* Only the host can tell constant memory from global. The mode is the one of the two that is asked for. */
static void ask_host_for_space(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_host *host = cushim_ptx_host(rows);
    ptx_region region = {0};
    EACH_LANE_IN (lane, lanes) {
        uint64_t address = lane_of(rows, instruction->operands[1], lane);
        if (address - region.start >= region.size && !host->find(host->data, address, &region))
            region = (ptx_region){0};
        bool is_constant = region.is_constant;
        bool is_global = !is_constant && window_of(address) != SHARED_WINDOW && window_of(address) != LOCAL_WINDOW;
        set_lane(rows, instruction->operands[0], lane, instruction->mode == SPACE_CONST ? is_constant : is_global);
    }
}

static void decode_isspacep(ptx_statement *statement)
{
    bool whole_cluster = cushim_ptx_take(statement, ".shared::cluster");
    ptx_space space = whole_cluster ? SPACE_SHARED : cushim_ptx_take_space(statement);
    cushim_ptx_bind_plain(statement, TYPE_PRED, 1, TYPE_U64);
    if (space == SPACE_CONST || space == SPACE_GLOBAL) {
        cushim_ptx_emit(statement, ask_host_for_space, space);
        return;
    }
    cushim_ptx_bind_input(statement, cushim_ptx_integer_argument(statement, !whole_cluster), TYPE_U32);
    cushim_ptx_emit_scalar(statement, is_in_space, space);
}

static void map_to_block(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_warp *warp = warp_of(rows);
    EACH_LANE_IN (lane, lanes) {
        uint64_t address = lane_of(rows, instruction->operands[1], lane),
                 rank = lane_of(rows, instruction->operands[2], lane);
        uint64_t tag = rank == warp->block->rank ? 0 : rank < 30 ? rank + 1 : 31;
        address &= ~((uint64_t)31 << SHARED_RANK_SHIFT);
        set_lane(rows, instruction->operands[0], lane, address | tag << SHARED_RANK_SHIFT);
    }
}

static void decode_mapa(ptx_statement *statement)
{
    cushim_ptx_take_space(statement);
    ptx_type type = cushim_ptx_take_type(statement);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), type);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 1), type);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 2), TYPE_U32);
    cushim_ptx_emit(statement, map_to_block, 0);
}

static void find_rank(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    EACH_LANE_IN (lane, lanes) {
        uint32_t tag = (uint32_t)lane_of(rows, instruction->operands[1], lane) >> SHARED_RANK_SHIFT;
        set_lane(rows, instruction->operands[0], lane, tag ? tag - 1 : warp_of(rows)->block->rank);
    }
}

static void decode_getctarank(ptx_statement *statement)
{
    cushim_ptx_take_space(statement);
    cushim_ptx_bind_plain(statement, TYPE_U32, 1, cushim_ptx_take_type(statement));
    cushim_ptx_emit(statement, find_rank, 0);
}

/* A policy is only ever a hint. */
static void decode_createpolicy(ptx_statement *statement)
{
    ptx_operand zero = cushim_ptx_input(statement, cushim_ptx_integer_argument(statement, 0), TYPE_B64);
    cushim_ptx_emit_move(statement, cushim_ptx_argument(statement, 0), zero, TYPE_B64);
    cushim_ptx_skip(statement);
}

const ptx_opcode cushim_ptx_move_opcodes[] = {
    {"mov", decode_mov, FOR_ANY_TYPE},
    {"cvta", decode_cvta, FOR_ANY_TYPE},
    {"isspacep", decode_isspacep, FOR_ANY_TYPE},
    {"mapa", decode_mapa, FOR_ANY_TYPE},
    {"getctarank", decode_getctarank, FOR_ANY_TYPE},
    {"createpolicy", decode_createpolicy, FOR_ANY_TYPE},
    {"prefetch", cushim_ptx_skip, FOR_ANY_TYPE},
    {"prefetchu", cushim_ptx_skip, FOR_ANY_TYPE},
    {"applypriority", cushim_ptx_skip, FOR_ANY_TYPE},
    {"discard", cushim_ptx_skip, FOR_ANY_TYPE},
    {0},
};
