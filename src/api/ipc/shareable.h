/* Sharing one physical allocation, as a descriptor: CUSHIM_MEMORY_SHAREABLE, or memory that the host mapped. The public
 * calls check the arguments. */
#pragma once

#include "api/ipc/handle_format.h"
#include "api/memory/buffer.h"

/* Fills a zeroed handle. */
cushim_status cushim_shareable_export(const char *call, const cushim_buffer *buffer, cushim_ipc_handle *handle);

cushim_status cushim_shareable_import(const char *call, cushim_device *device,
                                      const struct cushim_handle_fields *fields, int fd, bool read_only,
                                      cushim_buffer **buffer);
