/* ld and st. The operands are an address, and then each element. */
#include <stdatomic.h>

#include "ptx/machine/checks.h"
#include "ptx/machine/space.h"
#include "ptx/machine/strand.h"
#include "ptx/ops/atomic.h"
#include "ptx/ops/ordering.h"

enum {
    FIRST_ELEMENT = 2,
    MAX_BYTES = 32,
    REACH = 1 << 29 /* the furthest that a lane's address may be from the first lane's, for the quick path */
};

/* ---- One lane at a time. This takes all that the quick path declines, and so makes every report. ---- */

/* Another launch, or the host, may be at the same bytes. */
static void move_atomically(void *memory, unsigned char *value, size_t size, bool write)
{
#define MOVE(type)                                       \
    do {                                                 \
        type word;                                       \
        memcpy(&word, value, sizeof word);               \
        if (write)                                       \
            atomic_store((_Atomic(type) *)memory, word); \
        else                                             \
            word = atomic_load((_Atomic(type) *)memory); \
        memcpy(value, &word, sizeof word);               \
    } while (0)
    if (size == 1)
        MOVE(uint8_t);
    else if (size == 2)
        MOVE(uint16_t);
    else if (size == 4)
        MOVE(uint32_t);
    else
        MOVE(uint64_t);
}

static void move_bytes(unsigned char *memory, unsigned char *value, memory_mode mode, size_t size)
{
    bool write = mode.access & ACCESS_WRITE;
    if (!(mode.access & ACCESS_STRONG) || mode.space == SPACE_SHARED) {
        copy_bytes(write ? memory : value, write ? value : memory, size);
        return;
    }
    for (size_t done = 0; done < size; done += sizeof(uint64_t))
        move_atomically(memory + done, value + done, size, write);
}

static unsigned access_of_load(const ptx_instruction *instruction)
{
    unsigned access = unpack_mode(instruction->mode).access;
    if (instruction->load.is_computed)
        return access | ACCESS_COMPUTED;
    /* Structs are copied in words. A word that is all padding is the second half of 8 bytes. */
    return instruction->load.is_copied && instruction->operands[1] % 8 == 4 ? access | ACCESS_MAY_BE_PADDING : access;
}

/* The source did not ask for the filler, so that may be out of bounds, unwritten or another thread's. */
static void read_around_filler(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, uint64_t address,
                               unsigned access, unsigned char *bytes)
{
    memory_mode mode = unpack_mode(instruction->mode);
    access |= access & ACCESS_COMPUTED ? 0 : ACCESS_MAY_BE_UNWRITTEN;
    EACH_LANE_IN (i, 0xfu & ~instruction->load.filler) {
        size_t offset = (size_t)i * mode.size;
        move_bytes(cushim_ptx_reach(rows, instruction, lane, mode.space, address + offset, mode.size, access),
                   bytes + offset, mode, mode.size);
    }
}

static void load_each(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    memory_mode mode = unpack_mode(instruction->mode);
    unsigned count = mode.count & ~MODE_SIGNED, size = mode.size * count, access = access_of_load(instruction);
    if (access & ACCESS_VOLATILE && (instruction->load.is_computed || instruction->load.is_copied) &&
        cushim_ptx_lanes_alike(rows, instruction->operands[0], lanes) != lanes)
        access |= ACCESS_LOCKSTEP;
    /* A loop that only sums what it reads is at work, however often it reads the same. */
    warp->machine->busy |= access & ACCESS_STRONG && access & ACCESS_COMPUTED;
    uint64_t top = UINT64_C(1) << (8 * mode.size - 1), mask = top | (top - 1),
             sign = mode.count & MODE_SIGNED ? top : 0;
    EACH_LANE_IN (lane, lanes) {
        unsigned char bytes[MAX_BYTES + sizeof(uint64_t)] = {0};
        uint64_t address = address_of(rows, instruction->operands, lane), value;
        if (instruction->load.filler && !(address & (size - 1)))
            read_around_filler(rows, instruction, lane, address, access, bytes);
        else
            move_bytes(cushim_ptx_reach(rows, instruction, lane, mode.space, address, size, access), bytes, mode, size);
        for (unsigned i = 0; i < count; i++) {
            memcpy(&value, bytes + i * mode.size, sizeof value);
            set_lane(rows, instruction->operands[FIRST_ELEMENT + i], lane, ((value & mask) ^ sign) - sign);
            if (mode.access & ACCESS_STRONG)
                note_poll(warp, mode.space, address, value);
        }
    }
}

/* Of the lanes that store to one place, the lowest wins, as on an H100. */
static void store_each(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    memory_mode mode = unpack_mode(instruction->mode);
    uint32_t size = mode.size * mode.count, place_count = 0;
    const unsigned char *places[WARP_LANES];
    EACH_LANE_IN (lane, lanes) {
        unsigned char bytes[MAX_BYTES + sizeof(uint64_t)];
        for (unsigned i = 0; i < mode.count; i++)
            memcpy(bytes + i * mode.size, &(uint64_t){lane_of(rows, instruction->operands[FIRST_ELEMENT + i], lane)},
                   sizeof(uint64_t));
        uint64_t address = address_of(rows, instruction->operands, lane);
        unsigned char *place =
            cushim_ptx_reach_with(rows, instruction, lane, mode.space, address, size, mode.access, bytes);
        uint32_t first = 0;
        for (places[place_count] = place; places[first] != place;)
            first++;
        if (first == place_count++)
            move_bytes(place, bytes, mode, size);
    }
}

/* ---- A warp at a time ---- */

/** Where the lanes' addresses lie, if all are within one span. */
typedef struct {
    const ptx_span *span;
    uint64_t offset;              /* in the span, of what the offsets count from */
    bool is_dense;                /* all lanes run, and each follows the one before. The offsets are not set. */
    uint32_t offsets[WARP_LANES]; /* a lane that does not run has a running lane's */
} spread;

/* Sets how far each lane's address is from the first's, and gives false if one is too far to say in 32 bits. */
static CUSHIM_ALWAYS_INLINE bool measure(const ptx_rows *rows, ptx_operand base, unsigned first, ptx_lanes lanes,
                                         uint32_t *restrict distances)
{
    uint32_t far = 0;
    if (base & OPERAND_WIDE) {
        const uint64_t *row = row_of(rows, base), origin = row[first] - REACH;
        CUSHIM_UNROLLED_LOOP
        EACH_LANE (lane) {
            uint64_t distance = row[lane] - origin;
            distances[lane] = (uint32_t)distance - REACH;
            far |= distance >> 32 ? cushim_ptx_lane_bits[lane] : 0;
        }
    } else {
        const uint32_t *row = row_of(rows, base), origin = row[first];
        CUSHIM_UNROLLED_LOOP
        EACH_LANE (lane)
            distances[lane] = row[lane] - origin;
    }
    return !(far & lanes);
}

static CUSHIM_ALWAYS_INLINE bool is_dense(const ptx_rows *rows, ptx_operand base, uint32_t size)
{
    if (base & OPERAND_WIDE) {
        const uint64_t *row = row_of(rows, base), origin = row[0];
        uint64_t expected = origin;
        uint64_t differs = row[WARP_LANES - 1] - origin - (WARP_LANES - 1) * size;
        if (differs)
            return false;
        CUSHIM_UNROLLED_LOOP
        for (int lane = 0; lane < WARP_LANES; lane++, expected += size)
            differs |= row[lane] ^ expected;
        return !differs;
    }
    const uint32_t *row = row_of(rows, base), origin = row[0];
    uint32_t differs = row[WARP_LANES - 1] - origin - (WARP_LANES - 1) * size;
    if (differs)
        return false;
    CUSHIM_UNROLLED_LOOP
    EACH_LANE (lane)
        differs |= row[lane] ^ (origin + (uint32_t)lane * size);
    return !differs;
}

static CUSHIM_ALWAYS_INLINE bool find_spread(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes,
                                             ptx_space space, uint32_t size, spread *restrict found)
{
    unsigned first = lowest_lane(lanes);
    uint64_t address = address_of(rows, instruction->operands, first), offset;
    const ptx_span *span = found->span = find_span(warp_of(rows), instruction, first, space, address, &offset);
    if (!span || address & (size - 1) || size > span->size - offset || span->is_one_lanes)
        return false;
    found->offset = offset;
    found->is_dense = lanes == ALL_LANES && !span->lane_stride && WARP_LANES * size <= span->size - offset &&
                      is_dense(rows, instruction->operands[0], size);
    if (found->is_dense)
        return true;

    uint64_t after = span->size - offset - size;
    uint32_t before = offset < REACH ? (uint32_t)offset : REACH,
             limit = before + (after < REACH ? (uint32_t)after : REACH);
    uint32_t *offsets = found->offsets, wrong = 0, stride = span->lane_stride;
    if (!measure(rows, instruction->operands[0], first, lanes, offsets))
        return false;
    CUSHIM_UNROLLED_LOOP
    EACH_LANE (lane) {
        uint32_t distance = offsets[lane] & -(uint32_t)((lanes & cushim_ptx_lane_bits[lane]) != 0);
        wrong |= (distance & (size - 1)) | (distance + before > limit);
        offsets[lane] = distance + before;
    }
    if (stride) {
        EACH_LANE (lane)
            offsets[lane] += (uint32_t)lane * stride;
    }
    found->offset = offset - before;
    return !wrong;
}

/* Gives false if each lane must be checked on its own. */
static bool check_reads(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes, const spread *found,
                        uint32_t size)
{
    if (instruction->load.is_speculative || instruction->load.filler)
        return instruction->load.is_speculative;
    ptx_run run = {
        warp_of(rows), instruction, found->span, found->offset, 0, WARP_LANES, size, access_of_load(instruction), NULL};
    if (found->is_dense)
        cushim_ptx_check_run(&run);
    else if (!found->span->lane_stride)
        cushim_ptx_check_reads(&run, found->offsets, lanes);
    return true;
}

/* A store is checked as a whole if it is dense. Otherwise two lanes may hit one place, so each must go in its turn. */
static bool check_writes(ptx_rows *rows, const ptx_instruction *instruction, const spread *found, memory_mode mode)
{
    if (!found->is_dense)
        return found->span->lane_stride;
    unsigned char fresh[WARP_LANES * MAX_BYTES + sizeof(uint64_t)];
    const void *values = row_of(rows, instruction->operands[FIRST_ELEMENT]);
    for (unsigned i = 0; (mode.count > 1 || mode.size < 4) && i < WARP_LANES * mode.count; i++) {
        uint64_t value = lane_of(rows, instruction->operands[FIRST_ELEMENT + i % mode.count], i / mode.count);
        memcpy(fresh + i * mode.size, &value, sizeof value);
        values = fresh;
    }
    cushim_ptx_check_run(&(ptx_run){warp_of(rows), instruction, found->span, found->offset, 0, WARP_LANES,
                                    mode.size * mode.count, ACCESS_WRITE, values});
    return true;
}

static CUSHIM_ALWAYS_INLINE void fill_offsets(spread *found, uint32_t size)
{
    EACH_LANE (lane)
        found->offsets[lane] = (uint32_t)lane * size;
}

#define GATHER(row_type, type)                                   \
    do {                                                         \
        CUSHIM_UNROLLED_LOOP                                     \
        EACH_LANE (lane) {                                       \
            type value;                                          \
            memcpy(&value, bytes + offsets[lane], sizeof value); \
            ((row_type *)results)[lane] = (row_type)value;       \
        }                                                        \
    } while (0)

static CUSHIM_ALWAYS_INLINE void gather(void *restrict results, const unsigned char *bytes, const uint32_t *offsets,
                                        unsigned size, bool is_signed)
{
    if (size == 4)
        gather_words(results, bytes, offsets, 1);
    else if (size == 8)
        GATHER(uint64_t, uint64_t);
    else if (size == 2)
        GATHER(uint32_t, uint16_t);
    else
        GATHER(uint32_t, uint8_t);
    if (is_signed && size < 4) {
        uint32_t *row = results, sign = 1u << (8 * size - 1);
        EACH_LANE (lane)
            row[lane] = (row[lane] ^ sign) - sign;
    }
}

static CUSHIM_ALWAYS_INLINE void load(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes,
                                      unsigned size, unsigned count)
{
    memory_mode mode = unpack_mode(instruction->mode);
    spread found;
    if (!find_spread(rows, instruction, lanes, mode.space, size * count, &found) ||
        (warp_of(rows)->machine->order && !check_reads(rows, instruction, lanes, &found, size * count))) {
        load_each(rows, instruction, lanes);
        return;
    }
    const unsigned char *bytes = found.span->bytes + found.offset;
    if (found.is_dense && count == 1 && size >= 4) {
        copy_row(row_of(rows, instruction->operands[FIRST_ELEMENT]), bytes, size);
        return;
    }
    if (found.is_dense)
        fill_offsets(&found, size * count);
    for (unsigned i = 0; i < count; i++) {
        uint64_t spare[WARP_LANES];
        void *row = row_of(rows, instruction->operands[FIRST_ELEMENT + i]);
        gather(lanes == ALL_LANES ? row : spare, bytes + i * size, found.offsets, size, mode.count & MODE_SIGNED);
        if (lanes != ALL_LANES)
            cushim_ptx_blend(row, spare, size == 8 ? 8 : 4, lanes);
    }
}

/* The lowest lane goes last, so that it wins. */
#define SCATTER(row_type, type)                                                                           \
    for (ptx_lanes rest = lanes, lane; rest && (lane = 63 - (ptx_lanes)cushim_leading_zeros(rest), true); \
         rest ^= 1u << lane)                                                                              \
    memcpy(bytes + found.offsets[lane], &(type){(type)((const row_type *)row)[lane]}, sizeof(type))

static CUSHIM_ALWAYS_INLINE void store(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes,
                                       unsigned size, unsigned count)
{
    ptx_machine *machine = warp_of(rows)->machine;
    memory_mode mode = unpack_mode(instruction->mode);
    spread found;
    /* A loop that waits may store the same again and again. Only the slow path sees that this changes nothing. */
    if ((machine->may_be_waiting && !machine->changed) ||
        !find_spread(rows, instruction, lanes, mode.space, size * count, &found) || !found.span->writable ||
        (machine->order && !check_writes(rows, instruction, &found, mode))) {
        store_each(rows, instruction, lanes);
        return;
    }
    machine->changed |= !found.span->lane_stride;
    unsigned char *bytes = found.span->bytes + found.offset;
    if (found.is_dense && count == 1 && size >= 4) {
        copy_row(bytes, row_of(rows, instruction->operands[FIRST_ELEMENT]), size);
        return;
    }
    if (found.is_dense)
        fill_offsets(&found, size * count);
    for (unsigned i = 0; i < count; i++, bytes += size) {
        const void *row = row_of(rows, instruction->operands[FIRST_ELEMENT + i]);
        if (size == 4)
            SCATTER(uint32_t, uint32_t);
        else if (size == 8)
            SCATTER(uint64_t, uint64_t);
        else if (size == 2)
            SCATTER(uint32_t, uint16_t);
        else
            SCATTER(uint32_t, uint8_t);
    }
}

QUICK_HANDLER(load_word)
{
    load(rows, instruction, lanes, 4, 1);
}

QUICK_HANDLER(load_any)
{
    memory_mode mode = unpack_mode(instruction->mode);
    load(rows, instruction, lanes, mode.size, mode.count & ~MODE_SIGNED);
}

QUICK_HANDLER(store_word)
{
    store(rows, instruction, lanes, 4, 1);
}

QUICK_HANDLER(store_any)
{
    memory_mode mode = unpack_mode(instruction->mode);
    store(rows, instruction, lanes, mode.size, mode.count);
}

/* ---- Decoding ---- */

typedef struct {
    memory_mode mode;
    ptx_type type;
    const ptx_argument *address, *elements;
} transfer;

static transfer take_transfer(ptx_statement *statement, unsigned access)
{
    size_t hints = take_cache_hints(statement);
    access |= take_ordering(statement);
    ptx_space space = cushim_ptx_take_space(statement);
    unsigned count = take_vector(statement);
    ptx_type type = cushim_ptx_take_type(statement);
    if (type == TYPE_B128) {
        type = TYPE_B64;
        count *= 2;
    }
    unsigned size = cushim_ptx_bits(type) / 8;
    const ptx_argument *elements = cushim_ptx_argument(statement, access & ACCESS_WRITE ? 1 : 0);
    cushim_ptx_require(statement, size && size * count <= MAX_BYTES && statement->argument_count == 2 + hints &&
                                      (elements->kind == ARGUMENT_VECTOR ? elements->count : 1) == count);
    return (transfer){{space, access, (uint8_t)size, (uint8_t)count},
                      type,
                      cushim_ptx_argument(statement, access & ACCESS_WRITE ? 0 : 1),
                      elements};
}

/* A parameter that is named, and in bounds, needs no address: a kernel's is a constant, and any other has a slot. */
static bool decode_named_param(ptx_statement *statement, const transfer *transfer)
{
    ptx_builder *builder = statement->builder;
    const ptx_argument *address = transfer->address;
    memory_mode mode = transfer->mode;
    if (mode.space != SPACE_PARAM || address->kind != ARGUMENT_ADDRESS || address->items->kind != ARGUMENT_SYMBOL)
        return false;
    ptx_symbol symbol = builder->current.symbols.items[address->items->index];
    bool is_kernels = symbol.kind == SYMBOL_KERNEL_PARAM && mode.access & ACCESS_READ;
    bool is_signed = is_signed_type(transfer->type);
    if (!(is_kernels || symbol.kind == SYMBOL_LOCAL) || address->value > symbol.size ||
        (uint64_t)mode.size * mode.count > symbol.size - address->value)
        return false;

    uint32_t offset =
        (uint32_t)((is_kernels ? builder->params.items[symbol.place].offset : symbol.place) + address->value);
    for (unsigned i = 0; i < mode.count; i++, offset += mode.size) {
        const ptx_argument *element = cushim_ptx_item(transfer->elements, i);
        if (is_kernels) {
            ptx_constant_kind kind = is_signed ? CONSTANT_SIGNED_PARAM : CONSTANT_PARAM;
            cushim_ptx_emit_move(statement, element,
                                 cushim_ptx_constant(builder, kind, flags_of(transfer->type), mode.size, offset),
                                 transfer->type);
        } else if (mode.access & ACCESS_READ) {
            cushim_ptx_bind_output(statement, element, transfer->type);
            bind_number(statement, offset);
            cushim_ptx_emit(statement, cushim_ptx_load_slot, is_signed ? -(uint32_t)mode.size : mode.size);
        } else {
            cushim_ptx_bind_input(statement, element, transfer->type);
            bind_number(statement, offset);
            cushim_ptx_emit(statement, cushim_ptx_store_slot, mode.size);
        }
    }
    return true;
}

static void decode_load(ptx_statement *statement)
{
    transfer transfer = take_transfer(statement, ACCESS_READ);
    memory_mode mode = transfer.mode;
    if (decode_named_param(statement, &transfer))
        return;
    cushim_ptx_bind_address(statement, transfer.address, mode.space);
    cushim_ptx_bind_outputs(statement, transfer.elements, mode.count, transfer.type);
    bool is_word = mode.size == 4 && mode.count == 1;
    mode.count |= is_signed_type(transfer.type) ? MODE_SIGNED : 0;
    if (mode.access & ACCESS_STRONG)
        cushim_ptx_emit(statement, load_each, pack_mode(mode));
    else
        cushim_ptx_emit_quick(statement, is_word ? &load_word : &load_any, pack_mode(mode));
    statement->builder->current.drafts.items[statement->last_emitted].is_load = true;
}

static void decode_store(ptx_statement *statement)
{
    transfer transfer = take_transfer(statement, ACCESS_WRITE);
    memory_mode mode = transfer.mode;
    if (decode_named_param(statement, &transfer))
        return;
    cushim_ptx_bind_address(statement, transfer.address, mode.space);
    cushim_ptx_bind_inputs(statement, transfer.elements, mode.count, transfer.type);
    if (mode.access & ACCESS_STRONG)
        cushim_ptx_emit(statement, store_each, pack_mode(mode));
    else
        cushim_ptx_emit_quick(statement, mode.size == 4 && mode.count == 1 ? &store_word : &store_any, pack_mode(mode));
}

static void decode_st(ptx_statement *statement)
{
    if (cushim_ptx_take(statement, ".async"))
        cushim_ptx_decode_remote_update(statement);
    else
        decode_store(statement);
}

const ptx_opcode cushim_ptx_load_store_opcodes[] = {
    {"ld", decode_load, FOR_ANY_TYPE},
    {"ldu", decode_load, FOR_ANY_TYPE},
    {"st", decode_st, FOR_ANY_TYPE},
    {0},
};
