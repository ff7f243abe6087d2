#include "api/kernels.h"
#include "api/texture/sampling.h"

enum {
    LINEAR = CUSHIM_TEXTURE_LINEAR,
    NORMALISED = CUSHIM_TEXTURE_NORMALISED,
    AS_FLOAT = CUSHIM_TEXTURE_AS_FLOAT
};

union word {
    float real;
    unsigned whole;
};

static const cushim_image_config four_by_two = {4, 2, .channels = 1, .type = CUSHIM_CHANNEL_FLOAT32};
static const float ramp[2][4] = {{10, 20, 30, 40}, {50, 60, 70, 80}};

/* The first channel. */
static union word run(const char *name, const cushim_texture *texture, union word x, float y, float level)
{
    cushim_module *module;
    cushim_buffer *out = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 16);
    cushim_launch_config config = one_block(1);
    assert_ok(cushim_module_load(rig.device, sampling_ptx, sizeof sampling_ptx, &module));
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, name), &config, out, cushim_texture_native(texture), x, y, level));
    union word first = {.whole = read_word(out, 0)};
    assert_ok(cushim_buffer_destroy(out));
    assert_ok(cushim_module_destroy(module));
    return first;
}

static float sample(const cushim_texture *texture, float x, float y)
{
    return run("floats", texture, (union word){x}, y, 0).real;
}

static cushim_image *image_of(cushim_image_config config, const void *pixels)
{
    cushim_image *image;
    assert_ok(cushim_image_create(rig.device, &config, &image));
    assert_ok(cushim_image_write(image, 0, pixels, 0, rig.stream));
    return image;
}

static cushim_texture *texture_of(cushim_image *image, unsigned flags, cushim_texture_edge edge)
{
    cushim_texture *texture;
    assert_ok(cushim_texture_create(image, &(cushim_texture_config){flags, .edge = edge}, &texture));
    return texture;
}

DEFINE_TEST(each_flag_and_edge_samples_as_it_says)
{
    static const struct {
        unsigned flags;
        cushim_texture_edge edge;
        float x, y, value;
    } samples[] = {
        {0, CUSHIM_EDGE_CLAMP, 1.9F, 1.1F, 60},
        {0, CUSHIM_EDGE_CLAMP, 9, -9, 40},
        {0, CUSHIM_EDGE_BORDER, 9, 0.5F, 0},
        {0, CUSHIM_EDGE_BORDER, 0.5F, 9, 0},
        {LINEAR, CUSHIM_EDGE_CLAMP, 1, 1, 35},
        {NORMALISED | AS_FLOAT, CUSHIM_EDGE_CLAMP, 0.6F, 0.9F, 70},
        {NORMALISED, CUSHIM_EDGE_WRAP, 1.1F, 1.1F, 10},
        {NORMALISED, CUSHIM_EDGE_MIRROR, 1.1F, 1.1F, 80},
    };
    cushim_image *image = image_of(four_by_two, ramp);
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        cushim_texture *texture = texture_of(image, samples[i].flags, samples[i].edge);
        assert_float_equal(sample(texture, samples[i].x, samples[i].y), samples[i].value, 0);
        assert_ok(cushim_texture_destroy(texture));
    }
    assert_ok(cushim_image_destroy(image));
}

DEFINE_TEST(integers_read_as_they_are_unless_asked_for_as_floats)
{
    cushim_image *image = image_of((cushim_image_config){2, 1, .channels = 1}, (unsigned char[]){51, 255});
    cushim_texture *plain, *fraction = texture_of(image, AS_FLOAT | LINEAR, CUSHIM_EDGE_CLAMP);
    assert_ok(cushim_texture_create(image, NULL, &plain));
    assert_int_equal(run("integers", plain, (union word){0.5F}, 0.5F, 0).whole, 51);
    assert_float_equal(sample(fraction, 1, 0.5F), 0.6F, 1e-3F);
    assert_ok(cushim_texture_destroy(plain));
    assert_ok(cushim_texture_destroy(fraction));
    assert_ok(cushim_image_destroy(image));
}

DEFINE_TEST(only_normalised_coordinates_reach_the_other_levels)
{
    cushim_image_config config = four_by_two;
    config.levels = 3;
    cushim_image *image = image_of(config, ramp);
    assert_ok(cushim_image_write(image, 1, (float[]){100, 100}, 0, rig.stream));
    assert_ok(cushim_image_write(image, 2, (float[]){200}, 0, rig.stream));
    cushim_texture *by_pixel = texture_of(image, 0, CUSHIM_EDGE_CLAMP);
    cushim_texture *blended = texture_of(image, NORMALISED | LINEAR, CUSHIM_EDGE_CLAMP);
    assert_float_equal(run("floats", by_pixel, (union word){1.5F}, 0.5F, 1).real, 20, 0);
    assert_float_equal(run("floats", blended, (union word){0.5F}, 0.5F, 1.5F).real, 150, 0.5F);
    assert_float_equal(run("floats", blended, (union word){0.5F}, 0.5F, 9).real, 200, 0);
    assert_ok(cushim_texture_destroy(by_pixel));
    assert_ok(cushim_texture_destroy(blended));
    assert_ok(cushim_image_destroy(image));
}

DEFINE_TEST(a_texture_sees_later_writes_and_keeps_its_image)
{
    cushim_image *image = image_of(four_by_two, ramp);
    cushim_texture *texture = texture_of(image, 0, CUSHIM_EDGE_CLAMP);
    assert_ok(cushim_image_write(image, 0, (float[8]){5}, 0, rig.stream));
    assert_ok(cushim_image_destroy(image));
    assert_float_equal(sample(texture, 0, 0), 5, 0);
    assert_ok(cushim_texture_destroy(texture));
}

DEFINE_TEST(destroying_a_texture_waits_for_the_kernel_that_uses_it)
{
    cushim_module *module;
    cushim_image *image = image_of(four_by_two, ramp);
    cushim_texture *texture = texture_of(image, 0, CUSHIM_EDGE_CLAMP);
    cushim_buffer *out = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 16);
    cushim_launch_config config = one_block(1);
    assert_ok(cushim_module_load(rig.device, sampling_ptx, sizeof sampling_ptx, &module));
    assert_ok(
        CUSHIM_LAUNCH(find_kernel(module, "floats"), &config, out, cushim_texture_native(texture), 2.5F, 0.F, 0.F));
    assert_ok(cushim_texture_destroy(texture));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, 0));
    assert_float_equal((union word){.whole = read_word(out, 0)}.real, 30, 0);
    assert_ok(cushim_image_destroy(image));
    assert_ok(cushim_buffer_destroy(out));
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(rows_of_a_buffer_are_sampled_in_place_and_kept)
{
    cushim_buffer *buffer;
    cushim_texture *rows, *list;
    size_t pitch;
    cushim_image_config words = {.width = 4, .channels = 1, .type = CUSHIM_CHANNEL_UINT32};
    assert_ok(cushim_buffer_create_2d(rig.device, sizeof *ramp, 2, &pitch, &buffer));
    assert_ok(cushim_texture_create_over_buffer(buffer, &four_by_two, pitch, &(cushim_texture_config){.flags = LINEAR},
                                                &rows));
    assert_ok(cushim_texture_create_over_buffer(buffer, &words, 0, NULL, &list));
    assert_ok(cushim_buffer_write_2d(buffer, 0, ramp, &(cushim_rows){sizeof *ramp, 2, .to_pitch = pitch}, rig.stream));
    assert_ok(cushim_buffer_destroy(buffer));
    assert_float_equal(sample(rows, 1, 1), 35, 0);
    assert_float_equal(run("by_index", list, (union word){.whole = 3}, 0, 0).real, 40, 0);
    assert_ok(cushim_texture_destroy(rows));
    assert_ok(cushim_texture_destroy(list));
}

DEFINE_TEST(a_pools_buffer_is_not_reused_under_its_texture)
{
    cushim_pool *pool;
    cushim_buffer *buffer, *next;
    cushim_texture *texture;
    size_t used;
    assert_ok(cushim_pool_create(rig.device, NULL, &pool));
    assert_ok(cushim_buffer_create_async(pool, 64, rig.stream, &buffer));
    assert_ok(cushim_buffer_write(buffer, 0, ramp, sizeof ramp, rig.stream));
    assert_ok(cushim_texture_create_over_buffer(buffer, &four_by_two, 32, NULL, &texture));
    assert_ok(cushim_buffer_destroy_async(buffer, rig.stream));
    assert_ok(cushim_buffer_create_async(pool, 64, rig.stream, &next));
    assert_ok(cushim_buffer_fill(next, 0, 64, 0, rig.stream));
    assert_float_equal(sample(texture, 1, 0), 20, 0);
    assert_ok(cushim_texture_destroy(texture));
    assert_ok(cushim_buffer_destroy(next));
    assert_ok(cushim_pool_usage(pool, &used, &(size_t){0}));
    assert_int_equal(used, 0);
    assert_ok(cushim_pool_destroy(pool));
}

static cushim_status refusal_of(cushim_buffer *buffer, cushim_image_config shape, size_t pitch, unsigned flags,
                                cushim_texture_edge edge)
{
    cushim_texture *texture = (cushim_texture *)&texture;
    cushim_status status = cushim_texture_create_over_buffer(buffer, &shape, pitch,
                                                             &(cushim_texture_config){flags, .edge = edge}, &texture);
    assert_null(texture);
    return status;
}

DEFINE_TEST(a_setting_that_the_gpu_would_ignore_is_refused)
{
    cushim_buffer *buffer = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 1024);
    cushim_image_config bytes = {.width = 8, .height = 2}, words = {2, 2, .type = CUSHIM_CHANNEL_INT32};
    assert_refused(refusal_of(buffer, bytes, 0, LINEAR, 0), "add CUSHIM_TEXTURE_AS_FLOAT");
    assert_refused(refusal_of(buffer, words, 0, AS_FLOAT, 0), "32-bit integers");
    assert_refused(refusal_of(buffer, bytes, 0, 0, CUSHIM_EDGE_WRAP), "add CUSHIM_TEXTURE_NORMALISED");
    assert_refused(refusal_of(buffer, bytes, 0, 8, 0), "a flag is unknown");
    assert_refused(refusal_of(buffer, bytes, 0, 0, (cushim_texture_edge)4), "the edge is unknown");
    assert_refused(refusal_of(buffer, (cushim_image_config){.width = 8}, 0, NORMALISED, 0), "fetched by index");
    assert_ok(cushim_buffer_destroy(buffer));

    cushim_texture *texture;
    cushim_image *image = image_of(four_by_two, ramp);
    assert_refused(cushim_texture_create(image, &(cushim_texture_config){.edge = CUSHIM_EDGE_MIRROR}, &texture), "add");
    assert_refused(cushim_texture_create(image, &(cushim_texture_config){.reserved[55] = 1}, &texture), "reserved");
    assert_refused(cushim_texture_create(NULL, NULL, &texture), "the image is NULL");
    assert_int_equal(cushim_texture_native(NULL), 0);
    assert_ok(cushim_texture_destroy(NULL));
    assert_ok(cushim_image_destroy(image));
}

DEFINE_TEST(rows_that_do_not_fit_or_are_not_aligned_are_refused)
{
    skip_under_compute_sanitizer();
    cushim_buffer *buffer = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4 << 20), *slice;
    cushim_image_config shape = {.width = 8, .height = 2};
    assert_ok(cushim_buffer_slice(buffer, 16, 63, &slice));
    assert_refused(refusal_of(slice, shape, 0, 0, 0), "64 bytes at offset 0 do not fit in the buffer, which has 63");
    assert_refused(refusal_of(buffer, shape, 16, 0, 0), "less than the width of 32");
    assert_refused(refusal_of(buffer, shape, (size_t)-32, 0, 0), "flip y in the kernel");
    assert_refused(refusal_of(buffer, (cushim_image_config){8, 2, .levels = 2}, 0, 0, 0), "no depth, levels or flags");
    assert_refused(refusal_of(NULL, shape, 0, 0, 0), "the buffer is NULL");
    assert_fails(refusal_of(buffer, shape, 40, 0, 0), CUDA_ERROR_INVALID_VALUE, "40, which is not a multiple of 32");
    assert_fails(refusal_of(slice, (cushim_image_config){.width = 1}, 0, 0, 0), CUDA_ERROR_INVALID_VALUE,
                 "not a multiple of 512");
    shape.height = 70000;
    assert_fails(refusal_of(buffer, shape, 0, 0, 0), CUDA_ERROR_INVALID_VALUE, "the GPU allows 131072 x 65000");
    assert_ok(cushim_buffer_destroy(slice));
    assert_ok(cushim_buffer_destroy(buffer));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_flag_and_edge_samples_as_it_says),
        TEST(integers_read_as_they_are_unless_asked_for_as_floats),
        TEST(only_normalised_coordinates_reach_the_other_levels),
        TEST(a_texture_sees_later_writes_and_keeps_its_image),
        TEST(destroying_a_texture_waits_for_the_kernel_that_uses_it),
        TEST(rows_of_a_buffer_are_sampled_in_place_and_kept),
        TEST(a_pools_buffer_is_not_reused_under_its_texture),
        TEST(a_setting_that_the_gpu_would_ignore_is_refused),
        TEST(rows_that_do_not_fit_or_are_not_aligned_are_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
