/* A warp's turn: choosing which of its strands runs, and running it. */
#include "ptx/engine/parts.h"

#include "ptx/machine/map.h"
#include "ptx/machine/strand.h"

enum {
    /* A turn lasts this many loops and calls. Ending one can split a warp for good, so that should be rare. */
    CREDIT = 1 << 20,
    SHORT_CREDIT = 256,
    POLL_COST = CREDIT / 256,
    EFFORT_OF_A_RUN = 16 /* where one lane's poll counts as 1 */
};

static int32_t credit_for(const ptx_machine *machine)
{
    return machine->launch->turn_limit || machine->suspect || machine->has_spun ? SHORT_CREDIT : CREDIT;
}

/* Deeper calls go first, and then lower addresses. So lanes that are behind catch up with those ahead. */
static bool runs_before(const ptx_strand *a, const ptx_strand *b)
{
    return a->frame == b->frame ? a->next < b->next : a->frame->depth > b->frame->depth;
}

/* Joins the strands that have come together. Gives the one to run, and the place where it would catch up with another.
 */
static ptx_strand *choose(ptx_warp *warp, const ptx_instruction **stop)
{
    ptx_strand *best = NULL;
    uint32_t count = 0;
    *stop = NULL;
    for (uint32_t i = 0; i < warp->strand_count; i++) {
        ptx_strand *strand = &warp->strands[i];
        bool is_ready = strand->state == STRAND_READY, shares_frame = best && best->frame == strand->frame;
        if (!strand->lanes)
            continue;
        if (is_ready && shares_frame && best->next == strand->next) {
            best->lanes |= strand->lanes;
            continue;
        }
        if (count++ != i)
            strand = memcpy(&warp->strands[count - 1], strand, sizeof *strand);
        if (!is_ready)
            continue;
        if (!best || runs_before(strand, best)) {
            *stop = shares_frame ? best->next : NULL;
            best = strand;
        } else if (shares_frame && (!*stop || strand->next < *stop)) {
            *stop = strand->next;
        }
    }
    warp->strand_count = count;
    return best;
}

static uint64_t digest_of(uint64_t digest, const unsigned char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + done, sizeof word);
        digest = scramble(digest + word);
    }
    return digest;
}

void cushim_ptx_compare_state(ptx_warp *warp)
{
    uint64_t digest = 0;
    for (const ptx_strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        digest = scramble(digest + (uintptr_t)strand->next) + strand->lanes;
        for (const ptx_frame *frame = strand->frame; frame; frame = frame->caller) {
            digest = digest_of(digest, frame->registers, frame->function->register_bytes);
            digest = digest_of(digest, frame->local, (size_t)WARP_LANES * frame->function->local_bytes);
        }
    }
    warp->machine->varied |= digest != warp->digest;
    warp->digest = digest;
}

/* At the end of a loop's pass that has polled, or used up the warp's credit. */
static bool must_rest(ptx_warp *warp)
{
    bool spins = warp->polled && warp->polled == warp->polled_last;
    if (warp->polled) {
        warp->polled_last = warp->polled;
        warp->polled = 0;
        warp->credit -= POLL_COST;
        warp->machine->has_polled = true;
    }
    if (warp->credit > 0)
        return spins;
    warp->machine->busy |= !spins;
    warp->credit = credit_for(warp->machine);
    return true;
}

static void run(ptx_warp *warp, ptx_strand *strand, const ptx_instruction *stop)
{
    ptx_rows *rows = &warp->rows;
    const ptx_instruction *next = strand->next;
    const ptx_lanes active = strand->lanes;
    warp->running = strand;
    warp->reshuffled = false;
    rows->bases[0] = strand->frame->registers;
    do {
        const ptx_instruction *instruction = next++;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only stop may be NULL */
        ptx_lanes lanes = active & (predicate_of(rows, instruction->guard) ^ (ptx_lanes)instruction->guard_flip);
        if (!lanes)
            continue;
        if (CUSHIM_LIKELY(instruction->flow == FLOW_NEXT)) {
            instruction->run(rows, instruction, lanes);
            continue;
        }
        strand->next = next;
        if (instruction->flow == FLOW_CONTROL) {
            instruction->run(rows, instruction, lanes);
            if (warp->reshuffled)
                return;
            continue;
        }
        next = instruction->target;
        warp->polled |= next == instruction;
        bool rests = next <= instruction && (--warp->credit <= 0 || warp->polled) && must_rest(warp);
        if (rests || lanes != active) {
            strand = cushim_ptx_detach(warp, lanes);
            strand->state = rests ? STRAND_RESTING : STRAND_READY;
            break;
        }
        if (stop && next > stop)
            break;
    } while (next != stop);
    strand->next = next;
}

bool cushim_ptx_take_turn(ptx_warp *warp)
{
    ptx_machine *machine = warp->machine;
    bool has_rested = false;
    warp->credit = credit_for(machine);
    for (uint32_t i = 0; i < warp->strand_count; i++)
        warp->strands[i].state = warp->strands[i].state == STRAND_RESTING ? STRAND_READY : warp->strands[i].state;

    const ptx_instruction *stop;
    for (ptx_strand *strand; (strand = choose(warp, &stop)) != NULL;) {
        if (warp->credit <= 0) {
            machine->busy = true;
            strand->state = STRAND_RESTING;
            warp->credit = credit_for(machine);
        } else {
            warp->credit--;
            machine->effort += EFFORT_OF_A_RUN;
            run(warp, strand, stop);
        }
    }
    for (uint32_t i = 0; i < warp->strand_count; i++)
        has_rested |= warp->strands[i].state == STRAND_RESTING;
    if (!has_rested)
        warp->block->runnable &= ~(1u << warp->index);
    return has_rested;
}
