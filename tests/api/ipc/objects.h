/* Buffers and events on the rig's device. Each of these asserts that it worked. */
#pragma once

#include "api/kernels.h"
#include "peer.h"

enum {
    MIB = 1 << 20
};

cushim_buffer *filled_buffer(cushim_memory_kind kind, size_t size, unsigned char byte);
void fill(cushim_buffer *buffer, unsigned char byte);
void assert_filled(const cushim_buffer *buffer, size_t size, unsigned char byte);

cushim_ipc_handle handle_of(cushim_buffer *buffer);
cushim_ipc_handle handle_of_part(cushim_buffer *buffer, size_t offset, size_t size);
void send_buffer(int socket, cushim_buffer *buffer);
cushim_buffer *imported(const cushim_ipc_handle *handle, unsigned flags);
void assert_import_fails(cushim_ipc_handle handle, unsigned flags, cushim_status status, const char *text);

cushim_event *shareable_event(void);
cushim_ipc_handle handle_of_event(cushim_event *event);
