/* The memory that a graph's node uses. Once that is freed its address is soon another buffer's, so the address alone
 * would not show that a launch comes too late. */
#include "mock/graph/graph.h"
#include "mock/memory/allocation.h"

/* 0 for none. Mapping or registering memory again at the same address is allowed. */
static uint64_t owner_of(const struct memory *memory)
{
    if (!memory)
        return 0;
    if (memory->kind == MEMORY_MAPPED)
        return (uintptr_t)memory->reservation;
    return memory->kind == MEMORY_REGISTERED ? UINT64_MAX : memory->id;
}

/* A kernel's parameters have no types here, so each word of them is tried as an address. */
static size_t address_count(const struct work *work)
{
    switch (work->kind) {
    case WORK_COPY:
        return 2;
    case WORK_FILL:
    case WORK_AWAIT_VALUE:
    case WORK_WRITE_VALUE:
        return 1;
    case WORK_KERNEL:
        return work->payload_size / sizeof(uintptr_t);
    default:
        return 0;
    }
}

static uintptr_t address_in(const struct work *work, size_t index)
{
    if (work->kind == WORK_COPY)
        return index ? work->copy.from.start : work->copy.to.start;
    if (work->kind != WORK_KERNEL)
        return work->kind == WORK_FILL ? work->fill.dst : work->value.address;
    uintptr_t word;
    memcpy(&word, work->payload + index * sizeof word, sizeof word);
    return word;
}

/* A kernel may be given a range as two pointers, and the second may be where some other memory starts. */
static bool ends_a_range(const struct work *work, uintptr_t address)
{
    const struct memory *before = work->kind == WORK_KERNEL ? cushim_mock_memory_at(address - 1) : NULL;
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

uintptr_t cushim_mock_find_freed_use(const struct action *action)
{
    for (size_t i = 0; action->owners && i < address_count(action->work); i++) {
        if (action->owners[i] && action->owners[i] != owner_of(cushim_mock_described_at(address_in(action->work, i))))
            return address_in(action->work, i);
    }
    return 0;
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
