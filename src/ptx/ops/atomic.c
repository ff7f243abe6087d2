/* atom, red and the fences. Lanes take their turns from the lowest up. */
#include "ptx/ops/atomic.h"

#include <math.h>
#include <stdatomic.h>

#include "ptx/machine/order.h"
#include "ptx/ops/float/formats.h"
#include "ptx/ops/mbarrier.h"
#include "ptx/ops/ordering.h"

enum {
    ADD = 1,
    MINIMUM,
    MAXIMUM,
    INCREMENT,
    DECREMENT,
    AND,
    OR,
    XOR,
    EXCHANGE,
    SWAP
};

ptx_update cushim_ptx_take_update(ptx_statement *statement)
{
    unsigned operation = cushim_ptx_take_one_of(statement, ".add .min .max .inc .dec .and .or .xor .exch .cas ");
    cushim_ptx_take(statement, ".noftz");
    ptx_type type = cushim_ptx_take_type(statement);
    bool is_known_float = type >= TYPE_F16 && type <= TYPE_F64 && type != TYPE_TF32;
    cushim_ptx_require(statement, is_float_type(type) ? is_known_float : cushim_ptx_bits(type) >= 16);
    return (ptx_update){(uint8_t)operation, (uint8_t)type};
}

static uint64_t combine_floats(unsigned operation, uint64_t a, uint64_t b, float_mode mode)
{
    return (operation == ADD       ? cushim_float_add
            : operation == MINIMUM ? cushim_float_min
                                   : cushim_float_max)(a, b, mode);
}

/* Which NaN survives depends on the adder, and the memory system's does not make it quiet. */
static uint64_t add_doubles(bool is_shared, uint64_t old, uint64_t addend)
{
    if (is_shared)
        return cushim_float_add(addend, old, FLOAT_F64);
    if (isnan(f64_value(addend)))
        return addend;
    return isnan(f64_value(old)) ? old : cushim_float_add(old, addend, FLOAT_F64);
}

static uint64_t combine(ptx_update update, bool is_shared, uint64_t a, uint64_t b, uint64_t c)
{
    ptx_type type = update.type;
    if (update.operation == ADD && type == TYPE_F64)
        return add_doubles(is_shared, a, b);
    if (update.operation <= MAXIMUM && is_float_type(type)) {
        /* The memory system's adder flushes, but shared memory's is an ordinary add in a loop. */
        float_mode mode = type == TYPE_F64    ? FLOAT_F64
                          : type == TYPE_F32  ? FLOAT_F32 | (is_shared ? 0 : FLOAT_FTZ)
                          : type >= TYPE_BF16 ? FLOAT_BF16
                                              : FLOAT_F16;
        uint64_t low = combine_floats(update.operation, a, b, mode);
        bool is_pair = type == TYPE_F16X2 || type == TYPE_BF16X2;
        return is_pair ? (low & 0xffff) | combine_floats(update.operation, a >> 16, b >> 16, mode) << 16 : low;
    }
    uint64_t top = UINT64_C(1) << (cushim_ptx_bits(type) - 1), sign = is_signed_type(type) ? top : 0;
    b &= top | (top - 1);
    switch (update.operation) {
    case ADD:
        return a + b;
    case MINIMUM:
    case MAXIMUM:
        return ((a ^ sign) < (b ^ sign)) == (update.operation == MINIMUM) ? a : b;
    case INCREMENT:
        return a >= b ? 0 : a + 1;
    case DECREMENT:
        return a == 0 || a > b ? b : a - 1;
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case SWAP:
        return a == b ? c : a;
    default:
        return b;
    }
}

uint64_t cushim_ptx_apply_update(ptx_rows *rows, ptx_update update, unsigned char *bytes, bool is_shared, uint64_t b,
                                 uint64_t c)
{
    /* Another launch, or the host, may be updating the same global memory. */
#define APPLY(type)                                                                                   \
    do {                                                                                              \
        _Atomic(type) *word = (_Atomic(type) *)bytes;                                                 \
        type old = atomic_load(word), fresh;                                                          \
        do {                                                                                          \
            fresh = (type)combine(update, is_shared, old, b, c);                                      \
        } while (!is_shared && !atomic_compare_exchange_weak(word, &old, fresh));                     \
        if (is_shared)                                                                                \
            atomic_store_explicit(word, fresh, memory_order_relaxed);                                 \
        if (fresh == old)                                                                             \
            note_poll(warp_of(rows), is_shared ? SPACE_SHARED : SPACE_GLOBAL, (uintptr_t)bytes, old); \
        warp_of(rows)->machine->changed |= fresh != old;                                              \
        return old;                                                                                   \
    } while (0)
    if (cushim_ptx_bits(update.type) == 32)
        APPLY(uint32_t);
    if (cushim_ptx_bits(update.type) == 64)
        APPLY(uint64_t);
    APPLY(uint16_t);
}

static bool is_in_shared(ptx_space space, uint64_t address)
{
    return space == SPACE_SHARED || window_of(address) == SHARED_WINDOW;
}

/* The operands are an address, and then the result, b and c of each element. */
static void run_atomic(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_update *update = instruction->detail;
    memory_mode mode = unpack_mode(instruction->mode);
    EACH_LANE_IN (lane, lanes) {
        uint64_t address = address_of(rows, instruction->operands, lane), old[8];
        unsigned char *bytes =
            cushim_ptx_reach(rows, instruction, lane, mode.space, address, mode.size * mode.count, mode.access);
        const ptx_operand *operands = instruction->operands + 2;
        for (size_t i = 0; i < mode.count; i++)
            old[i] = cushim_ptx_apply_update(rows, *update, bytes + i * mode.size, is_in_shared(mode.space, address),
                                             lane_of(rows, operands[3 * i + 1], lane),
                                             lane_of(rows, operands[3 * i + 2], lane));
        for (size_t i = 0; i < mode.count; i++)
            set_lane(rows, operands[3 * i], lane, old[i]);
    }
}

/* C has no atomics this wide without a library, so all launches take turns at them. */
static void run_atomic_128(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    const ptx_update *update = instruction->detail;
    const ptx_operand *operands = instruction->operands + 2;
    memory_mode mode = unpack_mode(instruction->mode);
    EACH_LANE_IN (lane, lanes) {
        uint64_t address = address_of(rows, instruction->operands, lane), old[2];
        uint64_t b[] = {lane_of(rows, operands[1], lane), lane_of(rows, operands[4], lane)};
        uint64_t c[] = {lane_of(rows, operands[2], lane), lane_of(rows, operands[5], lane)};
        unsigned char *bytes = cushim_ptx_reach(rows, instruction, lane, mode.space, address, sizeof old, mode.access);
        while (atomic_flag_test_and_set(&taken))
            continue;
        memcpy(old, bytes, sizeof old);
        const uint64_t *fresh = update->operation == EXCHANGE ? b : memcmp(old, b, sizeof old) == 0 ? c : old;
        memcpy(bytes, fresh, sizeof old);
        atomic_flag_clear(&taken);
        if (memcmp(old, fresh, sizeof old) == 0)
            note_poll(warp_of(rows), mode.space, address, old[0] ^ old[1]);
        else
            warp_of(rows)->machine->changed = true;
        set_lane(rows, operands[0], lane, old[0]);
        set_lane(rows, operands[3], lane, old[1]);
    }
}

static void decode_atomic(ptx_statement *statement)
{
    if (cushim_ptx_take(statement, ".async")) {
        cushim_ptx_decode_remote_update(statement);
        return;
    }
    take_cache_hints(statement);
    unsigned access = take_ordering(statement) | ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG;
    ptx_space space = cushim_ptx_take_space(statement);
    unsigned count = take_vector(statement);
    ptx_update update = cushim_ptx_take_update(statement);
    bool is_128 = update.type == TYPE_B128;
    cushim_ptx_require(statement, is_128 ? update.operation >= EXCHANGE && count == 1 : update.operation);
    ptx_type type = is_128 ? TYPE_B64 : update.type;
    count = is_128 ? 2 : count;
    access |= update.operation == SWAP ? ACCESS_SWAP : update.operation == EXCHANGE ? ACCESS_MAY_BE_UNWRITTEN : 0;

    size_t first = cushim_ptx_is_named(statement, "atom");
    const ptx_argument sink = {.kind = ARGUMENT_SINK}, *results = first ? cushim_ptx_argument(statement, 0) : &sink;
    const ptx_argument *b = cushim_ptx_argument(statement, first + 1);
    const ptx_argument *c = update.operation == SWAP ? cushim_ptx_argument(statement, first + 2) : b;
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, first), space);
    for (size_t i = 0; i < count; i++) {
        cushim_ptx_bind_output(statement, results->kind == ARGUMENT_SINK ? results : cushim_ptx_item(results, i), type);
        cushim_ptx_bind_input(statement, cushim_ptx_item(b, i), type);
        cushim_ptx_bind_input(statement, cushim_ptx_item(c, i), type);
    }
    memory_mode mode = {space, access, (uint8_t)(cushim_ptx_bits(type) / 8), (uint8_t)count};
    cushim_ptx_emit(statement, is_128 ? run_atomic_128 : run_atomic, pack_mode(mode));
    cushim_ptx_attach(statement, &update, sizeof update);
}

/* The operands are an address, the address of an mbarrier, and each element. */
static void run_remote_update(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_update *update = instruction->detail;
    memory_mode mode = unpack_mode(instruction->mode);
    uint32_t size = mode.size * mode.count;
    EACH_LANE_IN (lane, lanes) {
        unsigned char *bytes = cushim_ptx_reach(rows, instruction, lane, mode.space,
                                                address_of(rows, instruction->operands, lane), size, mode.access);
        for (size_t i = 0; i < mode.count; i++)
            cushim_ptx_apply_update(rows, *update, bytes + i * mode.size, true,
                                    lane_of(rows, instruction->operands[4 + i], lane), 0);
        cushim_ptx_complete_bytes(rows, instruction, lane, mode.space,
                                  address_of(rows, instruction->operands + 2, lane), size);
    }
}

void cushim_ptx_decode_remote_update(ptx_statement *statement)
{
    take_ordering(statement);
    ptx_space space = cushim_ptx_take_space(statement);
    unsigned count = take_vector(statement);
    ptx_update update = cushim_ptx_take_update(statement);
    cushim_ptx_require(statement,
                       cushim_ptx_take(statement, ".mbarrier::complete_tx::bytes") && update.type != TYPE_B128);
    unsigned access = update.operation ? ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG : ACCESS_WRITE;
    update.operation = update.operation ? update.operation : EXCHANGE;
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 0), space);
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 2), space);
    cushim_ptx_bind_inputs(statement, cushim_ptx_argument(statement, 1), count, update.type);
    memory_mode mode = {space, access, (uint8_t)(cushim_ptx_bits(update.type) / 8), (uint8_t)count};
    cushim_ptx_emit(statement, run_remote_update, pack_mode(mode));
    cushim_ptx_attach(statement, &update, sizeof update);
}

/* One thread runs the whole launch, so a fence matters only to the search for races. */
static void run_fence(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    if (warp_of(rows)->machine->order)
        cushim_ptx_order_fence(warp_of(rows), lanes, instruction->mode);
}

static void decode_fence(ptx_statement *statement)
{
    if (!cushim_ptx_take_one_of(statement, ".proxy .acquire "))
        cushim_ptx_emit(statement, run_fence, cushim_ptx_take(statement, ".cta") ? SCOPE_BLOCK : SCOPE_GRID);
    cushim_ptx_skip(statement);
}

const ptx_opcode cushim_ptx_atomic_opcodes[] = {
    {"atom", decode_atomic, FOR_ANY_TYPE},
    {"red", decode_atomic, FOR_ANY_TYPE},
    {"fence", decode_fence, FOR_ANY_TYPE},
    {"membar", decode_fence, FOR_ANY_TYPE},
    {0},
};
