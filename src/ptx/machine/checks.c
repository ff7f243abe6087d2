/* Checking an access: its bounds and alignment always, and in a strict launch the rest. */
#include "ptx/machine/checks.h"

#include <stdatomic.h>

#include "ptx/machine/order.h"
#include "ptx/machine/report.h"
#include "ptx/machine/space.h"

static void say_access(ptx_warp *warp, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                       uint64_t address, uint32_t size, unsigned access, const char *why)
{
    ptx_machine *machine = warp->machine;
    cushim_ptx_say_thread(machine, warp->block->serial, thread_of(warp, lane));
    cushim_ptx_say(machine, "%s %u byte%s %s ", verb_of(access), size, size == 1 ? "" : "s", why);
    cushim_ptx_say_place(warp, space, address);
    cushim_ptx_say_site(machine, instruction->site, warp->running->frame);
}

static _Noreturn void refuse(ptx_warp *warp, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                             uint64_t address, uint32_t size, unsigned access, ptx_verdict verdict, const char *why)
{
    say_access(warp, instruction, lane, space, address, size, access, why);
    cushim_ptx_stop(warp->machine, verdict);
}

/* Launches on other threads may be setting other bits of the same byte. */
static _Atomic unsigned char *byte_of(const ptx_span *span, uint64_t bit)
{
    return (_Atomic unsigned char *)span->written + bit / 8;
}

static unsigned bits_from(uint64_t bit, uint64_t end)
{
    unsigned bits = 0xffu << bit % 8 & 0xffu;
    return end / 8 == bit / 8 ? bits & ~(0xffu << end % 8) : bits;
}

static void mark_written(const ptx_span *span, uint64_t offset, uint64_t size)
{
    for (uint64_t bit = span->first_bit + offset, end = bit + size; bit < end; bit = bit / 8 * 8 + 8) {
        unsigned bits = bits_from(bit, end), old = atomic_load_explicit(byte_of(span, bit), memory_order_relaxed);
        if (bits == 0xff || span->owner)
            atomic_store_explicit(byte_of(span, bit), (unsigned char)(old | bits), memory_order_relaxed);
        else if (bits & ~old)
            atomic_fetch_or_explicit(byte_of(span, bit), (unsigned char)bits, memory_order_relaxed);
    }
}

/* Whether all the bytes have been written, or else whether any has. */
static CUSHIM_ALWAYS_INLINE bool is_written(const ptx_span *span, uint64_t offset, uint64_t size, bool all)
{
    for (uint64_t bit = span->first_bit + offset, end = bit + size; bit < end; bit = bit / 8 * 8 + 8) {
        unsigned bits = bits_from(bit, end), set = atomic_load_explicit(byte_of(span, bit), memory_order_relaxed);
        if (all ? bits & ~set : bits & set)
            return !all;
    }
    return all;
}

/* Compilers copy a struct with its padding, so it is enough for a copy that some of its bytes are written. */
static bool is_written_enough(const ptx_run *run, uint64_t offset)
{
    uint64_t before = run->access & ACCESS_MAY_BE_PADDING && run->size == 4 && offset % 8 == 4 ? 4 : 0;
    return is_written(run->span, offset - before, run->size + before, run->access & ACCESS_COMPUTED);
}

static void say_unwritten(const ptx_run *run, unsigned lane, uint64_t offset)
{
    uint32_t size = 0;
    uint64_t end = offset + run->size;
    while (offset + 1 < end && is_written(run->span, offset, 1, true))
        offset++;
    while (offset + size < end && !is_written(run->span, offset + size, 1, true))
        size++;
    say_access(run->warp, run->instruction, lane, run->span->space, address_in(run, offset), size, run->access,
               "that nothing has written, at");
}

static void check_written(const ptx_run *run)
{
    if (is_written(run->span, run->offset, (uint64_t)run->size * run->lane_count, true))
        return;
    ptx_machine *machine = run->warp->machine;
    for (unsigned i = 0; i < run->lane_count && !has_held_report(machine); i++) {
        uint64_t offset = run->offset + (uint64_t)i * run->size;
        if (is_written_enough(run, offset))
            continue;
        say_unwritten(run, run->lane + i, offset);
        machine->report->verdict = PTX_UNWRITTEN;
    }
}

static bool needs_written(const ptx_run *run)
{
    return run->span->written && (run->access & (ACCESS_READ | ACCESS_MAY_BE_UNWRITTEN)) == ACCESS_READ;
}

void cushim_ptx_check_run(const ptx_run *run)
{
    const ptx_span *span = run->span;
    if (span->space != SPACE_GLOBAL && span->space != SPACE_SHARED)
        return;
    if (run->access & ACCESS_RELEASE)
        cushim_ptx_order_fence(run->warp, 1u << run->lane, run->access & ACCESS_BLOCK_SCOPE ? SCOPE_BLOCK : SCOPE_GRID);
    if (run->access & ACCESS_STRONG)
        cushim_ptx_order_access(run->warp, run->lane, span->bytes + run->offset, run->size, run->access);
    cushim_ptx_check_race(run);
    if ((run->access & (ACCESS_READ | ACCESS_STRONG | ACCESS_LOCKSTEP)) == (ACCESS_READ | ACCESS_STRONG))
        run->warp->has_read_a_flag = true;
    if (needs_written(run))
        check_written(run);
    if (span->written && run->access & ACCESS_WRITE)
        mark_written(span, run->offset, (uint64_t)run->size * run->lane_count);
}

void cushim_ptx_check_reads(ptx_run *run, const uint32_t offsets[WARP_LANES], ptx_lanes lanes)
{
    uint64_t base = run->offset;
    while (lanes) {
        unsigned first = lowest_lane(lanes), last = first;
        uint32_t step = last + 1 < WARP_LANES && offsets[last + 1] == offsets[last] ? 0 : run->size;
        while (last + 1 < WARP_LANES && lanes >> (last + 1) & 1 && offsets[last + 1] == offsets[last] + step)
            last++;
        run->offset = base + offsets[first];
        run->lane = first;
        run->lane_count = step ? last - first + 1 : 1;
        cushim_ptx_check_run(run);
        /* Only two readers of a byte are remembered, so two of the lanes that read the same one stand for all. */
        run->lane = last;
        if (!step && last != first)
            cushim_ptx_check_run(run);
        lanes &= (ptx_lanes)(UINT64_C(0xfffffffe) << last);
    }
}

unsigned char *cushim_ptx_reach_with(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                                     uint64_t address, uint32_t size, unsigned access, const void *fresh)
{
    ptx_warp *warp = warp_of(rows);
    uint64_t offset;
    const ptx_span *span = find_span(warp, instruction, lane, space, address, &offset);
    if (address & (size - 1))
        refuse(warp, instruction, lane, space, address, size, access, PTX_MISALIGNED, "misaligned, at");
    if (!span || size > span->size - offset)
        refuse(warp, instruction, lane, space, address, size, access, PTX_BAD_ADDRESS, "out of bounds, at");
    if (access & ACCESS_WRITE && !span->writable)
        refuse(warp, instruction, lane, space, address, size, access, PTX_BAD_ADDRESS, "of read-only memory, at");
    if (warp->machine->order)
        cushim_ptx_check_run(&(ptx_run){warp, instruction, span, offset, lane, 1, size, access, fresh});
    if ((access & (ACCESS_READ | ACCESS_WRITE)) == ACCESS_WRITE && span->space != SPACE_LOCAL &&
        !warp->machine->changed)
        warp->machine->changed = !fresh || memcmp(span->bytes + offset, fresh, size) != 0;
    return span->bytes + offset + (size_t)lane * span->lane_stride;
}

unsigned char *cushim_ptx_reach(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                                uint64_t address, uint32_t size, unsigned access)
{
    return cushim_ptx_reach_with(rows, instruction, lane, space, address, size, access, NULL);
}
