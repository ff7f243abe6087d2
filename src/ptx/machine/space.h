/* Finding the memory that an address lies in. */
#pragma once

#include "ptx/machine/state.h"

enum {
    WORKSPACE_BYTES = 64
};

const ptx_span *cushim_ptx_search_span(ptx_warp *warp, const ptx_instruction *instruction, unsigned lane,
                                       ptx_space space, uint64_t address, uint64_t *offset);

static inline uint32_t shared_tag(uint64_t address)
{
    return (uint32_t)address >> SHARED_TAG_SHIFT & (SHARED_TAGS - 1);
}

static inline uint32_t shared_offset(uint64_t address)
{
    return (uint32_t)address & ((1u << SHARED_TAG_SHIFT) - 1);
}

/** Gives the span, which lasts until the next call, and the address's offset in it. NULL if it lies in none. */
static CUSHIM_ALWAYS_INLINE const ptx_span *find_span(ptx_warp *warp, const ptx_instruction *instruction, unsigned lane,
                                                      ptx_space space, uint64_t address, uint64_t *offset)
{
    const ptx_span *span = &warp->machine->hints[instruction->site % SPAN_HINTS];
    if (space == SPACE_SHARED && (uint32_t)address >> SHARED_TAG_SHIFT < warp->machine->tag_count) {
        span = &warp->block->spans[shared_tag(address)];
        *offset = (uint32_t)address - span->address;
    } else {
        *offset = space <= SPACE_GLOBAL ? address - span->address : UINT64_MAX;
    }
    return CUSHIM_LIKELY(*offset < span->size)
               ? span
               : cushim_ptx_search_span(warp, instruction, lane, space, address, offset);
}

/** Adds where an address is to the report, to follow "at". */
void cushim_ptx_say_place(ptx_warp *warp, ptx_space space, uint64_t address);
