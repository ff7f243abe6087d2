/* Which memory a kernel may use, how a report describes it, and what counts as written. */
#include "running.h"

#define ILLEGAL CUDA_ERROR_ILLEGAL_ADDRESS

static const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE};

static void assert_store_fails(CUdeviceptr address, const char *says)
{
    start_errand("store", 1, address, 0, 1, NULL);
    assert_contains(report_with(ILLEGAL), says);
}

static void assert_readable(CUdeviceptr address, unsigned ints)
{
    OK(run_errand("copy", ints, unwritten(ints * sizeof(int)), address, 0));
}

static void assert_unwritten(CUdeviceptr address, unsigned ints, const char *says)
{
    start_errand("copy", ints, unwritten(ints * sizeof(int)), address, 0, NULL);
    assert_contains(report_with(CUDA_ERROR_LAUNCH_FAILED), says);
}

static CUdeviceptr managed(size_t size)
{
    CUdeviceptr address;
    OK(cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL));
    return address;
}

static CUdeviceptr pooled(size_t size)
{
    CUdeviceptr address;
    OK(cuMemAllocAsync(&address, size, NULL));
    return address;
}

static CUdeviceptr pinned_address(size_t size)
{
    return (uintptr_t)pinned(size);
}

static CUdeviceptr registered(size_t size)
{
    static int ints[64];
    OK(cuMemHostRegister(ints, size, CU_MEMHOSTREGISTER_DEVICEMAP));
    return (uintptr_t)ints;
}

static void map_block(CUdeviceptr address, CUmemAccess_flags access)
{
    CUmemGenericAllocationHandle memory;
    OK(cuMemCreate(&memory, 2 * MIB, &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu},
                   0));
    OK(cuMemMap(address, 2 * MIB, 0, memory, 0));
    OK(cuMemRelease(memory));
    OK(cuMemSetAccess(address, 2 * MIB, &(CUmemAccessDesc){gpu, access}, 1));
}

static CUdeviceptr reserved(void)
{
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, 8 * MIB, 0, 0, 0));
    return address;
}

static void each_kind_of_memory_can_be_used_to_its_last_byte_and_no_further(void **state)
{
    (void)state;
    static CUdeviceptr (*const kinds[])(size_t) = {unwritten, managed, pooled, pinned_address, registered};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        start_with("");
        CUdeviceptr address = kinds[i](12);
        OK(run_errand("store", 3, address, 0, 9));
        assert_int_equal(int_at(address + 8), 9);
        assert_store_fails(address + 16, "offset 16, 4 bytes past the end of the 12 bytes made by cuMem");
        start_with("");
        assert_store_fails(kinds[i](11) + 8, "offset 8 of the 11 bytes made by cuMem");
    }
}

static void mappings_side_by_side_are_one_range(void **state)
{
    (void)state;
    start_with("strict=1");
    CUdeviceptr start = reserved(), seam = start + 2 * MIB;
    map_block(start, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    map_block(seam, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    OK(run_errand("store", 32, seam - 64, 0, 9));
    assert_int_equal(int_at(seam - 4) + int_at(seam + 60), 18);
    assert_store_fails(start + 6 * MIB, "reserved but not mapped");
}

static void read_only_memory_can_be_read_but_not_written(void **state)
{
    (void)state;
    start_with("strict=1");
    CUdeviceptr start = reserved(), seam = start + 2 * MIB;
    map_block(start, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    map_block(seam, CU_MEM_ACCESS_FLAGS_PROT_READ);
    assert_readable(seam - 64, 32);
    start_errand("store", 32, seam - 64, 0, 1, NULL);
    assert_contains(report_with(ILLEGAL), "offset 0 of the 2097152 bytes made by cuMemMap");
}

static void a_host_pointer_is_named_as_one(void **state)
{
    (void)state;
    int on_the_stack = 5;
    start_with("");
    assert_store_fails((uintptr_t)&on_the_stack, "ordinary host memory (copy it to the GPU, or use cuMemHostRegister)");
    assert_int_equal(on_the_stack, 5);
}

static void freed_memory_is_named_with_the_calls_that_made_and_freed_it(void **state)
{
    (void)state;
    char says[128];
    start_with("");
    CUdeviceptr address = unwritten(400);
    size_t call = cushim_mock_calls(NULL);
    OK(cuMemFree(address));
    snprintf(says, sizeof says,
             "offset 40 of the 400 bytes made by cuMemAlloc_v2 (call %zu) and freed by cuMemFree_v2 (call %zu)", call,
             call + 1);
    assert_store_fails(address + 40, says);
}

static void pool_memory_lasts_until_the_stream_passes_its_free(void **state)
{
    (void)state;
    start_with("");
    CUdeviceptr address = pooled(4), copy = zeroed(4);
    start_errand("store", 1, address, 0, 9, NULL);
    start_errand("copy", 1, copy, address, 0, NULL);
    OK(cuMemFreeAsync(address, NULL));
    assert_store_fails(address, "freed by cuMemFreeAsync");
    assert_int_equal(*BYTES(copy), 9);
}

static CUstream capturing(void)
{
    CUstream stream = new_stream();
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    return stream;
}

static CUgraphExec captured(CUstream stream)
{
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static void a_graphs_memory_lasts_from_its_allocation_to_its_free(void **state)
{
    (void)state;
    start_with("strict=1");
    CUdeviceptr address, copy = zeroed(4);
    CUstream stream = capturing();
    OK(cuMemAllocAsync(&address, 4, stream));
    OK(cuMemsetD32Async(address, 9, 1, stream));
    start_errand("copy", 1, copy, address, 0, stream);
    OK(cuMemFreeAsync(address, stream));
    CUgraphExec graph = captured(stream);
    OK(cuGraphLaunch(graph, NULL));
    OK(cuGraphLaunch(graph, NULL));
    assert_int_equal(int_at(copy), 9);
    assert_store_fails(address, "belong to a graph and are freed at this point");
}

static void a_graphs_kernel_fails_on_freed_memory_only_if_it_touches_it(void **state)
{
    (void)state;
    start_with("");
    CUdeviceptr kept = zeroed(4), freed = zeroed(4);
    CUstream stream = capturing();
    start_errand("store", 1, kept, freed, 9, stream);
    CUgraphExec ignores_it = captured(stream);
    stream = capturing();
    start_errand("copy", 1, kept, freed, 0, stream);
    CUgraphExec reads_it = captured(stream);
    OK(cuMemFree(freed));
    assert_int_equal(zeroed(4), freed);
    OK(cuGraphLaunch(ignores_it, NULL));
    assert_int_equal(int_at(kept), 9);
    OK(cuGraphLaunch(reads_it, NULL));
    assert_contains(report_with(ILLEGAL), "freed by cuMemFree");
}

static CUdeviceptr allocated_by_a_kernel(CUdeviceptr place, int size)
{
    CUdeviceptr address;
    OK(run_errand("allocate", 1, place, 0, size));
    OK(cuMemcpyDtoH(&address, place, sizeof address));
    return address;
}

static void the_heap_outlasts_a_kernel_and_ends_with_the_context(void **state)
{
    (void)state;
    start_with("");
    CUdeviceptr place = zeroed(8), first = allocated_by_a_kernel(place, 5 * MIB);
    OK(run_errand("store", 1, first, 0, 1));
    assert_false(allocated_by_a_kernel(zeroed(8), 5 * MIB));
    OK(run_errand("release", 1, 0, place, 0));
    CUdeviceptr second = allocated_by_a_kernel(place, 5 * MIB);
    assert_true(second);
    assert_null(strstr(cushim_mock_leak_report(), "malloc"));
    OK(cuDevicePrimaryCtxRelease(0));
    start_driver();
    assert_store_fails(second, "made by a kernel's malloc");
}

static void a_kernel_can_free_only_what_a_kernel_allocated(void **state)
{
    (void)state;
    start_with("");
    CUdeviceptr place = zeroed(8);
    OK(cuMemcpyHtoD(place, &place, sizeof place));
    start_errand("release", 1, 0, place, 0, NULL);
    assert_contains(report_with(ILLEGAL), "offset 0 of the 8 bytes made by cuMemAlloc");
}

static void copies_fills_and_stream_writes_count_to_the_byte(void **state)
{
    (void)state;
    static const char bytes[16];
    start_with("strict=1");
    CUdeviceptr address = unwritten(64);
    OK(cuMemcpyHtoD(address, bytes, 3));
    OK(cuMemsetD8(address + 3, 1, 17));
    OK(cuStreamWriteValue32(NULL, address + 20, 1, 0));
    OK(cuMemsetD2D8(address + 24, 8, 1, 4, 2));
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = bytes,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = address + 28,
                          .dstPitch = 8,
                          .WidthInBytes = 4,
                          .Height = 2};
    OK(cuMemcpy2D(&rows));
    OK(run_errand("store", 1, address + 40, 0, 1));
    OK(cuMemsetD8(address + 48, 1, 3));
    assert_readable(address, 11);
    assert_unwritten(address, 12, "thread (11,0,0)");
}

static void a_copy_on_the_gpu_carries_what_is_unwritten(void **state)
{
    (void)state;
    start_with("strict=1");
    CUdeviceptr from = unwritten(256), to = unwritten(256);
    OK(cuMemsetD8(from, 1, 99));
    OK(cuMemsetD8(from + 103, 1, 153));
    OK(cuMemcpyDtoD(to, from + 3, 200));
    assert_readable(to, 24);
    assert_readable(to + 100, 25);
    assert_unwritten(to, 25, "offset 96 of the 256 bytes");
}

static void pool_memory_that_is_handed_out_again_is_unwritten_again(void **state)
{
    (void)state;
    start_with("strict=1");
    CUdeviceptr address = pooled(4);
    OK(cuMemsetD8Async(address, 1, 4, NULL));
    start_errand("copy", 1, unwritten(4), address, 0, NULL);
    OK(cuMemFreeAsync(address, NULL));
    assert_int_equal(pooled(4), address);
    assert_unwritten(address, 1, "made by cuMemAllocAsync");
    assert_int_equal(cushim_mock_launches("copy"), 2);
}

static void do_nothing(const cushim_mock_launch *launch, void *data)
{
    (void)launch;
    (void)data;
}

static void what_may_have_been_written_unseen_counts_as_written(void **state)
{
    (void)state;
    start_with("strict=1");
    assert_readable(managed(4), 1);
    assert_readable(pinned_address(4), 1);
    CUdeviceptr exported = unwritten(4), copy = unwritten(4), given_to_a_body = unwritten(4);
    OK(cuIpcGetMemHandle(&(CUipcMemHandle){0}, exported));
    assert_readable(exported, 1);
    OK(cuMemcpyDtoD(copy, exported, 4));
    assert_readable(copy, 1);
    cushim_mock_kernel("store", do_nothing, NULL);
    OK(run_errand("store", 1, given_to_a_body, 0, 0));
    assert_readable(given_to_a_body, 1);
    assert_unwritten(unwritten(4), 1, "offset 0 of the 4 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_memory_can_be_used_to_its_last_byte_and_no_further),
        cmocka_unit_test(mappings_side_by_side_are_one_range),
        cmocka_unit_test(read_only_memory_can_be_read_but_not_written),
        cmocka_unit_test(a_host_pointer_is_named_as_one),
        cmocka_unit_test(freed_memory_is_named_with_the_calls_that_made_and_freed_it),
        cmocka_unit_test(pool_memory_lasts_until_the_stream_passes_its_free),
        cmocka_unit_test(a_graphs_memory_lasts_from_its_allocation_to_its_free),
        cmocka_unit_test(a_graphs_kernel_fails_on_freed_memory_only_if_it_touches_it),
        cmocka_unit_test(the_heap_outlasts_a_kernel_and_ends_with_the_context),
        cmocka_unit_test(a_kernel_can_free_only_what_a_kernel_allocated),
        cmocka_unit_test(copies_fills_and_stream_writes_count_to_the_byte),
        cmocka_unit_test(a_copy_on_the_gpu_carries_what_is_unwritten),
        cmocka_unit_test(pool_memory_that_is_handed_out_again_is_unwritten_again),
        cmocka_unit_test(what_may_have_been_written_unseen_counts_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
