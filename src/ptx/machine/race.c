/*
 * Finding races. A cell remembers the last write to its bytes and two reads. Global memory starts with a cell for each
 * 128 bytes, which a warp's usual access fills exactly, and shared memory with one for each 4. A cell that an access
 * covers only in part is split into smaller ones.
 */
#include "ptx/machine/checks.h"

#include "ptx/machine/map.h"
#include "ptx/machine/order.h"
#include "ptx/machine/report.h"
#include "ptx/machine/space.h"

/* The sizes of cells, as powers of two. */
enum {
    LINE_SHIFT = 7,
    SECTOR_SHIFT = 5,
    WORD_SHIFT = 2,
    PAGE_SHIFT = 14
};

enum {
    /* Among a stamp's flags: several threads wrote this same value, so it does not matter which came first. */
    AGREED = ACCESS_RELEASE,
    /* Among them too: a thread has polled this atomic write, and so may be right to reset it with a plain one. */
    OBSERVED = ACCESS_MAY_BE_UNWRITTEN,
    KEPT_FLAGS = ACCESS_READ | ACCESS_WRITE | ACCESS_STRONG | ACCESS_BLOCK_SCOPE | ACCESS_SWAP | ACCESS_IN_FLIGHT |
                 ACCESS_VOLATILE | ACCESS_LOCKSTEP,
    SITE_BITS = 22
};

/* One access to a cell. Byte n of the cell belongs to the thread that is n >> shift after the stamp's own. */
typedef struct {
    uint64_t time_and_site; /* 0 if there has been none */
    uint32_t block_serial;
    unsigned thread : 13, shift : 3, access : 16;
} stamp;

typedef struct ptx_cell {
    stamp write, reads[2]; /* the first read is the latest, and the second the one most likely to race */
    struct ptx_cell *parts;
} cell;

struct ptx_shadow {
    ptx_map pages;
    struct {
        uint64_t number;
        cell *cells;
    } recent[8];
};

/* A run, and what each cell needs to know of it. Positions are global addresses, or offsets in shared memory. */
typedef struct {
    const ptx_run *run;
    uint64_t start, end;
    stamp stamp;
    uint64_t block_synced, cluster_synced;
    uint32_t cluster_serial, cluster_size;
} visit;

static uint64_t time_of(const stamp *access)
{
    return access->time_and_site >> SITE_BITS;
}

/* Whether a barrier has come since. Shared memory also holds the stamps of earlier blocks, which that covers too. */
static CUSHIM_ALWAYS_INLINE bool is_past(const visit *visit, const stamp *old)
{
    if (old->block_serial == visit->stamp.block_serial)
        return time_of(old) < visit->block_synced && !(old->access & ACCESS_IN_FLIGHT);
    return !old->time_and_site ||
           (time_of(old) < visit->cluster_synced && old->block_serial - visit->cluster_serial < visit->cluster_size);
}

static bool is_same_thread(const stamp *a, const stamp *b)
{
    return a->block_serial == b->block_serial && a->thread == b->thread && a->shift == b->shift;
}

static bool is_same_warp(const stamp *a, const stamp *b)
{
    return a->block_serial == b->block_serial && a->thread / WARP_LANES == b->thread / WARP_LANES;
}

static _Noreturn void report_race(const visit *visit, uint64_t position, const stamp *old, unsigned old_thread,
                                  unsigned lane)
{
    const ptx_run *run = visit->run;
    ptx_warp *warp = run->warp;
    ptx_machine *machine = warp->machine;
    *machine->report = (ptx_report){0};
    cushim_ptx_say(machine, "a race in %s memory: ", run->span->owner ? "shared" : "global");
    cushim_ptx_say_thread(machine, warp->block->serial, thread_of(warp, lane));
    cushim_ptx_say(machine, "%s ", verb_of(run->access));
    cushim_ptx_say_place(warp, run->span->space, address_in(run, run->offset + (position - visit->start)));
    cushim_ptx_say_site(machine, run->instruction->site, warp->running->frame);
    cushim_ptx_say(machine, "\n  while ");
    cushim_ptx_say_thread(machine, old->block_serial, old_thread);
    cushim_ptx_say(machine, "%s it", verb_of(old->access));
    cushim_ptx_say_site(machine, (uint32_t)old->time_and_site & ((1u << SITE_BITS) - 1), NULL);
    cushim_ptx_say(machine, "\n  %s",
                   old->access & ACCESS_IN_FLIGHT ? "Wait for the copy first."
                   : run->span->owner && old->block_serial != warp->block->serial
                       ? "Put a cluster.sync() between them, or use atomics."
                   : old->block_serial != warp->block->serial ? "Use atomics, or a fence and then an atomic flag."
                   : old_thread / WARP_LANES != warp->index   ? "Put a __syncthreads() between them, or use atomics."
                                                              : "Put a __syncwarp() between them, or use atomics.");
    cushim_ptx_stop(machine, PTX_RACE);
}

static bool may_overlap(const stamp *old, const stamp *later, const ptx_run *run)
{
    unsigned either = old->access | later->access;
    /* Code that counts on a warp's lanes running in step marks its arrays volatile, and has no flag. */
    if (either & ACCESS_LOCKSTEP && old->access & later->access & ACCESS_VOLATILE && run->span->owner &&
        !run->warp->has_read_a_flag)
        return false;
    if (old->access & later->access & ACCESS_STRONG)
        return !(either & ACCESS_BLOCK_SCOPE) || old->block_serial == later->block_serial;
    if (old->access & OBSERVED)
        return true;
    /* Only a thread that was among the writers of an agreed value is sure to read it. */
    if (!(later->access & ACCESS_WRITE))
        return old->access & ACCESS_SWAP || (old->access & AGREED && is_same_warp(old, later));
    return !(old->access & ACCESS_WRITE) && later->access & ACCESS_SWAP;
}

static bool changes_nothing(const visit *visit, uint64_t position, size_t size)
{
    const ptx_run *run = visit->run;
    uint64_t offset = position - visit->start;
    return run->fresh && memcmp(run->span->bytes + run->offset + offset, run->fresh + offset, size) == 0;
}

/* Returns only if there is no race, or a harmless one: two writes of the same value, for which it gives true. */
static CUSHIM_NOINLINE bool compare(const visit *visit, uint64_t position, unsigned shift, const stamp *old,
                                    const stamp *later)
{
    const ptx_warp *warp = visit->run->warp;
    bool is_left_over = visit->run->span->owner && old->block_serial - visit->cluster_serial >= visit->cluster_size;
    if (is_left_over || may_overlap(old, later, visit->run))
        return false;
    bool agreed = false;
    unsigned step = 1u << (old->shift < later->shift ? old->shift : later->shift);
    for (unsigned byte = 0; byte < 1u << shift; byte += step) {
        unsigned old_thread = old->thread + (byte >> old->shift), thread = later->thread + (byte >> later->shift);
        unsigned lane = thread % WARP_LANES;
        if (old->access & ACCESS_IN_FLIGHT) {
            if (later->access & ACCESS_WRITE)
                continue;
        } else if (cushim_ptx_comes_before(old->block_serial, old_thread, time_of(old), warp, lane)) {
            continue;
        }
        if (old->access & ACCESS_READ || !changes_nothing(visit, position + byte, step))
            report_race(visit, position + byte, old, old_thread, lane);
        agreed = true;
    }
    return agreed;
}

static CUSHIM_ALWAYS_INLINE bool check(const visit *visit, uint64_t position, unsigned shift, const stamp *old,
                                       const stamp *later)
{
    if (is_past(visit, old) || (is_same_thread(old, later) && !(old->access & ACCESS_IN_FLIGHT)))
        return false;
    return compare(visit, position, shift, old, later);
}

/* The further off a thread is, the less synchronisation it is likely to have with the one that writes next. */
static CUSHIM_ALWAYS_INLINE int distance(const visit *visit, const stamp *old, const stamp *later)
{
    if (is_past(visit, old) || is_same_thread(old, later))
        return 0;
    if (old->block_serial != later->block_serial)
        return visit->run->span->owner && time_of(old) < visit->cluster_synced ? 0 : 3;
    return is_same_warp(old, later) ? 1 : 2;
}

static CUSHIM_ALWAYS_INLINE void remember_read(const visit *visit, cell *whole, stamp later)
{
    int last = distance(visit, &whole->reads[0], &later);
    if (last && last >= distance(visit, &whole->reads[1], &later))
        whole->reads[1] = whole->reads[0];
    whole->reads[0] = later;
}

static CUSHIM_ALWAYS_INLINE void update(const visit *visit, cell *whole, uint64_t position, unsigned shift)
{
    stamp later = visit->stamp;
    later.thread += (uint16_t)((position - visit->start) >> later.shift);
    later.shift = later.shift < shift ? later.shift : (uint8_t)shift;
    bool agreed = check(visit, position, shift, &whole->write, &later);
    if (!(later.access & ACCESS_WRITE)) {
        if (later.access & whole->write.access & ACCESS_STRONG)
            whole->write.access |= OBSERVED;
        remember_read(visit, whole, later);
        return;
    }
    for (int i = 0; i < 2 && !agreed; i++)
        check(visit, position, shift, &whole->reads[i], &later);
    /* Atomics do not race with each other, so the next must still be compared with the plain write before them all. */
    if (later.access & ACCESS_STRONG && !agreed &&
        (whole->write.access & (ACCESS_WRITE | ACCESS_STRONG | AGREED)) == ACCESS_WRITE)
        whole->reads[1] = whole->write;
    later.access |= agreed ? AGREED : 0;
    whole->write = later;
}

static unsigned part_shift(unsigned shift)
{
    return shift == LINE_SHIFT ? SECTOR_SHIFT : shift == SECTOR_SHIFT ? WORD_SHIFT : 0;
}

static stamp part_of(stamp whole, unsigned byte, unsigned shift)
{
    whole.thread += (uint16_t)(byte >> whole.shift);
    whole.shift = whole.shift < shift ? whole.shift : (uint8_t)shift;
    return whole;
}

static void split(ptx_machine *machine, cell *whole, unsigned shift)
{
    unsigned finer = part_shift(shift), count = 1u << (shift - finer);
    whole->parts = cushim_ptx_allocate(machine, count * sizeof *whole->parts);
    for (unsigned i = 0; i < count; i++)
        whole->parts[i] =
            (cell){part_of(whole->write, i << finer, finer),
                   {part_of(whole->reads[0], i << finer, finer), part_of(whole->reads[1], i << finer, finer)},
                   NULL};
}

static cell *line_at(ptx_machine *machine, uint64_t address)
{
    struct ptx_shadow *shadow = machine->shadow;
    uint64_t number = address >> PAGE_SHIFT;
    size_t slot = scramble(number) % COUNT_OF(shadow->recent);
    if (shadow->recent[slot].number != number || !shadow->recent[slot].cells) {
        uint64_t *page = cushim_ptx_map_at(&shadow->pages, number, 0);
        if (!page)
            cushim_ptx_stop_for_memory(machine);
        if (!*page)
            *page = (uintptr_t)cushim_ptx_allocate(machine, sizeof(cell) << (PAGE_SHIFT - LINE_SHIFT));
        shadow->recent[slot].number = number;
        shadow->recent[slot].cells = (cell *)(uintptr_t)*page;
    }
    return &shadow->recent[slot].cells[(address & ((1u << PAGE_SHIFT) - 1)) >> LINE_SHIFT];
}

/* The usual read of shared memory: a word for each lane, written before a barrier. Gives where that stops being so. */
static CUSHIM_ALWAYS_INLINE uint64_t read_settled_words(const visit visit, cell *cells)
{
    uint64_t word = visit.start >> WORD_SHIFT;
    for (stamp later = visit.stamp; word < visit.end >> WORD_SHIFT; word++, later.thread++) {
        if (cells[word].parts || !is_past(&visit, &cells[word].write))
            break;
        remember_read(&visit, &cells[word], later);
    }
    return word << WORD_SHIFT;
}

void cushim_ptx_check_race(const ptx_run *run)
{
    ptx_machine *machine = run->warp->machine;
    const ptx_block *block = run->warp->block;
    ptx_block *owner = run->span->owner;
    uint64_t start = (owner ? run->span->first_bit : run->span->address) + run->offset;
    /* A stamp has no room for the calls that led to it, so it keeps only the user's line. */
    const ptx_frame *frame = run->warp->running->frame;
    uint32_t site = users_site(machine, run->instruction->site, &frame);
    visit visit = {.run = run,
                   .start = start,
                   .end = start + (uint64_t)run->size * run->lane_count,
                   .stamp = {machine->order->time << SITE_BITS | site, block->serial,
                             (uint16_t)thread_of(run->warp, run->lane), (uint8_t)cushim_trailing_zeros(run->size),
                             run->access & KEPT_FLAGS},
                   .block_synced = block->order->synced,
                   .cluster_synced = block->cluster->synced,
                   .cluster_serial = block->serial - block->rank,
                   .cluster_size = machine->cluster_size};
    if (owner && !owner->cells)
        owner->cells = cushim_ptx_allocate(machine, (machine->shared_bytes / 4 + 1) * sizeof(cell));

    bool reads_words = owner && run->size == 1 << WORD_SHIFT && !(run->access & (ACCESS_WRITE | ACCESS_STRONG));
    for (uint64_t position = reads_words ? read_settled_words(visit, owner->cells) : start; position < visit.end;) {
        unsigned shift = owner ? WORD_SHIFT : LINE_SHIFT;
        cell *found = owner ? &owner->cells[position >> WORD_SHIFT] : line_at(machine, position);
        while (found->parts || position & ((1u << shift) - 1) || visit.end - position < 1u << shift) {
            if (!found->parts)
                split(machine, found, shift);
            found = &found->parts[(position & ((1u << shift) - 1)) >> part_shift(shift)];
            shift = part_shift(shift);
        }
        update(&visit, found, position, shift);
        position += 1u << shift;
    }
}

void cushim_ptx_forget_accesses(ptx_machine *machine, uint64_t address, uint64_t size)
{
    for (uint64_t line = address >> LINE_SHIFT; line << LINE_SHIFT < address + size; line++) {
        /* Its parts are kept for their next use, or a loop of malloc and free would take ever more memory. */
        cell *whole = line_at(machine, line << LINE_SHIFT);
        for (unsigned byte = 0; byte < 1u << LINE_SHIFT;) {
            cell *found = whole;
            unsigned shift = LINE_SHIFT;
            for (; found->parts; shift = part_shift(shift))
                found = &found->parts[(byte & ((1u << shift) - 1)) >> part_shift(shift)];
            *found = (cell){0};
            byte += 1u << shift;
        }
    }
}

void cushim_ptx_start_shadow(ptx_machine *machine)
{
    machine->shadow = cushim_ptx_allocate(machine, sizeof *machine->shadow);
}

void cushim_ptx_free_shadow(ptx_machine *machine)
{
    if (machine->shadow)
        cushim_ptx_map_free(&machine->shadow->pages);
}
