/* Prefetch and advice that name a device, and the range attributes that report them. */
#include "../../scene.h"

#define READ_MOSTLY CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY
#define PREFERRED CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION
#define ACCESSED_BY CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY
#define LAST_PREFETCH CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION
#define RANGE(name, address, size) \
    GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_##name, address, size))
#define ADVISE(name, address, size, where) SEE(cuMemAdvise(address, size, CU_MEM_ADVISE_##name, where))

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

CASE(prefetch_there_and_one_page_back)
{
    CUdeviceptr memory = managed(2 * MIB);
    RANGE(LAST_PREFETCH_LOCATION, memory, PAGE);
    SEE(cuMemPrefetchAsync(memory, 2 * MIB, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_CPU, NULL));
    MUST(cuCtxSynchronize());
    RANGE(LAST_PREFETCH_LOCATION, memory, PAGE);
    RANGE(LAST_PREFETCH_LOCATION, memory, MIB);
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

CASE(prefetch_is_reported_before_it_runs)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_CPU, stream));
    GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, memory, PAGE));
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

CASE(prefetch_to_a_missing_device)
{
    CUdeviceptr memory = managed(PAGE);
    SEE(cuMemPrefetchAsync(memory, PAGE, 1, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_INVALID, NULL));
    SEE(cuMemPrefetchAsync(memory, PAGE, -3, NULL));
}

CASE(prefetch_mistakes)
{
    CUdeviceptr memory = managed(4 * MIB);
    SEE(cuMemPrefetchAsync(memory, 0, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, 8, CU_DEVICE_INVALID, NULL));
    SEE(cuMemPrefetchAsync(memory, 8, 3, NULL));
    SEE(cuMemPrefetchAsync(ADDRESS(pinned(8)), 8, 0, NULL));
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

CASE(managed_range_at_an_odd_start)
{
    CUdeviceptr memory = managed(3 * PAGE);
    SEE(cuMemPrefetchAsync(memory + 1, 3 * PAGE - 1, 0, NULL));
    SEE(cuMemPrefetchAsync(memory + 1, 3 * PAGE, 0, NULL));
    SEE(cuMemPrefetchAsync(memory, SIZE_MAX, 0, NULL));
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

CASE(hints_about_pageable_memory)
{
    CUdeviceptr memory = ADDRESS(pageable(PAGE));
    SEE(cuMemPrefetchAsync(memory, PAGE, 0, NULL));
    SEE(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemRangeGetAttribute(OUT(int), 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory, PAGE));
    SEE(cuStreamAttachMemAsync(new_stream(), memory, PAGE, CU_MEM_ATTACH_SINGLE));
}

CASE(range_in_freed_memory)
{
    CUdeviceptr memory = managed(PAGE);
    MUST(cuMemFree(memory));
    see_all_three(memory, PAGE);
}

CASE(bad_range_and_missing_device)
{
    SEE(cuMemPrefetchAsync(0, 0, 5, NULL));
    SEE(cuMemPrefetchAsync(device(8), 8, 5, NULL));
    SEE(cuMemAdvise(managed(8), 0, CU_MEM_ADVISE_SET_ACCESSED_BY, 5));
    SEE(cuMemAdvise(device(8), 8, CU_MEM_ADVISE_SET_ACCESSED_BY, 5));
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

CASE(advice_on_half_a_range)
{
    CUdeviceptr memory = managed(4 * MIB);
    ADVISE(SET_READ_MOSTLY, memory, 2 * MIB, 0);
    RANGE(READ_MOSTLY, memory, 2 * MIB);
    RANGE(READ_MOSTLY, memory, 4 * MIB);
    RANGE(READ_MOSTLY, memory + 2 * MIB, PAGE);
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

CASE(preferred_location_moves)
{
    CUdeviceptr memory = managed(2 * MIB);
    ADVISE(SET_PREFERRED_LOCATION, memory, 2 * MIB, CU_DEVICE_CPU);
    RANGE(PREFERRED_LOCATION, memory, PAGE);
    ADVISE(SET_PREFERRED_LOCATION, memory, PAGE, 0);
    RANGE(PREFERRED_LOCATION, memory, 2 * PAGE);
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

CASE(accessed_by_both)
{
    CUdeviceptr memory = managed(2 * MIB);
    int who[3] = {7, 7, 7};
    ADVISE(SET_ACCESSED_BY, memory, PAGE, 0);
    ADVISE(SET_ACCESSED_BY, memory, PAGE, CU_DEVICE_CPU);
    SEE(cuMemRangeGetAttribute(who, 12, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, PAGE));
    see_host_bytes(who, 12);
}

CASE(unsetting_advice_never_given)
{
    CUdeviceptr memory = managed(PAGE);
    ADVISE(UNSET_READ_MOSTLY, memory, PAGE, 55);
    ADVISE(UNSET_PREFERRED_LOCATION, memory, PAGE, 55);
    ADVISE(UNSET_ACCESSED_BY, memory, PAGE, 0);
    ADVISE(UNSET_ACCESSED_BY, memory, PAGE, 55);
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

CASE(advice_ignores_or_checks_its_device)
{
    CUdeviceptr memory = managed(PAGE);
    for (int advice = 1; advice <= 6; advice++) {
        SEE(cuMemAdvise(memory, PAGE, (CUmem_advise)advice, CU_DEVICE_INVALID));
    }
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_INVALID, NULL));
}

CASE(unknown_advice)
{
    SEE(cuMemAdvise(managed(8), 8, 0, 0));
    SEE(cuMemAdvise(managed(8), 8, 7, 0));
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

CASE(advice_about_a_managed_global)
{
    CUdeviceptr address;
    MUST(cuModuleGetGlobal(&address, NULL, new_module(), "tally"));
    SEE(cuMemAdvise(address, 4, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemPrefetchAsync(address, 4, 0, NULL));
    SEE(cuMemFree(address));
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

CASE(range_attribute_sizes)
{
    CUdeviceptr memory = managed(PAGE);
    int values[4];
    SEE(cuMemRangeGetAttribute(values, 8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory, 8));
    SEE(cuMemRangeGetAttribute(values, 6, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, 8));
    SEE(cuMemRangeGetAttribute(values, 0, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, 8));
    RANGE(READ_MOSTLY, memory, 0);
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
