/*
 * Which accesses a launch's synchronisation has put in order. Only a strict launch keeps this.
 *
 * The launch has one clock, which ticks at each barrier and fence. A barrier orders all that its threads did before it.
 * A flag or a lock orders an access if the thread that made it has fenced since, and the other thread has read an
 * atomic location that was written later still. That is weaker than a vector clock, since it forgets which location was
 * meant. So it can miss a race but invents none, and its cost does not grow with the number of threads.
 */
#pragma once

#include "ptx/machine/state.h"

typedef enum {
    SCOPE_BLOCK,
    SCOPE_GRID,
    SCOPES
} ptx_scope_kind;

/** What a thread has learnt from others, and what its own fences let it pass on. */
typedef struct {
    uint64_t known[SCOPES], offered[SCOPES];
} ptx_clocks;

typedef struct {
    uint64_t synced;             /**< the last time that all its lanes met */
    uint64_t (*met)[WARP_LANES]; /**< the same for each two lanes; NULL until only some have */
    uint64_t seen[MAX_WARPS];    /**< for each warp, the time up to which barriers of some warps have ordered it */
    ptx_clocks clocks[WARP_LANES];
    uint64_t fenced[WARP_LANES]; /**< a lane's accesses before this time can be passed on within the block */
} ptx_warp_order;

typedef struct ptx_block_order {
    uint64_t synced;
    bool has_clocks;         /**< until then, all that follows is zero but for the warps' own times */
    ptx_clocks shared, peak; /**< what all its threads have, and what any has */
    ptx_warp_order warps[];
} ptx_block_order;

enum {
    ORDER_LOCATIONS = 4096,
    ORDER_BLOCKS = 1024
};

typedef struct ptx_order {
    uint64_t time;
    uint64_t (*locations)[SCOPES]; /**< by a hash of the address; NULL until one carries anything */
    struct ptx_fences **fences;    /**< by a block's serial; NULL until a thread fences for the grid */
} ptx_order;

void cushim_ptx_order_start(ptx_machine *machine, ptx_cluster *cluster);

void cushim_ptx_order_lanes(ptx_warp *warp, ptx_lanes lanes);
void cushim_ptx_order_block(ptx_machine *machine, ptx_block *block);
void cushim_ptx_order_cluster(ptx_machine *machine, ptx_cluster *cluster);
/** These two are for a barrier that only some warps may wait at. */
void cushim_ptx_order_arrival(ptx_warp *warp);
void cushim_ptx_order_warps(ptx_machine *machine, ptx_block *block, uint32_t arrived, uint32_t waiting);

void cushim_ptx_order_fence(ptx_warp *warp, ptx_lanes lanes, ptx_scope_kind scope);
/** For an atomic or volatile access to @p bytes. */
void cushim_ptx_order_access(ptx_warp *warp, unsigned lane, const void *bytes, uint32_t size, unsigned access);

/** Whether what a thread did at @p time comes before all that a lane does now. */
bool cushim_ptx_comes_before(uint32_t block_serial, unsigned thread, uint64_t time, const ptx_warp *warp,
                             unsigned lane);
