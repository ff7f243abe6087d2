/* Imports of one shareable allocation share one mapping. */
#include "format.h"
#include "objects.h"

enum {
    SLICES = 16384,
    SLICE = 256
};

static void export_slices(int socket)
{
    static unsigned words[SLICES * SLICE / 4];
    for (unsigned i = 0; i < SLICES; i++)
        words[i * SLICE / 4] = i;
    cushim_buffer *arena = filled_buffer(CUSHIM_MEMORY_SHAREABLE, sizeof words, 0);
    assert_ok(cushim_buffer_write(arena, 0, words, sizeof words, NULL));
    for (size_t i = 0; i < SLICES; i++) {
        cushim_ipc_handle handle = handle_of_part(arena, i * SLICE, SLICE);
        handle_send(socket, &handle);
        /* Descriptors in flight count against the limit too. */
        if (i % 100 == 0)
            step_await(socket);
    }
    assert_ok(cushim_buffer_destroy(arena));
}

DEFINE_TEST(thousands_of_slices_lie_in_one_mapping_until_the_last_is_destroyed)
{
    static cushim_buffer *slices[SLICES];
    struct peer exporter = peer_with_rig(export_slices);
    /* This makes the wait in each destroy cheap. */
    cushim_buffer *scrap = filled_buffer(CUSHIM_MEMORY_DEVICE, 1, 0);
    size_t descriptors = open_descriptors();
    for (size_t i = 0; i < SLICES; i++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        assert_int_equal(handle_field(&handle, AT_VERSION, 2), 1);
        slices[i] = imported(&handle, 0);
        cushim_ipc_close(&handle);
        assert_int_equal(cushim_buffer_address(slices[i]), cushim_buffer_address(slices[0]) + i * SLICE);
        if (i % 100 == 0)
            step_done(exporter.socket);
    }
    assert_in_range(open_descriptors(), 0, descriptors + 4);
    peer_finish(exporter);
    cushim_address start = cushim_buffer_address(slices[0]);
    for (unsigned i = 0; i < SLICES; i++) {
        unsigned word = 0;
        assert_ok(cushim_buffer_read(slices[i], 0, &word, 4, NULL));
        assert_int_equal(word, i);
        assert_ok(cushim_buffer_destroy(slices[i]));
    }
    assert_false(is_mapped(start));
    assert_ok(cushim_buffer_destroy(scrap));
}

DEFINE_TEST(a_read_only_import_does_not_share_a_writable_ones_mapping)
{
    cushim_buffer *own = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SLICE, 1);
    cushim_ipc_handle handle = handle_of(own);
    cushim_buffer *imports[] = {imported(&handle, CUSHIM_IMPORT_READ_ONLY), imported(&handle, 0),
                                imported(&handle, CUSHIM_IMPORT_READ_ONLY)};
    cushim_ipc_close(&handle);
    assert_int_not_equal(cushim_buffer_address(imports[0]), cushim_buffer_address(imports[1]));
    assert_int_equal(cushim_buffer_address(imports[0]), cushim_buffer_address(imports[2]));
    fill(imports[1], 2);
    for (size_t i = 0; i < 3; i++) {
        assert_filled(imports[i], SLICE, 2);
        assert_ok(cushim_buffer_destroy(imports[i]));
    }
    assert_ok(cushim_buffer_destroy(own));
}

/* Release 0.1.0 gave every allocation the id 0. */
DEFINE_TEST(a_later_allocation_is_never_taken_for_an_earlier_one)
{
    cushim_buffer *imports[4];
    for (unsigned char i = 0; i < 4; i++) {
        cushim_buffer *own = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SLICE, i);
        cushim_ipc_handle handle = i < 2 ? handle_of(own) : handle_with(handle_of(own), AT_ALLOCATION_ID, 8, 0);
        imports[i] = imported(&handle, 0);
        cushim_ipc_close(&handle);
        assert_ok(cushim_buffer_destroy(own));
    }
    for (unsigned char i = 0; i < 4; i++) {
        assert_filled(imports[i], SLICE, i);
        assert_ok(cushim_buffer_destroy(imports[i]));
    }
}

DEFINE_TEST(a_mapping_outlives_the_context_that_made_it)
{
    cushim_buffer *own = filled_buffer(CUSHIM_MEMORY_SHAREABLE, SLICE, 3), *first;
    cushim_ipc_handle handle = handle_of(own);
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = (__typeof__(create))cushim_driver_symbol("cuCtxCreate_v2");
    CUcontext context;
    cushim_device *device;
    assert_raw_ok(create(&context, 0, 0));
    assert_ok(cushim_device_borrow_current(&device));
    assert_ok(cushim_buffer_import(device, &handle, 0, &first));
    cushim_buffer *second = imported(&handle, 0);
    assert_int_equal(cushim_buffer_address(first), cushim_buffer_address(second));
    assert_ok(cushim_buffer_destroy(first));
    assert_ok(cushim_device_close(device));
    assert_raw_ok(cuCtxDestroy(context));
    assert_filled(second, SLICE, 3);
    cushim_ipc_close(&handle);
    assert_ok(cushim_buffer_destroy(second));
    assert_ok(cushim_buffer_destroy(own));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(thousands_of_slices_lie_in_one_mapping_until_the_last_is_destroyed),
        TEST(a_read_only_import_does_not_share_a_writable_ones_mapping),
        TEST(a_later_allocation_is_never_taken_for_an_earlier_one),
        TEST(a_mapping_outlives_the_context_that_made_it),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
