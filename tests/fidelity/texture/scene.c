#include "scene.h"

#include <stdlib.h>
#include <string.h>

uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float random_between(float low, float high)
{
    /* The product is exact, so fusing it with the sum changes nothing. */
    return (float)(low + (double)(high - low) * random_below(1 << 24) * 0x1p-24);
}

static uint32_t random_channel(const scene *subject)
{
    static const uint32_t singles[] = {0,          0,          1,          0x7fffff,   0x800000,  0xc00001,
                                       0x3f800000, 0x3f800000, 0x7f7fffff, 0x7f800000, 0x7f812345};
    static const uint32_t halves[] = {0, 0, 1, 0x3ff, 0x400, 0x601, 0x3c00, 0x3c00, 0x7bff, 0x7c00, 0x7c23};
    uint32_t bits = (uint32_t)random_bits();
    if (subject->type->format == CU_AD_FORMAT_FLOAT)
        return subject->has_specials ? (bits & 0x80000000) | singles[random_below(COUNT(singles))]
                                     : (bits & 0x87ffffff) | 0x38000000;
    if (subject->type->format == CU_AD_FORMAT_HALF)
        return subject->has_specials ? (bits & 0x8000) | halves[random_below(COUNT(halves))] : bits & 0xbfff;
    return bits;
}

static void *random_texels(const scene *subject, size_t size)
{
    unsigned char *bytes = malloc(size);
    MUST(bytes ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    for (size_t offset = 0; offset < size; offset += subject->type->bytes) {
        uint32_t bits = random_channel(subject);
        memcpy(bytes + offset, &bits, subject->type->bytes);
    }
    return bytes;
}

/* A copy of all of an array, still without its two ends. */
static CUDA_MEMCPY3D whole_copy(const scene *subject, CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    MUST(cuArray3DGetDescriptor(&shape, array));
    size_t row = shape.Width * shape.NumChannels * subject->type->bytes, height = shape.Height ? shape.Height : 1;
    return (CUDA_MEMCPY3D){.WidthInBytes = row,
                           .Height = height,
                           .Depth = shape.Depth ? shape.Depth : 1,
                           .srcPitch = row,
                           .srcHeight = height,
                           .dstPitch = row,
                           .dstHeight = height};
}

static void fill_array(const scene *subject, CUarray array)
{
    CUDA_MEMCPY3D copy = whole_copy(subject, array);
    void *bytes = random_texels(subject, copy.WidthInBytes * copy.Height * copy.Depth);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = bytes;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array;
    MUST(cuMemcpy3D(&copy));
    free(bytes);
}

CUdeviceptr copy_of_array(const scene *subject, size_t *size)
{
    CUDA_MEMCPY3D copy = whole_copy(subject, subject->resource.res.array.hArray);
    *size = copy.WidthInBytes * copy.Height * copy.Depth;
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = subject->resource.res.array.hArray;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = upload(NULL, *size);
    MUST(cuMemcpy3D(&copy));
    return copy.dstDevice;
}

static CUdeviceptr random_memory(const scene *subject, size_t size)
{
    void *bytes = random_texels(subject, size);
    CUdeviceptr memory = upload(bytes, size);
    free(bytes);
    return memory;
}

void build_scene(scene *subject)
{
    CUDA_ARRAY3D_DESCRIPTOR *shape = &subject->shape;
    CUDA_RESOURCE_DESC *resource = memset(&subject->resource, 0, sizeof *resource);
    size_t row = shape->Width * shape->NumChannels * subject->type->bytes, pitch = (row + 63) / 32 * 32;
    CUarray level;
    shape->Format = subject->type->format;
    switch (resource->resType = subject->storage) {
    case CU_RESOURCE_TYPE_ARRAY:
        MUST(cuArray3DCreate(&resource->res.array.hArray, shape));
        fill_array(subject, resource->res.array.hArray);
        break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        MUST(cuMipmappedArrayCreate(&resource->res.mipmap.hMipmappedArray, shape, 4));
        for (unsigned i = 0; i < 4; i++) {
            MUST(cuMipmappedArrayGetLevel(&level, resource->res.mipmap.hMipmappedArray, i));
            fill_array(subject, level);
        }
        break;
    case CU_RESOURCE_TYPE_LINEAR:
        resource->res.linear.devPtr = random_memory(subject, row);
        resource->res.linear.format = shape->Format;
        resource->res.linear.numChannels = shape->NumChannels;
        resource->res.linear.sizeInBytes = row;
        break;
    default:
        resource->res.pitch2D.devPtr = random_memory(subject, pitch * (shape->Height - 1) + row);
        resource->res.pitch2D.format = shape->Format;
        resource->res.pitch2D.numChannels = shape->NumChannels;
        resource->res.pitch2D.width = shape->Width;
        resource->res.pitch2D.height = shape->Height;
        resource->res.pitch2D.pitchInBytes = pitch;
    }
}

void destroy_scene(const scene *subject)
{
    if (subject->storage == CU_RESOURCE_TYPE_ARRAY)
        MUST(cuArrayDestroy(subject->resource.res.array.hArray));
    else if (subject->storage == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        MUST(cuMipmappedArrayDestroy(subject->resource.res.mipmap.hMipmappedArray));
}

CUdeviceptr run_code(const char *code, thread_inputs inputs, uint64_t object)
{
    char body[2048] = "";
    APPEND(body,
           ".reg .b32 i<12>, o<4>; .reg .b16 h<4>; .reg .b64 q<2>; .reg .pred p;\n"
           "mad.lo.u32 lane, warp, 32, lane; mad.wide.u32 a, lane, 48, a; mad.wide.u32 b, lane, 16, b;\n"
           "ld.global.v4.b32 {i0, i1, i2, i3}, [a]; ld.global.v4.b32 {i4, i5, i6, i7}, [a + 16];\n"
           "ld.global.v4.b32 {i8, i9, i10, i11}, [a + 32]; ld.global.v4.b32 {o0, o1, o2, o3}, [b];\n"
           "%s;\nst.global.v4.b32 [b], {o0, o1, o2, o3};\n",
           code);
    CUdeviceptr results = upload(NULL, sizeof(uint32_t[THREADS][4]));
    run_body(body, THREADS / 32, upload(inputs, sizeof(thread_inputs)), results, object);
    return results;
}
