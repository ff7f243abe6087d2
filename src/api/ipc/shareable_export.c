#include "api/ipc/exporter.h"
#include "api/ipc/shareable.h"
#include "api/memory/allocation.h"
#include "api/memory/shareable.h"

/* The driver's id of an allocation is unique only until the process calls exec. */
static uint64_t lasting_id(unsigned long long drivers_id)
{
    static _Atomic uint64_t mark;
    atomic_compare_exchange_strong(&mark, &(uint64_t){0}, cushim_new_mark(&mark));
    return atomic_load(&mark) + drivers_id;
}

static cushim_status describe(const char *call, const cushim_buffer *buffer, const struct cushim_allocation *allocation,
                              struct cushim_handle_fields *fields)
{
    unsigned long long id = 0;
    CUdevice gpu = 0;
    cushim_status status =
        CUSHIM_CALL(call, cuPointerGetAttribute, &id, CU_POINTER_ATTRIBUTE_BUFFER_ID, buffer->address);
    /* Wrapped memory may lie on another GPU than its device's. */
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuPointerGetAttribute, &gpu, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, buffer->address);
    *fields = (struct cushim_handle_fields){.kind = CUSHIM_IPC_MEMORY,
                                            .by_descriptor = true,
                                            .offset = buffer->address - allocation->start,
                                            .size = buffer->size,
                                            .allocation_size = allocation->size,
                                            .allocation_id = lasting_id(id),
                                            .entry = {.ledger = CUSHIM_LEDGER_NONE, .slot = CUSHIM_LEDGER_NONE}};
    if (status == CUSHIM_OK)
        status = cushim_identify_self(call, &fields->exporter);
    return status == CUSHIM_OK ? cushim_gpu_uuid(call, gpu, fields->uuid) : status;
}

static cushim_status export_allocation(const char *call, const cushim_buffer *buffer,
                                       const struct cushim_allocation *allocation,
                                       CUmemGenericAllocationHandle physical, cushim_ipc_handle *handle)
{
    struct cushim_handle_fields fields;
    int fd = -1;
    cushim_status status = describe(call, buffer, allocation, &fields);
    if (status == CUSHIM_OK)
        status =
            CUSHIM_CALL(call, cuMemExportToShareableHandle, &fd, physical, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (status == CUSHIM_OK)
        status = cushim_handle_take_descriptor(call, handle, fd);
    if (status == CUSHIM_OK)
        cushim_handle_encode(&fields, handle->bytes);
    return status;
}

static cushim_status export_hosts(const char *call, const cushim_buffer *buffer, cushim_ipc_handle *handle)
{
    struct cushim_allocation allocation;
    CUmemGenericAllocationHandle physical = 0;
    cushim_status status = cushim_allocation_of(call, buffer, &allocation);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuMemRetainAllocationHandle, &physical, (void *)(uintptr_t)buffer->address);
    if (status != CUSHIM_OK)
        return status;
    status = export_allocation(call, buffer, &allocation, physical, handle);
    status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemRelease, physical));
    if (status != CUSHIM_OK)
        cushim_ipc_close(handle);
    return status;
}

cushim_status cushim_shareable_export(const char *call, const cushim_buffer *buffer, cushim_ipc_handle *handle)
{
    const struct cushim_shareable *own = buffer->class->origin == CUSHIM_BUFFER_SHAREABLE ? buffer->data : NULL;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, buffer->device, &scope);
    if (status == CUSHIM_OK)
        status = own ? export_allocation(call, buffer, &(struct cushim_allocation){own->base, own->size},
                                         own->allocation, handle)
                     : export_hosts(call, buffer, handle);
    cushim_leave(&scope);
    return status;
}
