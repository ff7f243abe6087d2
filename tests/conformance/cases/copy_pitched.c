/* Copies of two and three dimensions. */
#include "../scene.h"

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

CASE(odd_pitches)
{
    CUDA_MEMCPY2D copy = on_device();
    copy.srcPitch = 17;
    copy.dstPitch = 23;
    see_copy(&copy);
    see_bytes(copy.dstDevice, 256);
}

CASE(null_description)
{
    see_copy(NULL);
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy3DAsync(NULL, NULL));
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

CASE(huge_pitch)
{
    CUDA_MEMCPY2D copy = upload();
    copy.dstPitch = 4096 * MIB;
    see_copy(&copy);
    copy.Height = 1;
    see_copy(&copy);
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
