/* Instructions that the lanes of a warp run together. */
#include "ptx/machine/strand.h"

#include <inttypes.h>

#include "ptx/machine/order.h"

enum {
    MAX_OPERANDS = 6,
    OUTPUTS = 2
};

static bool is_in_meeting(const ptx_strand *strand, const ptx_strand *host)
{
    if (strand->state != host->state || strand->awaited != host->awaited)
        return false;
    if (host->state == STRAND_CONVERGING)
        return strand->next == host->next && strand->frame == host->frame;
    return strand->next[-1].action == host->next[-1].action && strand->next[-1].mode == host->next[-1].mode;
}

/* Each strand has its own registers, so their operands are gathered into one set of rows, and the results dealt back.
 */
static void act_together(ptx_warp *warp, ptx_strand *const *members, size_t count, ptx_lanes lanes)
{
    uint64_t values[MAX_OPERANDS][WARP_LANES] = {0};
    ptx_operand operands[MAX_OPERANDS];
    ptx_rows common = {{(unsigned char *)values, NULL}};
    ptx_instruction joint = members[0]->next[-1];
    for (unsigned i = 0; i < joint.operand_count; i++)
        operands[i] = i * (ptx_operand)sizeof values[0] | (joint.operands[i] & (OPERAND_WIDE | OPERAND_PREDICATE));
    joint.operands = operands;

    for (size_t member = 0; member < count; member++) {
        ptx_rows rows = rows_of(warp, members[member]);
        for (unsigned i = OUTPUTS; i < joint.operand_count; i++) {
            EACH_LANE_IN (lane, members[member]->lanes)
                set_lane(&common, operands[i], lane, lane_of(&rows, members[member]->next[-1].operands[i], lane));
        }
    }
    joint.action(&common, &joint, lanes);
    for (size_t member = 0; member < count; member++) {
        ptx_rows rows = rows_of(warp, members[member]);
        for (unsigned i = 0; i < OUTPUTS && i < joint.operand_count; i++) {
            EACH_LANE_IN (lane, members[member]->lanes)
                set_lane(&rows, members[member]->next[-1].operands[i], lane, lane_of(&common, operands[i], lane));
        }
    }
}

static void settle(ptx_warp *warp, const ptx_strand *host)
{
    ptx_strand *members[WARP_LANES];
    size_t count = 0;
    ptx_lanes lanes = 0;
    for (ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        if (is_in_meeting(strand, host)) {
            members[count++] = strand;
            lanes |= strand->lanes;
        }
    }
    if (!count || host->awaited & warp->live & ~lanes)
        return;
    if (host->state == STRAND_MEETING && host->next[-1].action)
        act_together(warp, members, count, lanes);
    if (warp->machine->order)
        cushim_ptx_order_lanes(warp, lanes);
    while (count)
        members[--count]->state = STRAND_READY;
}

void cushim_ptx_settle_meetings(ptx_warp *warp)
{
    for (const ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        if (strand->state == STRAND_MEETING || strand->state == STRAND_CONVERGING)
            settle(warp, strand);
    }
}

static void wait_for(ptx_warp *warp, ptx_lanes lanes, ptx_strand_state state, ptx_lanes awaited)
{
    ptx_strand *strand = cushim_ptx_detach(warp, lanes);
    strand->state = state;
    strand->awaited = awaited;
    settle(warp, strand);
}

/* Hardware keeps the lanes of a shuffle or a vote in step, and right programs rely on that, so these order memory too.
 */
static void check_and_order(ptx_warp *warp, const ptx_instruction *instruction, ptx_operand mask, ptx_lanes lanes,
                            bool all_here)
{
    for (ptx_lanes alike; lanes; lanes &= ~alike) {
        ptx_lanes named = (ptx_lanes)lane_of(&warp->rows, mask, lowest_lane(lanes));
        alike = cushim_ptx_lanes_alike(&warp->rows, mask, lanes);
        if (alike & ~named)
            cushim_ptx_fault(&warp->rows, instruction, lowest_lane(alike & ~named), PTX_BAD_MASK,
                             "is lane %u, which its own mask 0x%08" PRIx32 " leaves out", lowest_lane(alike & ~named),
                             named);
        if (all_here)
            cushim_ptx_order_lanes(warp, alike);
    }
}

void cushim_ptx_meet(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    ptx_operand mask = instruction->operands[instruction->operand_count - 1];
    const uint32_t *masks = row_of(rows, mask);
    ptx_lanes absent = warp->live & ~lanes, named = 0;
    EACH_LANE_IN (lane, absent ? lanes : 0)
        named |= masks[lane];
    if (warp->machine->order)
        check_and_order(warp, instruction, mask, lanes, !(named & absent));
    if (!(named & absent)) {
        if (instruction->action)
            instruction->action(rows, instruction, lanes);
        return;
    }
    for (ptx_lanes alike; lanes; lanes &= ~alike) {
        alike = cushim_ptx_lanes_alike(rows, mask, lanes);
        wait_for(warp, alike, STRAND_MEETING, masks[lowest_lane(lanes)]);
    }
}

void cushim_ptx_converge(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    ptx_warp *warp = warp_of(rows);
    if (warp->live & ~lanes)
        wait_for(warp, lanes, STRAND_CONVERGING, ALL_LANES);
    else if (warp->machine->order)
        cushim_ptx_order_lanes(warp, lanes);
}
