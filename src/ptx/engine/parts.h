/* The parts of running a launch. */
#pragma once

#include "ptx/machine/state.h"

/* ---- setup.c ---- */

/** Works out the launch's shape, and fills in its constants. */
void cushim_ptx_set_up(ptx_machine *machine);
ptx_cluster *cushim_ptx_new_cluster(ptx_machine *machine);
/** Makes a new cluster, or one that has ended, into this one of the grid. */
void cushim_ptx_start_cluster(ptx_machine *machine, ptx_cluster *cluster, uint64_t number);

/* ---- turn.c ---- */

/** Runs a warp until each of its lanes has ended, waits, or has had its share of time. True if any has had that. */
bool cushim_ptx_take_turn(ptx_warp *warp);
/** Warps that all come back to the same state, while memory stays as it is, will never do anything else. */
void cushim_ptx_compare_state(ptx_warp *warp);

/* ---- deadlock.c ---- */

/** Ends the launch with a report of where the cluster's threads wait. */
_Noreturn void cushim_ptx_report_deadlock(ptx_machine *machine, const ptx_cluster *cluster, bool has_unstarted_blocks);
