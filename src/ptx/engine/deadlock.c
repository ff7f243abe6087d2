#include "ptx/engine/parts.h"

#include <inttypes.h>

#include "ptx/machine/report.h"

enum {
    MAX_PLACES_SHOWN = 4
};

/* A strand that rests has just taken its loop's branch, and any other has just run what it waits at. */
static const ptx_instruction *place_of(const ptx_strand *strand)
{
    return strand->state <= STRAND_RESTING ? strand->next : strand->next - 1;
}

static void say_wait(ptx_machine *machine, const ptx_warp *warp, const ptx_strand *strand)
{
    cushim_ptx_say(machine, "\n  ");
    cushim_ptx_say_thread(machine, warp->block->serial, thread_of(warp, lowest_lane(strand->lanes)));
    switch (strand->state) {
    case STRAND_MEETING:
        cushim_ptx_say(machine, "waits for the other lanes of mask 0x%08" PRIx32, strand->awaited);
        break;
    case STRAND_CONVERGING:
        cushim_ptx_say(machine, "waits for the rest of its warp");
        break;
    case STRAND_ARRIVING:
    case STRAND_AT_BARRIER:
        cushim_ptx_say(machine, "waits at barrier %" PRIu32, strand->awaited);
        break;
    case STRAND_AT_CLUSTER_BARRIER:
        cushim_ptx_say(machine, "waits at its cluster's barrier");
        break;
    default:
        cushim_ptx_say(machine, "spins in a loop");
    }
    cushim_ptx_say_site(machine, place_of(strand)->site, strand->frame);
}

void cushim_ptx_report_deadlock(ptx_machine *machine, const ptx_cluster *cluster, bool has_unstarted_blocks)
{
    const ptx_instruction *shown[MAX_PLACES_SHOWN];
    size_t count = 0;
    cushim_ptx_say(machine, "a deadlock: no thread can go on");
    for (uint32_t i = 0; i < machine->cluster_size * machine->warp_count; i++) {
        const ptx_warp *warp = &cluster->blocks[i / machine->warp_count].warps[i % machine->warp_count];
        for (const ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
            size_t same = 0;
            while (same < count && shown[same] != place_of(strand))
                same++;
            if (same == count && count < MAX_PLACES_SHOWN) {
                shown[count++] = place_of(strand);
                say_wait(machine, warp, strand);
            }
        }
    }
    if (machine->polled_address) {
        char place[400] = "";
        machine->host->describe(machine->host->data, machine->polled_address, place, sizeof place);
        cushim_ptx_say(machine, "\n  Nothing changes what a thread polls, at %s.", place);
    }
    if (has_unstarted_blocks)
        cushim_ptx_say(machine, "\n  The GPU is full, so the grid's other blocks cannot start. Do not wait for them.");
    cushim_ptx_stop(machine, PTX_DEADLOCK);
}
