#include <stdlib.h>

#include "api/core/drain.h"
#include "api/ipc/import.h"
#include "api/ipc/mappings.h"
#include "api/ipc/shareable.h"
#include "api/memory/shareable.h"

/* The data of every import of one allocation. */
struct mapped {
    struct cushim_mapping mapping;
    struct cushim_shareable memory;
};

static cushim_status discard(const char *call, struct mapped *mapped)
{
    cushim_status status = cushim_shareable_unmap(call, &mapped->memory);
    free(mapped);
    return status;
}

static cushim_status leave(const char *call, cushim_buffer *root)
{
    struct mapped *mapped = root->data;
    root->data = NULL;
    return cushim_mapping_leave(&mapped->mapping) ? discard(call, mapped) : CUSHIM_OK;
}

/* Each import waits for its own context, since the last one may be in another, and cuMemUnmap does not wait. */
static cushim_status release(const char *call, cushim_buffer *root)
{
    cushim_status status = cushim_drain(call);
    return cushim_last_failure(status, leave(call, root));
}

static cushim_status dispose(const char *call, cushim_buffer *root)
{
    (void)call;
    struct mapped *mapped = root->data;
    if (mapped && cushim_mapping_leave(&mapped->mapping))
        free(mapped);
    return CUSHIM_OK;
}

static cushim_status map(const char *call, int fd, CUdevice gpu, bool read_only, struct cushim_shareable *memory)
{
    cushim_status status = CUSHIM_CALL(call, cuMemImportFromShareableHandle, &memory->allocation, (void *)(intptr_t)fd,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    memory->allocated = status == CUSHIM_OK;
    if (status != CUSHIM_OK)
        return cushim_import_explain_descriptor(status, fd);
    status = cushim_shareable_map(call, gpu, read_only, memory);
    if (status != CUDA_ERROR_NOT_SUPPORTED || !memory->reserved || memory->mapped)
        return status;
    cushim_fail_append(": the memory behind descriptor %d is not the handle's %zu bytes. Keep each handle with its own "
                       "descriptor",
                       fd, memory->size);
    return CUSHIM_ERROR_BAD_HANDLE;
}

static cushim_status use_mapping(const char *call, const struct cushim_mapping_key *key, int fd, struct mapped **mapped)
{
    struct cushim_mapping *found = cushim_mapping_use(key, NULL);
    if (!found) {
        struct mapped *made = calloc(1, sizeof *made);
        if (!made)
            return cushim_fail_memory(call);
        made->memory.size = (size_t)key->size;
        cushim_status status = map(call, fd, key->gpu, key->kind == CUSHIM_MAPPING_READ_ONLY, &made->memory);
        if (status != CUSHIM_OK)
            return cushim_last_failure(status, discard(call, made));
        /* Another thread may have mapped it meanwhile. */
        found = cushim_mapping_use(key, &made->mapping);
        if (found != &made->mapping)
            discard(call, made);
    }
    *mapped = CUSHIM_ITEM(found, struct mapped, mapping);
    return CUSHIM_OK;
}

cushim_status cushim_shareable_import(const char *call, cushim_device *device,
                                      const struct cushim_handle_fields *fields, int fd, bool read_only,
                                      cushim_buffer **buffer)
{
    static const struct cushim_buffer_class class = {CUSHIM_BUFFER_IMPORTED, release, dispose, leave};
    struct cushim_mapping_key key =
        cushim_mapping_key(fields, device->gpu, read_only ? CUSHIM_MAPPING_READ_ONLY : CUSHIM_MAPPING_WRITABLE);
    struct mapped *mapped = NULL;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status == CUSHIM_OK)
        status = use_mapping(call, &key, fd, &mapped);
    cushim_leave(&scope);
    if (!mapped)
        return status;
    cushim_buffer draft = {.address = mapped->memory.base + fields->offset,
                           .size = (size_t)fields->size,
                           .read_only = read_only,
                           .device = device,
                           .class = &class,
                           .data = mapped};
    return cushim_buffer_adopt(call, &draft, buffer);
}
