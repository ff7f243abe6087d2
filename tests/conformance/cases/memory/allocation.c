/* Allocating and freeing, compared across the kinds of memory. */
#include "scene_queries.h"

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

CASE(no_bytes_and_bad_flags)
{
    SEE(cuMemHostAlloc(OUT(void *), 0, BAD_FLAGS));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 0, 0));
    SEE(cuMemAllocPitch(OUT(CUdeviceptr), OUT(size_t), 0, 0, 3));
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

CASE(outputs_of_failed_allocations)
{
    CUdeviceptr memory = UNTOUCHED;
    size_t pitch = UNTOUCHED;
    SEE(cuMemAllocPitch(&memory, &pitch, 8, 8, 3));
    VALUE(memory);
    VALUE(pitch);
    memory = UNTOUCHED;
    SEE(cuMemAllocManaged(&memory, 8, 0));
    VALUE(memory);
    memory = UNTOUCHED;
    SEE(cuMemAllocAsync(&memory, TOO_MUCH, NULL));
    VALUE(memory);
    memory = UNTOUCHED;
    SEE(cuMemAddressReserve(&memory, 1, 0, 0, 0));
    VALUE(memory);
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

CASE(freeing_the_wrong_way)
{
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFreeAsync(mapped(GRANULE), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pageable(8)), NULL));
    SEE(cuMemFree(reserve(GRANULE)));
    SEE(cuMemFreeHost(registered(PAGE)));
    SEE(cuMemUnmap(device(GRANULE), GRANULE));
    SEE(cuMemAddressFree(0, 0));
    SEE(cuMemRelease(0));
    SEE(cuIpcCloseMemHandle(0));
}
