/* Buffers of memory that is allocated here. */
#include "api/memory/buffer_create.h"

#include "api/core/scope.h"
#include "api/memory/shareable.h"

static cushim_status free_on_gpu(const char *call, cushim_buffer *root)
{
    return CUSHIM_CALL_FREE(call, cuMemFree_v2, root->address);
}

static cushim_status free_pinned(const char *call, cushim_buffer *root)
{
    return CUSHIM_CALL_FREE(call, cuMemFreeHost, root->host);
}

const struct cushim_buffer_class cushim_device_memory_class = {CUSHIM_BUFFER_DEVICE, .release = free_on_gpu};
static const struct cushim_buffer_class managed_memory = {CUSHIM_BUFFER_MANAGED, .release = free_on_gpu};
static const struct cushim_buffer_class pinned_memory = {CUSHIM_BUFFER_PINNED, .release = free_pinned};

cushim_status cushim_buffer_allocate_on_gpu(const char *call, cushim_buffer *draft)
{
    draft->class = &cushim_device_memory_class;
    cushim_status status = CUSHIM_CALL(call, cuMemAlloc_v2, &draft->address, draft->size);
    if (status == CUDA_ERROR_OUT_OF_MEMORY || status == CUDA_ERROR_INVALID_VALUE)
        cushim_buffer_explain_full(draft->device, draft->size);
    return status;
}

static cushim_status allocate_managed(const char *call, cushim_buffer *draft)
{
    draft->class = &managed_memory;
    draft->managed = true;
    CUresult result = CU(cuMemAllocManaged)(&draft->address, draft->size, CU_MEM_ATTACH_GLOBAL);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                           "GPU %d has no managed memory: use CUSHIM_MEMORY_DEVICE or CUSHIM_MEMORY_PINNED",
                           draft->device->gpu);
    draft->host = (void *)(uintptr_t)draft->address;
    cushim_status status = cushim_checked(call, "cuMemAllocManaged", result);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cushim_fail_append(": asked for %zu bytes of managed memory: ask for less", draft->size);
    return status;
}

static cushim_status allocate_pinned(const char *call, cushim_buffer *draft)
{
    draft->class = &pinned_memory;
    cushim_status status = CUSHIM_CALL(call, cuMemHostAlloc, &draft->host, draft->size,
                                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cushim_fail_append(": the host cannot pin %zu more bytes: ask for less, or free other pinned buffers",
                           draft->size);
    /* Every driver that cushim loads has one address space for the host and its GPUs. */
    draft->address = (uintptr_t)draft->host;
    return status;
}

cushim_status cushim_buffer_create(cushim_device *device, cushim_memory_kind kind, size_t size, cushim_buffer **buffer)
{
    if (!buffer)
        return cushim_fail_null(__func__, "the output");
    *buffer = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if ((unsigned)kind > CUSHIM_MEMORY_SHAREABLE)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "%d is no kind of memory: pass a CUSHIM_MEMORY_* value",
                           (int)kind);
    cushim_status status = cushim_buffer_check_size(__func__, size);
    if (status != CUSHIM_OK)
        return status;
    if (kind == CUSHIM_MEMORY_SHAREABLE)
        return cushim_shareable_create(__func__, device, size, buffer);

    cushim_buffer draft = {.size = size, .device = device};
    struct cushim_scope scope;
    status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = kind == CUSHIM_MEMORY_DEVICE    ? cushim_buffer_allocate_on_gpu(__func__, &draft)
                 : kind == CUSHIM_MEMORY_MANAGED ? allocate_managed(__func__, &draft)
                                                 : allocate_pinned(__func__, &draft);
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_buffer_adopt(__func__, &draft, buffer) : status;
}
