/* Barriers that live in shared memory. A wait never blocks: it gives false, and the kernel's loop around it spins. */
#include "ptx/ops/mbarrier.h"

#include "ptx/machine/state.h"
#include "ptx/ops/ordering.h"

/* The word's layout is the engine's own. It has 20 bits each for the two counts, 22 for the bytes, and the phase. */
typedef struct {
    int64_t pending, expected, bytes;
    bool phase;
} barrier;

enum {
    COUNT_LIMIT = 1 << 20,
    BYTES_LIMIT = 1 << 21,
    UPDATE = ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG | ACCESS_RELEASE
};

/* A change to each of a barrier's numbers. */
typedef struct {
    uint32_t arrivals, drops;
    int64_t bytes;
} change;

typedef enum {
    INIT,
    ARRIVE,
    ARRIVE_DROP,
    EXPECT,
    COMPLETE,
    TEST,
    TEST_PARITY
} operation;

static barrier unpack(uint64_t word)
{
    int64_t bytes = (int64_t)(word >> 40 & (2 * BYTES_LIMIT - 1));
    return (barrier){(int64_t)(word % COUNT_LIMIT), (int64_t)((word >> 20) % COUNT_LIMIT),
                     (bytes ^ BYTES_LIMIT) - BYTES_LIMIT, word >> 63};
}

static void put(ptx_rows *rows, unsigned char *memory, barrier state)
{
    uint64_t word = (uint64_t)state.pending | (uint64_t)state.expected << 20 |
                    ((uint64_t)state.bytes & (2 * BYTES_LIMIT - 1)) << 40 | (uint64_t)state.phase << 63;
    memcpy(memory, &word, sizeof word);
    warp_of(rows)->machine->changed = true;
}

/* Gives the word as it was. */
static uint64_t update(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, change change)
{
    uint64_t word;
    unsigned char *memory = cushim_ptx_reach(rows, instruction, lane, space, address, sizeof word, UPDATE);
    memcpy(&word, memory, sizeof word);
    barrier state = unpack(word);
    if (change.arrivals > state.pending || change.drops > state.expected)
        cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION,
                         "makes %u arrivals at an mbarrier that awaits %d: was it initialised, with the right count?",
                         change.arrivals, (int)state.pending);
    state.pending -= change.arrivals;
    state.expected -= change.drops;
    state.bytes += change.bytes;
    if (state.pending == 0 && state.bytes == 0 && (change.arrivals || change.bytes)) {
        state.phase = !state.phase;
        state.pending = state.expected;
    }
    put(rows, memory, state);
    return word;
}

void cushim_ptx_complete_bytes(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                               uint64_t address, uint32_t bytes)
{
    update(rows, instruction, lane, space, address, (change){.bytes = -(int64_t)bytes});
}

void cushim_ptx_arrive(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, uint32_t count)
{
    update(rows, instruction, lane, space, address, (change){.arrivals = count});
}

static void initialise(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, uint32_t count)
{
    if (count >= COUNT_LIMIT)
        cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION,
                         "gives an mbarrier a count of %u, which is over %d", count, COUNT_LIMIT - 1);
    put(rows, cushim_ptx_reach(rows, instruction, lane, space, address, sizeof(uint64_t), ACCESS_WRITE | ACCESS_STRONG),
        (barrier){count, count, 0, false});
}

static bool has_passed(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, bool phase)
{
    uint64_t word;
    memcpy(&word, cushim_ptx_reach(rows, instruction, lane, space, address, sizeof word, ACCESS_READ | ACCESS_STRONG),
           sizeof word);
    if (unpack(word).phase == phase)
        note_poll(warp_of(rows), SPACE_SHARED, address, word);
    return unpack(word).phase != phase;
}

/* The operands are an address, the result, a count or a state, and a number of bytes. */
static void run(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_space space = instruction->mode >> 8;
    operation what = instruction->mode & 0xff;
    EACH_LANE_IN (lane, lanes) {
        uint64_t address = address_of(rows, instruction->operands, lane), result = 0;
        uint64_t value = lane_of(rows, instruction->operands[3], lane);
        int64_t bytes = (int64_t)lane_of(rows, instruction->operands[4], lane);
        if (what == INIT)
            initialise(rows, instruction, lane, space, address, (uint32_t)value);
        else if (what >= TEST)
            result =
                has_passed(rows, instruction, lane, space, address, what == TEST ? unpack(value).phase : value & 1);
        else
            result = update(rows, instruction, lane, space, address,
                            (change){(uint32_t)value, what == ARRIVE_DROP ? (uint32_t)value : 0,
                                     what == COMPLETE ? -bytes : bytes});
        set_lane(rows, instruction->operands[2], lane, result);
    }
}

static uint64_t pending_count(uint64_t state, uint64_t b, uint64_t c, uint64_t d, uint32_t mode)
{
    (void)b, (void)c, (void)d, (void)mode;
    return (uint64_t)unpack(state).pending;
}

static void decode_mbarrier(ptx_statement *statement)
{
    if (cushim_ptx_take(statement, ".inval")) {
        cushim_ptx_skip(statement);
        return;
    }
    cushim_ptx_take_type(statement);
    if (cushim_ptx_take(statement, ".pending_count")) {
        cushim_ptx_bind_plain(statement, TYPE_U32, 1, TYPE_B64);
        cushim_ptx_emit_scalar(statement, pending_count, 0);
        return;
    }
    unsigned named =
        cushim_ptx_take_one_of(statement, ".init .arrive .arrive_drop .expect_tx .complete_tx .test_wait .try_wait ");
    cushim_ptx_require(statement, named);
    operation what = named - 1 < TEST ? named - 1 : cushim_ptx_take(statement, ".parity") ? TEST_PARITY : TEST;
    bool arrives = what == ARRIVE || what == ARRIVE_DROP;
    bool gives_bytes = what == EXPECT || what == COMPLETE || cushim_ptx_take(statement, ".expect_tx");
    cushim_ptx_take(statement, ".noComplete");
    take_ordering(statement);
    ptx_space space = cushim_ptx_take_space(statement);

    size_t first = arrives || what >= TEST;
    const ptx_argument sink = {.kind = ARGUMENT_SINK}, *given = cushim_ptx_argument(statement, first + 1);
    bool has_default = gives_bytes || (arrives && given->kind == ARGUMENT_MISSING);
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, first), space);
    cushim_ptx_bind_output(statement, first ? cushim_ptx_argument(statement, 0) : &sink,
                           what >= TEST ? TYPE_PRED : TYPE_B64);
    cushim_ptx_bind_input(statement, has_default ? cushim_ptx_integer_argument(statement, arrives) : given,
                          what == TEST ? TYPE_B64 : TYPE_U32);
    cushim_ptx_bind_input(statement, gives_bytes ? given : cushim_ptx_integer_argument(statement, 0), TYPE_U32);
    cushim_ptx_emit(statement, run, space << 8 | what);
}

const ptx_opcode cushim_ptx_mbarrier_opcodes[] = {
    {"mbarrier", decode_mbarrier, FOR_ANY_TYPE},
    {0},
};
