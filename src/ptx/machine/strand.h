/* Splitting, stopping and waking the lanes of a warp. Handlers that call these have FLOW_CONTROL. */
#pragma once

#include "ptx/machine/state.h"

/* ---- strand.c ---- */

/** Takes lanes out of the running strand, and gives a ready strand of just those. */
ptx_strand *cushim_ptx_detach(ptx_warp *warp, ptx_lanes lanes);

/** The lowest of @p lanes, and all others that have the same value in @p operand. */
ptx_lanes cushim_ptx_lanes_alike(const ptx_rows *rows, ptx_operand operand, ptx_lanes lanes);

/** Makes ready each strand that is in this state and awaits this. */
void cushim_ptx_wake(ptx_warp *warp, ptx_strand_state state, uint32_t awaited);

/** Zeroed the first time, and then as its last call left it. */
ptx_frame *cushim_ptx_take_frame(ptx_machine *machine, const ptx_function *function);
/** Notes that lanes have left a frame that a call made. */
void cushim_ptx_leave_frame(ptx_machine *machine, ptx_frame *frame, ptx_lanes lanes);

static inline ptx_rows rows_of(const ptx_warp *warp, const ptx_strand *strand)
{
    return (ptx_rows){{strand->frame->registers, warp->machine->constants}};
}

static inline unsigned char *local_of(const ptx_frame *frame, unsigned lane)
{
    return frame->local + (size_t)lane * frame->function->local_bytes;
}

/** These copy operand 0 from or to local memory. Operand 1 is an offset, and the mode a size, negated to extend a sign.
 */
ptx_handler cushim_ptx_load_slot, cushim_ptx_store_slot;

/* ---- meeting.c ---- */

/**
 * Runs the instruction's action once the lanes of its mask have met, even if they come by different paths. The mask is
 * the last operand. Of the others, the first two are outputs.
 */
ptx_handler cushim_ptx_meet;
ptx_handler cushim_ptx_converge;
/** Lets go the strands that waited for lanes which have ended. */
void cushim_ptx_settle_meetings(ptx_warp *warp);

/* ---- barrier.c ---- */

typedef enum {
    BARRIER_SYNC,
    BARRIER_ARRIVE,
    BARRIER_COUNT,
    BARRIER_ALL,
    BARRIER_ANY
} ptx_barrier_kind;

/** The mode is the kind. The operands are the barrier and the count, and for a reduction its output and its vote. */
ptx_handler cushim_ptx_barrier;
ptx_handler cushim_ptx_cluster_arrive, cushim_ptx_cluster_wait;
/** Ends the lanes, and lets go all that waited only for them. */
ptx_handler cushim_ptx_exit;
