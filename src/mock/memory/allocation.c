/* Allocating and freeing device, managed and host memory. */
#include "mock/base/state.h"
#include "mock/device/capture_rules.h"
#include "mock/memory/ordinary.h"
#include "mock/memory/pool.h"
#include "mock/queue/queue.h"
#include "os/compiler.h"
#include "os/ram.h"

static CUresult allocate(enum memory_kind kind, size_t size, unsigned flags, CUdeviceptr *address)
{
    struct context *context;
    struct memory *memory;
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_allocate(kind, size, context->device, context, &memory));
    memory->flags = flags;
    *address = memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    size_t total = cushim_mock_state.config.memory;
    /* The driver counts memory in whole blocks. A tiny GPU would then always look full, so there the count is exact. */
    size_t used = round_up(context->device->used, total >= 1024 * MIB ? BLOCK_SIZE : 1);
    if (free_bytes)
        *free_bytes = total - smaller(used, total);
    if (total_bytes)
        *total_bytes = total;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(address);
    *address = 0;
    ARGUMENT(size);
    return allocate(MEMORY_DEVICE, size, 0, address);
}

CUresult cushim_mock_cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                                        unsigned element_size)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(address && pitch);
    *address = *pitch = 0;
    ARGUMENT(width && height);
    ARGUMENT(element_size == 4 || element_size == 8 || element_size == 16);
    size_t size, row = round_up(width, ALLOCATION_UNIT);
    ARGUMENT(row >= width);
    ALLOCATED(!CUSHIM_MULTIPLY_OVERFLOWS(row, height, &size));
    TRY(allocate(MEMORY_DEVICE, size, 0, address));
    *pitch = row;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    struct context *context;
    ARGUMENT(address);
    *address = 0;
    ARGUMENT(size);
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    /* Managed memory can be larger than the GPU's own only if the GPU can page it. */
    ALLOCATED(size <= cushim_mock_state.config.memory ||
              !(cushim_mock_state.config.flags & CUSHIM_MOCK_NO_CONCURRENT_MANAGED));
    return allocate(MEMORY_MANAGED, size, CU_MEMHOSTALLOC_DEVICEMAP, address);
}

static struct pinned_block *block_of(const struct memory *memory)
{
    return &memory->object.context->pinned_blocks[(memory->flags & CU_MEMHOSTALLOC_WRITECOMBINED) != 0];
}

static void leave_block(struct memory *memory)
{
    block_of(memory)->users--;
}

/* Small pinned allocations share a block, and all report the flags of the one that opened it. */
static void join_block(struct memory *memory)
{
    struct pinned_block *block = block_of(memory);
    if (block->users++ == 0)
        block->flags = memory->flags;
    memory->flags = block->flags;
    memory->on_destroy = leave_block;
}

CUresult cushim_mock_cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT(pointer);
    *pointer = NULL;
    ARGUMENT(
        !(flags & ~(unsigned)(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED)));
    ALLOCATED(size < 1024 * MIB || size < cushim_ram_total());
    if (!size)
        return CUDA_SUCCESS;
    CUdeviceptr address;
    TRY(allocate(MEMORY_PINNED, size, flags | CU_MEMHOSTALLOC_DEVICEMAP, &address));
    if (size <= BLOCK_SIZE / 2)
        join_block(cushim_mock_memory_at(address));
    *pointer = (void *)(uintptr_t)address;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cushim_mock_cuMemHostAlloc(pointer, size, 0);
}

/* As in the driver, the context finishes its work first. */
static CUresult free_when_idle(struct memory *memory)
{
    void *handle = memory->object.handle;
    CUresult fault = memory->object.context ? cushim_mock_finish_context(memory->object.context) : CUDA_SUCCESS;
    /* After a fault the memory is not freed here, but when its context is destroyed. */
    TRY(fault);
    ARGUMENT(memory = cushim_mock_find(KIND_MEMORY, handle));
    cushim_mock_delete(memory);
    return CUDA_SUCCESS;
}

/* Freeing needs no context. But if one is current, it must be alive and must not have faulted. */
static CUresult begin_free(void)
{
    struct context *context;
    CUresult current = cushim_mock_current(&context);
    REQUIRE(current == CUDA_SUCCESS || current == CUDA_ERROR_INVALID_CONTEXT, current);
    return cushim_mock_refuse_unsafe_call();
}

CUresult cushim_mock_cuMemFree_v2(CUdeviceptr address)
{
    TRY(begin_free());
    if (!address)
        return CUDA_SUCCESS;
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory && memory->start == address && !memory->object.internal);
    if (memory->kind == MEMORY_POOLED) {
        cushim_mock_free_pooled_now(memory);
        return CUDA_SUCCESS;
    }
    ARGUMENT(memory->kind == MEMORY_DEVICE || memory->kind == MEMORY_MANAGED || memory->kind == MEMORY_EXTERNAL ||
             (memory->kind == MEMORY_IMPORTED && memory->source));
    return free_when_idle(memory);
}

CUresult cushim_mock_cuMemFreeHost(void *pointer)
{
    TRY(begin_free());
    struct memory *memory = cushim_mock_memory_at((uintptr_t)pointer);
    if (!pointer)
        return CUDA_SUCCESS;
    ARGUMENT(memory && memory->kind == MEMORY_PINNED && memory->start == (uintptr_t)pointer);
    return free_when_idle(memory);
}

CUresult cushim_mock_cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    const unsigned known = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_IOMEMORY |
                           CU_MEMHOSTREGISTER_READ_ONLY;
    ARGUMENT(pointer && size && !(flags & ~known));
    const struct region *taken = cushim_mock_region_in((uintptr_t)pointer, size);
    REQUIRE(!taken || taken->kind != MEMORY_REGISTERED, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    ARGUMENT(!taken && !(flags & CU_MEMHOSTREGISTER_IOMEMORY) &&
             cushim_mock_host_can_use((uintptr_t)pointer, size, !(flags & CU_MEMHOSTREGISTER_READ_ONLY)));
    struct memory *memory = cushim_mock_adopt(MEMORY_REGISTERED, (uintptr_t)pointer, size, context->device, context);
    ALLOCATED(memory);
    memory->read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    memory->flags = (flags & CU_MEMHOSTREGISTER_PORTABLE) | CU_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemHostUnregister(void *pointer)
{
    TRY(begin_free());
    ARGUMENT(pointer);
    struct memory *memory = cushim_mock_memory_at((uintptr_t)pointer);
    REQUIRE(memory, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    ARGUMENT(memory->kind == MEMORY_REGISTERED && memory->start == (uintptr_t)pointer);
    return free_when_idle(memory);
}

CUresult cushim_mock_cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    const struct memory *memory = cushim_mock_memory_at((uintptr_t)pointer);
    ARGUMENT(address && flags == 0 && memory && cushim_mock_is_host_memory(memory));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    const struct memory *memory = cushim_mock_memory_at((uintptr_t)pointer);
    ARGUMENT(flags && memory && (cushim_mock_host_can_see((uintptr_t)pointer) || memory->kind == MEMORY_MAPPED));
    *flags = memory->flags;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    const struct memory *memory = cushim_mock_described_at(address);
    REQUIRE(memory && memory->kind != MEMORY_KERNEL_HEAP && cushim_mock_can_reach(memory, address, 1, false),
            CUDA_ERROR_NOT_FOUND);
    if (base)
        *base = memory->start;
    if (size)
        *size = memory->size;
    return CUDA_SUCCESS;
}
