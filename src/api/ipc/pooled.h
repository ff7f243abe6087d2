/* Sharing memory of a pool, cushim's or the host's. A handle has the pool's descriptor, and the driver's bytes for one
 * allocation in it. */
#pragma once

#include "api/ipc/import.h"
#include "api/memory/buffer.h"

/* Fills in the pool's number and the driver's bytes. The context must be current. */
cushim_status cushim_pooled_describe(const char *call, const cushim_buffer *root, CUmemoryPool native,
                                     struct cushim_handle_fields *fields);

cushim_status cushim_pooled_fail_too_large(const char *call, const struct cushim_handle_fields *fields);

/* Gives the handle a descriptor of the pool. */
cushim_status cushim_pooled_add_descriptor(const char *call, const cushim_buffer *root, CUmemoryPool native,
                                           cushim_ipc_handle *handle);

/* For another process's handle. */
cushim_status cushim_pooled_import(const char *call, cushim_device *device, const struct cushim_handle_fields *fields,
                                   int fd, cushim_buffer **buffer);

/* Lets a GPU use the memory of another GPU's pool. */
cushim_status cushim_pooled_grant(const char *call, CUmemoryPool native, CUdevice gpu);
