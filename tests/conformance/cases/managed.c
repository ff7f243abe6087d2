/* Managed memory, with the prefetch and advice that take a device. */
#include "../scene.h"

#define READ_MOSTLY CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY
#define PREFERRED CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION
#define ACCESSED_BY CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY
#define LAST_PREFETCH CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION

static void see_range(CUmem_range_attribute attribute, CUdeviceptr address, size_t size)
{
    GET(int, cuMemRangeGetAttribute(&out, sizeof out, attribute, address, size));
}

static void see_accessors(CUdeviceptr address, size_t size)
{
    int devices[3] = {UNTOUCHED, UNTOUCHED, UNTOUCHED};
    SEE(cuMemRangeGetAttribute(devices, sizeof devices, ACCESSED_BY, address, size));
    note(":%d,%d,%d", devices[0], devices[1], devices[2]);
}

static void see_all_three(CUdeviceptr address, size_t size)
{
    SEE(cuMemPrefetchAsync(address, size, 0, NULL));
    SEE(cuMemAdvise(address, size, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    see_range(READ_MOSTLY, address, size);
}

static void see_each_advice(CUdevice target)
{
    CUdeviceptr memory = managed(PAGE);
    for (int advice = 1; advice <= 6; advice++)
        SEE(cuMemAdvise(memory, PAGE, (CUmem_advise)advice, target));
}

CASE(attach_flags)
{
    for (unsigned flags = 0; flags <= 4; flags++)
        SEE(cuMemAllocManaged(OUT(CUdeviceptr), 64, flags));
}

CASE(allocating_nothing)
{
    SAME(CUdeviceptr, cuMemAllocManaged(&out, 0, CU_MEM_ATTACH_GLOBAL), 0);
    SEE(cuMemAllocManaged(NULL, 8, CU_MEM_ATTACH_GLOBAL));
}

CASE(freeing)
{
    CUdeviceptr memory = managed(1000);
    VALUE(memory % 512);
    SEE(cuMemFree(memory + 8));
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
}

CASE(host_and_kernel_take_turns)
{
    CUdeviceptr memory = managed(16);
    memset(POINTER(memory), 1, 16);
    SEE(apply(kernel("increase"), memory, 0x01010101, 3, NULL));
    SEE(cuCtxSynchronize());
    see_host_bytes(POINTER(memory), 16);
}

CASE(attributes_of_fresh_memory)
{
    CUdeviceptr memory = managed(MIB);
    see_range(READ_MOSTLY, memory, MIB);
    see_range(PREFERRED, memory, MIB);
    see_range(LAST_PREFETCH, memory, MIB);
    see_accessors(memory, MIB);
}

CASE(prefetch_there_and_back)
{
    CUdeviceptr memory = managed(MIB);
    memset(POINTER(memory), 5, MIB);
    for (CUdevice target = 0; target >= CU_DEVICE_CPU; target--) {
        SEE(cuMemPrefetchAsync(memory, MIB, target, NULL));
        SEE(cuCtxSynchronize());
        see_range(LAST_PREFETCH, memory, MIB);
    }
    see_host_bytes(POINTER(memory), MIB);
}

CASE(prefetch_of_a_part)
{
    CUdeviceptr memory = managed(MIB);
    SEE(cuMemPrefetchAsync(memory + PAGE + 1, 1, 0, NULL));
    MUST(cuCtxSynchronize());
    see_range(LAST_PREFETCH, memory, MIB);
    see_range(LAST_PREFETCH, memory, PAGE);
    see_range(LAST_PREFETCH, memory + PAGE, PAGE);
    see_range(LAST_PREFETCH, memory + 2 * PAGE, PAGE);
}

CASE(prefetch_to_a_missing_device)
{
    CUdeviceptr memory = managed(PAGE);
    SEE(cuMemPrefetchAsync(memory, PAGE, 1, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_INVALID, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, -3, NULL));
}

CASE(range_of_no_bytes)
{
    see_all_three(managed(PAGE), 0);
}

CASE(range_at_null)
{
    see_all_three(0, PAGE);
    see_all_three(0, 0);
}

CASE(range_past_the_end)
{
    see_all_three(managed(MIB), MIB + 1);
    see_all_three(managed(1000), 1001);
    see_all_three(managed(1000) + 999, 2);
}

CASE(range_in_device_memory)
{
    see_all_three(device(PAGE), PAGE);
    see_all_three(pooled(PAGE, NULL), PAGE);
    see_all_three(mapped(GRANULE), PAGE);
}

CASE(range_in_pinned_memory)
{
    see_all_three(ADDRESS(pinned(PAGE)), PAGE);
}

CASE(range_in_freed_memory)
{
    CUdeviceptr memory = managed(PAGE);
    MUST(cuMemFree(memory));
    see_all_three(memory, PAGE);
}

CASE(read_mostly_set_and_unset)
{
    CUdeviceptr memory = managed(MIB);
    SEE(cuMemAdvise(memory, MIB, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    see_range(READ_MOSTLY, memory, MIB);
    SEE(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_UNSET_READ_MOSTLY, 0));
    see_range(READ_MOSTLY, memory, MIB);
    see_range(READ_MOSTLY, memory + PAGE, PAGE);
}

CASE(advice_covers_whole_pages)
{
    CUdeviceptr memory = managed(MIB);
    SEE(cuMemAdvise(memory + PAGE - 1, 2, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    see_range(READ_MOSTLY, memory, 2 * PAGE);
    see_range(READ_MOSTLY, memory, 2 * PAGE + 1);
}

CASE(preferred_location_set_and_unset)
{
    CUdeviceptr memory = managed(MIB);
    SEE(cuMemAdvise(memory, MIB, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 0));
    see_range(PREFERRED, memory, MIB);
    SEE(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_DEVICE_CPU));
    see_range(PREFERRED, memory, PAGE);
    see_range(PREFERRED, memory, MIB);
    SEE(cuMemAdvise(memory, MIB, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 0));
    see_range(PREFERRED, memory, PAGE);
}

CASE(accessors_set_and_unset)
{
    CUdeviceptr memory = managed(MIB);
    SEE(cuMemAdvise(memory, MIB, CU_MEM_ADVISE_SET_ACCESSED_BY, 0));
    see_accessors(memory, MIB);
    SEE(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_ACCESSED_BY, CU_DEVICE_CPU));
    see_accessors(memory, PAGE);
    see_accessors(memory, MIB);
    see_range(ACCESSED_BY, memory, PAGE);
    SEE(cuMemAdvise(memory, MIB, CU_MEM_ADVISE_UNSET_ACCESSED_BY, 0));
    see_accessors(memory, PAGE);
}

CASE(advice_about_the_host)
{
    see_each_advice(CU_DEVICE_CPU);
}

CASE(advice_about_a_missing_device)
{
    see_each_advice(1);
    see_each_advice(CU_DEVICE_INVALID);
}

CASE(unknown_advice)
{
    SEE(cuMemAdvise(managed(8), 8, 0, 0));
    SEE(cuMemAdvise(managed(8), 8, 7, 0));
}

CASE(attribute_with_the_wrong_size)
{
    CUdeviceptr memory = managed(PAGE);
    int data[4];
    for (size_t size = 0; size <= 8; size += 2) {
        SEE(cuMemRangeGetAttribute(data, size, READ_MOSTLY, memory, PAGE));
        SEE(cuMemRangeGetAttribute(data, size, ACCESSED_BY, memory, PAGE));
    }
}

CASE(attribute_with_bad_arguments)
{
    CUdeviceptr memory = managed(PAGE);
    see_range(0, memory, PAGE);
    see_range(BAD_ENUM, memory, PAGE);
    SEE(cuMemRangeGetAttribute(NULL, 4, READ_MOSTLY, memory, PAGE));
}

CASE(several_attributes_at_once)
{
    CUdeviceptr memory = managed(PAGE);
    int mostly = UNTOUCHED, preferred = UNTOUCHED;
    void *data[] = {&mostly, &preferred};
    size_t sizes[] = {4, 4};
    CUmem_range_attribute attributes[] = {READ_MOSTLY, PREFERRED};
    SEE(cuMemRangeGetAttributes(data, sizes, attributes, 2, memory, PAGE));
    VALUE(mostly);
    VALUE(preferred);
    SEE(cuMemRangeGetAttributes(data, sizes, attributes, 0, memory, PAGE));
    SEE(cuMemRangeGetAttributes(NULL, sizes, attributes, 2, memory, PAGE));
    SEE(cuMemRangeGetAttributes(data, NULL, attributes, 2, memory, PAGE));
    SEE(cuMemRangeGetAttributes(data, sizes, NULL, 2, memory, PAGE));
}

CASE(attaching_to_a_stream)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    for (unsigned flags = 1; flags <= 4; flags++)
        SEE(cuStreamAttachMemAsync(stream, memory, 0, flags));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_GLOBAL));
}

CASE(attaching_the_wrong_range)
{
    CUdeviceptr memory = managed(2 * PAGE);
    CUstream stream = new_stream();
    SEE(cuStreamAttachMemAsync(stream, memory, 2 * PAGE, 1));
    SEE(cuStreamAttachMemAsync(stream, memory, PAGE, 1));
    SEE(cuStreamAttachMemAsync(stream, memory + PAGE, 0, 1));
    SEE(cuStreamAttachMemAsync(stream, device(8), 0, 1));
    SEE(cuStreamAttachMemAsync(stream, 0, 0, 1));
}
