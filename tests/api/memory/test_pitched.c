/* Pitched allocation, and how much memory the GPU has free. */
#include "api/kernels.h"

DEFINE_TEST(each_row_has_room_and_starts_aligned)
{
    int alignment;
    assert_ok(cushim_device_attribute(rig.device, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, &alignment));
    static const size_t widths[] = {1, 511, 512, 513, 3840 * 3 + 1};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        size_t pitch;
        cushim_buffer *frame;
        assert_ok(cushim_buffer_create_2d(rig.device, widths[i], 3, &pitch, &frame));
        assert_in_range(pitch, widths[i], widths[i] + 4095);
        assert_int_equal((cushim_buffer_address(frame) | pitch) % (size_t)alignment, 0);
        assert_int_equal(cushim_buffer_size(frame), 3 * pitch);
        assert_null(cushim_buffer_host(frame));
        assert_ok(cushim_buffer_fill(frame, 0, 3 * pitch, 1, rig.stream));
        assert_int_equal(read_word(frame, 3 * pitch / 4 - 1), 0x01010101);
        assert_ok(cushim_buffer_destroy(frame));
    }
}

DEFINE_TEST(it_is_exported_as_any_device_memory_is)
{
    needs_feature(CUSHIM_FEATURE_IPC);
    size_t pitch;
    cushim_buffer *frame;
    cushim_ipc_handle handle;
    cushim_ipc_info info;
    assert_ok(cushim_buffer_create_2d(rig.device, 100, 3, &pitch, &frame));
    assert_ok(cushim_buffer_export(frame, &handle));
    assert_ok(cushim_ipc_describe(&handle, &info));
    assert_int_equal(info.size, 3 * pitch);
    assert_ok(cushim_buffer_destroy(frame));
    cushim_ipc_close(&handle);
}

static void assert_not_created(cushim_device *device, size_t width, size_t height, cushim_status status,
                               const char *text)
{
    size_t pitch = 1;
    cushim_buffer *frame = (cushim_buffer *)&pitch;
    assert_fails(cushim_buffer_create_2d(device, width, height, &pitch, &frame), status, text);
    assert_int_equal(pitch, 0);
    assert_null(frame);
}

DEFINE_TEST(impossible_shapes_are_refused_and_outputs_zeroed)
{
    assert_not_created(NULL, 1, 1, CUSHIM_ERROR_ARGUMENT, "the device is NULL");
    assert_not_created(rig.device, 0, 1, CUSHIM_ERROR_ARGUMENT, "the width is 0");
    assert_not_created(rig.device, 1, 0, CUSHIM_ERROR_ARGUMENT, "the height is 0");
    assert_not_created(rig.device, SIZE_MAX, 1, CUDA_ERROR_OUT_OF_MEMORY, "negative");
    assert_not_created(rig.device, 1, SIZE_MAX, CUDA_ERROR_OUT_OF_MEMORY, "negative");
    assert_not_created(rig.device, (size_t)1 << 32, (size_t)1 << 32, CUDA_ERROR_OUT_OF_MEMORY, "negative");
    /* Only the padding makes this one wrap around. */
    assert_not_created(rig.device, 1, ((size_t)1 << 55) + 1, CUDA_ERROR_OUT_OF_MEMORY, "negative");
    assert_not_created(rig.device, 1 << 20, 1 << 22, CUDA_ERROR_OUT_OF_MEMORY, "free of");
    assert_not_created(rig.device, (size_t)1 << 42, 1, CUDA_ERROR_OUT_OF_MEMORY, "free of");

    size_t pitch = 1;
    cushim_buffer *frame = (cushim_buffer *)&pitch;
    assert_refused(cushim_buffer_create_2d(rig.device, 1, 1, NULL, &frame), "pitch is NULL");
    assert_refused(cushim_buffer_create_2d(rig.device, 1, 1, &pitch, NULL), "the output is NULL");
    assert_null(frame);
    assert_int_equal(pitch, 0);
}

DEFINE_TEST(free_memory_follows_what_is_allocated)
{
    const size_t size = (size_t)64 << 20;
    size_t before, during, after, total;
    cushim_buffer *buffer;
    cushim_device_info info;
    assert_ok(cushim_device_describe(0, &info));
    assert_ok(cushim_device_memory(rig.device, &before, &total));
    assert_int_equal(total, info.memory);
    assert_in_range(before, size, total);
    assert_ok(cushim_buffer_create(rig.device, CUSHIM_MEMORY_DEVICE, size, &buffer));
    assert_ok(cushim_device_memory(rig.device, &during, NULL));
    assert_ok(cushim_buffer_destroy(buffer));
    assert_ok(cushim_device_memory(rig.device, &after, NULL));
    assert_ok(cushim_device_memory(rig.device, NULL, NULL));
    /* Other processes may be using a real GPU. */
    needs_mock();
    assert_int_equal(during, before - size);
    assert_int_equal(after, before);
}

DEFINE_TEST(a_failed_question_about_memory_gives_zeros)
{
    size_t unused = 1, total = 1;
    assert_refused(cushim_device_memory(NULL, &unused, &total), "the device is NULL");
    assert_int_equal(unused | total, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_row_has_room_and_starts_aligned),
        TEST(it_is_exported_as_any_device_memory_is),
        TEST(impossible_shapes_are_refused_and_outputs_zeroed),
        TEST(free_memory_follows_what_is_allocated),
        TEST(a_failed_question_about_memory_gives_zeros),
    };
    return RUN_SUITE(argc, argv, tests);
}
