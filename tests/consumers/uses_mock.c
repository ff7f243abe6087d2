/* A unit test in small: a round trip through the mock's memory, beside either library. */
#include <stdio.h>

#include <cushim/cushim.h>
#include <cushim/mock.h>

int main(void)
{
    cushim_mock_reset(NULL);
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL;
    int sent = 42, received = 0;
    if (cushim_driver_use(cushim_mock_symbols()) || cushim_device_open(0, &device) ||
        cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, sizeof sent, &buffer) ||
        cushim_buffer_write(buffer, 0, &sent, sizeof sent, NULL) ||
        cushim_buffer_read(buffer, 0, &received, sizeof received, NULL))
        puts(cushim_error_message());
    cushim_buffer_destroy(buffer);
    cushim_device_close(device);
    printf("read %d back, with %zu leaks\n", received, cushim_mock_leaks());
    return received != sent || cushim_mock_leaks() != 0;
}
