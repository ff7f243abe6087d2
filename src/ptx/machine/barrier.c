/* The barriers of a block and of a cluster. A thread that has ended counts as having arrived. */
#include "ptx/machine/strand.h"

#include "ptx/machine/order.h"

enum {
    NUMBER,
    COUNT,
    OUTPUT,
    VOTE
};

static void give_results(ptx_warp *warp, uint32_t number, const ptx_barrier *barrier)
{
    for (ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        if (strand->state != STRAND_AT_BARRIER || strand->awaited != number || strand->next[-1].mode < BARRIER_COUNT)
            continue;
        const ptx_instruction *instruction = strand->next - 1;
        ptx_rows rows = rows_of(warp, strand);
        EACH_LANE_IN (lane, strand->lanes)
            set_lane(&rows, instruction->operands[OUTPUT], lane,
                     instruction->mode == BARRIER_ALL ? barrier->ayes == barrier->voters : barrier->ayes);
    }
}

static void open_if_complete(ptx_machine *machine, ptx_block *block, uint32_t number)
{
    ptx_barrier *barrier = &block->barriers[number];
    bool has_all = !(block->live_warps & ~barrier->waiting);
    if (barrier->expected ? (uint32_t)cushim_count_ones(barrier->arrived) < barrier->expected
                          : block->live_warps & ~barrier->arrived) {
        /* If warps that it counted on have ended, the rest are let go. */
        bool some_ended = (uint32_t)cushim_count_ones(block->live_warps) < machine->warp_count;
        if (!has_all || !some_ended)
            return;
    }
    if (machine->order && has_all && (!barrier->expected || barrier->expected >= machine->warp_count))
        cushim_ptx_order_block(machine, block);
    else if (machine->order)
        cushim_ptx_order_warps(machine, block, barrier->arrived, barrier->waiting);
    EACH_LANE_IN (index, barrier->waiting) {
        if (barrier->voters)
            give_results(&block->warps[index], number, barrier);
        cushim_ptx_wake(&block->warps[index], STRAND_AT_BARRIER, number);
    }
    *barrier = (ptx_barrier){0};
    block->barriers_in_use &= ~(1u << number);
}

/* A barrier counts warps. One arrives when all its lanes have, by whatever paths. */
static void arrive_if_gathered(ptx_warp *warp, uint32_t number)
{
    ptx_strand *end = warp->strands + warp->strand_count;
    for (const ptx_strand *strand = warp->strands; strand < end; strand++) {
        if (strand->lanes && (strand->state != STRAND_ARRIVING || strand->awaited != number))
            return;
    }
    ptx_block *block = warp->block;
    ptx_barrier *barrier = &block->barriers[number];
    for (ptx_strand *strand = warp->strands; strand < end; strand++) {
        if (!strand->lanes)
            continue;
        const ptx_instruction *instruction = strand->next - 1;
        ptx_rows rows = rows_of(warp, strand);
        barrier->expected = (uint32_t)lane_of(&rows, instruction->operands[COUNT], lowest_lane(strand->lanes)) / 32;
        if (instruction->mode >= BARRIER_COUNT) {
            barrier->voters += (uint32_t)cushim_count_ones(strand->lanes);
            barrier->ayes +=
                (uint32_t)cushim_count_ones(strand->lanes & predicate_of(&rows, instruction->operands[VOTE]));
        }
        strand->state = instruction->mode == BARRIER_ARRIVE ? STRAND_READY : STRAND_AT_BARRIER;
        barrier->waiting |= instruction->mode == BARRIER_ARRIVE ? 0 : 1u << warp->index;
    }
    barrier->arrived |= 1u << warp->index;
    block->barriers_in_use |= 1u << number;
    if (warp->machine->order && (barrier->expected || !(barrier->waiting >> warp->index & 1)))
        cushim_ptx_order_arrival(warp);
    if (barrier->expected || !(block->live_warps & ~barrier->arrived))
        open_if_complete(warp->machine, block, number);
}

void cushim_ptx_barrier(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    unsigned lane = lowest_lane(lanes);
    uint32_t number = (uint32_t)lane_of(rows, instruction->operands[NUMBER], lane);
    uint32_t count = (uint32_t)lane_of(rows, instruction->operands[COUNT], lane);
    if (number >= BARRIERS || count % WARP_LANES)
        cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION,
                         "uses barrier %u for %u threads, but there are 16 barriers, and they count whole warps",
                         number, count);
    ptx_strand *strand = cushim_ptx_detach(warp, lanes);
    strand->state = STRAND_ARRIVING;
    strand->awaited = number;
    arrive_if_gathered(warp, number);
}

static void count_off(ptx_warp *warp, ptx_lanes lanes)
{
    ptx_machine *machine = warp->machine;
    ptx_cluster *cluster = warp->block->cluster;
    cluster->awaited_threads -= (uint32_t)cushim_count_ones(lanes & ~warp->at_cluster_barrier);
    warp->at_cluster_barrier |= lanes;
    if (cluster->awaited_threads || !cluster->live_threads)
        return;
    cluster->awaited_threads = cluster->live_threads;
    if (machine->order)
        cushim_ptx_order_cluster(machine, cluster);
    for (ptx_block *block = cluster->blocks; block < cluster->blocks + machine->cluster_size; block++) {
        EACH_LANE_IN (index, block->live_warps) {
            block->warps[index].at_cluster_barrier = 0;
            cushim_ptx_wake(&block->warps[index], STRAND_AT_CLUSTER_BARRIER, 0);
        }
    }
}

void cushim_ptx_cluster_arrive(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    count_off(warp_of(rows), lanes);
}

void cushim_ptx_cluster_wait(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    ptx_warp *warp = warp_of(rows);
    if (!(lanes & warp->at_cluster_barrier))
        return;
    ptx_strand *strand = cushim_ptx_detach(warp, lanes & warp->at_cluster_barrier);
    strand->state = STRAND_AT_CLUSTER_BARRIER;
    strand->awaited = 0;
}

void cushim_ptx_exit(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    ptx_warp *warp = warp_of(rows);
    ptx_block *block = warp->block;
    for (ptx_frame *frame = warp->running->frame, *caller; frame->call; frame = caller) {
        caller = frame->caller;
        cushim_ptx_leave_frame(warp->machine, frame, lanes);
    }
    warp->running->lanes &= ~lanes;
    warp->live &= ~lanes;
    warp->reshuffled = warp->machine->changed = true;
    if (warp->live) {
        cushim_ptx_settle_meetings(warp);
        for (uint32_t i = 0; i < warp->strand_count; i++) {
            if (warp->strands[i].state == STRAND_ARRIVING)
                arrive_if_gathered(warp, warp->strands[i].awaited);
        }
    } else {
        block->live_warps &= ~(1u << warp->index);
        EACH_LANE_IN (number, block->barriers_in_use)
            open_if_complete(warp->machine, block, number);
    }
    block->cluster->live_threads -= (uint32_t)cushim_count_ones(lanes);
    count_off(warp, lanes);
}
