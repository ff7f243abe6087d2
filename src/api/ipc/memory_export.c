/* Exporting memory. */
#include <string.h>

#include "api/core/scope.h"
#include "api/ipc/exports.h"
#include "api/ipc/shareable.h"
#include "api/memory/buffer.h"

static cushim_status fail_unsupported(const char *call, const char *what)
{
    return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                       "%s cannot be exported: copy it into CUSHIM_MEMORY_SHAREABLE or CUSHIM_MEMORY_DEVICE", what);
}

static cushim_status check_origin(const char *call, const cushim_buffer *root)
{
    switch (root->class->origin) {
    case CUSHIM_BUFFER_DEVICE:
        return CUSHIM_OK;
    case CUSHIM_BUFFER_SHAREABLE:
        return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                           "shareable memory travels as a descriptor, not as the driver's 64 bytes: use "
                           "cushim_buffer_export, or CUSHIM_MEMORY_DEVICE");
    case CUSHIM_BUFFER_GLOBAL:
        return fail_unsupported(call, "a module's global");
    case CUSHIM_BUFFER_EXTERNAL:
        return fail_unsupported(call, "external memory");
    case CUSHIM_BUFFER_IMPORTED:
        fail_unsupported(call, "imported memory");
        cushim_fail_append(", or pass on the handle that it came from");
        return CUSHIM_ERROR_UNSUPPORTED;
    default:
        if (root->managed || root->host)
            return fail_unsupported(call, root->managed ? "managed memory" : "pinned memory");
        return CUSHIM_OK;
    }
}

static cushim_status fail_freed(const char *call, const cushim_buffer *root)
{
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "the memory at %#llx has been freed since it was wrapped: wrap the new allocation",
                       root->address);
}

static cushim_status ask_about_wrapped(const char *call, const cushim_buffer *root, CUpointer_attribute question,
                                       void *answer)
{
    CUresult result = CU(cuPointerGetAttribute)(answer, question, root->address);
    return result == CUDA_ERROR_INVALID_VALUE ? fail_freed(call, root)
                                              : cushim_checked(call, "cuPointerGetAttribute", result);
}

static cushim_status ask_driver(const char *call, const cushim_buffer *root, struct cushim_handle_fields *fields)
{
    CUdeviceptr base = root->address;
    size_t size = root->size;
    unsigned long long id = 0;
    CUipcMemHandle raw = {{0}};
    CUresult result = CU(cuIpcGetMemHandle)(&raw, root->address);
    if (result == CUDA_ERROR_INVALID_VALUE && !fields->owned)
        return fail_unsupported(call, "wrapped memory that is not from cuMemAlloc (a pool's, mapped, or imported)");
    cushim_status status = cushim_checked(call, "cuIpcGetMemHandle", result);
    if (status == CUSHIM_OK && !fields->owned)
        status = CUSHIM_CALL(call, cuMemGetAddressRange_v2, &base, &size, root->address);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuPointerGetAttribute, &id, CU_POINTER_ATTRIBUTE_BUFFER_ID, root->address);
    if (status != CUSHIM_OK)
        return status;
    fields->offset = root->address - base;
    fields->size = root->size;
    fields->allocation_address = base;
    fields->allocation_size = size;
    fields->allocation_id = id;
    memcpy(fields->raw, &raw, sizeof raw);
    return fields->offset + fields->size <= size ? CUSHIM_OK : fail_freed(call, root);
}

static cushim_status publish(const char *call, cushim_buffer *root)
{
    struct cushim_export draft = {
        .fields = {.kind = CUSHIM_IPC_MEMORY, .owned = root->class->origin == CUSHIM_BUFFER_DEVICE},
        .object = root,
        .references = &root->references};
    struct cushim_scope scope;
    cushim_status status = check_origin(call, root);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(call, root->device, &scope);
    if (status != CUSHIM_OK)
        return status;
    /* Wrapped memory may lie on another GPU than its device's. */
    CUdevice gpu = root->device->gpu;
    if (!draft.fields.owned)
        status = ask_about_wrapped(call, root, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &gpu);
    if (status == CUSHIM_OK)
        status = ask_driver(call, root, &draft.fields);
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_export_publish(call, gpu, &draft, NULL, &root->exported) : status;
}

static cushim_status ensure_exported(const char *call, cushim_buffer *root)
{
    cushim_status status = cushim_check_not_lost(call, root->device);
    if (status != CUSHIM_OK)
        return status;
    const struct cushim_export *exported = atomic_load(&root->exported.record);
    if (!exported)
        return publish(call, root);
    if (exported->fields.owned)
        return CUSHIM_OK;
    unsigned long long id = 0;
    status = ask_about_wrapped(call, root, CU_POINTER_ATTRIBUTE_BUFFER_ID, &id);
    return status != CUSHIM_OK || id == exported->fields.allocation_id ? status : fail_freed(call, root);
}

cushim_status cushim_buffer_export(cushim_buffer *buffer, cushim_ipc_handle *handle)
{
    if (!handle)
        return cushim_fail_null(__func__, "the place for the handle");
    memset(handle, 0, sizeof *handle);
    if (!buffer)
        return cushim_fail_null(__func__, "the buffer");
    cushim_buffer *root = buffer->root;
    if (root->class->origin == CUSHIM_BUFFER_SHAREABLE)
        return cushim_shareable_export(__func__, buffer, handle);
    cushim_status status = ensure_exported(__func__, root);
    if (status != CUSHIM_OK)
        return status;
    const struct cushim_export *exported = atomic_load(&root->exported.record);
    cushim_handle_fill(handle, exported->bytes);
    if (buffer != root)
        cushim_handle_set_range(handle->bytes, exported->fields.offset + buffer->offset, buffer->size);
    return CUSHIM_OK;
}

cushim_status cushim_buffer_export_raw(cushim_buffer *buffer, unsigned char raw[64], size_t *offset)
{
    if (raw)
        memset(raw, 0, CUSHIM_RAW_HANDLE_SIZE);
    if (offset)
        *offset = 0;
    if (!raw || !offset)
        return cushim_fail_null(__func__, raw ? "the place for the offset" : "the place for the handle");
    if (!buffer)
        return cushim_fail_null(__func__, "the buffer");
    cushim_status status = ensure_exported(__func__, buffer->root);
    if (status != CUSHIM_OK)
        return status;
    const struct cushim_export *exported = atomic_load(&buffer->root->exported.record);
    memcpy(raw, exported->fields.raw, CUSHIM_RAW_HANDLE_SIZE);
    *offset = (size_t)exported->fields.offset + buffer->offset;
    return CUSHIM_OK;
}
