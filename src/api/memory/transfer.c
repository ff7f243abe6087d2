/* Copies and fills. */
#include "api/memory/transfer.h"

#include "api/memory/staging.h"
#include "api/memory/transfer_parts.h"

cushim_status cushim_transfer_check_target(const char *call, const char *role, const cushim_buffer *buffer,
                                           size_t offset, size_t size)
{
    if (buffer && buffer->read_only && size != 0)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%s is read-only: to change it, %s", role,
                           buffer->host ? "map its pages for writing, and make it without CUSHIM_REGISTER_READ_ONLY"
                                        : "import it without CUSHIM_IMPORT_READ_ONLY");
    return cushim_buffer_check_range(call, role, buffer, offset, size);
}

cushim_status cushim_transfer_begin(const char *call, const cushim_buffer *buffer, cushim_stream stream, bool wait,
                                    struct cushim_scope *scope)
{
    /* Relaxed even without the wait, because the driver itself waits for a copy of pageable memory. */
    cushim_status status = cushim_enter_relaxed(call, buffer->device, scope);
    if (status != CUSHIM_OK)
        return status;
    if (wait)
        return cushim_stream_check_not_capturing(call, stream,
                                                 "use a copy that does not wait, or end the capture first");
    status = cushim_stream_check_usable(call, stream);
    return status == CUSHIM_OK ? cushim_buffer_note_stream(call, buffer, buffer->device, stream) : status;
}

/* Between GPUs, an ordinary copy works only for cuMemAlloc's memory. Mapped and pool memory may be out of the other
 * GPU's reach. */
static bool needs_peer_copy(const cushim_buffer *to, const cushim_buffer *from)
{
    return to->device->gpu != from->device->gpu && !to->host && !from->host &&
           (to->class->origin != CUSHIM_BUFFER_DEVICE || from->class->origin != CUSHIM_BUFFER_DEVICE);
}

cushim_status cushim_transfer_begin_between(const char *call, const cushim_buffer *to, const cushim_buffer *from,
                                            cushim_stream stream, struct cushim_scope *scope, bool *by_peer)
{
    bool ordinary = !needs_peer_copy(to, from);
    cushim_status status = from->device != to->device ? cushim_check_not_lost(call, from->device) : CUSHIM_OK;
    if (status == CUSHIM_OK)
        status = cushim_transfer_begin(call, to, stream, false, scope);
    if (status == CUSHIM_OK)
        status = cushim_buffer_note_stream(call, from, to->device, stream);
    /* No graph can hold a peer copy. */
    if (status == CUSHIM_OK && !ordinary)
        status = cushim_stream_capturing(call, stream, &ordinary);
    *by_peer = !ordinary;
    return status;
}

cushim_status cushim_transfer_end(const char *call, cushim_status status, cushim_stream stream, bool wait,
                                  struct cushim_scope *scope)
{
    if (status == CUSHIM_OK && wait) {
        status = CUSHIM_CALL(call, cuStreamSynchronize, stream);
        /* The caller is about to reuse its memory, so the copy must not be left pending if that can be helped. */
        if (status != CUSHIM_OK)
            CU(cuStreamSynchronize)(stream);
    }
    cushim_leave(scope);
    return status;
}

cushim_status cushim_transfer_fail_overlap(const char *call)
{
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "the source and the target overlap, which the GPU would scramble: copy through another buffer");
}

static cushim_status upload(const char *call, cushim_buffer *buffer, size_t offset, const void *source, size_t size,
                            cushim_stream stream, bool wait)
{
    cushim_status status = cushim_transfer_check_target(call, "the buffer", buffer, offset, size);
    if (status != CUSHIM_OK || size == 0)
        return status;
    if (!source)
        return cushim_fail_null(call, "the source");
    struct cushim_scope scope;
    status = cushim_transfer_begin(call, buffer, stream, wait, &scope);
    struct cushim_transfer bytes = {{buffer, buffer->address + offset, 1}, {NULL, (uintptr_t)source, 1}, 1, size};
    if (status == CUSHIM_OK && !(wait && cushim_copy_with_threads(call, buffer->device, &bytes, stream, &status))) {
        CUresult answer = CU(cuMemcpyHtoDAsync_v2)(buffer->address + offset, source, size, stream);
        status = cushim_checked(call, "cuMemcpyHtoDAsync_v2", cushim_transfer_retry_in_parts(answer, &bytes, stream));
    }
    return cushim_transfer_end(call, status, stream, wait, &scope);
}

static cushim_status download(const char *call, const cushim_buffer *buffer, size_t offset, void *target, size_t size,
                              cushim_stream stream, bool wait)
{
    cushim_status status = cushim_buffer_check_range(call, "the buffer", buffer, offset, size);
    if (status != CUSHIM_OK || size == 0)
        return status;
    if (!target)
        return cushim_fail_null(call, "the target");
    struct cushim_scope scope;
    status = cushim_transfer_begin(call, buffer, stream, wait, &scope);
    struct cushim_transfer bytes = {{NULL, (uintptr_t)target, 1}, {buffer, buffer->address + offset, 1}, 1, size};
    if (status == CUSHIM_OK && !(wait && cushim_copy_with_threads(call, buffer->device, &bytes, stream, &status))) {
        CUresult answer = CU(cuMemcpyDtoHAsync_v2)(target, buffer->address + offset, size, stream);
        status = cushim_checked(call, "cuMemcpyDtoHAsync_v2", cushim_transfer_retry_in_parts(answer, &bytes, stream));
    }
    return cushim_transfer_end(call, status, stream, wait, &scope);
}

cushim_status cushim_buffer_write(cushim_buffer *buffer, size_t offset, const void *source, size_t size,
                                  cushim_stream stream)
{
    return upload(__func__, buffer, offset, source, size, stream, true);
}

cushim_status cushim_buffer_read(const cushim_buffer *buffer, size_t offset, void *target, size_t size,
                                 cushim_stream stream)
{
    return download(__func__, buffer, offset, target, size, stream, true);
}

cushim_status cushim_buffer_write_async(cushim_buffer *buffer, size_t offset, const void *source, size_t size,
                                        cushim_stream stream)
{
    return upload(__func__, buffer, offset, source, size, stream, false);
}

cushim_status cushim_buffer_read_async(const cushim_buffer *buffer, size_t offset, void *target, size_t size,
                                       cushim_stream stream)
{
    return download(__func__, buffer, offset, target, size, stream, false);
}

cushim_status cushim_buffer_copy(cushim_buffer *to, size_t to_offset, const cushim_buffer *from, size_t from_offset,
                                 size_t size, cushim_stream stream)
{
    cushim_status status = cushim_transfer_check_target(__func__, "the target", to, to_offset, size);
    if (status == CUSHIM_OK)
        status = cushim_buffer_check_range(__func__, "the source", from, from_offset, size);
    if (status != CUSHIM_OK || size == 0)
        return status;
    cushim_address target = to->address + to_offset, source = from->address + from_offset;
    if (target < source + size && source < target + size)
        return cushim_transfer_fail_overlap(__func__);

    struct cushim_scope scope = {0};
    bool by_peer;
    status = cushim_transfer_begin_between(__func__, to, from, stream, &scope, &by_peer);
    if (status == CUSHIM_OK && by_peer)
        status = CUSHIM_CALL(__func__, cuMemcpyPeerAsync, target, to->device->context, source, from->device->context,
                             size, stream);
    else if (status == CUSHIM_OK)
        status = to->host || from->host || to->device->context != from->device->context
                     ? CUSHIM_CALL(__func__, cuMemcpyAsync, target, source, size, stream)
                     : CUSHIM_CALL(__func__, cuMemcpyDtoDAsync_v2, target, source, size, stream);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_buffer_fill(cushim_buffer *buffer, size_t offset, size_t size, unsigned char byte,
                                 cushim_stream stream)
{
    cushim_status status = cushim_transfer_check_target(__func__, "the buffer", buffer, offset, size);
    if (status != CUSHIM_OK || size == 0)
        return status;
    struct cushim_scope scope;
    status = cushim_transfer_begin(__func__, buffer, stream, false, &scope);
    if (status == CUSHIM_OK)
        status =
            cushim_stream_explain(CUSHIM_CALL(__func__, cuMemsetD8Async, buffer->address + offset, byte, size, stream),
                                  buffer->device, stream);
    cushim_leave(&scope);
    return status;
}
