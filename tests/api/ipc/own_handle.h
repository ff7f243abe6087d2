/* A handle that names this process as its exporter, for tests that need no driver. */
#pragma once

#include "api/ipc/handle_format.h"

/* @p fd is -1 for memory that travels as bytes alone. */
static inline cushim_ipc_handle own_handle(int fd)
{
    struct cushim_handle_fields fields = {.kind = CUSHIM_IPC_MEMORY,
                                          .by_descriptor = fd >= 0,
                                          .offset = 100,
                                          .size = 900,
                                          .allocation_size = 1000,
                                          .exporter = cushim_process_self()};
    cushim_ipc_handle handle = {.fd = fd, .has_fd = fd >= 0};
    cushim_handle_encode(&fields, handle.bytes);
    return handle;
}
