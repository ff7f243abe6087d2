/* Copying and filling memory of each kind. */
#include "../scene.h"

#define DEVICE CU_MEMORYTYPE_DEVICE
#define HOST CU_MEMORYTYPE_HOST

static CUDA_MEMCPY2D upload(void)
{
    return copy_2d(DEVICE, device(256), HOST, ADDRESS(pattern(256)));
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

CASE(copy_past_pinned_memory)
{
    CUdeviceptr memory = device(1024);
    SEE(cuMemcpyHtoD(memory, pinned(100), 200));
    SEE(cuMemcpyDtoH(pinned(100), memory, 200));
    SEE(cuMemcpyHtoDAsync(memory, registered(100), 200, NULL));
}

CASE(copy_past_managed_and_pooled_memory)
{
    char *host = pageable(200);
    SEE(cuMemcpyHtoD(managed(100), host, 101));
    SEE(cuMemcpyDtoH(host, pooled(100, NULL), 101));
}

CASE(empty_copies_of_null)
{
    SEE(cuMemcpyDtoH(NULL, 0, 0));
    SEE(cuMemcpyDtoDAsync(0, 0, 0, NULL));
    SEE(cuMemcpy(0, 0, 0));
    SEE(cuMemcpyHtoD(NOWHERE, "a", 0));
}

CASE(copies_with_a_null_side)
{
    CUdeviceptr memory = device(8);
    SEE(cuMemcpyHtoD(memory, NULL, 8));
    SEE(cuMemcpyDtoH(NULL, memory, 8));
    SEE(cuMemcpyDtoD(memory, 0, 8));
    SEE(cuMemcpyHtoDAsync(0, "abc", 4, NULL));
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

CASE(unified_copy_between_host_buffers)
{
    char *target = pageable(8);
    SEE(cuMemcpy(ADDRESS(target), ADDRESS(pattern(8)), 8));
    see_host_bytes(target, 8);
    SEE(cuMemcpyAsync(ADDRESS(pinned(8)), ADDRESS(target), 8, NULL));
}

CASE(download_into_managed_memory)
{
    CUdeviceptr target = managed(8);
    SEE(cuMemcpyDtoH(POINTER(target), device_pattern(8), 8));
    MUST(cuCtxSynchronize());
    see_host_bytes(POINTER(target), 8);
}

CASE(copy_onto_itself)
{
    CUdeviceptr memory = device_pattern(8);
    SEE(cuMemcpyDtoD(memory, memory, 8));
    SEE(cuMemcpyDtoD(memory + 4, memory, 4));
    see_bytes(memory, 8);
}

CASE(peer_copy_in_one_context)
{
    CUcontext context = current_context();
    CUdeviceptr target = device(8);
    SEE(cuMemcpyPeer(target, context, device_pattern(8), context, 8));
    see_bytes(target, 8);
    SEE(cuMemcpyPeerAsync(target, context, device(16), context, 9, NULL));
    SEE(cuMemcpyPeer(target, NULL, device(8), NULL, 8));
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

CASE(pageable_target_is_written_at_once)
{
    char *host = pageable(8);
    SEE(cuMemcpyDtoHAsync(host, device_pattern(8), 8, new_stream()));
    see_host_bytes(host, 8);
}

CASE(fills_of_each_width)
{
    CUdeviceptr memory = device(16);
    SEE(cuMemsetD32(memory, 0x01020304, 2));
    SEE(cuMemsetD16(memory + 6, 0x0506, 2));
    SEE(cuMemsetD8(memory + 15, 7, 1));
    see_bytes(memory, 16);
}

CASE(misaligned_fills)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemsetD16Async(memory + 1, 1, 2, NULL));
    SEE(cuMemsetD32Async(memory + 2, 1, 2, NULL));
    SEE(cuMemsetD32(memory + 1, 1, 0));
    SEE(cuMemsetD2D32(memory + 2, 16, 1, 2, 2));
}

CASE(fills_one_element_too_long)
{
    CUdeviceptr memory = device(66);
    SEE(cuMemsetD32(memory, 1, 17));
    SEE(cuMemsetD16(memory, 1, 34));
    SEE(cuMemsetD8Async(memory, 1, 67, NULL));
    see_bytes(memory, 66);
}

CASE(fills_of_host_memory)
{
    char *memory = registered(8);
    SEE(cuMemsetD16(ADDRESS(memory), 0x0102, 4));
    see_host_bytes(memory, 8);
    SEE(cuMemsetD32(ADDRESS(pageable(8)), 1, 2));
    SEE(cuMemsetD8(0, 1, 1));
}

CASE(fill_of_a_rectangle)
{
    CUdeviceptr memory = device(32);
    SEE(cuMemsetD2D16Async(memory + 2, 8, 0x0909, 2, 4, NULL));
    see_bytes(memory, 32);
    SEE(cuMemsetD2D8(memory, 8, 1, 8, 5));
}

CASE(fill_wider_than_its_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 2));
    SEE(cuMemsetD2D8(memory, 8, 1, 9, 1));
    SEE(cuMemsetD2D32(memory, 8, 1, 3, 2));
    SEE(cuMemsetD2D8(memory, 0, 1, 4, 1));
}

CASE(fill_with_a_misaligned_pitch)
{
    CUdeviceptr memory = device(256);
    SEE(cuMemsetD2D32(memory, 18, 1, 2, 2));
    SEE(cuMemsetD2D16(memory, 9, 1, 2, 2));
    SEE(cuMemsetD2D16(memory, 9, 1, 2, 1));
}

CASE(empty_rectangles)
{
    SEE(cuMemsetD2D8(device(8), 8, 1, 0, 100));
    SEE(cuMemsetD2D32(0, 8, 1, 2, 0));
    CUDA_MEMCPY2D copy = upload();
    copy.Height = 0;
    SEE(cuMemcpy2D(&copy));
    SEE(cuMemcpy2D(OUT(CUDA_MEMCPY2D)));
}

CASE(rectangle_with_offsets)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcXInBytes = 3;
    copy.dstY = 1;
    copy.dstXInBytes = 48;
    copy.Height = 3;
    SEE(cuMemcpy2D(&copy));
    see_bytes(copy.dstDevice, 256);
}

CASE(rectangle_past_its_row)
{
    CUDA_MEMCPY2D copy = upload();
    copy.Height = 2;
    copy.dstXInBytes = 49;
    SEE(cuMemcpy2D(&copy));
    SEE(cuMemcpy2DUnaligned(&copy));
    copy.Height = 1;
    SEE(cuMemcpy2D(&copy));
}

CASE(rectangle_past_the_last_row)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstY = 1;
    SEE(cuMemcpy2D(&copy));
    SEE(cuMemcpy2DAsync(&copy, NULL));
}

CASE(rectangle_with_no_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcPitch = 0;
    SEE(cuMemcpy2D(&copy));
    copy.Height = 1;
    SEE(cuMemcpy2D(&copy));
    copy.srcPitch = 8;
    SEE(cuMemcpy2D(&copy));
}

CASE(rectangle_with_a_huge_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstPitch = (size_t)1 << 32;
    copy.Height = 1;
    SEE(cuMemcpy2D(&copy));
    copy.Height = 2;
    SEE(cuMemcpy2D(&copy));
}

CASE(rectangle_of_the_wrong_type)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcMemoryType = DEVICE;
    SEE(cuMemcpy2D(&copy));
    copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
    SEE(cuMemcpy2D(&copy));
    copy.srcMemoryType = 5;
    SEE(cuMemcpy2D(&copy));
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    SEE(cuMemcpy2D(&copy));
}

CASE(device_rectangle_with_odd_pitches)
{
    CUDA_MEMCPY2D copy = copy_2d(DEVICE, device(256), DEVICE, device_pattern(256));
    copy.srcPitch = 17;
    copy.dstPitch = 19;
    SEE(cuMemcpy2D(&copy));
    see_bytes(copy.dstDevice, 80);
}

CASE(rectangle_between_host_buffers)
{
    char *target = pageable(256);
    CUDA_MEMCPY2D copy = copy_2d(HOST, ADDRESS(target), HOST, ADDRESS(pattern(256)));
    SEE(cuMemcpy2DAsync(&copy, NULL));
    MUST(cuCtxSynchronize());
    see_host_bytes(target, 256);
}

CASE(null_descriptions)
{
    SEE(cuMemcpy2DAsync(NULL, NULL));
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy2DUnaligned(NULL));
}

CASE(value_written_by_a_stream)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory, 5, 0));
    SEE(cuStreamWaitValue32(NULL, memory, 5, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamWriteValue64(NULL, memory + 4, 5, 0));
    see_bytes(memory, 16);
}
