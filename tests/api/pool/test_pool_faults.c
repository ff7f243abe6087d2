/* Pools, with each of their driver calls failed in turn. */
#include "api/sweep.h"

static cushim_status use_a_pool(void *unused)
{
    (void)unused;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_pool *pool = NULL;
    cushim_buffer *first = NULL, *slices[2] = {0}, *second = NULL, *plain = NULL;
    unsigned char byte = 0;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_pool_create(device, &(cushim_pool_config){.limit = 200}, &pool));
    STEP(cushim_buffer_create_async(pool, 100, NULL, &first));
    STEP(cushim_buffer_create_async(pool, 100, NULL, &second));
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 1, &plain));
    for (size_t i = 0; i < 2; i++)
        STEP(cushim_buffer_slice(first, 99, 1, &slices[i]));
    STEP(cushim_buffer_fill(first, 0, 100, 6, NULL));
    CLEAN_UP(cushim_buffer_destroy_async(first, NULL));
    CLEAN_UP(cushim_buffer_destroy_async(slices[0], NULL));
    if (STEP(cushim_buffer_read(slices[1], 0, &byte, 1, NULL)) == CUSHIM_OK)
        assert_int_equal(byte, 6);
    CLEAN_UP(cushim_buffer_destroy_async(slices[1], NULL));
    STEP(cushim_pool_usage(pool, NULL, NULL));
    STEP(cushim_pool_trim(pool, 0));
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_pool_destroy(pool));
    CLEAN_UP(cushim_buffer_destroy(second));
    CLEAN_UP(cushim_buffer_destroy_async(plain, NULL));
    return status;
}

DEFINE_TEST(pools_survive_any_fault)
{
    sweep(use_a_pool, NULL);
}

static cushim_status capture_temporaries(void *unused)
{
    (void)unused;
    cushim_status status = CUSHIM_OK;
    cushim_device *device = NULL;
    cushim_stream stream = NULL;
    cushim_pool *pool = NULL;
    cushim_graph *graph = NULL;
    cushim_buffer *older = NULL, *first = NULL, *second = NULL, *output = NULL;
    unsigned char byte = 0;
    STEP(cushim_device_open(0, &device));
    STEP(cushim_stream_create(device, NULL, &stream));
    STEP(cushim_pool_create(device, NULL, &pool));
    STEP(cushim_buffer_create_async(pool, 1, stream, &older));
    STEP(cushim_buffer_create_async(pool, 1, stream, &output));
    bool is_capturing = STEP(cushim_graph_begin(device, stream)) == CUSHIM_OK;
    STEP(cushim_buffer_create_async(pool, 1, stream, &first));
    STEP(cushim_buffer_create_async(pool, 1, stream, &second));
    STEP(cushim_buffer_fill(first, 0, 1, 8, stream));
    STEP(cushim_buffer_copy(older, 0, first, 0, 1, stream));
    STEP(cushim_buffer_copy(output, 0, older, 0, 1, stream));
    CLEAN_UP(cushim_buffer_destroy_async(first, stream));
    CLEAN_UP(cushim_buffer_destroy(second));
    CLEAN_UP(cushim_buffer_destroy_async(older, stream));
    CLEAN_UP(cushim_pool_destroy(pool));
    if (is_capturing)
        CLEAN_UP(cushim_graph_end(device, stream, &graph));
    STEP(cushim_graph_launch(graph, stream));
    if (STEP(cushim_buffer_read(output, 0, &byte, 1, stream)) == CUSHIM_OK)
        assert_int_equal(byte, 8);
    CLEAN_UP(cushim_buffer_destroy(output));
    CLEAN_UP(cushim_stream_destroy(device, stream));
    CLEAN_UP(cushim_device_close(device));
    CLEAN_UP(cushim_graph_destroy(graph));
    return status;
}

DEFINE_TEST(captured_temporaries_survive_any_fault)
{
    sweep(capture_temporaries, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(pools_survive_any_fault),
        TEST(captured_temporaries_survive_any_fault),
    };
    return RUN_SUITE(argc, argv, tests);
}
