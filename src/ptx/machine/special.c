#include "ptx/machine/special.h"

/* An index is a kind times 4, plus an axis. */
typedef enum {
    /* These have axes. */
    TID,
    CTAID,
    CLUSTERID,
    CLUSTER_CTAID,
    /* These have axes, and are constant. */
    NTID,
    NCTAID,
    NCLUSTERID,
    CLUSTER_NCTAID,
    /* These are constant. */
    CLUSTER_NCTARANK,
    IS_EXPLICIT_CLUSTER,
    NWARPID,
    NSMID,
    GRIDID,
    DYNAMIC_SMEM_SIZE,
    TOTAL_SMEM_SIZE,
    AGGR_SMEM_SIZE,
    CURRENT_GRAPH_EXEC,
    WORKSPACE_HIGH,
    WORKSPACE_LOW,
    RESERVED_END,
    RESERVED_CAP,
    /* These vary. */
    LANEID,
    WARPID,
    SMID,
    CLUSTER_CTARANK,
    LANEMASK_EQ,
    LANEMASK_LE,
    LANEMASK_LT,
    LANEMASK_GE,
    LANEMASK_GT,
    CLOCK,
    CLOCK_HI,
    CLOCK64,
    GLOBALTIMER,
    GLOBALTIMER_LO,
    GLOBALTIMER_HI,
    /* These are constant, and stand for families. */
    RESERVED_START,
    ZERO
} kind;

static const char *const names[] = {
    "%tid",
    "%ctaid",
    "%clusterid",
    "%cluster_ctaid",
    "%ntid",
    "%nctaid",
    "%nclusterid",
    "%cluster_nctaid",
    "%cluster_nctarank",
    "%is_explicit_cluster",
    "%nwarpid",
    "%nsmid",
    "%gridid",
    "%dynamic_smem_size",
    "%total_smem_size",
    "%aggr_smem_size",
    "%current_graph_exec",
    "%envreg1",
    "%envreg2",
    "%reserved_smem_offset_end",
    "%reserved_smem_offset_cap",
    "%laneid",
    "%warpid",
    "%smid",
    "%cluster_ctarank",
    "%lanemask_eq",
    "%lanemask_le",
    "%lanemask_lt",
    "%lanemask_ge",
    "%lanemask_gt",
    "%clock",
    "%clock_hi",
    "%clock64",
    "%globaltimer",
    "%globaltimer_lo",
    "%globaltimer_hi",
};

enum {
    /* Time passes only when it is read or slept through, so a kernel's output never depends on the host's speed. */
    CYCLES_A_READ = 500,
    CYCLES_A_NANOSECOND = 2,
    WARPS_A_PROCESSOR = 64
};

bool cushim_ptx_find_special(const ptx_token *name, const ptx_token *selector, uint32_t *index)
{
    static const char *const axes[] = {".x", ".y", ".z", ".w"};
    kind found = 0;
    while (found < RESERVED_START && !ptx_is(name, names[found]))
        found++;
    if (found == RESERVED_START && !has_prefix(name->text, name->length, "%reserved_smem_offset")) {
        found = ZERO;
        if (!has_prefix(name->text, name->length, "%envreg") && !has_prefix(name->text, name->length, "%pm"))
            return false;
    }
    *index = found * 4;
    for (uint32_t axis = 0; found <= CLUSTER_NCTAID && axis < COUNT_OF(axes); axis++) {
        *index = axis < 3 ? found * 4 + axis : ZERO * 4;
        if (ptx_is(selector, axes[axis]))
            return true;
    }
    return found > CLUSTER_NCTAID && !selector->length;
}

ptx_special cushim_ptx_describe_special(uint32_t index)
{
    kind which = index / 4;
    return (ptx_special){index, (which >= NTID && which < LANEID) || which >= RESERVED_START,
                         which == CLOCK64 || which == GLOBALTIMER ? OPERAND_WIDE : 0};
}

uint64_t cushim_ptx_constant_special(const ptx_machine *machine, uint32_t index)
{
    const ptx_launch *launch = machine->launch;
    uint32_t axis = index % 4;
    switch ((kind)(index / 4)) {
    case NTID:
        return launch->block[axis];
    case NCTAID:
        return launch->grid[axis];
    case NCLUSTERID:
        return machine->clusters[axis];
    case CLUSTER_NCTAID:
        return machine->cluster_shape[axis];
    case CLUSTER_NCTARANK:
        return machine->cluster_size;
    case IS_EXPLICIT_CLUSTER:
        return launch->cluster[0] != 0;
    case NWARPID:
        return WARPS_A_PROCESSOR;
    case NSMID:
        return launch->processors;
    case GRIDID:
        return launch->serial;
    case DYNAMIC_SMEM_SIZE:
        return launch->dynamic_shared_bytes;
    case TOTAL_SMEM_SIZE:
        return round_up(machine->shared_bytes - RESERVED_SHARED_BYTES, 128);
    case AGGR_SMEM_SIZE:
        return round_up(machine->shared_bytes, 128);
    case WORKSPACE_HIGH:
        return (uint64_t)(uintptr_t)machine->workspace >> 32;
    case WORKSPACE_LOW:
        return (uint32_t)(uintptr_t)machine->workspace;
    case RESERVED_START:
        return TAG_RESERVED << SHARED_TAG_SHIFT;
    case RESERVED_END:
        return (TAG_RESERVED << SHARED_TAG_SHIFT) + RESERVED_SHARED_BYTES;
    case RESERVED_CAP:
        return RESERVED_SHARED_BYTES;
    default:
        return 0;
    }
}

static uint64_t value_in(const ptx_warp *warp, uint32_t index, unsigned lane)
{
    const ptx_machine *machine = warp->machine;
    const ptx_block *block = warp->block;
    uint32_t axis = index % 4, own = 1u << lane;
    switch ((kind)(index / 4)) {
    case CLUSTERID:
        return block->cluster->id[axis];
    case CLUSTER_CTAID:
        return block->ctaid[axis] % machine->cluster_shape[axis];
    case LANEID:
        return lane;
    case WARPID:
        return warp->index;
    case SMID:
        return block->serial % (machine->launch->processors ? machine->launch->processors : 1);
    case CLUSTER_CTARANK:
        return block->rank;
    case LANEMASK_EQ:
        return own;
    case LANEMASK_LE:
        return own | (own - 1);
    case LANEMASK_LT:
        return own - 1;
    case LANEMASK_GE:
        return ~(own - 1);
    case LANEMASK_GT:
        return ~(own | (own - 1));
    case CLOCK_HI:
        return machine->clock >> 32;
    case GLOBALTIMER:
    case GLOBALTIMER_LO:
        return machine->clock / CYCLES_A_NANOSECOND;
    case GLOBALTIMER_HI:
        return machine->clock / CYCLES_A_NANOSECOND >> 32;
    default:
        return machine->clock;
    }
}

static void read_rare(ptx_warp *warp, const ptx_instruction *instruction, ptx_lanes lanes)
{
    if (instruction->mode / 4 >= CLOCK)
        warp->machine->clock += CYCLES_A_READ;
    EACH_LANE_IN (lane, lanes)
        set_lane(&warp->rows, instruction->operands[0], lane, value_in(warp, instruction->mode, lane));
}

QUICK_HANDLER(read_special)
{
    ptx_warp *warp = warp_of(rows);
    if (instruction->mode / 4 == TID) {
        const uint32_t *tid = warp->tid[instruction->mode % 4];
        SET_ROW(uint32_t, tid[lane]);
    } else if (instruction->mode / 4 == CTAID) {
        uint32_t ctaid = warp->block->ctaid[instruction->mode % 4];
        SET_ROW(uint32_t, ctaid);
    } else if (instruction->mode / 4 == LANEID) {
        SET_ROW(uint32_t, lane);
    } else {
        read_rare(warp, instruction, lanes);
    }
}

const ptx_quick *const cushim_ptx_read_special = &read_special;
