/* Images and textures, with each driver call failing in turn. */
#include "api/sweep.h"

static cushim_status pass_pixels_around(cushim_device *device)
{
    const cushim_image_config shape = {.width = 8, .height = 2, .levels = 2}, rows = {.width = 8, .height = 2};
    const unsigned sent[2][8] = {{1}, {2}};
    unsigned got[2][8] = {{0}};
    cushim_image *image = NULL;
    cushim_buffer *buffer = NULL;
    cushim_texture *of_image = NULL, *over_buffer = NULL;
    cushim_status status = cushim_image_create(device, &shape, &image);
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, sizeof sent, &buffer));
    STEP(cushim_texture_create(image, &(cushim_texture_config){.flags = CUSHIM_TEXTURE_NORMALISED}, &of_image));
    STEP(cushim_texture_create_over_buffer(buffer, &rows, 0, NULL, &over_buffer));
    STEP(cushim_image_write(image, 0, sent[1], 0 - sizeof *sent, NULL));
    STEP(cushim_image_copy_to_buffer(image, 0, buffer, 0, 0, NULL));
    STEP(cushim_image_write(image, 0, got, 0, NULL));
    STEP(cushim_image_copy_from_buffer(image, 0, buffer, sizeof *sent, 0 - sizeof *sent, NULL));
    STEP(cushim_image_read(image, 0, got[1], 0 - sizeof *got, NULL));
    if (status == CUSHIM_OK)
        assert_true(got[0][0] == 2 && got[1][0] == 1);
    CLEAN_UP(cushim_image_destroy(image));
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_texture_destroy(of_image));
    CLEAN_UP(cushim_texture_destroy(over_buffer));
    return status;
}

/* The host holds the context, since closing the last device would free what a destroy had leaked. */
static cushim_status in_the_hosts_context(void *data)
{
    (void)data;
    CUcontext context;
    cushim_device *device = NULL;
    cushim_status status = cushim_device_open(0, &device);
    if (status != CUSHIM_OK || cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS)
        return sweep_first_failure(status, cushim_device_close(device));
    size_t before = cushim_mock_leaks();
    STEP(pass_pixels_around(device));
    assert_int_equal(cushim_mock_leaks(), before);
    cuDevicePrimaryCtxRelease(0);
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(images_and_textures_survive_any_fault)
{
    sweep(in_the_hosts_context, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(images_and_textures_survive_any_fault),
    };
    return RUN_SUITE(argc, argv, tests);
}
