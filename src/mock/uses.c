/* The memory that a graph's node uses. Once that is freed its address is soon another buffer's, so the address alone
 * would not show that a launch comes too late. */
#include "allocation.h"
#include "graph.h"

/* 0 for an address that is not the driver's. Mapping or registering memory again at the same address is allowed. */
static uint64_t owner_of(uintptr_t address)
{
    const struct memory *memory = cushim_mock_memory_at(address);
    if (memory && memory->kind != MEMORY_MAPPED)
        return memory->kind == MEMORY_REGISTERED ? UINT64_MAX : memory->id;
    if (memory)
        return (uintptr_t)memory->reservation;
    const struct reservation *reservation = cushim_mock_reservation_at(address);
    return reservation ? (uintptr_t)reservation->object.handle : 0;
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

bool cushim_mock_note_uses(struct action *action, const struct action *original)
{
    size_t count = action->work ? address_count(action->work) : 0;
    action->owners = count ? calloc(count, sizeof *action->owners) : NULL;
    for (size_t i = 0; action->owners && i < count; i++)
        action->owners[i] = original ? original->owners[i] : owner_of(address_in(action->work, i));
    return action->owners || !count;
}

uintptr_t cushim_mock_find_freed_use(const struct action *action)
{
    for (size_t i = 0; action->owners && i < address_count(action->work); i++) {
        if (action->owners[i] && action->owners[i] != owner_of(address_in(action->work, i)))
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
