/* Buffers of the caller's own memory, pinned where it is. */
#include "api/core/scope.h"
#include "api/memory/buffer.h"

/* The driver waits for the context's work first, as it does when it frees. */
static cushim_status unpin(const char *call, cushim_buffer *root)
{
    return CUSHIM_CALL_FREE(call, cuMemHostUnregister, root->host);
}

static const struct cushim_buffer_class registered_memory = {CUSHIM_BUFFER_PINNED, .release = unpin};

static cushim_status pin(const char *call, cushim_buffer *draft)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    if (draft->read_only &&
        cushim_gpu_attribute_or(draft->device->gpu, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 0))
        flags |= CU_MEMHOSTREGISTER_READ_ONLY;
    cushim_status status = CUSHIM_CALL(call, cuMemHostRegister_v2, draft->host, draft->size, flags);
    if (status != CUSHIM_OK)
        return status;
    /* Some GPUs see registered memory at another address than the host does. */
    status = CUSHIM_CALL(call, cuMemHostGetDevicePointer_v2, &draft->address, draft->host, 0);
    if (status != CUSHIM_OK)
        CU(cuMemHostUnregister)(draft->host);
    return status;
}

cushim_status cushim_buffer_register(cushim_device *device, void *host, size_t size, unsigned flags,
                                     cushim_buffer **buffer)
{
    if (!buffer)
        return cushim_fail_null(__func__, "the output");
    *buffer = NULL;
    if (!device || !host)
        return cushim_fail_null(__func__, device ? "the memory" : "the device");
    if (flags & ~(unsigned)CUSHIM_REGISTER_READ_ONLY)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the flags %#x are unknown: pass 0 or CUSHIM_REGISTER_READ_ONLY", flags);
    if (size == 0)
        return cushim_buffer_fail_empty(__func__);
    if (size > PTRDIFF_MAX || size > UINTPTR_MAX - (uintptr_t)host)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "%zu bytes at %p run past the end of the address space: check the size", size, host);

    cushim_buffer draft = {
        .size = size, .host = host, .read_only = flags != 0, .device = device, .class = &registered_memory};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = pin(__func__, &draft);
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_buffer_adopt(__func__, &draft, buffer) : status;
}
