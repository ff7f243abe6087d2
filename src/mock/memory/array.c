#include "mock/memory/array.h"

#include <stdlib.h>

#include "mock/device/capture_rules.h"
#include "mock/memory/heap.h"
#include "mock/queue/queue.h"
#include "os/memory.h"

static const struct {
    CUarray_format name;
    ptx_texel_format texel; /* with a count of 0 if the name leaves that open */
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, {CHANNEL_UNSIGNED, 1, 0, false}},
    {CU_AD_FORMAT_UNSIGNED_INT16, {CHANNEL_UNSIGNED, 2, 0, false}},
    {CU_AD_FORMAT_UNSIGNED_INT32, {CHANNEL_UNSIGNED, 4, 0, false}},
    {CU_AD_FORMAT_SIGNED_INT8, {CHANNEL_SIGNED, 1, 0, false}},
    {CU_AD_FORMAT_SIGNED_INT16, {CHANNEL_SIGNED, 2, 0, false}},
    {CU_AD_FORMAT_SIGNED_INT32, {CHANNEL_SIGNED, 4, 0, false}},
    {CU_AD_FORMAT_HALF, {CHANNEL_FLOAT, 2, 0, false}},
    {CU_AD_FORMAT_FLOAT, {CHANNEL_FLOAT, 4, 0, false}},
    {CU_AD_FORMAT_UNORM_INT8X1, {CHANNEL_UNSIGNED, 1, 1, true}},
    {CU_AD_FORMAT_UNORM_INT8X2, {CHANNEL_UNSIGNED, 1, 2, true}},
    {CU_AD_FORMAT_UNORM_INT8X4, {CHANNEL_UNSIGNED, 1, 4, true}},
    {CU_AD_FORMAT_UNORM_INT16X1, {CHANNEL_UNSIGNED, 2, 1, true}},
    {CU_AD_FORMAT_UNORM_INT16X2, {CHANNEL_UNSIGNED, 2, 2, true}},
    {CU_AD_FORMAT_UNORM_INT16X4, {CHANNEL_UNSIGNED, 2, 4, true}},
    {CU_AD_FORMAT_SNORM_INT8X1, {CHANNEL_SIGNED, 1, 1, true}},
    {CU_AD_FORMAT_SNORM_INT8X2, {CHANNEL_SIGNED, 1, 2, true}},
    {CU_AD_FORMAT_SNORM_INT8X4, {CHANNEL_SIGNED, 1, 4, true}},
    {CU_AD_FORMAT_SNORM_INT16X1, {CHANNEL_SIGNED, 2, 1, true}},
    {CU_AD_FORMAT_SNORM_INT16X2, {CHANNEL_SIGNED, 2, 2, true}},
    {CU_AD_FORMAT_SNORM_INT16X4, {CHANNEL_SIGNED, 2, 4, true}},
};

ptx_texel_format cushim_mock_texel_format(CUarray_format format, unsigned channels)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        ptx_texel_format texel = formats[i].texel;
        if (formats[i].name == format &&
            (texel.count ? channels == texel.count : channels == 1 || channels == 2 || channels == 4)) {
            texel.count = (uint8_t)channels;
            return texel;
        }
    }
    return (ptx_texel_format){0};
}

size_t cushim_mock_element_size(CUarray_format format, unsigned channels)
{
    return (size_t)cushim_mock_texel_format(format, channels).bytes * channels;
}

static bool has_layers(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    return descriptor->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
}

/* A narrow volume may be deeper, unless it is for surfaces. */
static bool fits_a_volume(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    size_t side = larger(descriptor->Width, descriptor->Height);
    bool may_be_deeper = side <= 8192 && !(descriptor->Flags & CUDA_ARRAY3D_SURFACE_LDST);
    return side <= 16384 && descriptor->Depth <= (may_be_deeper ? 32768 : 16384);
}

static CUresult check_descriptor(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    const unsigned known = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |
                           CUDA_ARRAY3D_TEXTURE_GATHER | CUDA_ARRAY3D_DEPTH_TEXTURE | CUDA_ARRAY3D_COLOR_ATTACHMENT;
    ARGUMENT(descriptor && descriptor->Width && !(descriptor->Flags & ~known));
    ARGUMENT(cushim_mock_element_size(descriptor->Format, descriptor->NumChannels));
    size_t width = descriptor->Width, height = descriptor->Height, depth = descriptor->Depth;
    if (descriptor->Flags & CUDA_ARRAY3D_CUBEMAP)
        ARGUMENT(width == height && depth % 6 == 0 && (depth == 6 || descriptor->Flags & CUDA_ARRAY3D_LAYERED));
    if (has_layers(descriptor))
        ARGUMENT(depth && depth <= 2048 && width <= 32768 && height <= 32768);
    else if (depth)
        ARGUMENT(height && fits_a_volume(descriptor));
    else
        ARGUMENT(width <= 131072 && height <= 65536);
    return CUDA_SUCCESS;
}

static void destroy_mipmap(void *pointer)
{
    struct mipmap *mipmap = pointer;
    for (unsigned i = 0; i < mipmap->level_count; i++)
        cushim_mock_delete(mipmap->levels[i]);
    if (mipmap->start)
        cushim_pages_unmap(mipmap->start, mipmap->size);
    if (mipmap->charged)
        cushim_mock_refund(mipmap->charged, mipmap->size);
    free(mipmap);
}

static size_t halved(size_t extent)
{
    return extent > 1 ? extent / 2 : extent;
}

/* Each level's data pointer holds only an offset, until add_storage adds the start. */
static CUresult add_levels(struct mipmap *mipmap, CUDA_ARRAY3D_DESCRIPTOR descriptor, unsigned wanted)
{
    for (bool last = false; !last;) {
        struct array *level = cushim_mock_new(KIND_ARRAY, sizeof *level, mipmap->object.context, free);
        ALLOCATED(level);
        mipmap->levels[mipmap->level_count++] = level;
        size_t element = cushim_mock_element_size(descriptor.Format, descriptor.NumChannels);
        level->object.internal = true;
        level->descriptor = descriptor;
        level->layout =
            (cushim_mock_surface){(void *)mipmap->size,        descriptor.Width,           larger(descriptor.Height, 1),
                                  larger(descriptor.Depth, 1), descriptor.Width * element, element};
        mipmap->size += level->layout.pitch * level->layout.height * level->layout.depth;
        size_t depth = has_layers(&descriptor) ? 0 : descriptor.Depth;
        last = mipmap->level_count >= wanted || larger(larger(descriptor.Width, descriptor.Height), depth) == 1;
        descriptor.Width = halved(descriptor.Width);
        descriptor.Height = halved(descriptor.Height);
        descriptor.Depth = depth ? halved(depth) : descriptor.Depth;
    }
    return CUDA_SUCCESS;
}

static CUresult add_storage(struct mipmap *mipmap, int fd, size_t offset, size_t limit)
{
    if (fd >= 0) {
        ARGUMENT(fits(offset, mipmap->size, limit));
        mipmap->start = cushim_pages_map_file(fd, offset, mipmap->size);
    } else {
        ALLOCATED(cushim_mock_charge(mipmap->object.context->device, mipmap->size));
        mipmap->charged = mipmap->object.context->device;
        mipmap->start = cushim_pages_map(mipmap->size, 1, CUSHIM_PAGES_READ_WRITE, 0);
    }
    ALLOCATED(mipmap->start);
    mipmap->object.bytes = mipmap->size;
    for (unsigned i = 0; i < mipmap->level_count; i++)
        mipmap->levels[i]->layout.data = (void *)(mipmap->start + (uintptr_t)mipmap->levels[i]->layout.data);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_create_mipmap(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels,
                                   int fd, size_t offset, size_t limit)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle);
    TRY(check_descriptor(descriptor));
    TRY(cushim_mock_refuse_unsafe_call());
    struct mipmap *mipmap = cushim_mock_new(KIND_MIPMAP, sizeof *mipmap, context, destroy_mipmap);
    ALLOCATED(mipmap);
    CUresult result = add_levels(mipmap, *descriptor, levels);
    /* If more levels are asked for than the size allows, the array gets fewer. In another API's memory it is
     * refused. */
    if (result == CUDA_SUCCESS && fd >= 0 && mipmap->level_count < levels)
        result = CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS)
        result = add_storage(mipmap, fd, offset, limit);
    if (result == CUDA_SUCCESS)
        *handle = mipmap->object.handle;
    else
        cushim_mock_delete(mipmap);
    return result;
}

/* The driver keeps only the low 32 bits of each extent. */
static CUresult create_own(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *given, unsigned levels,
                           size_t longest_side)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(given && !(given->Flags & CUDA_ARRAY3D_COLOR_ATTACHMENT));
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {(uint32_t)given->Width, (uint32_t)given->Height, (uint32_t)given->Depth,
                                          given->Format,          given->NumChannels,      given->Flags};
    ARGUMENT(larger(descriptor.Width, descriptor.Height) <= longest_side);
    return cushim_mock_create_mipmap(handle, &descriptor, levels, -1, 0, 0);
}

/* Its limit is lower than a plain array's, even with one level. */
CUresult cushim_mock_cuMipmappedArrayCreate(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor,
                                            unsigned levels)
{
    return create_own(handle, descriptor, levels, 32768);
}

CUresult cushim_mock_cuMipmappedArrayGetLevel(CUarray *array, CUmipmappedArray handle, unsigned level)
{
    const struct mipmap *mipmap = cushim_mock_find(KIND_MIPMAP, handle);
    HANDLE(mipmap);
    ARGUMENT(array && level < mipmap->level_count);
    *array = mipmap->levels[level]->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMipmappedArrayDestroy(CUmipmappedArray handle)
{
    const struct object *object = cushim_mock_find(KIND_MIPMAP, handle);
    HANDLE(object);
    TRY(cushim_mock_finish_context(object->context));
    cushim_mock_delete(cushim_mock_find(KIND_MIPMAP, handle));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    CUmipmappedArray owner;
    TRY(create_own(handle ? &owner : NULL, descriptor, 1, SIZE_MAX));
    struct array *array = ((struct mipmap *)cushim_mock_find(KIND_MIPMAP, owner))->levels[0];
    array->owner = owner;
    *handle = array->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuArrayCreate_v2(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    ARGUMENT(flat);
    return cushim_mock_cuArray3DCreate_v2(
        handle, &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0, flat->Format, flat->NumChannels, 0});
}

CUresult cushim_mock_cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray handle)
{
    const struct array *array = cushim_mock_find(KIND_ARRAY, handle);
    HANDLE(array);
    ARGUMENT(descriptor);
    *descriptor = array->descriptor;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *flat, CUarray handle)
{
    CUDA_ARRAY3D_DESCRIPTOR full;
    TRY(cushim_mock_cuArray3DGetDescriptor_v2(&full, handle));
    ARGUMENT(flat && !full.Depth);
    *flat = (CUDA_ARRAY_DESCRIPTOR){full.Width, full.Height, full.Format, full.NumChannels};
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuArrayDestroy(CUarray handle)
{
    const struct array *array = cushim_mock_find(KIND_ARRAY, handle);
    HANDLE(array);
    return array->owner ? cushim_mock_cuMipmappedArrayDestroy(array->owner) : CUDA_SUCCESS;
}
