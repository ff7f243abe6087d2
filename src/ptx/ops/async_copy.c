/*
 * cp.async. A small copy lands only when its thread waits for it, so that a missing wait gives wrong data every time.
 * A bulk copy lands at once.
 */
#include "ptx/machine/checks.h"
#include "ptx/machine/report.h"
#include "ptx/machine/space.h"
#include "ptx/ops/atomic.h"
#include "ptx/ops/mbarrier.h"
#include "ptx/ops/ordering.h"

enum {
    PIECE = 16,
    MOST_COPIES = 1 << 15 /* for one warp: more than its block's shared memory can take */
};

typedef struct {
    const ptx_instruction *instruction;
    uint32_t address, group;
    uint8_t lane, size;
    unsigned char bytes[PIECE];
} copy;

struct ptx_copies {
    uint32_t block_serial;
    uint32_t groups[WARP_LANES]; /* that each lane has committed */
    copy *items;
    size_t count, capacity;
};

static struct ptx_copies *copies_of(ptx_warp *warp)
{
    if (!warp->copies)
        warp->copies = cushim_ptx_allocate(warp->machine, sizeof *warp->copies);
    if (warp->copies->block_serial != warp->block->serial)
        warp->copies->count = 0;
    warp->copies->block_serial = warp->block->serial;
    return warp->copies;
}

/* Lands all but each lane's newest groups. With a negative number of those, it lands what is not committed too. */
static void land(ptx_rows *rows, ptx_lanes lanes, int64_t newest)
{
    struct ptx_copies *copies = copies_of(warp_of(rows));
    size_t kept = 0;
    for (const copy *item = copies->items; copies->count && item < copies->items + copies->count; item++) {
        if (!(lanes >> item->lane & 1) || (int64_t)(uint32_t)(copies->groups[item->lane] - item->group) <= newest)
            copies->items[kept++] = *item;
        else
            memcpy(cushim_ptx_reach_with(rows, item->instruction, item->lane, SPACE_SHARED, item->address, item->size,
                                         ACCESS_WRITE, item->bytes),
                   item->bytes, item->size);
    }
    copies->count = kept;
}

static copy *add_copy(ptx_warp *warp)
{
    struct ptx_copies *copies = copies_of(warp);
    if (copies->count == MOST_COPIES)
        land(&warp->rows, ALL_LANES, -1);
    if (copies->count == copies->capacity) {
        copies->capacity = copies->capacity ? 2 * copies->capacity : WARP_LANES;
        copy *items = cushim_ptx_allocate(warp->machine, copies->capacity * sizeof *items);
        copies->items = copies->count ? memcpy(items, copies->items, copies->count * sizeof *items) : items;
    }
    return &copies->items[copies->count++];
}

/* The operands are two addresses, and the number of bytes to read or else a predicate for reading none. */
static void begin_copy(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    uint32_t size = instruction->mode;
    EACH_LANE_IN (lane, lanes) {
        uint64_t source = address_of(rows, instruction->operands + 2, lane);
        uint64_t wanted = lane_of(rows, instruction->operands[4], lane);
        wanted = instruction->operands[4] & OPERAND_PREDICATE ? size * !wanted : wanted;
        if (wanted > size)
            cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION, "reads %u bytes for a copy of %u",
                             (unsigned)wanted, size);
        copy item = {instruction,
                     (uint32_t)address_of(rows, instruction->operands, lane),
                     copies_of(warp)->groups[lane],
                     (uint8_t)lane,
                     (uint8_t)size,
                     {0}};
        for (uint32_t done = 0, step = wanted == size ? size : 1; done < wanted; done += step)
            memcpy(item.bytes + done,
                   cushim_ptx_reach(rows, instruction, lane, SPACE_GLOBAL, source + done, step, ACCESS_READ), step);
        cushim_ptx_reach_with(rows, instruction, lane, SPACE_SHARED, item.address, size,
                              ACCESS_WRITE | ACCESS_IN_FLIGHT, item.bytes);
        *add_copy(warp) = item;
    }
}

static void commit(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    struct ptx_copies *copies = copies_of(warp_of(rows));
    EACH_LANE_IN (lane, lanes)
        copies->groups[lane]++;
}

static void wait_for_groups(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    land(rows, lanes, (int32_t)instruction->mode);
}

/* The mode is a space, and above it the number of arrivals that the barrier had counted on. */
static void arrive_when_landed(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    land(rows, lanes, -1);
    EACH_LANE_IN (lane, lanes)
        cushim_ptx_arrive(rows, instruction, lane, instruction->mode & 0xff,
                          address_of(rows, instruction->operands, lane), instruction->mode >> 8);
}

typedef struct {
    ptx_space to, from;
    ptx_update update;
    bool has_barrier, is_multicast;
} bulk_copy;

static void copy_piece(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, uint64_t to, uint64_t from)
{
    const bulk_copy *bulk = instruction->detail;
    unsigned char bytes[PIECE + sizeof(uint64_t)] = {0};
    memcpy(bytes, cushim_ptx_reach(rows, instruction, lane, bulk->from, from, PIECE, ACCESS_READ), PIECE);
    unsigned access = bulk->update.operation ? ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG : ACCESS_WRITE;
    unsigned char *memory = cushim_ptx_reach_with(rows, instruction, lane, bulk->to, to, PIECE, access, bytes);
    if (!bulk->update.operation)
        memcpy(memory, bytes, PIECE);
    for (unsigned done = 0; bulk->update.operation && done < PIECE; done += cushim_ptx_bits(bulk->update.type) / 8) {
        uint64_t value;
        memcpy(&value, bytes + done, sizeof value);
        cushim_ptx_apply_update(rows, bulk->update, memory + done, bulk->to == SPACE_SHARED, value, 0);
    }
}

static uint64_t in_block(uint64_t address, unsigned rank)
{
    return (address & ((1u << SHARED_RANK_SHIFT) - 1)) | (uint64_t)(rank + 1) << SHARED_RANK_SHIFT;
}

/* The operands are two addresses, the size, and perhaps an mbarrier's address and then a mask of blocks. */
static void copy_in_bulk(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const bulk_copy *bulk = instruction->detail;
    const ptx_operand *operands = instruction->operands;
    EACH_LANE_IN (lane, lanes) {
        uint32_t size = (uint32_t)lane_of(rows, operands[4], lane);
        if (size % PIECE)
            cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION,
                             "copies %u bytes in bulk, which is not a multiple of 16", size);
        EACH_LANE_IN (rank, bulk->is_multicast ? (uint16_t)lane_of(rows, operands[7], lane) : 1) {
            uint64_t to = address_of(rows, operands, lane), from = address_of(rows, operands + 2, lane);
            uint64_t barrier = bulk->has_barrier ? address_of(rows, operands + 5, lane) : 0;
            for (uint32_t done = 0; done < size; done += PIECE)
                copy_piece(rows, instruction, lane, (bulk->is_multicast ? in_block(to, rank) : to) + done, from + done);
            if (bulk->has_barrier)
                cushim_ptx_complete_bytes(rows, instruction, lane, SPACE_SHARED,
                                          bulk->is_multicast ? in_block(barrier, rank) : barrier, size);
        }
    }
}

static void decode_bulk(ptx_statement *statement, bool reduces)
{
    if (cushim_ptx_take_one_of(statement, ".commit_group .wait_group .prefetch ")) {
        cushim_ptx_skip(statement);
        return;
    }
    cushim_ptx_require(statement, !cushim_ptx_take(statement, ".tensor"));
    bulk_copy bulk = {.to = cushim_ptx_take_space(statement)};
    bulk.from = cushim_ptx_take_space(statement);
    bulk.has_barrier = cushim_ptx_take_one_of(statement, ".mbarrier::complete_tx::bytes .bulk_group ") == 1;
    bulk.is_multicast = bulk.has_barrier && cushim_ptx_take(statement, ".multicast::cluster");
    if (reduces)
        bulk.update = cushim_ptx_take_update(statement);
    cushim_ptx_require(statement, bulk.update.type != TYPE_B128);
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 0), bulk.to);
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 1), bulk.from);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 2), TYPE_U32);
    if (bulk.has_barrier)
        cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 3), SPACE_SHARED);
    if (bulk.is_multicast)
        cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 4), TYPE_U16);
    cushim_ptx_emit(statement, copy_in_bulk, 0);
    cushim_ptx_attach(statement, &bulk, sizeof bulk);
}

static uint32_t integer_at(ptx_statement *statement, size_t position)
{
    const ptx_argument *argument = cushim_ptx_argument(statement, position);
    cushim_ptx_require(statement, argument->kind == ARGUMENT_INTEGER && argument->value <= INT32_MAX);
    return (uint32_t)argument->value;
}

static void decode_small_copy(ptx_statement *statement, size_t hints)
{
    uint32_t size = integer_at(statement, 2);
    ptx_space to = cushim_ptx_take_space(statement), from = cushim_ptx_take_space(statement);
    cushim_ptx_require(statement, to == SPACE_SHARED && from == SPACE_GLOBAL && (size == 4 || size == 8 || size == 16));
    const ptx_argument *wanted = cushim_ptx_argument(statement, statement->argument_count > 3 + hints ? 3 : 2);
    bool is_predicate =
        wanted->kind == ARGUMENT_REGISTER && register_operand(statement->builder, wanted->index) & OPERAND_PREDICATE;
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 0), SPACE_SHARED);
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 1), SPACE_GLOBAL);
    cushim_ptx_bind_input(statement, wanted, is_predicate ? TYPE_PRED : TYPE_U32);
    cushim_ptx_emit(statement, begin_copy, size);
}

static void decode_cp(ptx_statement *statement)
{
    bool reduces = cushim_ptx_take(statement, ".reduce");
    size_t hints = take_cache_hints(statement);
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".async"));
    if (cushim_ptx_take(statement, ".bulk")) {
        decode_bulk(statement, reduces);
    } else if (cushim_ptx_take(statement, ".commit_group")) {
        cushim_ptx_emit(statement, commit, 0);
    } else if (cushim_ptx_take(statement, ".wait_group")) {
        cushim_ptx_emit(statement, wait_for_groups, integer_at(statement, 0));
    } else if (cushim_ptx_take(statement, ".wait_all")) {
        cushim_ptx_emit(statement, wait_for_groups, UINT32_MAX);
    } else if (cushim_ptx_take(statement, ".mbarrier") && cushim_ptx_take(statement, ".arrive")) {
        ptx_space space = cushim_ptx_take_space(statement);
        cushim_ptx_take_type(statement);
        cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, 0), space);
        cushim_ptx_emit(statement, arrive_when_landed, space | (unsigned)cushim_ptx_take(statement, ".noinc") << 8);
    } else {
        decode_small_copy(statement, hints);
    }
}

const ptx_opcode cushim_ptx_async_copy_opcodes[] = {
    {"cp", decode_cp, FOR_ANY_TYPE},
    {0},
};
