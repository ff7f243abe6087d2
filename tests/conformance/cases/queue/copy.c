/* Copies of one dimension. */
#include "../../scene.h"

enum {
    KINDS = 7
};

/* Kinds 0 to 6 are device, pinned, registered, managed, stream-ordered, mapped and pageable memory. */
static CUdeviceptr memory_of_kind(int kind)
{
    switch (kind) {
    case 0:
        return device(8);
    case 1:
        return ADDRESS(pinned(8));
    case 2:
        return ADDRESS(registered(8));
    case 3:
        return managed(8);
    case 4:
        return pooled(8, NULL);
    case 5:
        return mapped(GRANULE);
    default:
        return ADDRESS(pageable(8));
    }
}

CASE(round_trip)
{
    CUdeviceptr first = device(1000), second = device(1000);
    char *host = pageable(1000);
    SEE(cuMemcpyHtoD(first, pattern(1000), 1000));
    SEE(cuMemcpyDtoD(second, first, 1000));
    SEE(cuMemcpyDtoH(host, second, 1000));
    see_host_bytes(host, 1000);
}

CASE(unaligned_part)
{
    CUdeviceptr memory = device(16);
    SEE(cuMemcpyHtoD(memory + 3, pattern(8) + 1, 5));
    see_bytes(memory, 16);
}

CASE(large_round_trip)
{
    see_bytes(device_pattern(5 * MIB + 3), 5 * MIB + 3);
}

CASE(zero_bytes)
{
    CUdeviceptr memory = device(8);
    SEE(cuMemcpyHtoD(memory, "a", 0));
    SEE(cuMemcpyHtoD(0, NULL, 0));
    SEE(cuMemcpyDtoH(NULL, 0, 0));
    SEE(cuMemcpyDtoD(0, 0, 0));
    SEE(cuMemcpy(0, 0, 0));
    SEE(cuMemcpyAsync(NOWHERE, NOWHERE, 0, NULL));
    SEE(cuMemcpyHtoDAsync(0, NULL, 0, NULL));
}

CASE(empty_copies_of_null)
{
    SEE(cuMemcpyDtoH(NULL, 0, 0));
    SEE(cuMemcpyDtoDAsync(0, 0, 0, NULL));
    SEE(cuMemcpy(0, 0, 0));
    SEE(cuMemcpyHtoD(NOWHERE, "a", 0));
}

CASE(null_device_address)
{
    CUdeviceptr memory = device(8);
    SEE(cuMemcpyHtoD(0, "a", 1));
    SEE(cuMemcpyDtoH(OUT(char), 0, 1));
    SEE(cuMemcpyDtoD(0, memory, 1));
    SEE(cuMemcpyDtoD(memory, 0, 1));
    SEE(cuMemcpy(0, memory, 1));
    SEE(cuMemcpy(memory, 0, 1));
}

CASE(null_host_address)
{
    CUdeviceptr memory = device(8);
    SEE(cuMemcpyHtoD(memory, NULL, 1));
    SEE(cuMemcpyDtoH(NULL, memory, 1));
    SEE(cuMemcpyHtoDAsync(memory, NULL, 1, NULL));
    SEE(cuMemcpyDtoHAsync(NULL, memory, 1, NULL));
}

CASE(copies_with_a_null_side)
{
    CUdeviceptr memory = device(8);
    SEE(cuMemcpyHtoD(memory, NULL, 8));
    SEE(cuMemcpyDtoH(NULL, memory, 8));
    SEE(cuMemcpyDtoD(memory, 0, 8));
    SEE(cuMemcpyHtoDAsync(0, "abc", 4, NULL));
}

CASE(address_with_no_memory)
{
    SEE(cuMemcpyHtoD(NOWHERE, "a", 1));
    SEE(cuMemcpyDtoH(OUT(char), NOWHERE, 1));
    SEE(cuMemcpyDtoD(device(8), NOWHERE, 1));
}

CASE(one_past_the_end)
{
    CUdeviceptr small = device(100), large = device(200);
    char *host = pattern(200);
    SEE(cuMemcpyHtoD(small, host, 101));
    SEE(cuMemcpyDtoH(host, small, 101));
    SEE(cuMemcpyDtoD(small, large, 101));
    SEE(cuMemcpyDtoD(large, small, 101));
    SEE(cuMemcpy(small, ADDRESS(host), 101));
    see_bytes(small, 100);
}

CASE(copy_that_ends_exactly_at_the_end)
{
    CUdeviceptr memory = device(GRANULE + 3);
    SEE(cuMemcpyHtoD(memory + GRANULE, "abcd", 3));
    SEE(cuMemcpyHtoD(memory + GRANULE, "abcd", 4));
    SEE(cuMemcpyHtoD(memory + GRANULE + 3, "abcd", 0));
}

CASE(upload_into_the_last_byte)
{
    CUdeviceptr memory = device(1000);
    SEE(cuMemcpyHtoD(memory + 999, "ab", 1));
    SEE(cuMemcpyHtoD(memory + 999, "cd", 2));
    see_bytes(memory + 996, 4);
}

CASE(download_past_the_end)
{
    CUdeviceptr memory = device_pattern(100);
    char *host = pageable(200);
    SEE(cuMemcpyDtoH(host, memory, 101));
    SEE(cuMemcpyDtoHAsync(host, memory + 50, 51, NULL));
    see_host_bytes(host, 8);
}

CASE(device_copy_with_one_short_side)
{
    CUdeviceptr small = device(64), large = device(128);
    SEE(cuMemcpyDtoD(small, large, 128));
    SEE(cuMemcpyDtoD(large, small, 128));
    SEE(cuMemcpy(large, small, 65));
    SEE(cuMemcpyAsync(small, large, 65, NULL));
}

CASE(past_the_end_from_an_offset)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemcpyHtoD(memory + 99, "ab", 1));
    SEE(cuMemcpyHtoD(memory + 99, "ab", 2));
    SEE(cuMemcpyHtoD(memory + 100, "ab", 1));
}

CASE(past_the_end_asynchronously)
{
    CUdeviceptr small = device(100), large = device(200);
    char *host = pinned(200);
    CUstream stream = new_stream();
    SEE(cuMemcpyHtoDAsync(small, host, 101, stream));
    SEE(cuMemcpyDtoHAsync(host, small, 101, stream));
    SEE(cuMemcpyDtoDAsync(small, large, 101, stream));
    SEE(cuMemcpyAsync(large, small, 101, stream));
    SEE(cuStreamSynchronize(stream));
}

CASE(past_the_end_of_other_kinds)
{
    char *host = pageable(200);
    SEE(cuMemcpyHtoD(managed(100), host, 101));
    SEE(cuMemcpyHtoD(pooled(100, NULL), host, 101));
}

CASE(copy_past_managed_and_pooled_memory)
{
    char *host = pageable(200);
    SEE(cuMemcpyHtoD(managed(100), host, 101));
    SEE(cuMemcpyDtoH(host, pooled(100, NULL), 101));
}

CASE(copy_past_pinned_memory)
{
    CUdeviceptr memory = device(1024);
    SEE(cuMemcpyHtoD(memory, pinned(100), 200));
    SEE(cuMemcpyDtoH(pinned(100), memory, 200));
    SEE(cuMemcpyHtoDAsync(memory, registered(100), 200, NULL));
}

CASE(copying_past_the_end_of_locked_memory)
{
    CUdeviceptr memory = device(2 * PAGE);
    SEE(cuMemcpyHtoD(memory, pinned(100), 101));
    SEE(cuMemcpyDtoH(pinned(100), memory, 101));
    SEE(cuMemcpyHtoD(memory, registered(PAGE), PAGE + 1));
    SEE(cuMemcpyHtoD(memory, registered(PAGE) - 8, 16));
}

CASE(upload_from_device_memory_past_its_end)
{
    SEE(cuMemcpyHtoD(device(16), POINTER(device(8)), 16));
    SEE(cuMemcpyDtoH(POINTER(managed(8)), device(16), 16));
}

CASE(huge_size)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemcpyDtoD(memory, device(100), TOO_MUCH));
    SEE(cuMemcpyDtoD(memory, device(100), SIZE_MAX));
}

CASE(onto_itself)
{
    CUdeviceptr memory = device_pattern(8);
    SEE(cuMemcpyDtoD(memory, memory, 8));
    see_bytes(memory, 8);
    SEE(cuMemcpyDtoD(memory + 4, memory, 4));
    see_bytes(memory, 8);
    SEE(cuMemcpyDtoD(memory + 1, memory, 4));
}

CASE(copy_onto_itself)
{
    CUdeviceptr memory = device_pattern(8);
    SEE(cuMemcpyDtoD(memory, memory, 8));
    SEE(cuMemcpyDtoD(memory + 4, memory, 4));
    see_bytes(memory, 8);
}

CASE(copy_between_overlapping_ranges)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemcpyDtoD(memory + 8, memory, 32));
    SEE(cuMemcpyPeer(memory, NULL, memory + 32, NULL, 8));
    SEE(cuMemcpyPeer(memory, current_context(), memory + 32, current_context(), 33));
    SEE(cuMemcpy(0, memory, 8));
    SEE(cuMemcpy(memory, 0, 8));
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy3DAsync(NULL, NULL));
}

CASE(upload_into_each_kind)
{
    for (int kind = 0; kind < KINDS; kind++)
        SEE(cuMemcpyHtoD(memory_of_kind(kind), "abcd", 4));
}

CASE(download_from_each_kind)
{
    for (int kind = 0; kind < KINDS; kind++)
        SEE(cuMemcpyDtoH(OUT(int), memory_of_kind(kind), 4));
}

CASE(upload_from_each_kind)
{
    for (int kind = 0; kind < KINDS; kind++)
        SEE(cuMemcpyHtoD(device(8), POINTER(memory_of_kind(kind)), 4));
}

CASE(download_into_each_kind)
{
    for (int kind = 0; kind < KINDS; kind++)
        SEE(cuMemcpyDtoH(POINTER(memory_of_kind(kind)), device(8), 4));
}

CASE(device_copy_of_each_kind)
{
    for (int kind = 0; kind < KINDS; kind++) {
        SEE(cuMemcpyDtoD(memory_of_kind(kind), device(8), 4));
        SEE(cuMemcpyDtoD(device(8), memory_of_kind(kind), 4));
    }
}

CASE(upload_to_host_memory)
{
    char *target = pinned(8);
    SEE(cuMemcpyHtoD(ADDRESS(target), "abcdefg", 8));
    MUST(cuCtxSynchronize());
    see_host_bytes(target, 8);
    SEE(cuMemcpyHtoD(ADDRESS(pageable(8)), "abcdefg", 8));
}

CASE(device_copy_of_host_memory)
{
    SEE(cuMemcpyDtoD(device(8), ADDRESS(pinned(8)), 8));
    SEE(cuMemcpyDtoD(device(8), ADDRESS(pageable(8)), 8));
    SEE(cuMemcpyDtoD(ADDRESS(registered(8)), managed(8), 8));
}

CASE(download_into_managed_memory)
{
    CUdeviceptr target = managed(8);
    SEE(cuMemcpyDtoH(POINTER(target), device_pattern(8), 8));
    MUST(cuCtxSynchronize());
    see_host_bytes(POINTER(target), 8);
}

CASE(copy_between_pinned_buffers)
{
    char *to = pinned(8), *from = memset(pinned(8), 3, 8);
    SEE(cuMemcpyDtoD(ADDRESS(to), ADDRESS(from), 4));
    MUST(cuCtxSynchronize());
    see_host_bytes(to, 8);
    SEE(cuMemcpy(ADDRESS(to), ADDRESS(from), 9));
}

CASE(asynchronous_copy_of_the_wrong_kind)
{
    char *host = pageable(8);
    SEE(cuMemcpyHtoDAsync(ADDRESS(host), "a", 1, NULL));
    SEE(cuMemcpyDtoHAsync(OUT(char), ADDRESS(host), 1, NULL));
    SEE(cuMemcpyDtoDAsync(device(8), ADDRESS(host), 1, NULL));
}

CASE(unified_copy_through_each_kind)
{
    CUdeviceptr from = ADDRESS(pattern(8));
    for (int kind = 0; kind < KINDS; kind++) {
        CUdeviceptr to = memory_of_kind(kind);
        SEE(cuMemcpy(to, from, 8));
        from = to;
    }
    see_host_bytes(POINTER(from), 8);
}

CASE(unified_copy_between_pageable_buffers)
{
    char *to = pageable(8);
    SEE(cuMemcpy(ADDRESS(to), ADDRESS(pattern(8)), 4));
    see_host_bytes(to, 8);
    SEE(cuMemcpyAsync(ADDRESS(to), ADDRESS(pattern(8)), 8, new_stream()));
    see_host_bytes(to, 8);
}

CASE(unified_copy_between_host_buffers)
{
    char *target = pageable(8);
    SEE(cuMemcpy(ADDRESS(target), ADDRESS(pattern(8)), 8));
    see_host_bytes(target, 8);
    SEE(cuMemcpyAsync(ADDRESS(pinned(8)), ADDRESS(target), 8, NULL));
}

CASE(asynchronous_round_trip)
{
    CUstream stream = new_stream();
    CUdeviceptr first = device(64), second = device(64);
    char *from = memcpy(pinned(64), pattern(64), 64), *to = pinned(64);
    SEE(cuMemcpyHtoDAsync(first, from, 64, stream));
    SEE(cuMemcpyDtoDAsync(second, first, 64, stream));
    SEE(cuMemcpyDtoHAsync(to, second, 64, stream));
    SEE(cuStreamSynchronize(stream));
    see_host_bytes(to, 64);
}

CASE(pageable_source_is_read_before_the_call_returns)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(8);
    char *host = pattern(8);
    SEE(cuMemcpyHtoDAsync(memory, host, 8, stream));
    memset(host, 0, 8);
    see_bytes(memory, 8);
}

CASE(pageable_source_is_read_at_once)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(8);
    char *host = pattern(8);
    SEE(cuMemcpyHtoDAsync(memory, host, 8, stream));
    memset(host, 9, 8);
    SEE(cuStreamSynchronize(stream));
    see_bytes(memory, 8);
}

CASE(pageable_target_is_written_before_the_call_returns)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(8);
    char *host = pageable(8);
    MUST(cuMemsetD8Async(memory, 3, 8, stream));
    SEE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    see_host_bytes(host, 8);
}

CASE(pageable_target_is_written_at_once)
{
    char *host = pageable(8);
    SEE(cuMemcpyDtoHAsync(host, device_pattern(8), 8, new_stream()));
    see_host_bytes(host, 8);
}

CASE(pinned_source_is_read_when_the_copy_runs)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(MIB);
    char *host = pinned(MIB);
    atomic_int *gate = hold(stream);
    SEE(cuMemcpyHtoDAsync(memory, host, MIB, stream));
    memset(host, 4, MIB);
    let_go(gate);
    see_bytes(memory, MIB);
}

CASE(pinned_target_is_written_when_the_copy_runs)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device_pattern(4);
    char *host = pinned(4);
    atomic_int *gate = hold(stream);
    SEE(cuMemcpyDtoHAsync(host, memory, 4, stream));
    see_host_bytes(host, 4);
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
    see_host_bytes(host, 4);
}
