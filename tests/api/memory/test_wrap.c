/* Which of the host's addresses can be wrapped: just those that the driver would copy. */
#include "api/kernels.h"

#define GRANULE ((size_t)2 << 20)

static void enter(void)
{
    assert_raw_ok(cuCtxPushCurrent(cushim_device_native(rig.device)));
}

static void leave(void)
{
    assert_raw_ok(cuCtxPopCurrent(NULL));
}

static void map_at(CUdeviceptr address, size_t size)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    assert_raw_ok(cuMemCreate(&memory, size, &properties, 0));
    assert_raw_ok(cuMemMap(address, size, 0, memory, 0));
    assert_raw_ok(cuMemRelease(memory));
    assert_raw_ok(cuMemSetAccess(address, size, &access, 1));
}

static CUdeviceptr reserve(size_t size, CUdeviceptr wanted)
{
    CUdeviceptr address;
    assert_raw_ok(cuMemAddressReserve(&address, size, 0, wanted, 0));
    return address;
}

static void assert_usable_to_its_end(CUdeviceptr address, size_t size)
{
    cushim_buffer *wrapper;
    assert_ok(cushim_buffer_wrap(rig.device, address, size, &wrapper));
    assert_ok(cushim_buffer_fill(wrapper, size - 4, 4, 1, rig.stream));
    assert_int_equal(read_word(wrapper, size / 4 - 1), 0x01010101);
    assert_ok(cushim_buffer_destroy(wrapper));
}

static void assert_not_wrapped(CUdeviceptr address, size_t size)
{
    cushim_buffer *wrapper;
    assert_refused(cushim_buffer_wrap(rig.device, address, size, &wrapper), "mapped");
    assert_null(wrapper);
}

DEFINE_TEST(a_reservation_counts_only_where_it_is_mapped)
{
    enter();
    CUdeviceptr start = reserve(4 * GRANULE, 0);
    assert_not_wrapped(start, 4);
    static const size_t mapped[] = {0, 1, 3};
    for (size_t i = 0; i < 3; i++)
        map_at(start + mapped[i] * GRANULE, GRANULE);
    assert_usable_to_its_end(start, 2 * GRANULE);
    assert_not_wrapped(start + GRANULE, GRANULE + 1);
    assert_not_wrapped(start + 2 * GRANULE, 4);
    assert_not_wrapped(start, 4 * GRANULE);
    for (size_t i = 0; i < 3; i++)
        assert_raw_ok(cuMemUnmap(start + mapped[i] * GRANULE, GRANULE));
    assert_not_wrapped(start, 4);
    assert_raw_ok(cuMemAddressFree(start, 4 * GRANULE));
    leave();
}

static void wrap_two_reservations(size_t each)
{
    enter();
    CUdeviceptr start = reserve(2 * each, 0);
    assert_raw_ok(cuMemAddressFree(start, 2 * each));
    CUdeviceptr halves[] = {reserve(each, start), reserve(each, start + each)};
    assert_int_equal(halves[1], halves[0] + each);
    map_at(halves[0], each);
    map_at(halves[1], each);
    assert_usable_to_its_end(halves[0], 2 * each);
    for (int i = 0; i < 2; i++) {
        assert_raw_ok(cuMemUnmap(halves[i], each));
        assert_raw_ok(cuMemAddressFree(halves[i], each));
    }
    leave();
}

DEFINE_TEST(a_range_may_cross_from_one_reservation_into_the_next)
{
    wrap_two_reservations(32 * GRANULE);
}

DEFINE_TEST(and_may_be_longer_than_32_bits_can_count)
{
    needs_gpu();
    wrap_two_reservations((size_t)3 << 30);
}

DEFINE_TEST(memory_that_a_capture_allocated_can_be_used_in_it)
{
    needs_driver(11040);
    cushim_buffer *result = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4), *wrapper;
    cushim_graph *graph;
    CUdeviceptr temporary;
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    enter();
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    assert_raw_ok(cuMemAllocAsync(&temporary, 1000, rig.stream));
    assert_not_wrapped(temporary, 1001);
    assert_ok(cushim_buffer_wrap(rig.device, temporary, 1000, &wrapper));
    assert_ok(cushim_buffer_fill(wrapper, 0, 1000, 2, rig.stream));
    assert_ok(cushim_buffer_copy(result, 0, wrapper, 996, 4, rig.stream));
    assert_ok(cushim_buffer_destroy(wrapper));
    assert_raw_ok(cuMemFreeAsync(temporary, rig.stream));
    assert_ok(cushim_graph_end(rig.device, rig.stream, &graph));
    leave();
    assert_ok(cushim_graph_launch(graph, rig.stream));
    assert_int_equal(read_word(result, 0), 0x02020202);
    assert_ok(cushim_graph_destroy(graph));
    assert_ok(cushim_buffer_destroy(result));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reservation_counts_only_where_it_is_mapped),
        TEST(a_range_may_cross_from_one_reservation_into_the_next),
        TEST(and_may_be_longer_than_32_bits_can_count),
        TEST(memory_that_a_capture_allocated_can_be_used_in_it),
    };
    return RUN_SUITE(argc, argv, tests);
}
