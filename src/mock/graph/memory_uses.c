#include "mock/graph/memory_uses.h"

#include <stdlib.h>

#include "mock/memory/heap.h"
#include "mock/run/run.h"

/* A number that changes if other memory takes the address, or 0 for no memory. It stays the same if memory is mapped or
 * registered again at that address, since a graph may go on using such memory. */
static uint64_t owner_of(const struct memory *memory)
{
    if (!memory)
        return 0;
    if (memory->kind == MEMORY_MAPPED)
        return (uintptr_t)memory->reservation;
    return memory->kind == MEMORY_REGISTERED ? UINT64_MAX : memory->id;
}

static size_t address_count(const struct work *work)
{
    return work->kind->address_count ? work->kind->address_count(work) : 0;
}

static uintptr_t address_in(const struct work *work, size_t index)
{
    return work->kind->address(work, index);
}

/* A kernel may be given a range as two pointers. The end pointer may be where other memory starts, but it is no use of
 * that memory. */
static bool ends_a_range(const struct work *work, uintptr_t address)
{
    const struct memory *before =
        work->kind->node_type == CU_GRAPH_NODE_TYPE_KERNEL ? cushim_mock_memory_at(address - 1) : NULL;
    for (size_t i = 0; before && before->start + before->size == address && i < address_count(work); i++) {
        if (owner_of(cushim_mock_memory_at(address_in(work, i))) == owner_of(before) && address_in(work, i) < address)
            return true;
    }
    return false;
}

static uint64_t present_owner(const struct work *work, size_t index)
{
    uintptr_t address = address_in(work, index);
    return ends_a_range(work, address) ? 0 : owner_of(cushim_mock_memory_at(address));
}

bool cushim_mock_note_uses(struct action *action, const struct action *original)
{
    size_t count = action->work ? address_count(action->work) : 0;
    action->owners = count ? calloc(count, sizeof *action->owners) : NULL;
    for (size_t i = 0; action->owners && i < count; i++)
        action->owners[i] = original ? original->owners[i] : present_owner(action->work, i);
    return action->owners || !count;
}

static CUresult report_freed_use(const struct stream *stream, const struct work *work)
{
    (void)stream;
    return cushim_mock_log_stale_use(*(const uintptr_t *)work->details);
}

static const struct work_kind freed_use_work = {.details_size = sizeof(uintptr_t), .run = report_freed_use};

struct work *cushim_mock_work_to_launch(const struct action *action)
{
    struct work *work = cushim_mock_clone_work(action->work);
    for (size_t i = 0; work && action->owners && i < address_count(work); i++) {
        uintptr_t address = address_in(work, i);
        if (!action->owners[i] || action->owners[i] == owner_of(cushim_mock_described_at(address)) ||
            (work->kind->note_stale && work->kind->note_stale(work, address)))
            continue;
        cushim_mock_free_work(work);
        return cushim_mock_new_work(&freed_use_work, &address, 0);
    }
    return work;
}

bool cushim_mock_uses_anothers_temporary(const struct action *action, CUgraph graph)
{
    bool is_checked = action->type == CU_GRAPH_NODE_TYPE_MEMCPY || action->type == CU_GRAPH_NODE_TYPE_MEMSET;
    for (size_t i = 0; is_checked && i < address_count(action->work); i++) {
        const struct memory *memory = cushim_mock_memory_at(address_in(action->work, i));
        if (memory && memory->is_temporary && memory->allocating_graph != graph)
            return true;
    }
    return false;
}
