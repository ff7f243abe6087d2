/* Threaded and bottom-up copies, with each call failing in turn. */
#include "api/sweep.h"

enum {
    /* The least that gets threads. */
    SIZE = 8 << 20,
    /* Enough rows to be flipped in blocks, with some left over. */
    HEIGHT = 33
};

static unsigned char sent[SIZE], got[SIZE];

static cushim_status flip_three_times(void *unused)
{
    (void)unused;
    size_t width = 3, last = (HEIGHT - 1) * width, size = HEIGHT * width;
    cushim_rows flip = {.width = width, .height = HEIGHT, .from_pitch = 0 - width};
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL;
    memset(got, 0, size);
    cushim_status status = cushim_device_open(0, &device);
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 2 * size, &buffer));
    STEP(cushim_buffer_write_2d(buffer, 0, sent + last, &flip, NULL));
    STEP(cushim_buffer_copy_2d(buffer, size, buffer, last, &flip, NULL));
    STEP(cushim_buffer_read_2d(buffer, size + last, got, &flip, NULL));
    for (size_t row = 0; status == CUSHIM_OK && row < HEIGHT; row++)
        assert_int_equal(memcmp(got + row * width, sent + last - row * width, width), 0);
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(bottom_up_copies_survive_any_fault)
{
    sweep(flip_three_times, NULL);
}

static cushim_status write_and_read(void *unused)
{
    (void)unused;
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL;
    memset(got, 0, SIZE);
    cushim_status status = cushim_device_open(0, &device);
    STEP(cushim_device_copy_threads(device, 3));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, SIZE, &buffer));
    STEP(cushim_buffer_write(buffer, 0, sent, SIZE, NULL));
    STEP(cushim_device_copy_threads(device, CUSHIM_AUTO));
    STEP(cushim_buffer_read(buffer, 0, got, SIZE, NULL));
    if (status == CUSHIM_OK)
        assert_int_equal(memcmp(got, sent, SIZE), 0);
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(threaded_copies_survive_any_fault)
{
    sweep(write_and_read, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(bottom_up_copies_survive_any_fault),
        TEST(threaded_copies_survive_any_fault),
    };
    for (size_t at = 0; at < SIZE; at++)
        sent[at] = (unsigned char)(at % 251);
    return RUN_SUITE(argc, argv, tests);
}
