#include "ptx/machine/strand.h"

#include "ptx/machine/report.h"

ptx_strand *cushim_ptx_detach(ptx_warp *warp, ptx_lanes lanes)
{
    ptx_strand *running = warp->running;
    warp->reshuffled = true;
    if (lanes == running->lanes)
        return running;
    running->lanes &= ~lanes;
    ptx_strand *strand = &warp->strands[warp->strand_count++];
    *strand = (ptx_strand){.next = running->next, .frame = running->frame, .lanes = lanes};
    return strand;
}

ptx_lanes cushim_ptx_lanes_alike(const ptx_rows *rows, ptx_operand operand, ptx_lanes lanes)
{
    uint64_t value = lane_of(rows, operand, lowest_lane(lanes));
    ptx_lanes alike = lanes;
    EACH_LANE_IN (lane, operand & OPERAND_CONSTANT ? 0 : lanes)
        alike &= ~((ptx_lanes)(lane_of(rows, operand, lane) != value) << lane);
    return alike;
}

void cushim_ptx_wake(ptx_warp *warp, ptx_strand_state state, uint32_t awaited)
{
    for (ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        if (strand->state == state && strand->awaited == awaited) {
            strand->state = STRAND_READY;
            warp->block->runnable |= 1u << warp->index;
        }
    }
    warp->reshuffled = true;
}

ptx_frame *cushim_ptx_take_frame(ptx_machine *machine, const ptx_function *function)
{
    ptx_frame *frame = machine->spare_frames[function->index];
    if (frame) {
        machine->spare_frames[function->index] = frame->caller;
        return frame;
    }
    frame = cushim_ptx_allocate(machine, sizeof *frame);
    frame->function = function;
    frame->registers = cushim_ptx_allocate(machine, function->register_bytes);
    frame->local = cushim_ptx_allocate(machine, (size_t)WARP_LANES * function->local_bytes);
    return frame;
}

void cushim_ptx_leave_frame(ptx_machine *machine, ptx_frame *frame, ptx_lanes lanes)
{
    frame->lanes &= ~lanes;
    if (!frame->lanes) {
        frame->caller = machine->spare_frames[frame->function->index];
        machine->spare_frames[frame->function->index] = frame;
    }
}

void cushim_ptx_load_slot(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_frame *frame = warp_of(rows)->running->frame;
    bool is_signed = (int32_t)instruction->mode < 0;
    uint32_t size = is_signed ? -instruction->mode : instruction->mode;
    uint64_t sign = UINT64_C(1) << (8 * size - 1), mask = sign | (sign - 1);
    sign = is_signed ? sign : 0;
    EACH_LANE_IN (lane, lanes) {
        /* Eight bytes can always be read, since local memory has that many to spare at its end. */
        uint64_t value;
        memcpy(&value, local_of(frame, lane) + instruction->operands[1], sizeof value);
        set_lane(rows, instruction->operands[0], lane, ((value & mask) ^ sign) - sign);
    }
}

void cushim_ptx_store_slot(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_frame *frame = warp_of(rows)->running->frame;
    EACH_LANE_IN (lane, lanes) {
        uint64_t value = lane_of(rows, instruction->operands[0], lane);
        copy_bytes(local_of(frame, lane) + instruction->operands[1], &value, instruction->mode);
    }
}
