#include "api/ipc/shareable.h"

#include <errno.h>
#include <string.h>

#include "api/ipc/exporter.h"
#include "api/memory/shareable.h"
#include "os/descriptor.h"

cushim_status cushim_shareable_export(const char *call, const cushim_buffer *buffer, cushim_ipc_handle *handle)
{
    const struct cushim_shareable *mapping = buffer->root->data;
    struct cushim_handle_fields fields = {.kind = CUSHIM_IPC_MEMORY,
                                          .by_descriptor = true,
                                          .offset = buffer->offset,
                                          .size = buffer->size,
                                          .allocation_size = mapping->size,
                                          .entry = {.ledger = CUSHIM_LEDGER_NONE, .slot = CUSHIM_LEDGER_NONE}};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, buffer->device, &scope);
    if (status != CUSHIM_OK)
        return status;
    int fd = -1;
    status = cushim_identify_self(call, &fields.exporter);
    if (status == CUSHIM_OK)
        status = cushim_gpu_uuid(call, buffer->device->gpu, fields.uuid);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuMemExportToShareableHandle, &fd, mapping->allocation,
                             CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (status == CUSHIM_OK && (fd = cushim_descriptor_move_up(fd)) < 0)
        status = cushim_fail(call, CUSHIM_ERROR_SYSTEM, "there is no descriptor for the handle: %s", strerror(errno));
    cushim_leave(&scope);
    if (status != CUSHIM_OK)
        return status;
    /* Today's driver has set this already, but does not promise to. */
    cushim_descriptor_close_on_exec(fd);
    cushim_handle_encode(&fields, handle->bytes);
    handle->fd = fd;
    handle->has_fd = 1;
    return CUSHIM_OK;
}

static cushim_status open_descriptor(const char *call, int fd, struct cushim_shareable *mapping)
{
    cushim_status status = CUSHIM_CALL(call, cuMemImportFromShareableHandle, &mapping->allocation, (void *)(intptr_t)fd,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    mapping->allocated = status == CUSHIM_OK;
    /* For a wrong descriptor, the driver gives one of these codes, depending on the kernel. */
    if (status != CUDA_ERROR_UNKNOWN && status != CUDA_ERROR_INVALID_VALUE && status != CUDA_ERROR_INVALID_DEVICE &&
        status != CUDA_ERROR_OPERATING_SYSTEM)
        return status;
    cushim_fail_append(": descriptor %d is closed, or is not GPU memory. Its number means nothing in another process: "
                       "pass the handle with cushim_ipc_send",
                       fd);
    return CUSHIM_ERROR_BAD_HANDLE;
}

cushim_status cushim_shareable_import(const char *call, cushim_device *device,
                                      const struct cushim_handle_fields *fields, int fd, bool read_only,
                                      cushim_buffer **buffer)
{
    cushim_buffer draft = {
        .size = (size_t)fields->size, .read_only = read_only, .device = device, .class = &cushim_imported_shareable};
    struct cushim_shareable mapping = {.size = (size_t)fields->allocation_size};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status != CUSHIM_OK)
        return status;
    status = open_descriptor(call, fd, &mapping);
    if (status == CUSHIM_OK)
        status = cushim_shareable_map(call, &draft, &mapping);
    if (status == CUDA_ERROR_NOT_SUPPORTED && mapping.reserved && !mapping.mapped) {
        cushim_fail_append(": the memory behind descriptor %d is not the handle's %zu bytes. Keep each handle with its "
                           "own descriptor",
                           fd, mapping.size);
        status = CUSHIM_ERROR_BAD_HANDLE;
    }
    draft.address = mapping.base + fields->offset;
    return cushim_shareable_finish(call, status, &scope, &mapping, &draft, buffer);
}
