/* Copies of one dimension. */
#include "../scene.h"

enum {
    KINDS = 7
};

/* Device, pinned, registered, managed, stream-ordered, mapped, pageable. */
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

CASE(pageable_target_is_written_before_the_call_returns)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(8);
    char *host = pageable(8);
    MUST(cuMemsetD8Async(memory, 3, 8, stream));
    SEE(cuMemcpyDtoHAsync(host, memory, 8, stream));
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
