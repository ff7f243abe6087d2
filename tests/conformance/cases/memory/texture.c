/* Texture objects: their formats, samplers and views. */
#include "../../scene.h"

static CUDA_RESOURCE_DESC layered_mipmap(void)
{
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
    CUDA_ARRAY3D_DESCRIPTOR shape = {9, 5, 3, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_LAYERED};
    MUST(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, 4));
    return resource;
}

static CUDA_RESOURCE_DESC pitched(CUarray_format format, unsigned channels, size_t width, size_t height, size_t pitch)
{
    return (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_PITCH2D,
                                .res.pitch2D = {device(4096), format, channels, width, height, pitch}};
}

static void see_texture(CUDA_RESOURCE_DESC resource, CUDA_TEXTURE_DESC sampler)
{
    SEE(cuTexObjectCreate(OUT(CUtexObject), &resource, &sampler, NULL));
}

static void see_view(CUresourceViewFormat format, size_t width, size_t depth, unsigned first_level, unsigned last_level,
                     unsigned first_layer, unsigned last_layer)
{
    CUDA_RESOURCE_DESC resource = layered_mipmap();
    CUDA_RESOURCE_VIEW_DESC view = {format, width, 5, depth, first_level, last_level, first_layer, last_layer, {0}};
    SEE(cuTexObjectCreate(OUT(CUtexObject), &resource, &(CUDA_TEXTURE_DESC){0}, &view));
}

CASE(samplers)
{
    CUDA_RESOURCE_DESC resource = pitched(CU_AD_FORMAT_UNSIGNED_INT8, 1, 8, 8, 32);
    see_texture(resource,
                (CUDA_TEXTURE_DESC){.filterMode = CU_TR_FILTER_MODE_LINEAR, .flags = CU_TRSF_READ_AS_INTEGER});
    see_texture(resource, (CUDA_TEXTURE_DESC){.filterMode = (CUfilter_mode)2});
    see_texture(resource, (CUDA_TEXTURE_DESC){.mipmapFilterMode = (CUfilter_mode)2});
    see_texture(resource, (CUDA_TEXTURE_DESC){.addressMode[2] = (CUaddress_mode)4});
    see_texture(resource, (CUDA_TEXTURE_DESC){.flags = 0x80});
    see_texture(resource, (CUDA_TEXTURE_DESC){.maxAnisotropy = 99});
}

CASE(sizes_of_pitched_memory)
{
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 9, 8, 32), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 8, 8, 48), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 8, 0, 32), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 8, 1000, 32), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 8, 70000, 32), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 131073, 1, 1 << 20), (CUDA_TEXTURE_DESC){0});
    see_texture(pitched(CU_AD_FORMAT_FLOAT, 1, 8, 1, 1 << 21), (CUDA_TEXTURE_DESC){0});
}

CASE(formats_that_name_their_channels)
{
    SEE(cuArrayCreate(OUT(CUarray), &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_UNORM_INT8X2, 2}));
    SEE(cuArrayCreate(OUT(CUarray), &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_UNORM_INT8X2, 1}));
    SEE(cuArrayCreate(OUT(CUarray), &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_SNORM_INT16X1, 4}));
    see_texture(pitched(CU_AD_FORMAT_UNORM_INT8X2, 2, 8, 8, 32), (CUDA_TEXTURE_DESC){0});
}

CASE(views)
{
    see_view(CU_RES_VIEW_FORMAT_UINT_4X8, 9, 3, 1, 2, 1, 2);
    see_view(CU_RES_VIEW_FORMAT_NONE, 9, 3, 0, 0, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_UINT_2X8, 9, 3, 0, 0, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 8, 3, 0, 0, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 0, 0, 0, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 3, 0, 7, 0, 7);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 3, 2, 1, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 3, 0, 0, 2, 1);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 3, 4, 4, 0, 0);
    see_view(CU_RES_VIEW_FORMAT_FLOAT_1X32, 9, 3, 0, 0, 3, 3);
}

CASE(asking_for_the_view)
{
    CUDA_RESOURCE_DESC resource = layered_mipmap();
    CUDA_RESOURCE_VIEW_DESC view = {CU_RES_VIEW_FORMAT_SINT_2X16, 9, 5, 3, 1, 2, 0, 1, {0}};
    CUtexObject textures[2];
    MUST(cuTexObjectCreate(&textures[0], &resource, &(CUDA_TEXTURE_DESC){0}, &view));
    MUST(cuTexObjectCreate(&textures[1], &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    for (int i = 0; i < 2; i++) {
        CUDA_RESOURCE_VIEW_DESC answer = {0};
        SEE(cuTexObjectGetResourceViewDesc(&answer, textures[i]));
        VALUE(answer.format);
        VALUE(answer.width);
        VALUE(answer.lastMipmapLevel);
    }
}

static void see_over(CUdeviceptr address)
{
    see_texture((CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_PITCH2D,
                                     .res.pitch2D = {address, CU_AD_FORMAT_FLOAT, 1, 8, 8, 32}},
                (CUDA_TEXTURE_DESC){0});
    see_texture(
        (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_LINEAR, .res.linear = {address, CU_AD_FORMAT_FLOAT, 1, 32}},
        (CUDA_TEXTURE_DESC){0});
}

CASE(alignment_of_memory)
{
    for (size_t offset = 4; offset <= 512; offset *= 2)
        see_over(device(4096) + offset);
}

CASE(kinds_of_memory)
{
    see_over(managed(4096));
    see_over(ADDRESS(pinned(4096)));
    see_over(ADDRESS(registered(4096)));
    see_over(pooled(4096, NULL));
    see_over(mapped(GRANULE));
}

CASE(memory_that_a_graph_allocates)
{
    CUdeviceptr temporary;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&temporary, 4096, stream));
    see_over(temporary);
    see_capture_end(stream);
}
