/* Wrapping memory from malloc or mmap, on a GPU that reaches it and on one that does not. */
#include "api/memory/host_pages.h"

/* On the mock this makes the GPU one that does. */
static void needs_a_gpu_that_reaches_it(void)
{
    if (!rig.on_gpu) {
        char settings[64];
        snprintf(settings, sizeof settings, "ordinary_memory=1,version=%d", rig.driver_version);
        rig_close();
        assert_true(cushim_mock_configure(settings));
        assert_ok(cushim_driver_use(cushim_mock_symbols()));
        rig_open();
    }
    needs_feature(CUSHIM_FEATURE_ORDINARY_MEMORY);
}

static cushim_buffer *wrapped(void *host, size_t size)
{
    cushim_buffer *buffer;
    assert_ok(cushim_buffer_wrap(rig.device, (uintptr_t)host, size, &buffer));
    assert_ptr_equal(cushim_buffer_host(buffer), host);
    return buffer;
}

static void assert_not_wrapped(cushim_address address, size_t size)
{
    cushim_buffer *buffer;
    assert_refused(cushim_buffer_wrap(rig.device, address, size, &buffer), "that is mapped, and has not been freed");
    assert_null(buffer);
    assert_null(strstr(cushim_error_message(), "cannot reach"));
}

DEFINE_TEST(a_gpu_that_cannot_reach_it_points_to_registering)
{
    cushim_device_info info;
    cushim_buffer *buffer;
    assert_ok(cushim_device_describe(0, &info));
    if (info.features & CUSHIM_FEATURE_ORDINARY_MEMORY)
        skip();
    assert_refused(cushim_buffer_wrap(rig.device, (uintptr_t)&info, 4, &buffer), "use cushim_buffer_register");
}

DEFINE_TEST(kernels_use_the_heap_the_stack_and_static_data)
{
    needs_a_gpu_that_reaches_it();
    static unsigned in_data;
    unsigned on_stack, *on_heap = malloc(sizeof *on_heap), *words[] = {&in_data, &on_stack, on_heap};
    for (size_t i = 0; i < 3; i++) {
        *words[i] = 40;
        cushim_buffer *buffer = wrapped(words[i], sizeof(unsigned));
        add_by_kernel(buffer, 2);
        assert_ok(cushim_buffer_destroy(buffer));
        assert_int_equal(*words[i], 42);
    }
    free(on_heap);
}

DEFINE_TEST(every_copy_and_fill_takes_it_in_stream_order)
{
    needs_a_gpu_that_reaches_it();
    char text[] = "........", got[9] = "";
    cushim_buffer *buffer = wrapped(text, 8), *on_gpu = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 8);
    cushim_rows rows = {.width = 1, .height = 2, .to_pitch = 2};
    assert_ok(cushim_buffer_write(buffer, 0, "ab", 2, rig.stream));
    assert_ok(cushim_buffer_fill(buffer, 2, 1, 'c', rig.stream));
    assert_ok(cushim_buffer_copy(on_gpu, 0, buffer, 0, 3, rig.stream));
    assert_ok(cushim_buffer_copy(buffer, 3, on_gpu, 2, 1, rig.stream));
    assert_ok(cushim_buffer_copy_2d(buffer, 4, on_gpu, 0, &rows, rig.stream));
    assert_ok(cushim_buffer_write_2d(buffer, 5, "xy", &rows, rig.stream));
    assert_ok(cushim_buffer_read(buffer, 0, got, 8, rig.stream));
    assert_string_equal(got, "abccaxby");
    assert_string_equal(text, got);
    assert_ok(cushim_buffer_destroy(on_gpu));
    assert_ok(cushim_buffer_destroy(buffer));
}

DEFINE_TEST(it_can_be_wrapped_and_used_during_a_capture)
{
    needs_a_gpu_that_reaches_it();
    unsigned words[2] = {0};
    cushim_graph *graph;
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    cushim_buffer *buffer = wrapped(words, sizeof words);
    assert_ok(cushim_buffer_copy(buffer, 4, buffer, 0, 4, rig.stream));
    assert_ok(cushim_buffer_fill(buffer, 0, 4, 1, rig.stream));
    assert_ok(cushim_graph_end(rig.device, rig.stream, &graph));
    words[0] = 5;
    assert_ok(cushim_graph_launch(graph, rig.stream));
    assert_int_equal(read_word(buffer, 1), 5);
    assert_int_equal(words[0], 0x01010101);
    assert_ok(cushim_graph_destroy(graph));
    assert_ok(cushim_buffer_destroy(buffer));
}

DEFINE_TEST(a_large_fill_with_zeros_reaches_shared_pages)
{
    needs_a_gpu_that_reaches_it();
    const size_t size = (size_t)2 << 20;
    char *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    cushim_buffer *buffer = wrapped(memset(shared, 1, size), size);
    assert_ok(cushim_buffer_fill(buffer, 0, size, 0, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_null(memchr(shared, 1, size));
    assert_ok(cushim_buffer_destroy(buffer));
    unmap_pages(shared, size / PAGE);
}

DEFINE_TEST(it_takes_prefetch_and_every_advice_but_no_export)
{
    needs_a_gpu_that_reaches_it();
    char *pages = map_pages(2);
    cushim_buffer *buffer = wrapped(memset(pages + 3, 7, PAGE), PAGE), *slice;
    assert_ok(cushim_buffer_slice(buffer, 1, 8, &slice));
    for (cushim_advice advice = CUSHIM_ADVISE_READ_MOSTLY; advice <= CUSHIM_ADVISE_UNSET_ACCESSED_BY; advice++)
        assert_ok(cushim_buffer_advise(buffer, 0, PAGE, advice, (cushim_location){0}));
    assert_ok(cushim_buffer_prefetch(buffer, 0, PAGE, (cushim_location){0}, rig.stream));
    assert_ok(cushim_buffer_prefetch(slice, 0, 8, (cushim_location){.kind = CUSHIM_LOCATION_HOST}, rig.stream));
    assert_int_equal(read_word(slice, 0), 0x07070707);
    if (!rig.on_gpu)
        assert_int_equal(cushim_mock_calls("cuMemAdvise") + cushim_mock_calls("cuMemPrefetchAsync"), 8);
    cushim_ipc_handle handle;
    assert_fails(cushim_buffer_export(buffer, &handle), CUSHIM_ERROR_UNSUPPORTED, "cannot be exported");
    assert_ok(cushim_buffer_destroy(slice));
    assert_ok(cushim_buffer_destroy(buffer));
    unmap_pages(pages, 2);
}

DEFINE_TEST(every_page_must_be_readable_and_one_that_is_not_writable_makes_it_read_only)
{
    needs_a_gpu_that_reaches_it();
    char *pages = map_pages(3);
    pages[PAGE] = 1;
    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_READ), 0);
    cushim_buffer *buffer = wrapped(pages, 3 * PAGE);
    assert_int_equal(read_word(buffer, PAGE / 4), 1);
    assert_refused(cushim_buffer_write(buffer, PAGE, "x", 1, rig.stream), "read-only");
    assert_ok(cushim_buffer_destroy(buffer));

    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    assert_not_wrapped((uintptr_t)pages, PAGE + 1);
    assert_ok(cushim_buffer_destroy(wrapped(pages, PAGE)));
    unmap_pages(pages + PAGE, 1);
    assert_not_wrapped((uintptr_t)pages, 3 * PAGE);
    assert_not_wrapped((uintptr_t)pages + PAGE, 1);
    assert_not_wrapped(4096, 1);
    unmap_pages(pages, 1);
    unmap_pages(pages + 2 * PAGE, 1);
}

DEFINE_TEST(a_freed_address_does_not_pass_for_it)
{
    needs_a_gpu_that_reaches_it();
    for (cushim_memory_kind kind = CUSHIM_MEMORY_DEVICE; kind <= CUSHIM_MEMORY_MANAGED; kind++) {
        for (size_t size = 100; size < 8 << 20; size *= 50000) {
            cushim_buffer *freed = zeroed_buffer(kind, size), *neighbour = zeroed_buffer(kind, size);
            cushim_address address = cushim_buffer_address(freed);
            assert_ok(cushim_buffer_destroy(freed));
            assert_not_wrapped(address, size);
            assert_ok(cushim_buffer_destroy(neighbour));
        }
    }
}

DEFINE_TEST(the_mock_still_stops_a_kernel_that_leaves_a_device_buffer)
{
    needs_mock();
    needs_a_gpu_that_reaches_it();
    cushim_buffer *buffer = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4);
    cushim_module *module = load_kernels(rig.device);
    cushim_launch_config config = one_block(2);
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "add"), &config, buffer, 2, 1));
    assert_int_equal(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER), CUDA_ERROR_ILLEGAL_ADDRESS);
    cushim_buffer_destroy(buffer);
    cushim_module_destroy(module);
    cushim_stream_destroy(rig.device, rig.stream);
    cushim_device_close(rig.device);
    rig.stream = NULL;
    rig.device = NULL;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_gpu_that_cannot_reach_it_points_to_registering),
        TEST(kernels_use_the_heap_the_stack_and_static_data),
        TEST(every_copy_and_fill_takes_it_in_stream_order),
        TEST(it_can_be_wrapped_and_used_during_a_capture),
        TEST(a_large_fill_with_zeros_reaches_shared_pages),
        TEST(it_takes_prefetch_and_every_advice_but_no_export),
        TEST(every_page_must_be_readable_and_one_that_is_not_writable_makes_it_read_only),
        TEST(a_freed_address_does_not_pass_for_it),
        TEST(the_mock_still_stops_a_kernel_that_leaves_a_device_buffer),
    };
    return RUN_SUITE(argc, argv, tests);
}
