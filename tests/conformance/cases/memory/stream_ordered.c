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

CASE(synchronous_free_does_not_wait)
{
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory = pooled(8, stream);
    atomic_int *gate = hold(stream);
    SEE(cuMemFree(memory));
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE(a_stream_needs_no_current_context)
{
    CUstream stream = nonblocking_stream();
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = 0;
    MUST(cuCtxSetCurrent(NULL));
    SEE(cuStreamIsCapturing(stream, OUT(CUstreamCaptureStatus)));
    SEE(cuMemAllocFromPoolAsync(&memory, 8, pool, stream));
    SEE(cuMemFreeAsync(memory, stream));
    SEE(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
}

CASE_ALONE(pool_and_its_memory_outlive_a_reset)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr first = from_pool(pool, 8), second = from_pool(pool, 8);
    MUST(cuMemsetD8(second, 4, 8));
    MUST(cuCtxSynchronize());
    MUST(cuDevicePrimaryCtxReset(0));
    SEE(cuMemFree(first));
    MUST(cuCtxSetCurrent(NULL));
    SEE(cuMemFree(first));
    open_primary();
    see_bytes(second, 8);
    SEE(cuMemFree(second));
    SEE(cuMemPoolDestroy(pool));
}

CASE_ALONE(freeing_with_no_context)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = from_pool(pool, 8);
    MUST(cuCtxSynchronize());
    MUST(cuCtxSetCurrent(NULL));
    SEE(cuMemFree(memory));
    SEE(cuMemPoolDestroy(pool));
}

static void see_reuse_across_streams(int may_add_waits)
{
    CUmemoryPool pool = new_pool(0);
    CUstream busy = nonblocking_stream(), idle = nonblocking_stream();
    CUdeviceptr first, second;
    MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &may_add_waits));
    MUST(cuMemAllocFromPoolAsync(&first, 32 * MIB, pool, busy));
    atomic_int *gate = hold(busy);
    MUST(cuMemFreeAsync(first, busy));
    MUST(cuMemAllocFromPoolAsync(&second, 32 * MIB, pool, idle));
    VALUE(first == second);
    let_go(gate);
}

CASE(memory_of_a_busy_stream_is_not_reused_without_added_waits)
{
    see_reuse_across_streams(0);
}

CASE(trimming_keeps_memory_whose_free_is_pending)
{
    CUmemoryPool pool = new_pool(0);
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory;
    MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    MUST(cuMemAllocFromPoolAsync(&memory, MIB, pool, stream));
    atomic_int *gate = hold(stream);
    MUST(cuMemFreeAsync(memory, stream));
    SEE(cuMemPoolTrimTo(pool, 0));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    SEE(cuStreamQuery(stream));
    let_go(gate);
    MUST(cuStreamSynchronize(stream));
    SEE(cuMemPoolTrimTo(pool, 0));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
}

CASE(destroying_a_pool_does_not_wait)
{
    CUmemoryPool pool = new_pool(0);
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, MIB, pool, stream));
    atomic_int *gate = hold(stream);
    MUST(cuMemsetD8Async(memory, 1, MIB, stream));
    MUST(cuMemFreeAsync(memory, stream));
    SEE(cuMemPoolDestroy(pool));
    SEE(cuStreamQuery(stream));
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
}
