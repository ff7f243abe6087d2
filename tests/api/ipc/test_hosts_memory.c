/* Exporting memory that the host mapped or pooled. */
#include "format.h"
#include "objects.h"

#define GRANULE ((size_t)2 << 20)
#define DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

enum {
    SIZE = 1001,
    TENSORS = 50
};

static CUresult map_at(CUdeviceptr address, CUmemAllocationHandleType type)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = type,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUresult result = cuMemCreate(&memory, GRANULE, &properties, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = cuMemMap(address, GRANULE, 0, memory, 0);
    cuMemRelease(memory);
    return result ? result : cuMemSetAccess(address, GRANULE, &access, 1);
}

/* Two allocations, side by side. */
static CUdeviceptr map_two(CUmemAllocationHandleType type)
{
    CUdeviceptr start;
    assert_raw_ok(cuMemAddressReserve(&start, 2 * GRANULE, 0, 0, 0));
    assert_raw_ok(map_at(start, type));
    assert_raw_ok(map_at(start + GRANULE, type));
    return start;
}

static void unmap_two(CUdeviceptr start)
{
    assert_raw_ok(cuMemUnmap(start, 2 * GRANULE));
    assert_raw_ok(cuMemAddressFree(start, 2 * GRANULE));
}

static cushim_buffer *wrapped(CUdeviceptr address, size_t size)
{
    cushim_buffer *wrapper;
    assert_ok(cushim_buffer_wrap(rig.device, address, size, &wrapper));
    return wrapper;
}

/* The wrapper is gone before the handle is used, as in a plugin. */
static void send_filled(int socket, CUdeviceptr address, unsigned char byte)
{
    cushim_buffer *wrapper = wrapped(address, SIZE);
    fill(wrapper, byte);
    cushim_ipc_handle handle = handle_of(wrapper);
    assert_ok(cushim_buffer_destroy(wrapper));
    handle_send(socket, &handle);
}

static void export_mapped(int socket)
{
    CUdeviceptr start = map_two(DESCRIPTOR);
    send_filled(socket, start + GRANULE + 3, 1);
    send_filled(socket, start + GRANULE + 3 + SIZE, 2);
    assert_raw_ok(cuMemUnmap(start + GRANULE, GRANULE));
    assert_raw_ok(map_at(start + GRANULE, DESCRIPTOR));
    send_filled(socket, start + GRANULE + 3, 3);
    unmap_two(start);
}

DEFINE_TEST(mapped_memory_travels_as_shareable_memory_does)
{
    struct peer exporter = peer_with_rig(export_mapped);
    cushim_ipc_handle handles[3];
    cushim_buffer *imports[3];
    for (size_t i = 0; i < 3; i++)
        handles[i] = handle_receive(exporter.socket);
    peer_finish(exporter);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(handle_field(&handles[i], AT_VERSION, 2), 1);
        imports[i] = imported(&handles[i], CUSHIM_IMPORT_READ_ONLY);
        cushim_ipc_close(&handles[i]);
    }
    assert_int_equal(cushim_buffer_address(imports[1]), cushim_buffer_address(imports[0]) + SIZE);
    for (unsigned char i = 0; i < 3; i++) {
        assert_filled(imports[i], SIZE, i + 1);
        assert_ok(cushim_buffer_destroy(imports[i]));
    }
}

DEFINE_TEST(a_range_over_two_allocations_is_refused_and_a_slice_of_each_is_not)
{
    CUdeviceptr start = map_two(DESCRIPTOR);
    cushim_buffer *wrapper = wrapped(start + GRANULE - 10, 30);
    cushim_ipc_handle handle;
    assert_fails(cushim_buffer_export(wrapper, &handle), CUSHIM_ERROR_UNSUPPORTED, "span several allocations");
    assert_contains(cushim_error_message(), "The first has 10");
    assert_false(handle.has_fd);
    fill(wrapper, 4);
    for (size_t offset = 0; offset <= 10; offset += 10) {
        handle = handle_of_part(wrapper, offset, 10 + offset);
        cushim_buffer *import = imported(&handle, 0);
        cushim_ipc_close(&handle);
        assert_filled(import, 10 + offset, 4);
        assert_ok(cushim_buffer_destroy(import));
    }
    unsigned char raw[64];
    assert_fails(cushim_buffer_export_raw(wrapper, raw, &(size_t){0}), CUSHIM_ERROR_UNSUPPORTED, "descriptor");
    unmap_two(start);
    assert_refused(cushim_buffer_export(wrapper, &handle), "has been freed");
    assert_ok(cushim_buffer_destroy(wrapper));
}

static CUmemoryPool new_hosts_pool(CUmemAllocationHandleType type)
{
    CUmemoryPool pool;
    CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .handleTypes = type, .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    assert_raw_ok(cuMemPoolCreate(&pool, &properties));
    return pool;
}

static void assert_needs_a_descriptor(CUdeviceptr address)
{
    cushim_buffer *wrapper = wrapped(address, 8);
    assert_fails(cushim_buffer_export(wrapper, &(cushim_ipc_handle){0}), CUSHIM_ERROR_UNSUPPORTED, "with a descriptor");
    assert_ok(cushim_buffer_destroy(wrapper));
}

DEFINE_TEST(memory_that_has_no_descriptor_is_refused)
{
    CUdeviceptr address = map_two(CU_MEM_HANDLE_TYPE_NONE);
    assert_needs_a_descriptor(address);
    unmap_two(address);
    if (rig.driver_version < 11030)
        return;
    CUmemoryPool pool = new_hosts_pool(CU_MEM_HANDLE_TYPE_NONE);
    assert_raw_ok(cuMemAllocFromPoolAsync(&address, 8, pool, rig.stream));
    assert_needs_a_descriptor(address);
    assert_raw_ok(cuMemFreeAsync(address, rig.stream));
    assert_raw_ok(cuMemPoolDestroy(pool));
}

/* The second pool is made once the first is gone, and may get its handle. */
static void export_from_two_pools(int socket)
{
    for (size_t round = 0; round < 2; round++) {
        CUmemoryPool pool = new_hosts_pool(DESCRIPTOR);
        CUdeviceptr tensors[TENSORS];
        for (size_t i = 0; i < TENSORS; i++) {
            assert_raw_ok(cuMemAllocFromPoolAsync(&tensors[i], SIZE + 7, pool, rig.stream));
            send_filled(socket, tensors[i] + 7, (unsigned char)(round * TENSORS + i));
        }
        step_await(socket);
        for (size_t i = 0; i < TENSORS; i++)
            assert_raw_ok(cuMemFreeAsync(tensors[i], rig.stream));
        assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
        assert_raw_ok(cuMemPoolDestroy(pool));
    }
}

DEFINE_TEST(each_pool_of_the_hosts_is_opened_once)
{
    needs_driver(11030);
    struct peer exporter = peer_with_rig(export_from_two_pools);
    cushim_buffer *imports[2 * TENSORS];
    uint64_t pools[2 * TENSORS];
    for (size_t i = 0; i < 2 * TENSORS; i++) {
        cushim_ipc_handle handle = handle_receive(exporter.socket);
        cushim_ipc_info info;
        assert_ok(cushim_ipc_describe(&handle, &info));
        assert_true(info.unguarded);
        pools[i] = handle_field(&handle, AT_POOL, 4);
        assert_int_equal(pools[i] == pools[0], i < TENSORS);
        assert_int_equal(pools[i], pools[i / TENSORS * TENSORS]);
        imports[i] = imported(&handle, 0);
        cushim_ipc_close(&handle);
        assert_filled(imports[i], SIZE, (unsigned char)i);
        if (i % TENSORS == TENSORS - 1)
            step_done(exporter.socket);
    }
    for (size_t i = 0; i < 2 * TENSORS; i++)
        assert_ok(cushim_buffer_destroy(imports[i]));
    peer_finish(exporter);
}

static void export_twice_from_one_place(int socket)
{
    CUmemoryPool pool = new_hosts_pool(DESCRIPTOR);
    CUdeviceptr lasting, tensor;
    assert_raw_ok(cuMemAllocFromPoolAsync(&lasting, SIZE, pool, rig.stream));
    send_filled(socket, lasting, 9);
    for (unsigned char byte = 1; byte <= 2; byte++) {
        assert_raw_ok(cuMemAllocFromPoolAsync(&tensor, SIZE, pool, rig.stream));
        send_filled(socket, tensor, byte);
        if (byte == 2)
            await_hang_up(socket);
        assert_raw_ok(cuMemFreeAsync(tensor, rig.stream));
    }
    assert_raw_ok(cuMemFreeAsync(lasting, rig.stream));
    assert_ok(cushim_stream_sync(rig.device, rig.stream, CUSHIM_FOREVER));
    assert_raw_ok(cuMemPoolDestroy(pool));
}

DEFINE_TEST(a_late_handle_of_the_hosts_pool_does_not_close_the_import_that_took_its_place)
{
    needs_driver(11030);
    struct peer exporter = peer_with_rig(export_twice_from_one_place);
    cushim_ipc_handle handles[3];
    for (size_t i = 0; i < 3; i++)
        handles[i] = handle_receive(exporter.socket);
    cushim_buffer *newer = imported(&handles[2], 0);
    assert_import_fails(handles[1], 0, CUSHIM_ERROR_BAD_HANDLE, "stale");
    assert_filled(newer, SIZE, 2);
    assert_ok(cushim_buffer_destroy(newer));
    for (size_t i = 0; i < 3; i++)
        cushim_ipc_close(&handles[i]);
    peer_finish(exporter);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(mapped_memory_travels_as_shareable_memory_does),
        TEST(a_range_over_two_allocations_is_refused_and_a_slice_of_each_is_not),
        TEST(memory_that_has_no_descriptor_is_refused),
        TEST(each_pool_of_the_hosts_is_opened_once),
        TEST(a_late_handle_of_the_hosts_pool_does_not_close_the_import_that_took_its_place),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
