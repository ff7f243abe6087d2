/* A kernel's facts, and the launch that is chosen for it. */
#include "api/kernels.h"

static void assert_dim(cushim_dim dim, unsigned x, unsigned y, unsigned z)
{
    assert_int_equal(dim.x, x);
    assert_int_equal(dim.y, y);
    assert_int_equal(dim.z, z);
}

static cushim_kernel_info describe(cushim_module *module, const char *name)
{
    cushim_kernel_info info;
    assert_ok(cushim_kernel_describe(find_kernel(module, name), &info));
    return info;
}

DEFINE_TEST(a_kernel_gives_its_parameters_and_limits)
{
    cushim_module *module = load_kernels(rig.device);
    cushim_kernel_info mixed = describe(module, "mixed"), nothing = describe(module, "nothing");
    static const size_t sizes[] = {1, 2, 24, 8, 8};
    assert_int_equal(mixed.param_count, 5);
    assert_memory_equal(mixed.param_sizes, sizes, sizeof sizes);
    assert_in_range(mixed.registers, 4, 32);
    assert_int_equal(mixed.local_bytes, 0);
    assert_int_equal(mixed.max_threads, 1024);
    assert_dim(mixed.cluster, 0, 0, 0);
    assert_int_equal(nothing.param_count, 0);
    assert_non_null(nothing.param_sizes);
    assert_int_equal(describe(module, "bounded").max_threads, 128);
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(the_most_shared_memory_is_the_most_that_launches)
{
    cushim_module *module = load_kernels(rig.device);
    cushim_kernel *kernel = find_kernel(module, "shared_edge");
    cushim_buffer *out = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4);
    cushim_kernel_info info = describe(module, "shared_edge");
    assert_int_equal(info.shared_bytes, STATIC_SHARED);
    cushim_launch_config config = {.shared_bytes = info.max_shared_bytes, .stream = rig.stream};
    assert_ok(cushim_kernel_cover(kernel, 1, &config));
    config.block.x = 1;
    assert_ok(CUSHIM_LAUNCH(kernel, &config, out, config.shared_bytes));
    assert_int_equal(read_word(out, 0), info.max_shared_bytes);
    config.shared_bytes++;
    assert_refused(cushim_kernel_cover(kernel, 1, &config), "lower shared_bytes");
    assert_ok(cushim_buffer_destroy(out));
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(a_covering_launch_reaches_each_item_with_no_block_to_spare)
{
    static const unsigned counts[] = {1, 1023, 1024, 1025, 100000};
    cushim_module *module = load_kernels(rig.device);
    cushim_kernel *add = find_kernel(module, "add");
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        unsigned count = counts[i];
        cushim_buffer *words = zeroed_buffer(CUSHIM_MEMORY_DEVICE, (size_t)count * 4);
        cushim_launch_config config = {.grid = {7, 7, 7}, .block = {7, 7, 7}, .stream = rig.stream};
        assert_ok(cushim_kernel_cover(add, count, &config));
        assert_dim(config.block, config.block.x, 1, 1);
        assert_dim(config.grid, (count + config.block.x - 1) / config.block.x, 1, 1);
        assert_ptr_equal(config.stream, rig.stream);
        assert_ok(CUSHIM_LAUNCH(add, &config, words, count, 3));
        assert_int_equal(read_word(words, 0) + read_word(words, count - 1), 6);
        assert_ok(cushim_buffer_destroy(words));
    }
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(no_other_block_keeps_more_threads_resident)
{
    cushim_module *module = load_kernels(rig.device);
    for (unsigned shared = 0; shared <= 60000; shared += 20000) {
        cushim_kernel *kernel = find_kernel(module, shared == 20000 ? "bounded" : "add");
        cushim_launch_config config = {.shared_bytes = shared};
        unsigned blocks;
        assert_ok(cushim_kernel_cover(kernel, 1 << 20, &config));
        assert_ok(cushim_kernel_max_blocks(kernel, &config, &blocks));
        unsigned resident = blocks * config.block.x;
        for (config.block.x = 32; config.block.x <= (shared == 20000 ? 128 : 1024); config.block.x += 32) {
            assert_ok(cushim_kernel_max_blocks(kernel, &config, &blocks));
            assert_in_range(blocks * config.block.x, 1, resident);
        }
    }
    assert_ok(cushim_module_destroy(module));
}

/* Covers 10,000 threads of an empty kernel, which must then launch. */
static cushim_launch_config cover(const char *version, const char *directives, unsigned cluster)
{
    cushim_module *module = load_empty_kernel(rig.device, version, directives);
    cushim_launch_config config = {.cluster.x = cluster, .stream = rig.stream};
    for (int repeat = 0; repeat < 2; repeat++)
        assert_ok(cushim_kernel_cover(find_kernel(module, "k"), 10000, &config));
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "k"), &config));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_ok(cushim_module_destroy(module));
    return config;
}

DEFINE_TEST(a_required_block_is_used)
{
    needs_driver(11080);
    skip_under_compute_sanitizer();
    assert_int_equal(cover("7.8", ".reqntid 96", 0).block.x, 96);
    assert_int_equal(cover("7.8", ".reqntid 2", 0).grid.x, 5000);
    assert_int_equal(cover("7.8", ".reqntid 1024", 0).block.x, 1024);
    assert_int_equal(cover("7.8", ".maxntid 1", 0).block.x, 1);
    cushim_module *module = load_empty_kernel(rig.device, "7.8", ".reqntid 16, 16");
    assert_refused(cushim_kernel_cover(find_kernel(module, "k"), 10, &(cushim_launch_config){0}), "several rows");
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(the_grid_is_made_of_whole_clusters)
{
    needs_feature(CUSHIM_FEATURE_CLUSTER_LAUNCH);
    skip_under_compute_sanitizer();
    assert_dim(cover("7.8", "", 4).grid, 12, 1, 1);
    assert_dim(cover("7.8", ".explicitcluster", 3).grid, 12, 1, 1);
    assert_dim(cover("7.8", ".explicitcluster .reqnctapercluster 4, 2, 1", 0).grid, 12, 2, 1);
    cushim_module *module = load_empty_kernel(rig.device, "7.8", ".reqnctapercluster 4, 2, 1");
    assert_dim(describe(module, "k").cluster, 4, 2, 1);
    assert_ok(cushim_module_destroy(module));
    needs_driver(13000);
    assert_dim(cover("9.0", ".blocksareclusters .reqntid 64, 1, 1 .reqnctapercluster 2, 1, 1", 0).grid, 79, 1, 1);
}

DEFINE_TEST(what_cannot_be_covered_leaves_the_configuration_alone)
{
    cushim_module *module = load_kernels(rig.device);
    cushim_kernel *add = find_kernel(module, "add");
    cushim_launch_config config = {.grid.x = 5, .block.x = 6}, before = config;
    assert_refused(cushim_kernel_cover(add, 0, &config), "the count of threads is 0");
    assert_refused(cushim_kernel_cover(add, SIZE_MAX, &config), "whether the count was negative");
    assert_refused(cushim_kernel_cover(NULL, 1, &config), "the kernel is NULL");
    assert_refused(cushim_kernel_cover(add, 1, NULL), "the configuration is NULL");
    assert_memory_equal(&config, &before, sizeof config);
    config.flags = CUSHIM_LAUNCH_COOPERATIVE;
    assert_refused(cushim_kernel_cover(add, 1 << 30, &config), "resident all at once");
    assert_dim(config.grid, 5, 0, 0);
    assert_ok(cushim_kernel_cover(add, 2048, &config));
    cushim_kernel_info info = {.registers = 1};
    assert_refused(cushim_kernel_describe(NULL, &info), "the kernel is NULL");
    assert_int_equal(info.registers, 0);
    assert_refused(cushim_kernel_describe(add, NULL), "the output is NULL");
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(asking_during_a_capture_leaves_it_intact)
{
    cushim_module *module = load_kernels(rig.device);
    cushim_graph *graph;
    size_t nodes = 1;
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    assert_ok(cushim_kernel_cover(find_kernel(module, "add"), 10, &(cushim_launch_config){.stream = rig.stream}));
    describe(module, "mixed");
    assert_ok(cushim_graph_end(rig.device, rig.stream, &graph));
    assert_raw_ok(cuGraphGetNodes(cushim_graph_native(graph), NULL, &nodes));
    assert_int_equal(nodes, 0);
    assert_ok(cushim_graph_destroy(graph));
    assert_ok(cushim_module_destroy(module));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_gives_its_parameters_and_limits),
        TEST(the_most_shared_memory_is_the_most_that_launches),
        TEST(a_covering_launch_reaches_each_item_with_no_block_to_spare),
        TEST(no_other_block_keeps_more_threads_resident),
        TEST(a_required_block_is_used),
        TEST(the_grid_is_made_of_whole_clusters),
        TEST(what_cannot_be_covered_leaves_the_configuration_alone),
        TEST(asking_during_a_capture_leaves_it_intact),
    };
    return RUN_SUITE(argc, argv, tests);
}
