/* The life of a buffer, whatever its memory. */
#include "api/memory/buffer.h"

#include <stdlib.h>

#include "api/stream/stream.h"

cushim_status cushim_buffer_give_back(const char *call, cushim_buffer *root)
{
    cushim_status status = CUSHIM_OK;
    struct cushim_scope scope = {0};
    if (root->class->release && cushim_enter_to_free(call, root->device, &scope, &status))
        status = cushim_last_failure(status, root->class->release(call, root));
    else if (root->class->after_reset && cushim_enter_after_reset(root->device, &scope))
        status = cushim_last_failure(status, root->class->after_reset(call, root));
    cushim_leave(&scope);
    return root->class->dispose ? cushim_last_failure(status, root->class->dispose(call, root)) : status;
}

/* Field by field, since another thread may be changing the count. */
static cushim_buffer *copy_of(const cushim_buffer *model)
{
    cushim_buffer *copy = malloc(sizeof *copy);
    if (copy)
        *copy = (cushim_buffer){
            .address = model->address,
            .size = model->size,
            .host = model->host,
            .managed = model->managed,
            .read_only = model->read_only,
            .device = model->device,
            .class = model->class,
            .data = model->data,
            .root = copy,
            .references = 1,
        };
    return copy;
}

cushim_status cushim_buffer_adopt(const char *call, cushim_buffer *draft, cushim_buffer **buffer)
{
    *buffer = copy_of(draft);
    if (!*buffer) {
        cushim_buffer_give_back(call, draft);
        return cushim_fail_memory(call);
    }
    cushim_device_retain(draft->device);
    return CUSHIM_OK;
}

cushim_buffer *cushim_buffer_retain_root(const cushim_buffer *buffer)
{
    cushim_references_add(&buffer->root->references);
    return buffer->root;
}

bool cushim_buffer_let_go(const char *call, cushim_buffer *buffer, cushim_status *status)
{
    cushim_buffer *root = buffer->root;
    if (buffer != root)
        free(buffer);
    if (!cushim_references_drop(&root->references))
        return false;
    cushim_export_withdraw(&root->exported);
    *status = cushim_last_failure(*status, cushim_visitors_dismiss(call, &root->visitors));
    return true;
}

cushim_status cushim_buffer_end(const char *call, cushim_buffer *root)
{
    cushim_status status = cushim_buffer_give_back(call, root);
    status = cushim_last_failure(status, cushim_device_drop(call, root->device));
    free(root);
    return status;
}

cushim_status cushim_buffer_drop(const char *call, cushim_buffer *buffer)
{
    cushim_buffer *root = buffer->root;
    cushim_status status = CUSHIM_OK;
    if (!cushim_buffer_let_go(call, buffer, &status))
        return cushim_check_not_forked(call);
    return cushim_last_failure(status, cushim_buffer_end(call, root));
}

cushim_status cushim_buffer_note_use(const char *call, const cushim_buffer *buffer, CUcontext context)
{
    if (context == buffer->device->context || buffer->class->origin == CUSHIM_BUFFER_WRAPPED)
        return CUSHIM_OK;
    return cushim_visitors_add(call, &buffer->root->visitors, context);
}

cushim_status cushim_buffer_note_stream(const char *call, const cushim_buffer *buffer, const cushim_device *entered,
                                        cushim_stream stream)
{
    CUcontext context = entered->context;
    cushim_status status =
        cushim_stream_is_default(stream) ? CUSHIM_OK : CUSHIM_CALL_OPTIONAL(call, cuStreamGetCtx, stream, &context);
    return status == CUSHIM_OK ? cushim_buffer_note_use(call, buffer, context) : status;
}

cushim_status cushim_buffer_check_range(const char *call, const char *role, const cushim_buffer *buffer, size_t offset,
                                        size_t size)
{
    if (!buffer)
        return cushim_fail_null(call, role);
    if (offset > buffer->size || size > buffer->size - offset)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu bytes at offset %zu do not fit in %s, which has %zu: check the offset and the size",
                           size, offset, role, buffer->size);
    return cushim_check_not_forked(call);
}

cushim_status cushim_buffer_slice(cushim_buffer *buffer, size_t offset, size_t size, cushim_buffer **slice)
{
    if (!slice)
        return cushim_fail_null(__func__, "the output");
    *slice = NULL;
    if (!buffer)
        return cushim_fail_null(__func__, "the buffer");
    cushim_status status = cushim_buffer_check_range(__func__, "the buffer", buffer, offset, size);
    if (status != CUSHIM_OK)
        return status;
    if (size == 0)
        return cushim_buffer_fail_empty(__func__);

    cushim_buffer *part = copy_of(buffer);
    if (!part)
        return cushim_fail_memory(__func__);
    part->address += offset;
    part->size = size;
    part->host = buffer->host ? (char *)buffer->host + offset : NULL;
    part->root = cushim_buffer_retain_root(buffer);
    part->offset = buffer->offset + offset;
    *slice = part;
    return CUSHIM_OK;
}

cushim_status cushim_buffer_fail_empty(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the size is 0: a buffer has at least 1 byte");
}

cushim_status cushim_buffer_check_size(const char *call, size_t size)
{
    /* Rounding such a size up to whole pages would wrap it around. */
    if (size > PTRDIFF_MAX)
        return cushim_fail(call, CUDA_ERROR_OUT_OF_MEMORY,
                           "%zu bytes is more than any memory holds: check whether the size was negative", size);
    return size == 0 ? cushim_buffer_fail_empty(call) : CUSHIM_OK;
}

void cushim_buffer_explain_full(const cushim_device *device, size_t size)
{
    size_t free_bytes = 0, total = 0;
    cushim_fail_append(": asked for %zu bytes", size);
    if (CU(cuMemGetInfo_v2)(&free_bytes, &total) == CUDA_SUCCESS)
        cushim_fail_append(", and GPU %d has %zu free of %zu", device->gpu, free_bytes, total);
    cushim_fail_append(": ask for less, or free other buffers");
}

cushim_address cushim_buffer_address(const cushim_buffer *buffer)
{
    return buffer ? buffer->address : 0;
}

size_t cushim_buffer_size(const cushim_buffer *buffer)
{
    return buffer ? buffer->size : 0;
}

void *cushim_buffer_host(const cushim_buffer *buffer)
{
    return buffer ? buffer->host : NULL;
}

cushim_status cushim_buffer_destroy(cushim_buffer *buffer)
{
    if (!buffer)
        return CUSHIM_OK;
    atomic_store_explicit(&buffer->root->free_must_wait, true, memory_order_relaxed);
    return cushim_buffer_drop(__func__, buffer);
}
