/* Allocating and freeing in stream order. */
#include "scene_queries.h"

CASE(allocating_using_and_freeing_in_order)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = 0;
    char *host = pinned(8);
    SEE(cuMemAllocAsync(&memory, 8, stream));
    VALUE(memory % 512);
    SEE(cuMemsetD8Async(memory, 3, 8, stream));
    SEE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    SEE(cuMemFreeAsync(memory, stream));
    SEE(cuStreamSynchronize(stream));
    see_host_bytes(host, 8);
}

CASE(allocating_nothing)
{
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, NULL), 0);
    SEE(cuMemAllocAsync(NULL, 8, NULL));
    SAME(CUdeviceptr, cuMemAllocFromPoolAsync(&out, 0, default_pool(), NULL), 0);
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, NULL, NULL));
}

CASE(stream_ordered_nothing)
{
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, NULL), NULL);
    SEE(cuMemFreeAsync(0, NULL));
    SEE(cuMemAllocAsync(NULL, 8, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, NULL, NULL));
}

CASE(allocating_too_much)
{
    SEE(cuMemAllocAsync(OUT(CUdeviceptr), TOO_MUCH, NULL));
    SEE(cuCtxSynchronize());
}

CASE(freeing_null)
{
    SEE(cuMemFreeAsync(0, NULL));
}

CASE(freeing_twice)
{
    CUdeviceptr memory = pooled(100, NULL);
    SEE(cuMemFreeAsync(memory, NULL));
    SEE(cuMemFreeAsync(memory, NULL));
    MUST(cuCtxSynchronize());
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(freeing_from_the_middle)
{
    CUdeviceptr memory = pooled(1000, NULL);
    SEE(cuMemFreeAsync(memory + 8, NULL));
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(freeing_synchronously)
{
    CUdeviceptr memory = pooled(100, NULL);
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
}

CASE(freeing_on_another_stream)
{
    SEE(cuMemFreeAsync(pooled(100, new_stream()), new_stream()));
    SEE(cuCtxSynchronize());
}

CASE(freeing_plain_device_memory)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemFreeAsync(memory, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuMemFree(memory));
}

CASE(freeing_other_kinds)
{
    SEE(cuMemFreeAsync(managed(8), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pageable(8)), NULL));
    SEE(cuMemFreeAsync(mapped(GRANULE), NULL));
}

CASE(stream_ordered_free_of_other_memory)
{
    SEE(cuMemFreeAsync(device(8), NULL));
    SEE(cuMemFreeAsync(managed(8), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFree(pooled(8, NULL)));
}

CASE(freeing_stream_ordered_memory_as_host_memory)
{
    CUdeviceptr memory = pooled(8, NULL);
    SEE(cuMemFreeHost(POINTER(memory)));
    SEE(cuMemFree(memory + 1));
    see_type(memory);
}

CASE(queries_after_an_ordered_free)
{
    CUdeviceptr memory = pooled(100, NULL);
    MUST(cuMemFreeAsync(memory, NULL));
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
    MUST(cuCtxSynchronize());
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
    SEE(cuMemsetD8(memory, 0, 1));
}
