/* cushim_kernel_max_blocks where the GPU's size is not the answer: compiled-in clusters, and green contexts. */
#include <stdio.h>

#include "api/kernels.h"

/* The count must launch, and the driver itself must refuse one step more. */
static unsigned assert_exact_limit(cushim_device *device, cushim_module *module, cushim_stream stream, unsigned step)
{
    cushim_kernel *kernel = find_kernel(module, "k");
    cushim_launch_config config = {.grid.x = 1, .block.x = 64, .stream = stream, .flags = CUSHIM_LAUNCH_COOPERATIVE};
    unsigned most;
    assert_ok(cushim_kernel_max_blocks(kernel, &config, &most));
    config.grid.x = most;
    assert_ok(CUSHIM_LAUNCH(kernel, &config));
    config.grid.x += step;
    assert_refused(CUSHIM_LAUNCH(kernel, &config), "cushim_kernel_max_blocks");
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(device)));
    CUresult result =
        cuLaunchCooperativeKernel(cushim_kernel_native(kernel), most + step, 1, 1, 64, 1, 1, 0, stream, NULL);
    assert_raw_ok(cuCtxPopCurrent(NULL));
    assert_int_equal(result, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    assert_ok(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
    return most;
}

DEFINE_TEST(a_compiled_in_cluster_size_is_counted)
{
    needs_feature(CUSHIM_FEATURE_CLUSTER_LAUNCH);
    for (unsigned size = 2; size <= 8; size++) {
        char directives[64];
        snprintf(directives, sizeof directives, ".explicitcluster .reqnctapercluster %u, 1, 1", size);
        cushim_module *module = load_empty_kernel(rig.device, "7.8", directives);
        assert_exact_limit(rig.device, module, rig.stream, size);
        assert_ok(cushim_module_destroy(module));
    }
}

DEFINE_TEST(where_blocks_are_clusters_the_grid_counts_clusters)
{
    needs_feature(CUSHIM_FEATURE_CLUSTER_LAUNCH);
    needs_driver(13000);
    cushim_module *module =
        load_empty_kernel(rig.device, "9.0", ".blocksareclusters .reqntid 64, 1, 1 .reqnctapercluster 2, 1, 1");
    cushim_launch_config odd = {.grid.x = 3, .block.x = 64, .stream = rig.stream};
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "k"), &odd));
    assert_exact_limit(rig.device, module, rig.stream, 1);
    assert_ok(cushim_module_destroy(module));
}

#if CUDA_VERSION >= 12040
static CUgreenCtx green;

static cushim_device *open_green(void)
{
    needs_driver(12040);
    needs_feature(CUSHIM_FEATURE_CLUSTER_LAUNCH);
    CUdevResource whole, part;
    CUdevResourceDesc description;
    CUcontext context;
    cushim_device *device;
    assert_raw_ok(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    assert_raw_ok(cuDevSmResourceSplitByCount(&part, &(unsigned){1}, &whole, NULL, 0, 16));
    assert_raw_ok(cuDevResourceGenerateDesc(&description, &part, 1));
    assert_raw_ok(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    assert_raw_ok(cuCtxFromGreenCtx(&context, green));
    assert_raw_ok(cuCtxPushCurrent(context));
    assert_ok(cushim_device_borrow_current(&device));
    assert_raw_ok(cuCtxPopCurrent(NULL));
    return device;
}

static void close_green(cushim_device *device)
{
    assert_ok(cushim_device_close(device));
    assert_raw_ok(cuGreenCtxDestroy(green));
}

DEFINE_TEST(a_launch_has_the_processors_of_its_streams_context)
{
    cushim_device *part = open_green();
    cushim_module *module = load_empty_kernel(part, "7.8", "");
    cushim_stream narrow;
    assert_ok(cushim_stream_create(part, NULL, &narrow));
    unsigned in_the_whole = assert_exact_limit(part, module, rig.stream, 1);
    unsigned in_the_part = assert_exact_limit(part, module, narrow, 1);
    assert_true(in_the_part < in_the_whole);
    assert_int_equal(assert_exact_limit(part, module, NULL, 1), in_the_part);
    assert_ok(cushim_stream_destroy(part, narrow));
    assert_ok(cushim_module_destroy(module));
    close_green(part);
}

DEFINE_TEST(a_green_context_and_its_primary_one_share_a_clock)
{
    cushim_device *devices[] = {rig.device, open_green()};
    cushim_event *events[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(cushim_event_create(devices[i], CUSHIM_EVENT_TIMED, &events[i]));
        assert_ok(cushim_event_record(events[i], NULL));
        assert_ok(cushim_event_sync(events[i], CUSHIM_FOREVER));
    }
    float milliseconds = -1;
    assert_ok(cushim_event_elapsed(events[0], events[1], &milliseconds));
    assert_true(milliseconds >= 0);
    assert_ok(cushim_event_destroy(events[0]));
    assert_ok(cushim_event_destroy(events[1]));
    close_green(devices[1]);
}
#endif

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_compiled_in_cluster_size_is_counted),
        TEST(where_blocks_are_clusters_the_grid_counts_clusters),
#if CUDA_VERSION >= 12040
        TEST(a_launch_has_the_processors_of_its_streams_context),
        TEST(a_green_context_and_its_primary_one_share_a_clock),
#endif
    };
    return RUN_SUITE(argc, argv, tests);
}
