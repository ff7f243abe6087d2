/* The checks of a strict launch: races, and reads of what nothing has written. */
#pragma once

#include "ptx/machine/state.h"

/** Accesses by lanes that follow each other, to addresses that follow each other. They are known to be in bounds. */
typedef struct {
    ptx_warp *warp;
    const ptx_instruction *instruction;
    const ptx_span *span;
    uint64_t offset;
    unsigned lane, lane_count;
    uint32_t size; /**< for each lane; a power of two */
    unsigned access;
    const unsigned char *fresh; /**< what is about to be written, or NULL if that is not known */
} ptx_run;

/* ---- race.c ---- */

void cushim_ptx_start_shadow(ptx_machine *machine);
void cushim_ptx_free_shadow(ptx_machine *machine);
void cushim_ptx_check_race(const ptx_run *run);
/** For memory that malloc has just given, whose earlier users have nothing to do with its next. */
void cushim_ptx_forget_accesses(ptx_machine *machine, uint64_t address, uint64_t size);

/* ---- checks.c ---- */

void cushim_ptx_check_run(const ptx_run *run);
/** Checks each of @p lanes, at its own offset in the span. The run's own offset and lanes are ignored. */
void cushim_ptx_check_reads(ptx_run *run, const uint32_t offsets[WARP_LANES], ptx_lanes lanes);

/** As cushim_ptx_reach, for a write whose bytes are known. */
unsigned char *cushim_ptx_reach_with(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                                     uint64_t address, uint32_t size, unsigned access, const void *fresh);

/** The address of a byte of a span, for cushim_ptx_say_place. */
static inline uint64_t address_in(const ptx_run *run, uint64_t offset)
{
    const ptx_block *owner = run->span->owner;
    bool is_remote = owner && owner != run->warp->block;
    return run->span->address + offset + (is_remote ? (owner->rank + 1) << SHARED_RANK_SHIFT : 0);
}

static inline const char *verb_of(unsigned access)
{
    if (access & ACCESS_IN_FLIGHT)
        return "starts a copy to";
    if ((access & (ACCESS_READ | ACCESS_WRITE)) == (ACCESS_READ | ACCESS_WRITE))
        return "updates";
    return access & ACCESS_WRITE ? "writes" : "reads";
}
