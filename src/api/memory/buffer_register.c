/* Buffers of the caller's own memory, pinned where it is. */
#include "api/core/drain.h"
#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/memory/buffer.h"
#include "os/memory.h"

/* The driver does not promise to wait for the work that uses the memory. */
static cushim_status unpin(const char *call, cushim_buffer *root)
{
    cushim_status status = cushim_drain(call);
    return cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemHostUnregister, root->host));
}

static const struct cushim_buffer_class registered_memory = {CUSHIM_BUFFER_REGISTERED, .release = unpin};

static bool is_the_drivers(const void *host)
{
    unsigned type = 0;
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    CU(cuPointerGetAttributes)(1, &question, (void *[]){&type}, (uintptr_t)host);
    return type != 0;
}

static cushim_status refuse(const char *call, const cushim_buffer *draft, cushim_status status, const char *why)
{
    cushim_driver_log_skip();
    return cushim_fail(call, status, "the %zu bytes at %p %s", draft->size, draft->host, why);
}

/* Which code the driver gives for pages that it cannot pin depends on the system. */
static bool may_be_about_pages(CUresult result)
{
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_OPERATING_SYSTEM ||
           result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_OUT_OF_MEMORY;
}

static cushim_status explain(const char *call, const cushim_buffer *draft, unsigned flags, CUresult result)
{
    if (result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        return refuse(call, draft, CUSHIM_ERROR_ARGUMENT,
                      "overlap memory that is registered already: slice or wrap that, or destroy its buffer first");
    if (!may_be_about_pages(result))
        return cushim_fail_call(call, "cuMemHostRegister_v2", result);
    if (is_the_drivers(draft->host) || is_the_drivers((char *)draft->host + draft->size - 1))
        return refuse(call, draft, CUSHIM_ERROR_ARGUMENT,
                      "overlap memory that is pinned already, or is the GPU's: use cushim_buffer_wrap for that");

    enum cushim_page_access access;
    if (cushim_mappings_access((uintptr_t)draft->host, draft->size, &access) != 0)
        access = CUSHIM_PAGES_READ_WRITE;
    if (access == CUSHIM_PAGES_NO_ACCESS)
        return refuse(call, draft, CUSHIM_ERROR_ARGUMENT,
                      "are not all mapped for reading: check the size, and that the memory has not been freed");
    if (access == CUSHIM_PAGES_READ && !draft->read_only)
        return refuse(call, draft, CUSHIM_ERROR_ARGUMENT, "are not all writable: pass CUSHIM_REGISTER_READ_ONLY");
    if (access == CUSHIM_PAGES_READ && !(flags & CU_MEMHOSTREGISTER_READ_ONLY))
        return refuse(call, draft, CUSHIM_ERROR_UNSUPPORTED,
                      "are not all writable, which this GPU or driver needs: map them for writing too");
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        return refuse(call, draft, CUSHIM_ERROR_UNSUPPORTED,
                      "cannot be pinned for this GPU: use CUSHIM_MEMORY_PINNED, or copy from them as they are");
    const char *hint = result == CUDA_ERROR_OUT_OF_MEMORY
                           ? "the host cannot pin that much more: register less, or free other pinned buffers"
                           : "the system may refuse to pin a file's or a device's pages: use CUSHIM_MEMORY_PINNED";
    return cushim_fail_with_hint(call, "cuMemHostRegister_v2", result, hint);
}

static bool pins_read_only(const cushim_device *device)
{
    return cushim_gpu_attribute_or(device->gpu, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED, 0) != 0;
}

/* Pages are pinned read-only as a last resort. If the host wrote to such a page for the first time, the system might
 * give it a new one, and leave the GPU with the old. Another buffer may also share the page, and write to it. */
static cushim_status pin(const char *call, cushim_buffer *draft)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    CUresult result = CU(cuMemHostRegister_v2)(draft->host, draft->size, flags);
    if (may_be_about_pages(result) && draft->read_only && pins_read_only(draft->device)) {
        cushim_driver_log_skip();
        flags |= CU_MEMHOSTREGISTER_READ_ONLY;
        result = CU(cuMemHostRegister_v2)(draft->host, draft->size, flags);
    }
    if (result != CUDA_SUCCESS)
        return explain(call, draft, flags, result);
    /* Some GPUs see registered memory at another address than the host does. */
    cushim_status status = CUSHIM_CALL(call, cuMemHostGetDevicePointer_v2, &draft->address, draft->host, 0);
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
