/* Filling memory. */
#include "../../scene.h"

CASE(each_width)
{
    CUdeviceptr memory = device(16);
    SEE(cuMemsetD8(memory + 1, 1, 2));
    SEE(cuMemsetD16(memory + 4, 0x0302, 1));
    SEE(cuMemsetD32(memory + 8, 0x07060504, 1));
    see_bytes(memory, 16);
}

CASE(fills_of_each_width)
{
    CUdeviceptr memory = device(16);
    SEE(cuMemsetD32(memory, 0x01020304, 2));
    SEE(cuMemsetD16(memory + 6, 0x0506, 2));
    SEE(cuMemsetD8(memory + 15, 7, 1));
    see_bytes(memory, 16);
}

CASE(each_width_asynchronously)
{
    CUdeviceptr memory = device(32);
    CUstream stream = new_stream();
    SEE(cuMemsetD32Async(memory, 0x03030303, 7, stream));
    SEE(cuMemsetD16Async(memory, 0x0202, 7, stream));
    SEE(cuMemsetD8Async(memory, 1, 7, stream));
    see_bytes(memory, 32);
}

CASE(no_elements)
{
    SEE(cuMemsetD8(device(8), 1, 0));
    SEE(cuMemsetD8(0, 1, 0));
    SEE(cuMemsetD32(NOWHERE + 1, 1, 0));
    SEE(cuMemsetD16Async(0, 1, 0, NULL));
}

CASE(address_with_no_memory)
{
    SEE(cuMemsetD8(0, 1, 1));
    SEE(cuMemsetD32(NOWHERE, 1, 1));
    SEE(cuMemsetD8Async(NOWHERE, 1, 1, NULL));
    SEE(cuMemsetD2D8(0, 8, 1, 1, 1));
}

CASE(misaligned)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemsetD16(memory + 1, 1, 1));
    SEE(cuMemsetD32(memory + 2, 1, 1));
    SEE(cuMemsetD32Async(memory + 1, 1, 1, NULL));
    SEE(cuMemsetD2D32(memory + 2, 16, 1, 1, 2));
    see_bytes(memory, 64);
}

CASE(misaligned_fills)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemsetD16Async(memory + 1, 1, 2, NULL));
    SEE(cuMemsetD32Async(memory + 2, 1, 2, NULL));
    SEE(cuMemsetD32(memory + 1, 1, 0));
    SEE(cuMemsetD2D32(memory + 2, 16, 1, 2, 2));
}

CASE(past_the_end)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemsetD8(memory, 1, 101));
    SEE(cuMemsetD16(memory, 1, 51));
    SEE(cuMemsetD32(memory, 1, 26));
    SEE(cuMemsetD8Async(memory + 100, 1, 1, NULL));
    SEE(cuMemsetD8(memory, 1, TOO_MUCH));
    see_bytes(memory, 100);
}

CASE(fills_one_element_too_long)
{
    CUdeviceptr memory = device(66);
    SEE(cuMemsetD32(memory, 1, 17));
    SEE(cuMemsetD16(memory, 1, 34));
    SEE(cuMemsetD8Async(memory, 1, 67, NULL));
    see_bytes(memory, 66);
}

CASE(memset_past_the_end_of_other_kinds)
{
    SEE(cuMemsetD8(ADDRESS(pinned(100)), 0, 101));
    SEE(cuMemsetD8(ADDRESS(registered(100)), 0, 101));
    SEE(cuMemsetD8(managed(100), 0, 101));
    SEE(cuMemsetD8(pooled(100, NULL), 0, 101));
}

CASE(pageable_memory)
{
    SEE(cuMemsetD8(ADDRESS(pageable(8)), 1, 8));
}

CASE(host_visible_memory_is_filled_on_return)
{
    char *kinds[] = {pinned(8), registered(8), POINTER(managed(8))};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        SEE(cuMemsetD8(ADDRESS(kinds[i]), 6, 4));
        if (i == 2)
            MUST(cuCtxSynchronize());
        see_host_bytes(kinds[i], 8);
    }
}

CASE(fills_of_host_memory)
{
    char *memory = registered(8);
    SEE(cuMemsetD16(ADDRESS(memory), 0x0102, 4));
    see_host_bytes(memory, 8);
    SEE(cuMemsetD32(ADDRESS(pageable(8)), 1, 2));
    SEE(cuMemsetD8(0, 1, 1));
}

CASE(rows_of_each_width)
{
    CUdeviceptr memory = device(48);
    SEE(cuMemsetD2D32(memory, 16, 0x03030303, 3, 3));
    SEE(cuMemsetD2D16(memory, 16, 0x0202, 3, 2));
    SEE(cuMemsetD2D8(memory, 16, 1, 3, 1));
    see_bytes(memory, 48);
}

CASE(rows_asynchronously)
{
    CUdeviceptr memory = device(48);
    CUstream stream = new_stream();
    SEE(cuMemsetD2D32Async(memory, 16, 0x03030303, 3, 3, stream));
    SEE(cuMemsetD2D16Async(memory, 16, 0x0202, 3, 2, stream));
    SEE(cuMemsetD2D8Async(memory, 16, 1, 3, 1, stream));
    see_bytes(memory, 48);
}

CASE(fill_of_a_rectangle)
{
    CUdeviceptr memory = device(32);
    SEE(cuMemsetD2D16Async(memory + 2, 8, 0x0909, 2, 4, NULL));
    see_bytes(memory, 32);
    SEE(cuMemsetD2D8(memory, 8, 1, 8, 5));
}

CASE(rows_wider_than_the_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 2));
    SEE(cuMemsetD2D32(memory, 8, 1, 3, 2));
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 1));
    SEE(cuMemsetD2D8(memory, 0, 1, 9, 1));
    SEE(cuMemsetD2D8(memory, 0, 1, 9, 2));
}

CASE(fill_wider_than_its_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 2));
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 1));
    SEE(cuMemsetD2D32(memory, 8, 1, 3, 2));
    SEE(cuMemsetD2D8(memory, 0, 1, 4, 1));
}

CASE(misaligned_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D16(memory, 9, 1, 2, 2));
    SEE(cuMemsetD2D32(memory, 10, 1, 2, 2));
    SEE(cuMemsetD2D32(memory, 10, 1, 2, 1));
    SEE(cuMemsetD2D8(memory, 7, 1, 2, 2));
}

CASE(fill_with_a_misaligned_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D32(memory, 18, 1, 2, 2));
    SEE(cuMemsetD2D16(memory, 9, 1, 2, 2));
    SEE(cuMemsetD2D16(memory, 9, 1, 2, 1));
}

CASE(memset_with_a_huge_pitch)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemsetD2D8(memory, TOO_MUCH, 1, 4, 1));
    SEE(cuMemsetD2D8(memory, TOO_MUCH, 1, 4, 2));
}

CASE(no_rows_or_no_columns)
{
    SEE(cuMemsetD2D8(device(8), 8, 1, 0, 1));
    SEE(cuMemsetD2D8(device(8), 8, 1, 1, 0));
    SEE(cuMemsetD2D32(0, 0, 1, 0, 0));
}

CASE(rows_past_the_end)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemsetD2D8(memory, 32, 1, 4, 4));
    SEE(cuMemsetD2D8(memory, 32, 1, 5, 4));
    SEE(cuMemsetD2D8(memory, 32, 1, 1, 5));
}
