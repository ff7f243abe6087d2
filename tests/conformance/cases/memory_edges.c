/* Memory calls at their edges: mixed kinds, neighbours and two mistakes at once. */
#include "../scene.h"

static CUDA_MEMCPY2D rows(void)
{
    return copy_2d(CU_MEMORYTYPE_DEVICE, device(256), CU_MEMORYTYPE_DEVICE, device_pattern(256));
}

static void see_type(CUdeviceptr address)
{
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
}

static void see_used(CUmemoryPool pool)
{
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
}

CASE(output_of_a_failed_allocation)
{
    CUdeviceptr memory = UNTOUCHED;
    void *host = POINTER(UNTOUCHED);
    SEE(cuMemAlloc(&memory, TOO_MUCH));
    note_identity(memory, 0);
    memory = UNTOUCHED;
    SEE(cuMemAlloc(&memory, 0));
    note_identity(memory, 0);
    SEE(cuMemHostAlloc(&host, 8, BAD_FLAGS));
    note_identity((uintptr_t)host, 0);
}

CASE(no_bytes_and_bad_flags)
{
    SEE(cuMemHostAlloc(OUT(void *), 0, BAD_FLAGS));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 0, 0));
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), 0, 0, 3));
}

CASE(many_small_allocations)
{
    CUdeviceptr all[500];
    int freed = 0;
    for (size_t i = 0; i < COUNT(all); i++)
        MUST(cuMemAlloc(&all[i], i + 1));
    for (size_t i = 0; i < COUNT(all); i++)
        freed += cuMemFree(all[i * 7 % COUNT(all)]) == CUDA_SUCCESS;
    VALUE(freed);
}

CASE(pitch_that_overflows)
{
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), MIB, SIZE_MAX / 2, 4));
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), SIZE_MAX, 1, 4));
}

CASE(copy_that_ends_exactly_at_the_end)
{
    CUdeviceptr memory = device(GRANULE + 3);
    SEE(cuMemcpyHtoD(memory + GRANULE, "abcd", 3));
    SEE(cuMemcpyHtoD(memory + GRANULE, "abcd", 4));
    SEE(cuMemcpyHtoD(memory + GRANULE + 3, "abcd", 0));
}

CASE(copy_into_a_reservation)
{
    CUdeviceptr address = reserve(GRANULE);
    SEE(cuMemcpyHtoD(address, "a", 1));
    SEE(cuMemcpyDtoD(device(8), address, 1));
    SEE(cuMemsetD8(address, 0, 1));
}

CASE(copy_between_pinned_buffers)
{
    char *to = pinned(8), *from = memset(pinned(8), 3, 8);
    SEE(cuMemcpyDtoD(ADDRESS(to), ADDRESS(from), 4));
    MUST(cuCtxSynchronize());
    see_host_bytes(to, 8);
    SEE(cuMemcpy(ADDRESS(to), ADDRESS(from), 9));
}

CASE(upload_from_device_memory_past_its_end)
{
    SEE(cuMemcpyHtoD(device(16), POINTER(device(8)), 16));
    SEE(cuMemcpyDtoH(POINTER(managed(8)), device(16), 16));
}

CASE(asynchronous_copy_of_the_wrong_kind)
{
    char *host = pageable(8);
    SEE(cuMemcpyHtoDAsync(ADDRESS(host), "a", 1, NULL));
    SEE(cuMemcpyDtoHAsync(OUT(char), ADDRESS(host), 1, NULL));
    SEE(cuMemcpyDtoDAsync(device(8), ADDRESS(host), 1, NULL));
}

CASE(peer_copy_of_host_memory)
{
    CUcontext context = current_context();
    SEE(cuMemcpyPeer(device(8), context, ADDRESS(pinned(8)), context, 8));
    SEE(cuMemcpyPeer(device(8), context, ADDRESS(pageable(8)), context, 8));
}

CASE(rows_with_no_pitch_and_an_offset)
{
    CUDA_MEMCPY2D copy = rows();
    copy.srcPitch = copy.dstPitch = 0;
    copy.Height = 2;
    copy.dstY = 1;
    SEE(cuMemcpy2D(&copy));
    see_bytes(copy.dstDevice, 64);
    copy.srcXInBytes = 4;
    SEE(cuMemcpy2D(&copy));
}

CASE(one_row_with_an_offset_past_its_pitch)
{
    CUDA_MEMCPY2D copy = rows();
    copy.Height = 1;
    copy.srcXInBytes = 100;
    SEE(cuMemcpy2D(&copy));
    copy.srcPitch = 0;
    SEE(cuMemcpy2D(&copy));
}

CASE(rows_past_the_end_of_pinned_memory)
{
    CUDA_MEMCPY2D copy = copy_2d(CU_MEMORYTYPE_HOST, ADDRESS(pinned(200)), CU_MEMORYTYPE_DEVICE, device(256));
    SEE(cuMemcpy2D(&copy));
}

CASE(rows_of_managed_memory_under_each_type)
{
    for (int type = 1; type <= 4; type++) {
        CUDA_MEMCPY2D copy = copy_2d((CUmemorytype)type, managed(256), CU_MEMORYTYPE_DEVICE, device(256));
        SEE(cuMemcpy2D(&copy));
    }
}

CASE(no_rows_and_a_bad_type)
{
    CUDA_MEMCPY2D copy = rows();
    copy.Height = 0;
    copy.srcMemoryType = 9;
    copy.dstPitch = 1;
    SEE(cuMemcpy2D(&copy));
}

CASE(box_with_no_pitches)
{
    CUDA_MEMCPY3D copy = copy_3d(device(64), device_pattern(64), 4);
    copy.Height = 2;
    copy.Depth = 3;
    SEE(cuMemcpy3D(&copy));
    see_bytes(copy.dstDevice, 64);
}

CASE(memset_with_a_huge_pitch)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemsetD2D8(memory, TOO_MUCH, 1, 4, 1));
    SEE(cuMemsetD2D8(memory, TOO_MUCH, 1, 4, 2));
}

CASE(memset_past_the_end_of_other_kinds)
{
    SEE(cuMemsetD8(ADDRESS(pinned(100)), 0, 101));
    SEE(cuMemsetD8(ADDRESS(registered(100)), 0, 101));
    SEE(cuMemsetD8(managed(100), 0, 101));
    SEE(cuMemsetD8(pooled(100, NULL), 0, 101));
}

CASE(registering_beside_a_registration)
{
    char *memory = pageable(PAGE);
    SEE(cuMemHostRegister(memory, 100, 0));
    SEE(cuMemHostRegister(memory + 99, 100, 0));
    SEE(cuMemHostRegister(memory + 100, 100, 0));
    SEE(cuMemcpyHtoD(device(200), memory, 200));
}

CASE(registering_a_constant)
{
    static const char constant[PAGE] = "read only";
    SEE(cuMemHostRegister(POINTER(constant), 8, 0));
}

CASE(registering_ordinary_memory_as_device_memory)
{
    SEE(cuMemHostRegister(pageable(PAGE), PAGE, CU_MEMHOSTREGISTER_IOMEMORY));
}

CASE(unregistered_memory_is_unknown_again)
{
    char *memory = registered(PAGE);
    MUST(cuMemHostUnregister(memory));
    see_type(ADDRESS(memory));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 0));
    SEE(cuMemsetD8(ADDRESS(memory), 0, 1));
    SEE(cuMemcpyHtoD(device(8), memory, 8));
}

CASE(unregistering_inside_pinned_memory)
{
    SEE(cuMemHostUnregister(pinned(100) + 8));
    SEE(cuMemHostUnregister(POINTER(NOWHERE)));
    SEE(cuMemHostUnregister(POINTER(mapped(GRANULE))));
}

CASE(write_combined_memory_as_a_source)
{
    void *host;
    CUdeviceptr memory = device(8);
    MUST(cuMemHostAlloc(&host, 8, CU_MEMHOSTALLOC_WRITECOMBINED));
    memset(host, 2, 8);
    SEE(cuMemcpyHtoD(memory, host, 8));
    see_bytes(memory, 8);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, host, 0), host);
    see_type(ADDRESS(host));
}

CASE(host_flags_of_pool_and_mapped_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(pooled(8, NULL))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(mapped(GRANULE))));
}

CASE(freeing_stream_ordered_memory_as_host_memory)
{
    CUdeviceptr memory = pooled(8, NULL);
    SEE(cuMemFreeHost(POINTER(memory)));
    SEE(cuMemFree(memory + 1));
    see_type(memory);
}

CASE(pool_usage_after_a_synchronous_free)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr first, second;
    MUST(cuMemAllocFromPoolAsync(&first, 1, pool, NULL));
    MUST(cuMemAllocFromPoolAsync(&second, 600, pool, NULL));
    see_used(pool);
    SEE(cuMemFree(first));
    see_used(pool);
    SEE(cuMemFreeAsync(second, NULL));
    see_used(pool);
}

CASE(trimming_keeps_live_memory)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
    MUST(cuMemsetD8(memory, 2, 8));
    SEE(cuMemPoolTrimTo(pool, 0));
    SEE(cuMemPoolTrimTo(pool, SIZE_MAX));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    see_bytes(memory, 8);
}

CASE(high_water_mark_resets_to_the_present)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr large;
    MUST(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 100, pool, NULL));
    MUST(cuMemAllocFromPoolAsync(&large, 5000, pool, NULL));
    MUST(cuMemFree(large));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, OUT(cuuint64_t)));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &out));
}

CASE(memory_of_an_exportable_pool)
{
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, 8, new_pool(POSIX_FD), NULL));
    unsigned long long types = 0;
    SEE(cuPointerGetAttribute(&types, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, memory));
    VALUE(types);
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory));
}

CASE(managed_memory_attached_to_the_host)
{
    CUdeviceptr memory;
    MUST(cuMemAllocManaged(&memory, 8, CU_MEM_ATTACH_HOST));
    see_type(memory);
    SEE(cuMemPrefetchAsync(memory, 8, 0, NULL));
    SEE(apply(kernel("fill"), memory, 0x01010101, 2, NULL));
    SEE(cuCtxSynchronize());
    see_host_bytes(POINTER(memory), 8);
}

CASE(prefetch_keeps_the_advice)
{
    CUdeviceptr memory = managed(PAGE);
    MUST(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_DEVICE_CPU));
    MUST(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemPrefetchAsync(memory, PAGE, 0, NULL));
    MUST(cuCtxSynchronize());
    for (int attribute = 1; attribute <= 4; attribute++)
        GET(int, cuMemRangeGetAttribute(&out, 4, (CUmem_range_attribute)attribute, memory, PAGE));
}

CASE(bad_range_and_missing_device)
{
    SEE(cuMemPrefetchAsync(0, 0, 5, NULL));
    SEE(cuMemPrefetchAsync(device(8), 8, 5, NULL));
    SEE(cuMemAdvise(managed(8), 0, CU_MEM_ADVISE_SET_ACCESSED_BY, 5));
    SEE(cuMemAdvise(device(8), 8, CU_MEM_ADVISE_SET_ACCESSED_BY, 5));
}

CASE(managed_range_at_an_odd_start)
{
    CUdeviceptr memory = managed(3 * PAGE);
    SEE(cuMemPrefetchAsync(memory + 1, 3 * PAGE - 1, 0, NULL));
    SEE(cuMemPrefetchAsync(memory + 1, 3 * PAGE, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, SIZE_MAX, 0, NULL));
}

CASE(advice_about_a_managed_global)
{
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, new_module(), "tally"));
    SEE(cuMemAdvise(address, 4, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemPrefetchAsync(address, 4, 0, NULL));
    SEE(cuMemFree(address));
}
