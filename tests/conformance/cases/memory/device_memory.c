/* Plain and pitched device memory, the amount that is free, and address ranges. */
#include "scene_queries.h"

static void see_range(CUdeviceptr address, CUdeviceptr start)
{
    CUdeviceptr base = 0;
    size_t size = 0;
    if (SEE(cuMemGetAddressRange(&base, &size, address)) == CUDA_SUCCESS)
        note(":%lld+%zu", (long long)(base - start), size);
}

CASE(allocating_and_freeing)
{
    CUdeviceptr memory = 0;
    SEE(cuMemAlloc(&memory, 1000));
    VALUE(memory != 0);
    SEE(cuMemFree(memory));
}

CASE(allocating_nothing)
{
    SAME(CUdeviceptr, cuMemAlloc(&out, 0), 0);
    SEE(cuMemAlloc(NULL, 16));
    SEE(cuMemAlloc(NULL, 0));
}

CASE(allocating_too_much)
{
    SEE(cuMemAlloc(OUT(CUdeviceptr), TOO_MUCH));
    SEE(cuMemAlloc(OUT(CUdeviceptr), SIZE_MAX));
    SEE(cuMemAlloc(OUT(CUdeviceptr), SIZE_MAX / 2));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 16));
    SEE(cuCtxSynchronize());
}

CASE(allocating_more_than_the_device_has)
{
    size_t total = 0;
    MUST(cuDeviceTotalMem(&total, 0));
    SEE(cuMemAlloc(OUT(CUdeviceptr), total + 1));
}

CASE(allocations_are_aligned)
{
    VALUE(device(1) % 512);
    VALUE(device(1) % 512);
    VALUE(device(513) % 512);
    VALUE(device(GRANULE) % GRANULE);
    VALUE(device(GRANULE + 1) % GRANULE);
}

CASE(a_gibibyte_is_usable_at_its_end)
{
    CUdeviceptr memory = 0;
    MUST(cuMemAlloc(&memory, 1024 * MIB));
    SEE(cuMemsetD8(memory + 1024 * MIB - 4, 9, 4));
    see_bytes(memory + 1024 * MIB - 4, 4);
    SEE(cuMemFree(memory));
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

CASE(freeing_null)
{
    SEE(cuMemFree(0));
}

CASE(freeing_twice)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
}

CASE(freeing_from_the_middle)
{
    CUdeviceptr memory = device(1000);
    SEE(cuMemFree(memory + 1));
    SEE(cuMemFree(memory + 512));
    SEE(cuMemFree(memory));
}

CASE(freeing_what_the_driver_never_gave)
{
    SEE(cuMemFree(NOWHERE));
    SEE(cuMemFree(ADDRESS(pageable(8))));
    SEE(cuMemFree(~0ULL));
}

CASE(freeing_host_memory)
{
    SEE(cuMemFree(ADDRESS(pinned(8))));
    SEE(cuMemFree(ADDRESS(registered(PAGE))));
}

CASE(freeing_virtual_memory)
{
    SEE(cuMemFree(reserve(GRANULE)));
    SEE(cuMemFree(mapped(GRANULE)));
}

CASE(freeing_waits_for_pending_work)
{
    CUstream stream = nonblocking_stream();
    char *host = pinned(8);
    CUdeviceptr memory = device_pattern(8);
    MUST(cuMemcpyDtoHAsync(host, memory, 8, stream));
    SEE(cuMemFree(memory));
    see_host_bytes(host, 8);
    SEE(cuStreamQuery(stream));
}

CASE(using_freed_memory)
{
    CUdeviceptr memory = device(100);
    MUST(cuMemFree(memory));
    SEE(cuMemsetD8(memory, 0, 1));
    SEE(cuMemcpyHtoD(memory, "a", 1));
    SEE(cuMemcpyDtoH(OUT(char), memory, 1));
    see_range(memory, memory);
}

CASE(memory_information_with_null_outputs)
{
    SEE(cuMemGetInfo(NULL, OUT(size_t)));
    SEE(cuMemGetInfo(OUT(size_t), NULL));
    SEE(cuMemGetInfo(NULL, NULL));
}

CASE(information_into_one_output)
{
    SEE(cuMemGetInfo(NULL, OUT(size_t)));
    SEE(cuMemGetInfo(OUT(size_t), NULL));
    SEE(cuMemGetAddressRange(NULL, NULL, device(8)));
}

CASE_ALONE(free_memory_follows_allocations)
{
    size_t before, during, after;
    /* Other processes also allocate on this GPU. Repeat until the free amount is the same before and after. */
    int tries = 0;
    do {
        CUdeviceptr memory;
        MUST(cuMemGetInfo(&before, OUT(size_t)));
        MUST(cuMemAlloc(&memory, 64 * MIB));
        physical_memory physical = new_physical(GRANULE);
        MUST(cuMemGetInfo(&during, OUT(size_t)));
        MUST(cuMemFree(memory));
        MUST(cuMemRelease(physical));
        MUST(cuMemGetInfo(&after, OUT(size_t)));
    } while (after != before && ++tries < 100);
    VALUE(during < before);
    VALUE(after > during);
}

CASE(address_range_inside_and_past_the_end)
{
    CUdeviceptr memory = device(1000);
    see_range(memory, memory);
    see_range(memory + 999, memory);
    see_range(memory + 1000, memory);
    see_range(memory + 1023, memory);
}

CASE(address_range_of_a_large_allocation)
{
    CUdeviceptr memory = device(3 * MIB + 1);
    see_range(memory + 3 * MIB, memory);
    see_range(memory + 3 * MIB + 1, memory);
}

CASE(address_range_of_each_kind)
{
    CUdeviceptr kinds[] = {ADDRESS(pinned(1000)), ADDRESS(registered(1000)), managed(1000),          pooled(1000, NULL),
                           mapped(GRANULE),       reserve(GRANULE),          ADDRESS(pageable(1000))};
    for (size_t i = 0; i < COUNT(kinds); i++)
        see_range(kinds[i] + 10, kinds[i]);
}

CASE(address_range_with_null_arguments)
{
    CUdeviceptr memory = device(10);
    GET(size_t, cuMemGetAddressRange(NULL, &out, memory));
    SAME(CUdeviceptr, cuMemGetAddressRange(&out, NULL, memory), memory);
    SEE(cuMemGetAddressRange(NULL, NULL, memory));
    see_range(0, 0);
    see_range(NOWHERE, 0);
}

CASE(range_of_host_memory)
{
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(pinned(300)) + 299));
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(registered(300))));
    GET(size_t, cuMemGetAddressRange(NULL, &out, ADDRESS(pageable(300))));
}

CASE(pitch_for_each_width)
{
    see_pitch(1, 1, 4);
    see_pitch(512, 2, 4);
    see_pitch(513, 2, 8);
    see_pitch(1920, 1080, 16);
    see_pitch(100000, 3, 4);
}

CASE(pitch_for_each_element_size)
{
    static const unsigned sizes[] = {0, 1, 2, 3, 4, 8, 12, 16, 32};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_pitch(100, 2, sizes[i]);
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

CASE(pitched_allocation_of_nothing)
{
    see_pitch(0, 4, 4);
    see_pitch(4, 0, 4);
    SEE(cuMemAllocPitch(NULL, OUT(size_t), 4, 4, 4));
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), NULL, 4, 4, 4));
}

CASE(pitched_allocation_of_too_much)
{
    see_pitch(MIB, 1024 * MIB, 4);
    see_pitch(TOO_MUCH, 1, 4);
}

CASE(pitch_that_overflows)
{
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), MIB, SIZE_MAX / 2, 4));
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), SIZE_MAX, 1, 4));
}

CASE(pitched_allocation_includes_the_last_padding)
{
    CUdeviceptr memory = 0;
    MUST(cuMemAllocPitch(&memory, OUT(size_t), 100, 3, 4));
    see_range(memory, memory);
    SEE(cuMemsetD8(memory, 0, 1536));
    SEE(cuMemFree(memory));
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
