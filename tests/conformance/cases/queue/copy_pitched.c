/* Copies of two and three dimensions. */
#include "../../scene.h"

#define HOST CU_MEMORYTYPE_HOST
#define DEVICE CU_MEMORYTYPE_DEVICE
#define UNIFIED CU_MEMORYTYPE_UNIFIED

static CUDA_MEMCPY2D upload(void)
{
    return copy_2d(DEVICE, device(256), HOST, ADDRESS(pattern(PAGE)));
}

static CUDA_MEMCPY2D on_device(void)
{
    return copy_2d(DEVICE, device(256), DEVICE, device_pattern(256));
}

static void see_copy(const CUDA_MEMCPY2D *copy)
{
    SEE(cuMemcpy2D(copy));
    SEE(cuMemcpy2DUnaligned(copy));
    SEE(cuMemcpy2DAsync(copy, NULL));
}

static CUDA_MEMCPY3D box(void)
{
    CUDA_MEMCPY3D copy = copy_3d(device(256), device_pattern(256), 8);
    copy.Height = copy.Depth = 2;
    copy.srcPitch = copy.dstPitch = 16;
    copy.srcHeight = copy.dstHeight = 4;
    return copy;
}

static CUDA_MEMCPY2D rows(void)
{
    return copy_2d(CU_MEMORYTYPE_DEVICE, device(256), CU_MEMORYTYPE_DEVICE, device_pattern(256));
}

CASE(upload_leaves_the_padding)
{
    CUDA_MEMCPY2D copy = upload();
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
}

CASE(download_packs_the_rows)
{
    char *host = pageable(64);
    CUDA_MEMCPY2D copy = copy_2d(HOST, ADDRESS(host), DEVICE, device_pattern(256));
    copy.dstPitch = 16;
    see_copy(&copy);
    see_host_bytes(host, 64);
}

CASE(device_to_device)
{
    CUDA_MEMCPY2D copy = on_device();
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
}

CASE(host_to_host)
{
    CUDA_MEMCPY2D copy = copy_2d(HOST, ADDRESS(pageable(256)), HOST, ADDRESS(pattern(256)));
    see_copy(&copy);
    see_host_bytes(copy.dstHost, 256);
}

CASE(rectangle_between_host_buffers)
{
    char *target = pageable(256);
    CUDA_MEMCPY2D copy = copy_2d(HOST, ADDRESS(target), HOST, ADDRESS(pattern(256)));
    SEE(cuMemcpy2DAsync(&copy, NULL));
    MUST(cuCtxSynchronize());
    see_host_bytes(target, 256);
}

CASE(unified_addresses)
{
    CUDA_MEMCPY2D copy = copy_2d(UNIFIED, device(256), UNIFIED, ADDRESS(pattern(256)));
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
}

CASE(offsets_on_both_sides)
{
    CUDA_MEMCPY2D copy = on_device();
    copy.Height = 2;
    copy.srcXInBytes = 3;
    copy.srcY = 1;
    copy.dstXInBytes = 48;
    copy.dstY = 2;
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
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

CASE(odd_pitches)
{
    CUDA_MEMCPY2D copy = on_device();
    copy.srcPitch = 17;
    copy.dstPitch = 23;
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
}

CASE(device_rectangle_with_odd_pitches)
{
    CUDA_MEMCPY2D copy = copy_2d(DEVICE, device(256), DEVICE, device_pattern(256));
    copy.srcPitch = 17;
    copy.dstPitch = 19;
    SEE(cuMemcpy2D(&copy));
    see_bytes(copy.dstDevice, 80);
}

CASE(null_description)
{
    see_copy(NULL);
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy3DAsync(NULL, NULL));
}

CASE(null_descriptions)
{
    SEE(cuMemcpy2DAsync(NULL, NULL));
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy2DUnaligned(NULL));
}

CASE(zeroed_description)
{
    see_copy(OUT(CUDA_MEMCPY2D));
    SEE(cuMemcpy3D(OUT(CUDA_MEMCPY3D)));
}

CASE(no_width_or_no_height)
{
    CUDA_MEMCPY2D copy = copy_2d(DEVICE, 0, HOST, 0);
    copy.Height = 0;
    see_copy(&copy);
    copy.Height = 4;
    copy.WidthInBytes = 0;
    see_copy(&copy);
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

CASE(no_rows_and_a_bad_type)
{
    CUDA_MEMCPY2D copy = rows();
    copy.Height = 0;
    copy.srcMemoryType = 9;
    copy.dstPitch = 1;
    SEE(cuMemcpy2D(&copy));
}

CASE(pitch_below_the_width)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcPitch = 15;
    see_copy(&copy);
    copy.srcPitch = 16;
    copy.dstPitch = 15;
    see_copy(&copy);
}

CASE(pitch_of_zero)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcPitch = copy.dstPitch = 0;
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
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

CASE(rows_with_no_pitch_and_an_offset)
{
    CUDA_MEMCPY2D copy = rows();
    copy.srcPitch = copy.dstPitch = 0;
    copy.Height = 2;
    copy.dstY = 1;
    SEE(cuMemcpy2D(&copy));
    see_bytes(copy.dstDevice, 64);
    copy.srcXInBytes = 4;
    SEE(cuMemcpy2D(&copy));
}

CASE(one_row_with_a_short_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.Height = 1;
    copy.srcPitch = copy.dstPitch = 0;
    see_copy(&copy);
    copy.srcPitch = copy.dstPitch = 8;
    see_copy(&copy);
}

CASE(offset_pushes_a_row_past_its_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.Height = 2;
    copy.dstXInBytes = 49;
    see_copy(&copy);
    copy.dstXInBytes = 0;
    copy.srcXInBytes = 49;
    see_copy(&copy);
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

CASE(one_row_with_an_offset_past_its_pitch)
{
    CUDA_MEMCPY2D copy = rows();
    copy.Height = 1;
    copy.srcXInBytes = 100;
    SEE(cuMemcpy2D(&copy));
    copy.srcPitch = 0;
    SEE(cuMemcpy2D(&copy));
}

CASE(last_row_needs_no_padding)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstDevice = device(208);
    see_copy(&copy);
    copy.dstDevice = device(207);
    see_copy(&copy);
}

CASE(rows_past_the_end)
{
    CUDA_MEMCPY2D copy = on_device();
    copy.Height = 5;
    see_copy(&copy);
    copy.Height = 4;
    copy.srcY = 1;
    see_copy(&copy);
}

CASE(rectangle_past_the_last_row)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstY = 1;
    SEE(cuMemcpy2D(&copy));
    SEE(cuMemcpy2DAsync(&copy, NULL));
}

CASE(rows_past_the_end_of_pinned_memory)
{
    CUDA_MEMCPY2D copy = copy_2d(CU_MEMORYTYPE_HOST, ADDRESS(pinned(200)), CU_MEMORYTYPE_DEVICE, device(256));
    SEE(cuMemcpy2D(&copy));
}

CASE(huge_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstPitch = 4096 * MIB;
    see_copy(&copy);
    copy.Height = 1;
    see_copy(&copy);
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

CASE(bad_memory_type)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcMemoryType = 0;
    see_copy(&copy);
    copy.srcMemoryType = HOST;
    copy.dstMemoryType = 5;
    see_copy(&copy);
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    see_copy(&copy);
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

CASE(rows_of_managed_memory_under_each_type)
{
    for (int type = 1; type <= 4; type++) {
        CUDA_MEMCPY2D copy = copy_2d((CUmemorytype)type, managed(256), CU_MEMORYTYPE_DEVICE, device(256));
        SEE(cuMemcpy2D(&copy));
    }
}

CASE(null_addresses)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcHost = NULL;
    see_copy(&copy);
    copy = upload();
    copy.dstDevice = 0;
    see_copy(&copy);
}

CASE(host_memory_declared_as_device)
{
    CUDA_MEMCPY2D copy = upload();
    copy.srcMemoryType = DEVICE;
    see_copy(&copy);
    copy.srcDevice = ADDRESS(pinned(256));
    see_copy(&copy);
}

CASE(device_memory_declared_as_host)
{
    CUDA_MEMCPY2D copy = on_device();
    copy.srcMemoryType = HOST;
    see_copy(&copy);
}

CASE(box_with_offsets)
{
    CUDA_MEMCPY3D copy = box();
    copy.srcZ = copy.dstY = 1;
    copy.dstXInBytes = 4;
    SEE(cuMemcpy3D(&copy));
    SEE(cuMemcpy3DAsync(&copy, NULL));
    see_bytes(copy.dstDevice, 256);
}

CASE(box_past_the_end)
{
    CUDA_MEMCPY3D copy = box();
    copy.Depth = 5;
    SEE(cuMemcpy3D(&copy));
    copy.Depth = 0;
    SEE(cuMemcpy3D(&copy));
}

CASE(box_taller_than_a_slice)
{
    CUDA_MEMCPY3D copy = box();
    copy.srcHeight = 1;
    SEE(cuMemcpy3D(&copy));
    copy.srcHeight = 0;
    SEE(cuMemcpy3D(&copy));
    copy.Depth = 1;
    SEE(cuMemcpy3D(&copy));
}

CASE(box_with_reserved_fields_set)
{
    CUDA_MEMCPY3D copy = box();
    copy.srcLOD = 1;
    SEE(cuMemcpy3D(&copy));
    copy.srcLOD = 0;
    copy.reserved0 = &copy;
    SEE(cuMemcpy3D(&copy));
}

CASE(box_with_no_pitches)
{
    CUDA_MEMCPY3D copy = copy_3d(device(64), device_pattern(64), 4);
    copy.Height = 2;
    copy.Depth = 3;
    SEE(cuMemcpy3D(&copy));
    see_bytes(copy.dstDevice, 64);
}
