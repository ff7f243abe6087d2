#include "ptx/engine/parts.h"

#include "ptx/machine/checks.h"
#include "ptx/machine/order.h"
#include "ptx/machine/report.h"
#include "ptx/machine/space.h"
#include "ptx/machine/special.h"
#include "ptx/machine/strand.h"

enum {
    MAX_CLUSTER_SIZE = 16
};

static uint32_t shared_address(const ptx_machine *machine, uint32_t variable)
{
    uint32_t tag = variable < machine->tag_count ? variable : TAG_UNKNOWN;
    return tag << SHARED_TAG_SHIFT | machine->kernel->shared[variable].offset;
}

static uint64_t value_of(const ptx_machine *machine, const ptx_constant *constant)
{
    uint64_t value = 0;
    switch (constant->kind) {
    case CONSTANT_LITERAL:
        return constant->value;
    case CONSTANT_SHARED:
        return shared_address(machine, constant->index) + constant->value;
    case CONSTANT_SPECIAL:
        return cushim_ptx_constant_special(machine, constant->index);
    default:
        memcpy(&value, machine->constants + machine->kernel->constant_bytes + constant->value, constant->index);
        uint64_t sign = constant->kind == CONSTANT_SIGNED_PARAM ? UINT64_C(1) << (8 * constant->index - 1) : 0;
        return (value ^ sign) - sign;
    }
}

/* The parameters lie after the rows. */
static void fill_constants(ptx_machine *machine)
{
    const ptx_kernel *kernel = machine->kernel;
    const ptx_extent *last = kernel->param_count ? &kernel->params[kernel->param_count - 1] : NULL;
    size_t wanted = last ? last->offset + last->size : 0, given = machine->launch->param_bytes;
    machine->constants = cushim_ptx_allocate(machine, round_up(kernel->constant_bytes + wanted, 64));
    if (wanted && given)
        memcpy(machine->constants + kernel->constant_bytes, machine->launch->params, wanted < given ? wanted : given);

    ptx_rows rows = {{NULL, machine->constants}};
    for (const ptx_constant *constant = kernel->constants; constant < kernel->constants + kernel->constant_count;
         constant++) {
        uint64_t value = value_of(machine, constant), *wide = row_of(&rows, constant->operand);
        uint32_t *narrow = row_of(&rows, constant->operand);
        if (constant->operand & OPERAND_PREDICATE) {
            *narrow = value ? ALL_LANES : 0;
        } else if (constant->operand & OPERAND_WIDE) {
            EACH_LANE (lane)
                wide[lane] = value;
        } else {
            EACH_LANE (lane)
                narrow[lane] = (uint32_t)value;
        }
    }
}

void cushim_ptx_set_up(ptx_machine *machine)
{
    const ptx_launch *launch = machine->launch;
    const ptx_kernel *kernel = machine->kernel;
    uint64_t threads = 1, cluster_size = 1;
    for (int axis = 0; axis < 3; axis++) {
        machine->cluster_shape[axis] = launch->cluster[axis] ? launch->cluster[axis] : 1;
        machine->clusters[axis] = launch->grid[axis] / machine->cluster_shape[axis];
        threads *= launch->block[axis];
        cluster_size *= machine->cluster_shape[axis];
    }
    uint64_t shared_bytes = (uint64_t)kernel->shared[TAG_DYNAMIC].offset + launch->dynamic_shared_bytes;
    if (threads - 1 >= MAX_WARPS * WARP_LANES || cluster_size > MAX_CLUSTER_SIZE ||
        shared_bytes > 1 << SHARED_TAG_SHIFT) {
        cushim_ptx_say(machine, "its blocks have more threads or shared memory than any GPU can give them");
        cushim_ptx_stop(machine, PTX_CANNOT_RUN);
    }
    machine->thread_count = (uint32_t)threads;
    machine->warp_count = (machine->thread_count + WARP_LANES - 1) / WARP_LANES;
    machine->cluster_size = (uint32_t)cluster_size;
    machine->shared_bytes = (uint32_t)shared_bytes;
    machine->tag_count = kernel->shared_count < SHARED_TAGS ? (uint32_t)kernel->shared_count : SHARED_TAGS;
    machine->spare_frames = cushim_ptx_allocate(machine, kernel->function_count * sizeof *machine->spare_frames);
    if (launch->cooperative)
        machine->workspace = cushim_ptx_allocate(machine, WORKSPACE_BYTES);
    if (launch->strict) {
        machine->order = cushim_ptx_allocate(machine, sizeof *machine->order);
        cushim_ptx_start_shadow(machine);
    }
    fill_constants(machine);
}

static void make_shared_memory(ptx_machine *machine, ptx_block *block)
{
    block->shared = cushim_ptx_allocate(machine, round_up(machine->shared_bytes, 64));
    block->written = machine->order ? cushim_ptx_allocate(machine, machine->shared_bytes / 8 + 1) : NULL;
    block->spans = cushim_ptx_allocate(machine, machine->tag_count * sizeof *block->spans);
    for (uint32_t tag = 0; tag < machine->tag_count; tag++) {
        const ptx_extent *variable = &machine->kernel->shared[tag];
        block->spans[tag] =
            (ptx_span){.address = shared_address(machine, tag),
                       .size = tag == TAG_UNKNOWN   ? machine->shared_bytes - RESERVED_SHARED_BYTES
                               : tag == TAG_DYNAMIC ? machine->launch->dynamic_shared_bytes
                                                    : variable->size,
                       .bytes = block->shared + variable->offset,
                       /* Cooperative groups set up their barriers bit by bit, in a word that nothing has written. */
                       .written = tag == TAG_RESERVED ? NULL : block->written,
                       .first_bit = variable->offset,
                       .space = SPACE_SHARED,
                       .writable = true,
                       .owner = block};
    }
}

static void make_warps(ptx_machine *machine, ptx_block *block)
{
    const uint32_t *shape = machine->launch->block;
    uint32_t tid[3] = {0};
    block->warps = cushim_ptx_allocate(machine, machine->warp_count * sizeof *block->warps);
    for (uint32_t index = 0; index < machine->warp_count; index++) {
        ptx_warp *warp = &block->warps[index];
        uint32_t left = machine->thread_count - index * WARP_LANES;
        warp->rows.bases[1] = machine->constants;
        warp->machine = machine;
        warp->block = block;
        warp->index = index;
        warp->present = left >= WARP_LANES ? ALL_LANES : (1u << left) - 1;
        warp->root = cushim_ptx_take_frame(machine, machine->kernel->functions[0]);
        warp->root->local_address = FIRST_LOCAL_ADDRESS;
        EACH_LANE (lane) {
            for (int axis = 0; axis < 3; axis++)
                warp->tid[axis][lane] = tid[axis];
            for (int axis = 0; axis < 3 && ++tid[axis] == shape[axis]; axis++)
                tid[axis] = 0;
        }
    }
}

ptx_cluster *cushim_ptx_new_cluster(ptx_machine *machine)
{
    ptx_cluster *cluster = cushim_ptx_allocate(machine, sizeof *cluster);
    cluster->blocks = cushim_ptx_allocate(machine, machine->cluster_size * sizeof *cluster->blocks);
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        ptx_block *block = &cluster->blocks[rank];
        block->cluster = cluster;
        block->rank = rank;
        make_shared_memory(machine, block);
        make_warps(machine, block);
    }
    return cluster;
}

/* Registers and shared memory keep what the last block left in them, as on a GPU. */
static void start_block(ptx_machine *machine, ptx_block *block)
{
    const ptx_function *function = machine->kernel->functions[0];
    block->live_warps = block->runnable = ALL_LANES >> (MAX_WARPS - machine->warp_count);
    if (block->written)
        memset(block->written, 0, machine->shared_bytes / 8 + 1);
    for (ptx_warp *warp = block->warps; warp < block->warps + machine->warp_count; warp++) {
        warp->live = warp->present;
        warp->at_cluster_barrier = 0;
        warp->has_read_a_flag = false;
        warp->polled = warp->polled_last = 0;
        warp->strand_count = 1;
        warp->strands[0] = (ptx_strand){.next = function->code, .frame = warp->root, .lanes = warp->present};
        if (function->alloca_bytes)
            memset(warp->root->alloca_used, 0, sizeof warp->root->alloca_used);
    }
}

void cushim_ptx_start_cluster(ptx_machine *machine, ptx_cluster *cluster, uint64_t number)
{
    const uint32_t *shape = machine->cluster_shape;
    cluster->id[0] = (uint32_t)(number % machine->clusters[0]);
    cluster->id[1] = (uint32_t)(number / machine->clusters[0] % machine->clusters[1]);
    cluster->id[2] = (uint32_t)(number / machine->clusters[0] / machine->clusters[1]);
    cluster->live_threads = cluster->awaited_threads = machine->cluster_size * machine->thread_count;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        ptx_block *block = &cluster->blocks[rank];
        block->serial = (uint32_t)(number * machine->cluster_size + rank);
        block->ctaid[0] = cluster->id[0] * shape[0] + rank % shape[0];
        block->ctaid[1] = cluster->id[1] * shape[1] + rank / shape[0] % shape[1];
        block->ctaid[2] = cluster->id[2] * shape[2] + rank / shape[0] / shape[1];
        start_block(machine, block);
    }
    if (machine->order)
        cushim_ptx_order_start(machine, cluster);
}
