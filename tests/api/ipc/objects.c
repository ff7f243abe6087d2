#include "objects.h"

#include <stdlib.h>

cushim_buffer *filled_buffer(cushim_memory_kind kind, size_t size, unsigned char byte)
{
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_create(rig.device, kind, size, &buffer));
    fill(buffer, byte);
    return buffer;
}

void fill(cushim_buffer *buffer, unsigned char byte)
{
    assert_ok(cushim_buffer_fill(buffer, 0, cushim_buffer_size(buffer), byte, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
}

void assert_filled(const cushim_buffer *buffer, size_t size, unsigned char byte)
{
    assert_int_equal(cushim_buffer_size(buffer), size);
    unsigned char *bytes = malloc(size);
    assert_ok(cushim_buffer_read(buffer, 0, bytes, size, NULL));
    size_t right = 0;
    while (right < size && bytes[right] == byte)
        right++;
    free(bytes);
    assert_int_equal(right, size);
}

cushim_ipc_handle handle_of(cushim_buffer *buffer)
{
    cushim_ipc_handle handle;
    assert_ok(cushim_buffer_export(buffer, &handle));
    return handle;
}

cushim_ipc_handle handle_of_part(cushim_buffer *buffer, size_t offset, size_t size)
{
    cushim_buffer *part;
    assert_ok(cushim_buffer_slice(buffer, offset, size, &part));
    cushim_ipc_handle handle = handle_of(part);
    assert_ok(cushim_buffer_destroy(part));
    return handle;
}

void send_buffer(int socket, cushim_buffer *buffer)
{
    cushim_ipc_handle handle = handle_of(buffer);
    handle_send(socket, &handle);
}

cushim_buffer *imported(const cushim_ipc_handle *handle, unsigned flags)
{
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_import(rig.device, handle, flags, &buffer));
    return buffer;
}

void assert_import_fails(cushim_ipc_handle handle, unsigned flags, cushim_status status, const char *text)
{
    cushim_buffer *buffer = (cushim_buffer *)&handle;
    assert_fails(cushim_buffer_import(rig.device, &handle, flags, &buffer), status, text);
    assert_null(buffer);
}

cushim_event *shareable_event(void)
{
    cushim_event *event;
    assert_ok(cushim_event_create(rig.device, CUSHIM_EVENT_SHAREABLE, &event));
    return event;
}

cushim_ipc_handle handle_of_event(cushim_event *event)
{
    cushim_ipc_handle handle;
    assert_ok(cushim_event_export(event, &handle));
    return handle;
}
