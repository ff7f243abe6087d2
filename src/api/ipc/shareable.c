#include "api/ipc/shareable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/core/drain.h"
#include "api/core/scope.h"
#include "api/ipc/ipc.h"
#include "base/descriptors.h"

/* The driver maps an allocation only as a whole, so the buffer may be a part of this. */
struct mapping {
    size_t size;
    CUmemGenericAllocationHandle allocation;
    CUdeviceptr base;
    bool allocated, reserved, mapped;
};

/* Undoes as much as was done. */
static cushim_status unmap(const char *call, const struct mapping *mapping)
{
    cushim_status status = CUSHIM_OK;
    if (mapping->mapped)
        status = CUSHIM_CALL_FREE(call, cuMemUnmap, mapping->base, mapping->size);
    if (mapping->reserved)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemAddressFree, mapping->base, mapping->size));
    if (mapping->allocated)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemRelease, mapping->allocation));
    return status;
}

/* Unlike cuMemFree, cuMemUnmap does not wait for the work that uses the memory. */
static cushim_status release(const char *call, cushim_buffer *root)
{
    struct mapping *mapping = root->data;
    cushim_status status = cushim_drain(call);
    status = cushim_last_failure(status, unmap(call, mapping));
    *mapping = (struct mapping){0};
    return status;
}

static cushim_status dispose(const char *call, cushim_buffer *root)
{
    /* This memory is no part of the context, so a reset has left it. */
    bool outlived_context = atomic_load(&root->device->lost) && !cushim_driver_forked();
    cushim_status status = outlived_context ? unmap(call, root->data) : CUSHIM_OK;
    free(root->data);
    return status;
}

static cushim_status map(const char *call, const cushim_buffer *draft, struct mapping *mapping)
{
    cushim_status status = CUSHIM_CALL(call, cuMemAddressReserve, &mapping->base, mapping->size, 0, 0, 0);
    mapping->reserved = status == CUSHIM_OK;
    if (mapping->reserved)
        status = CUSHIM_CALL(call, cuMemMap, mapping->base, mapping->size, 0, mapping->allocation, 0);
    mapping->mapped = status == CUSHIM_OK;
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = draft->device->gpu},
                              .flags = draft->read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                        : CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return mapping->mapped ? CUSHIM_CALL(call, cuMemSetAccess, mapping->base, mapping->size, &access, 1) : status;
}

/* Leaves the scope. After success so far it makes the buffer; otherwise it undoes the mapping. */
static cushim_status finish(const char *call, cushim_status status, struct cushim_scope *scope,
                            const struct mapping *mapping, cushim_buffer *draft, cushim_buffer **buffer)
{
    draft->data = status == CUSHIM_OK ? malloc(sizeof *mapping) : NULL;
    if (!draft->data) {
        status = status == CUSHIM_OK ? cushim_fail_memory(call) : status;
        status = cushim_last_failure(status, unmap(call, mapping));
        cushim_leave(scope);
        return status;
    }
    cushim_leave(scope);
    *(struct mapping *)draft->data = *mapping;
    return cushim_buffer_adopt(call, draft, buffer);
}

static cushim_status check_supported(const char *call, const cushim_device *device)
{
    int supported = 0;
    cushim_status status = CUSHIM_CALL(call, cuDeviceGetAttribute, &supported,
                                       CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, device->gpu);
    if (status != CUSHIM_OK || supported)
        return status;
    return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                       "this GPU cannot put memory behind a descriptor: use CUSHIM_MEMORY_DEVICE");
}

static cushim_status allocate(const char *call, const cushim_device *device, size_t size, struct mapping *mapping)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->gpu}};
    size_t granule = 1;
    cushim_status status = check_supported(call, device);
    if (status == CUSHIM_OK)
        status =
            CUSHIM_CALL(call, cuMemGetAllocationGranularity, &granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    if (status != CUSHIM_OK)
        return status;
    mapping->size = (size + granule - 1) / granule * granule;
    status = CUSHIM_CALL(call, cuMemCreate, &mapping->allocation, mapping->size, &properties, 0);
    mapping->allocated = status == CUSHIM_OK;
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cushim_buffer_explain_full(device, mapping->size);
    return status;
}

/* The padding too, which a peer can read. On a stream of its own, so as to wait for nobody else's work. */
static cushim_status clear(const char *call, const struct mapping *mapping)
{
    CUstream stream;
    cushim_status status = CUSHIM_CALL(call, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    if (status != CUSHIM_OK)
        return status;
    status = CUSHIM_CALL(call, cuMemsetD8Async, mapping->base, 0, mapping->size, stream);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuStreamSynchronize, stream);
    /* The memory is about to be unmapped. */
    if (status != CUSHIM_OK)
        CU(cuStreamSynchronize)(stream);
    return cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuStreamDestroy_v2, stream));
}

cushim_status cushim_shareable_create(const char *call, cushim_device *device, size_t size, cushim_buffer **buffer)
{
    static const struct cushim_buffer_class class = {CUSHIM_BUFFER_SHAREABLE, release, dispose};
    cushim_buffer draft = {.size = size, .device = device, .class = &class};
    struct mapping mapping = {0};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status != CUSHIM_OK)
        return status;
    status = allocate(call, device, size, &mapping);
    if (status == CUSHIM_OK)
        status = map(call, &draft, &mapping);
    if (status == CUSHIM_OK)
        status = clear(call, &mapping);
    draft.address = mapping.base;
    return finish(call, status, &scope, &mapping, &draft, buffer);
}

cushim_status cushim_shareable_export(const char *call, const cushim_buffer *buffer, cushim_ipc_handle *handle)
{
    const struct mapping *mapping = buffer->root->data;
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
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    cushim_handle_encode(&fields, handle->bytes);
    handle->fd = fd;
    handle->has_fd = 1;
    return CUSHIM_OK;
}

static cushim_status open_descriptor(const char *call, int fd, struct mapping *mapping)
{
    cushim_status status = CUSHIM_CALL(call, cuMemImportFromShareableHandle, &mapping->allocation, (void *)(intptr_t)fd,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    mapping->allocated = status == CUSHIM_OK;
    /* Which of these a wrong descriptor gets depends on the kernel. */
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
    static const struct cushim_buffer_class class = {CUSHIM_BUFFER_IMPORTED, release, dispose};
    cushim_buffer draft = {.size = (size_t)fields->size, .read_only = read_only, .device = device, .class = &class};
    struct mapping mapping = {.size = (size_t)fields->allocation_size};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status != CUSHIM_OK)
        return status;
    status = open_descriptor(call, fd, &mapping);
    if (status == CUSHIM_OK)
        status = map(call, &draft, &mapping);
    if (status == CUDA_ERROR_NOT_SUPPORTED && mapping.reserved && !mapping.mapped) {
        cushim_fail_append(": the memory behind descriptor %d is not the handle's %zu bytes. Keep each handle with its "
                           "own descriptor",
                           fd, mapping.size);
        status = CUSHIM_ERROR_BAD_HANDLE;
    }
    draft.address = mapping.base + fields->offset;
    return finish(call, status, &scope, &mapping, &draft, buffer);
}
