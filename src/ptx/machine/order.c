#include "ptx/machine/order.h"

#include "ptx/machine/report.h"

/* The times before which a block's accesses can be passed on to other blocks. It outlasts the block. */
struct ptx_fences {
    uint32_t block_serial;
    bool has_forgotten; /* another block had this entry before */
    uint64_t all;
    uint64_t threads[];
};

static void raise_to(uint64_t *time, uint64_t least)
{
    *time = *time > least ? *time : least;
}

static void merge(ptx_clocks *into, const ptx_clocks *from)
{
    for (int scope = 0; scope < SCOPES; scope++) {
        raise_to(&into->known[scope], from->known[scope]);
        raise_to(&into->offered[scope], from->offered[scope]);
    }
}

static ptx_warp_order *order_of(const ptx_warp *warp)
{
    return &warp->block->order->warps[warp->index];
}

static ptx_clocks clocks_of(const ptx_warp *warp, unsigned lane)
{
    ptx_clocks clocks = warp->block->order->shared;
    merge(&clocks, &order_of(warp)->clocks[lane]);
    return clocks;
}

static void give_clocks(const ptx_warp *warp, ptx_lanes lanes, const ptx_clocks *clocks)
{
    warp->block->order->has_clocks = true;
    merge(&warp->block->order->peak, clocks);
    EACH_LANE_IN (lane, lanes)
        merge(&order_of(warp)->clocks[lane], clocks);
}

void cushim_ptx_order_start(ptx_machine *machine, ptx_cluster *cluster)
{
    /* The times that an earlier block left here are older than all that this one will do, so they can stay. */
    cluster->synced = ++machine->order->time;
    for (ptx_block *block = cluster->blocks; block < cluster->blocks + machine->cluster_size; block++) {
        if (!block->order)
            block->order =
                cushim_ptx_allocate(machine, sizeof *block->order + machine->warp_count * sizeof(ptx_warp_order));
        for (uint32_t i = 0; block->order->has_clocks && i < machine->warp_count; i++)
            memset(block->order->warps[i].clocks, 0, sizeof block->order->warps[i].clocks);
        *block->order = (ptx_block_order){.synced = cluster->synced};
    }
}

void cushim_ptx_order_lanes(ptx_warp *warp, ptx_lanes lanes)
{
    ptx_warp_order *order = order_of(warp);
    uint64_t now = ++warp->machine->order->time;
    if (warp->block->order->has_clocks) {
        ptx_clocks clocks = {0};
        EACH_LANE_IN (lane, lanes)
            merge(&clocks, &order->clocks[lane]);
        give_clocks(warp, lanes, &clocks);
    }
    if (!(warp->live & ~lanes)) {
        order->synced = now;
        return;
    }
    if (!order->met)
        order->met = cushim_ptx_allocate(warp->machine, WARP_LANES * sizeof *order->met);
    uint64_t met[WARP_LANES] = {0};
    EACH_LANE_IN (member, lanes) {
        EACH_LANE (lane)
            raise_to(&met[lane], order->met[member][lane]);
        met[member] = now;
    }
    EACH_LANE_IN (member, lanes)
        memcpy(order->met[member], met, sizeof met);
}

void cushim_ptx_order_block(ptx_machine *machine, ptx_block *block)
{
    block->order->synced = ++machine->order->time;
    block->order->shared = block->order->peak;
}

void cushim_ptx_order_cluster(ptx_machine *machine, ptx_cluster *cluster)
{
    ptx_clocks clocks = {0};
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++)
        merge(&clocks, &cluster->blocks[rank].order->peak);
    cluster->synced = ++machine->order->time;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        cluster->blocks[rank].order->peak = clocks;
        cushim_ptx_order_block(machine, &cluster->blocks[rank]);
    }
}

void cushim_ptx_order_arrival(ptx_warp *warp)
{
    cushim_ptx_order_fence(warp, ALL_LANES, SCOPE_BLOCK);
    order_of(warp)->seen[warp->index] = warp->machine->order->time;
}

void cushim_ptx_order_warps(ptx_machine *machine, ptx_block *block, uint32_t arrived, uint32_t waiting)
{
    ptx_clocks clocks = {.offered[SCOPE_BLOCK] = ++machine->order->time};
    uint64_t seen[MAX_WARPS] = {0};
    EACH_LANE_IN (index, arrived) {
        EACH_LANE (lane)
            merge(&clocks, &block->order->warps[index].clocks[lane]);
        for (uint32_t other = 0; other < machine->warp_count; other++)
            raise_to(&seen[other], block->order->warps[index].seen[other]);
    }
    EACH_LANE_IN (index, waiting) {
        give_clocks(&block->warps[index], ALL_LANES, &clocks);
        memcpy(block->order->warps[index].seen, seen, sizeof seen);
    }
}

static struct ptx_fences *fences_of(ptx_machine *machine, const ptx_block *block)
{
    ptx_order *order = machine->order;
    if (!order->fences)
        order->fences = cushim_ptx_allocate(machine, ORDER_BLOCKS * sizeof *order->fences);
    struct ptx_fences **entry = &order->fences[block->serial % ORDER_BLOCKS];
    if (!*entry)
        *entry = cushim_ptx_allocate(machine, sizeof **entry + machine->warp_count * sizeof(uint64_t[WARP_LANES]));
    else if ((*entry)->block_serial != block->serial)
        (*entry)->has_forgotten = true;
    (*entry)->block_serial = block->serial;
    return *entry;
}

/* A fence covers its own thread's accesses, and those of other lanes that it has met. */
static void cover(const ptx_warp_order *order, ptx_lanes lanes, uint64_t now, uint64_t times[WARP_LANES])
{
    EACH_LANE (lane)
        raise_to(&times[lane], lanes >> lane & 1 ? now : order->synced);
    EACH_LANE_IN (member, order->met && lanes != ALL_LANES ? lanes : 0) {
        EACH_LANE (lane)
            raise_to(&times[lane], order->met[member][lane]);
    }
}

void cushim_ptx_order_fence(ptx_warp *warp, ptx_lanes lanes, ptx_scope_kind scope)
{
    ptx_machine *machine = warp->machine;
    ptx_warp_order *order = order_of(warp);
    uint64_t now = ++machine->order->time;
    cover(order, lanes, now, order->fenced);
    give_clocks(warp, lanes, &(ptx_clocks){.offered = {now, scope == SCOPE_GRID ? now : 0}});
    if (scope == SCOPE_BLOCK)
        return;

    const ptx_cluster *cluster = warp->block->cluster;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++)
        raise_to(&fences_of(machine, &cluster->blocks[rank])->all, cluster->synced);
    struct ptx_fences *fences = fences_of(machine, warp->block);
    cover(order, lanes, now, &fences->threads[thread_of(warp, 0)]);
    raise_to(&fences->all, warp->block->order->synced);
    for (uint32_t other = 0; other < machine->warp_count; other++)
        raise_to(&fences->all, order->seen[other]);
    EACH_LANE_IN (lane, lanes)
        raise_to(&fences->all, clocks_of(warp, lane).known[SCOPE_BLOCK]);
}

/* Any atomic read counts as an acquire. The fence is often left out on that side, as in CUDA's own samples. */
static void pass_through(ptx_warp *warp, unsigned lane, uint64_t location[SCOPES], unsigned access)
{
    if (access & ACCESS_READ && (location[SCOPE_BLOCK] || location[SCOPE_GRID]))
        give_clocks(warp, 1u << lane, &(ptx_clocks){.known = {location[SCOPE_BLOCK], location[SCOPE_GRID]}});
    ptx_clocks clocks = clocks_of(warp, lane);
    for (int scope = 0; access & ACCESS_WRITE && scope < SCOPES; scope++) {
        raise_to(&location[scope], clocks.known[scope]);
        raise_to(&location[scope], clocks.offered[scope]);
    }
}

void cushim_ptx_order_access(ptx_warp *warp, unsigned lane, const void *bytes, uint32_t size, unsigned access)
{
    ptx_order *order = warp->machine->order;
    const ptx_block_order *block = warp->block->order;
    bool may_offer = block->has_clocks || block->shared.offered[SCOPE_BLOCK] || block->shared.known[SCOPE_BLOCK];
    if (!order->locations && !may_offer)
        return;
    if (!order->locations)
        order->locations = cushim_ptx_allocate(warp->machine, ORDER_LOCATIONS * sizeof *order->locations);
    for (uintptr_t word = (uintptr_t)bytes / 4; word * 4 < (uintptr_t)bytes + size; word++)
        pass_through(warp, lane, order->locations[word % ORDER_LOCATIONS], access);
}

static bool was_fenced_for_grid(const ptx_order *order, uint32_t block_serial, unsigned thread, uint64_t time)
{
    const struct ptx_fences *fences = order->fences ? order->fences[block_serial % ORDER_BLOCKS] : NULL;
    if (!fences || fences->block_serial != block_serial)
        return fences && fences->has_forgotten;
    return time < fences->all || time < fences->threads[thread];
}

bool cushim_ptx_comes_before(uint32_t block_serial, unsigned thread, uint64_t time, const ptx_warp *warp, unsigned lane)
{
    const ptx_block *block = warp->block;
    if (block_serial != block->serial)
        return time < clocks_of(warp, lane).known[SCOPE_GRID] &&
               was_fenced_for_grid(warp->machine->order, block_serial, thread, time);
    const ptx_warp_order *theirs = &block->order->warps[thread / WARP_LANES];
    unsigned their_lane = thread % WARP_LANES;
    if (theirs == order_of(warp) &&
        (their_lane == lane || time < theirs->synced || (theirs->met && time < theirs->met[lane][their_lane])))
        return true;
    return time < block->order->synced || time < order_of(warp)->seen[thread / WARP_LANES] ||
           (time < theirs->fenced[their_lane] && time < clocks_of(warp, lane).known[SCOPE_BLOCK]);
}
