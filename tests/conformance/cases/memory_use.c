/* Allocating each kind of memory and asking about it. */
#include "../scene.h"

#define ASK(type, name, address) GET(type, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_##name, address))
#define RANGE(name, address, size) \
    GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_##name, address, size))
#define ADVISE(name, address, size, where) SEE(cuMemAdvise(address, size, CU_MEM_ADVISE_##name, where))

static void see_pitch(size_t width, size_t height, unsigned element)
{
    GET(size_t, cuMemAllocPitch(OUT(CUdeviceptr), &out, width, height, element));
}

CASE(small_allocations_are_aligned)
{
    VALUE(device(1) % 256);
    VALUE(device(777) % 512);
    VALUE(managed(3) % 256);
    VALUE(ADDRESS(pinned(5)) % 256);
}

CASE(too_much_of_each_kind)
{
    SEE(cuMemAlloc(OUT(CUdeviceptr), (size_t)1 << 40));
    SEE(cuMemAllocAsync(OUT(CUdeviceptr), TOO_MUCH, NULL));
    see_pitch(MIB, 64 * MIB, 4);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 16));
}

CASE(pitches_of_common_widths)
{
    see_pitch(1, 1, 4);
    see_pitch(513, 3, 8);
    see_pitch(7680, 1080, 16);
}

CASE(pitches_of_odd_elements)
{
    see_pitch(64, 4, 0);
    see_pitch(64, 4, 2);
    see_pitch(64, 4, 12);
    see_pitch(64, 4, 32);
}

CASE(range_of_pitched_memory)
{
    CUdeviceptr memory;
    size_t pitch;
    MUST(cuMemAllocPitch(&memory, &pitch, 100, 3, 4));
    GET(size_t, cuMemGetAddressRange(NULL, &out, memory + pitch));
    SEE(cuMemsetD8(memory, 1, pitch * 3));
    SEE(cuMemFree(memory));
}

CASE(freeing_with_the_wrong_call)
{
    SEE(cuMemFree(ADDRESS(pinned(64))));
    SEE(cuMemFreeHost(POINTER(device(64))));
    SEE(cuMemFreeHost(registered(PAGE)));
    SEE(cuMemHostUnregister(pinned(64)));
    SEE(cuMemFreeHost(POINTER(managed(64))));
}

CASE(freeing_from_the_middle)
{
    SEE(cuMemFree(managed(1024) + 512));
    SEE(cuMemFreeHost(pinned(1024) + 512));
    SEE(cuMemFreeAsync(pooled(1024, NULL) + 512, NULL));
    SEE(cuMemHostUnregister(registered(2 * PAGE) + PAGE));
}

CASE(range_of_host_memory)
{
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(pinned(300)) + 299));
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(registered(300))));
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(pageable(300))));
}

CASE(information_into_one_output)
{
    SEE(cuMemGetInfo(NULL, OUT(size_t)));
    SEE(cuMemGetInfo(OUT(size_t), NULL));
    SEE(cuMemGetAddressRange(NULL, NULL, device(8)));
}

CASE_ALONE(flags_of_pinned_memory)
{
    void *memory;
    SEE(cuMemHostAlloc(&memory, 100, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_WRITECOMBINED));
    GET(unsigned, cuMemHostGetFlags(&out, (char *)memory + 50));
    SEE(cuMemHostAlloc(&memory, 100, 8));
}

CASE(pinning_nothing)
{
    SAME(void *, cuMemHostAlloc(&out, 0, 0), NULL);
    SAME(void *, cuMemAllocHost(&out, 0), NULL);
    SEE(cuMemHostAlloc(NULL, 0, 0));
}

CASE(flags_of_other_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, registered(PAGE)));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(managed(8))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(device(8))));
}

CASE(device_pointer_inside_pinned_memory)
{
    char *memory = pinned(100);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory + 9, 0), memory + 9);
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 2));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), POINTER(managed(8)), 0));
}

CASE(registering_overlaps)
{
    char *memory = pageable(4 * PAGE);
    SEE(cuMemHostRegister(memory + PAGE, PAGE, 0));
    SEE(cuMemHostRegister(memory, 4 * PAGE, 0));
    SEE(cuMemHostRegister(memory + 2 * PAGE, PAGE, 0));
    SEE(cuMemHostRegister(memory + PAGE + 8, 8, 0));
}

CASE(registering_two_parts_of_a_page)
{
    char *memory = pageable(PAGE);
    SEE(cuMemHostRegister(memory, 100, 0));
    SEE(cuMemHostRegister(memory + 200, 100, 0));
    SEE(cuMemHostUnregister(memory));
    SEE(cuMemHostUnregister(memory + 200));
}

CASE(registering_again_after_unregistering)
{
    char *memory = registered(PAGE);
    SEE(cuMemHostUnregister(memory));
    ASK(unsigned, MEMORY_TYPE, ADDRESS(memory));
    SEE(cuMemHostRegister(memory, PAGE, 3));
    GET(unsigned, cuMemHostGetFlags(&out, memory));
}

CASE(registering_the_drivers_memory)
{
    SEE(cuMemHostRegister(pinned(PAGE), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(managed(PAGE)), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(device(PAGE)), PAGE, 0));
}

CASE(registering_with_bad_arguments)
{
    SEE(cuMemHostRegister(pageable(8), 0, 0));
    SEE(cuMemHostRegister(NULL, PAGE, 0));
    SEE(cuMemHostRegister(pageable(8), 8, 0x10));
    SEE(cuMemHostUnregister(NULL));
}

CASE(attributes_of_pooled_memory)
{
    CUdeviceptr memory = pooled(100, NULL);
    ASK(unsigned, MEMORY_TYPE, memory);
    ASK(size_t, RANGE_SIZE, memory);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    ASK(int, DEVICE_ORDINAL, memory);
}

CASE(attributes_of_registered_memory)
{
    CUdeviceptr memory = ADDRESS(registered(5000));
    ASK(size_t, RANGE_SIZE, memory + 4999);
    ASK(unsigned, IS_MANAGED, memory);
    ASK(unsigned, ACCESS_FLAGS, memory);
    ASK(unsigned, IS_LEGACY_CUDA_IPC_CAPABLE, memory);
}

CASE(host_pointer_of_each_kind)
{
    CUdeviceptr memory = managed(16);
    SAME(void *, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_HOST_POINTER, memory + 3), memory + 3);
    SEE(cuPointerGetAttribute(OUT(void *), CU_POINTER_ATTRIBUTE_HOST_POINTER, device(8)));
    SEE(cuPointerGetAttribute(OUT(void *), CU_POINTER_ATTRIBUTE_HOST_POINTER, pooled(8, NULL)));
}

CASE(pool_of_plain_memory)
{
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, device(8)), default_pool());
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled(8, NULL)),
         default_pool());
}

CASE(attributes_of_freed_memory)
{
    CUdeviceptr memory = device(4 * MIB);
    MUST(cuMemFree(memory));
    ASK(unsigned, MEMORY_TYPE, memory);
    ASK(unsigned, IS_MANAGED, memory);
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
}

CASE(several_attributes_of_plain_host_memory)
{
    int type = 7, ordinal = 7;
    void *host = &type;
    char *memory = pageable(8);
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_HOST_POINTER};
    SEE(cuPointerGetAttributes(3, names, (void *[]){&type, &ordinal, &host}, ADDRESS(memory)));
    VALUE(type);
    VALUE(ordinal);
    VALUE(host == memory);
}

CASE(several_attributes_with_a_bad_one)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 99};
    void *values[] = {OUT(size_t), OUT(size_t)};
    SEE(cuPointerGetAttributes(2, names, values, device(8)));
    SEE(cuPointerGetAttributes(0, names, values, device(8)));
    SEE(cuPointerGetAttributes(1, NULL, values, device(8)));
}

CASE(synchronous_memory_operations)
{
    CUdeviceptr memory = device(64);
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory + 8));
    ASK(unsigned, SYNC_MEMOPS, memory);
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_IS_MANAGED, memory));
    SEE(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, ADDRESS(pageable(8))));
}

CASE(managed_flags)
{
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, 0));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, CU_MEM_ATTACH_HOST));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, CU_MEM_ATTACH_SINGLE));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, 3));
}

CASE(advice_on_half_a_range)
{
    CUdeviceptr memory = managed(4 * MIB);
    ADVISE(SET_READ_MOSTLY, memory, 2 * MIB, 0);
    RANGE(READ_MOSTLY, memory, 2 * MIB);
    RANGE(READ_MOSTLY, memory, 4 * MIB);
    RANGE(READ_MOSTLY, memory + 2 * MIB, PAGE);
}

CASE(preferred_location_moves)
{
    CUdeviceptr memory = managed(2 * MIB);
    ADVISE(SET_PREFERRED_LOCATION, memory, 2 * MIB, CU_DEVICE_CPU);
    RANGE(PREFERRED_LOCATION, memory, PAGE);
    ADVISE(SET_PREFERRED_LOCATION, memory, PAGE, 0);
    RANGE(PREFERRED_LOCATION, memory, 2 * PAGE);
}

CASE(unsetting_advice_never_given)
{
    CUdeviceptr memory = managed(PAGE);
    ADVISE(UNSET_READ_MOSTLY, memory, PAGE, 55);
    ADVISE(UNSET_PREFERRED_LOCATION, memory, PAGE, 55);
    ADVISE(UNSET_ACCESSED_BY, memory, PAGE, 0);
    ADVISE(UNSET_ACCESSED_BY, memory, PAGE, 55);
}

CASE(accessed_by_both)
{
    CUdeviceptr memory = managed(2 * MIB);
    int who[3] = {7, 7, 7};
    ADVISE(SET_ACCESSED_BY, memory, PAGE, 0);
    ADVISE(SET_ACCESSED_BY, memory, PAGE, CU_DEVICE_CPU);
    SEE(cuMemRangeGetAttribute(who, 12, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, PAGE));
    see_host_bytes(who, 12);
}

CASE(advice_on_other_memory)
{
    ADVISE(SET_READ_MOSTLY, device(PAGE), PAGE, 0);
    ADVISE(SET_ACCESSED_BY, ADDRESS(pinned(PAGE)), PAGE, 0);
    ADVISE(SET_READ_MOSTLY, pooled(PAGE, NULL), PAGE, 0);
    ADVISE(SET_READ_MOSTLY, 0, PAGE, 0);
}

CASE(advice_of_the_wrong_size)
{
    CUdeviceptr memory = managed(4 * MIB);
    ADVISE(SET_READ_MOSTLY, memory, 0, 0);
    ADVISE(SET_READ_MOSTLY, memory + 1, 4 * MIB, 0);
    SEE(cuMemAdvise(memory, 8, 0, 0));
    SEE(cuMemAdvise(memory, 8, 7, 0));
}

CASE(prefetch_there_and_back)
{
    CUdeviceptr memory = managed(2 * MIB);
    RANGE(LAST_PREFETCH_LOCATION, memory, PAGE);
    SEE(cuMemPrefetchAsync(memory, 2 * MIB, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_CPU, NULL));
    MUST(cuCtxSynchronize());
    RANGE(LAST_PREFETCH_LOCATION, memory, PAGE);
    RANGE(LAST_PREFETCH_LOCATION, memory, MIB);
}

CASE(prefetch_mistakes)
{
    CUdeviceptr memory = managed(4 * MIB);
    SEE(cuMemPrefetchAsync(memory, 0, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, 8, CU_DEVICE_INVALID, NULL));
    SEE(cuMemPrefetchAsync(memory, 8, 3, NULL));
    SEE(cuMemPrefetchAsync(ADDRESS(pinned(8)), 8, 0, NULL));
}

CASE(range_attribute_sizes)
{
    CUdeviceptr memory = managed(PAGE);
    int values[4];
    SEE(cuMemRangeGetAttribute(values, 8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory, 8));
    SEE(cuMemRangeGetAttribute(values, 6, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, 8));
    SEE(cuMemRangeGetAttribute(values, 0, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, 8));
    RANGE(READ_MOSTLY, memory, 0);
}

CASE(several_range_attributes)
{
    int first = 7, second = 7;
    CUmem_range_attribute names[] = {CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION};
    void *values[] = {&first, &second};
    size_t sizes[] = {4, 4};
    SEE(cuMemRangeGetAttributes(values, sizes, names, 2, managed(8), 8));
    VALUE(first);
    VALUE(second);
    SEE(cuMemRangeGetAttributes(values, sizes, names, 0, managed(8), 8));
}

CASE(attaching_to_a_stream)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    SEE(cuStreamAttachMemAsync(stream, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(stream, memory, 8, CU_MEM_ATTACH_GLOBAL));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(stream, device(8), 0, CU_MEM_ATTACH_HOST));
}

CASE(stream_ordered_nothing)
{
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, NULL), NULL);
    SEE(cuMemFreeAsync(0, NULL));
    SEE(cuMemAllocAsync(NULL, 8, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, NULL, NULL));
}

CASE(stream_ordered_free_of_other_memory)
{
    SEE(cuMemFreeAsync(device(8), NULL));
    SEE(cuMemFreeAsync(managed(8), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFree(pooled(8, NULL)));
}

CASE(pool_usage_is_counted)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    SEE(cuMemAllocFromPoolAsync(&memory, 3000, pool, NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &out));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
}

CASE(pool_keeps_memory_until_trimmed)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    MUST(cuMemAllocFromPoolAsync(&memory, MIB, pool, NULL));
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    SEE(cuMemPoolTrimTo(pool, 0));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
}

CASE(pool_counters_cannot_be_set)
{
    CUmemoryPool pool = new_pool(0);
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, OUT(cuuint64_t)));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(cuuint64_t){5}));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, OUT(cuuint64_t)));
    SEE(cuMemPoolGetAttribute(pool, 0, OUT(cuuint64_t)));
}

CASE(destroying_the_current_pool)
{
    CUmemoryPool pool = new_pool(0);
    SEE(cuDeviceSetMemPool(0, pool));
    SEE(cuMemPoolDestroy(pool));
    SAME(CUmemoryPool, cuDeviceGetMemPool(&out, 0), default_pool());
    SEE(cuMemPoolDestroy(default_pool()));
}

CASE(pools_of_a_missing_device)
{
    SEE(cuDeviceGetMemPool(OUT(CUmemoryPool), 3));
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), -1));
    SEE(cuDeviceSetMemPool(3, default_pool()));
    CUmemPoolProps properties = pool_properties(0);
    properties.location.id = 3;
    SEE(cuMemPoolCreate(OUT(CUmemoryPool), &properties));
}

CASE(pool_access_of_its_own_device)
{
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    CUmemoryPool pool = new_pool(0);
    SEE(cuMemPoolSetAccess(pool, &access, 1));
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, &access.location));
    SEE(cuMemPoolSetAccess(pool, &access, 0));
}
