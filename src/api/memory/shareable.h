/* CUSHIM_MEMORY_SHAREABLE: one physical allocation, mapped at addresses of its own. */
#pragma once

#include "api/core/scope.h"
#include "api/memory/buffer.h"

/* The data of such a buffer. The driver maps an allocation only as a whole, so the buffer may be a part of this. */
struct cushim_shareable {
    size_t size;
    CUmemGenericAllocationHandle allocation;
    CUdeviceptr base;
    bool allocated, reserved, mapped;
};

/* The caller has checked the arguments. */
cushim_status cushim_shareable_create(const char *call, cushim_device *device, size_t size, cushim_buffer **buffer);

/* The rest lets an import make the same kind of buffer from another process's allocation. */
extern const struct cushim_buffer_class cushim_imported_shareable;

cushim_status cushim_shareable_map(const char *call, const cushim_buffer *draft, struct cushim_shareable *mapping);

/* Leaves the scope. If @p status is CUSHIM_OK it makes the buffer, and otherwise it undoes the mapping. */
cushim_status cushim_shareable_finish(const char *call, cushim_status status, struct cushim_scope *scope,
                                      const struct cushim_shareable *mapping, cushim_buffer *draft,
                                      cushim_buffer **buffer);
