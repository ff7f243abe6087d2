#include "mock/run/kernel_heap.h"

#include "mock/memory/heap.h"

/* The least share also bounds the host's memory that a heap of tiny allocations takes. */
static size_t share_of_the_limit(size_t size)
{
    return round_up(larger(size, 64), 16);
}

static void give_back(struct memory *memory)
{
    memory->object.context->kernel_heap_used -= share_of_the_limit(memory->size);
}

uintptr_t cushim_mock_kernel_malloc(struct context *context, size_t size)
{
    struct memory *memory;
    size_t limit = context->limits[CU_LIMIT_MALLOC_HEAP_SIZE];
    context->has_kernel_heap = true;
    if (!context->active || size > SIZE_MAX / 2 || !fits(context->kernel_heap_used, share_of_the_limit(size), limit) ||
        cushim_mock_allocate(MEMORY_KERNEL_HEAP, larger(size, 1), context->device, context, &memory) != CUDA_SUCCESS)
        return 0;
    context->kernel_heap_used += share_of_the_limit(size);
    memory->on_destroy = give_back;
    memory->object.made_by = "a kernel's malloc";
    memory->object.is_never_a_leak = true;
    return memory->start;
}

bool cushim_mock_kernel_free(const struct context *context, uintptr_t address)
{
    struct memory *memory = cushim_mock_resident_at(address);
    if (!memory || memory->kind != MEMORY_KERNEL_HEAP || memory->start != address || memory->object.context != context)
        return false;
    cushim_mock_stamp_free(memory);
    memory->freed_by = "a kernel's free";
    cushim_mock_delete(memory);
    return true;
}
