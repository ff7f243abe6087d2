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

/* The rest lets an import map another process's allocation. The second undoes whichever steps have been done. */
cushim_status cushim_shareable_map(const char *call, CUdevice gpu, bool read_only, struct cushim_shareable *mapping);
cushim_status cushim_shareable_unmap(const char *call, const struct cushim_shareable *mapping);
