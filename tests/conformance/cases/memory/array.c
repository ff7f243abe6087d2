/* Arrays and surfaces. */
#include "../../scene.h"

static CUarray new_array(size_t width, size_t height)
{
    CUarray array;
    MUST(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){width, height, CU_AD_FORMAT_UNSIGNED_INT8, 4}));
    return array;
}

static void see_shape(size_t width, size_t height, size_t depth, unsigned channels, unsigned flags)
{
    SEE(cuArray3DCreate(OUT(CUarray),
                        &(CUDA_ARRAY3D_DESCRIPTOR){width, height, depth, CU_AD_FORMAT_FLOAT, channels, flags}));
}

static CUDA_RESOURCE_DESC resource_of(CUarray array)
{
    return (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
}

CASE(shapes)
{
    see_shape(8, 0, 0, 1, 0);
    see_shape(0, 0, 0, 1, 0);
    see_shape(8, 0, 8, 1, 0);
    see_shape(8, 8, 8, 4, 0);
    see_shape(8, 8, 0, 3, 0);
    see_shape(8, 8, 0, 1, BAD_FLAGS);
    see_shape(131073, 0, 0, 1, 0);
    see_shape(8, 65537, 0, 1, 0);
    see_shape(8, 0, 4, 1, CUDA_ARRAY3D_LAYERED);
    see_shape(8, 4, 6, 1, CUDA_ARRAY3D_CUBEMAP);
}

CASE(null_arguments)
{
    SEE(cuArrayCreate(OUT(CUarray), NULL));
    SEE(cuArray3DCreate(OUT(CUarray), NULL));
    SEE(cuArrayDestroy(NULL));
    SEE(cuMipmappedArrayDestroy(NULL));
    SEE(cuMipmappedArrayGetLevel(OUT(CUarray), NULL, 0));
    SEE(cuArrayGetDescriptor(OUT(CUDA_ARRAY_DESCRIPTOR), NULL));
    SEE(cuSurfObjectCreate(OUT(CUsurfObject), NULL));
    SEE(cuSurfObjectDestroy(0));
    SEE(cuTexObjectDestroy(0));
}

CASE(copies_in_and_out)
{
    CUarray array = new_array(16, 0);
    char *host = pageable(64);
    SEE(cuMemcpyHtoA(array, 0, pattern(64), 64));
    SEE(cuMemcpyAtoH(host, array, 4, 60));
    see_host_bytes(host, 64);
    SEE(cuMemcpyHtoA(array, 4, host, 64));
    SEE(cuMemcpyHtoA(array, 1, host, 4));
    SEE(cuMemcpyAtoD(device(64), array, 0, 64));
}

CASE(levels_of_a_mipmap)
{
    CUmipmappedArray mipmap;
    CUarray level;
    CUDA_ARRAY3D_DESCRIPTOR shape = {8, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    MUST(cuMipmappedArrayCreate(&mipmap, &shape, 9));
    for (unsigned i = 0; i < 5; i++) {
        if (SEE(cuMipmappedArrayGetLevel(&level, mipmap, i)) == CUDA_SUCCESS) {
            MUST(cuArray3DGetDescriptor(&shape, level));
            VALUE(shape.Width);
            VALUE(shape.Height);
        }
    }
    SEE(cuMipmappedArrayDestroy(mipmap));
}

CASE(surface_of_a_plain_array)
{
    CUDA_RESOURCE_DESC resource = resource_of(new_array(8, 8));
    CUsurfObject surface = 0;
    SEE(cuSurfObjectCreate(&surface, &resource));
    SEE(cuSurfObjectGetResourceDesc(&resource, surface));
    SEE(cuSurfObjectDestroy(surface));
    resource = resource_of(NULL);
    SEE(cuSurfObjectCreate(&surface, &resource));
}

static CUresult make_mipmap(size_t width, size_t height, size_t depth, unsigned flags, unsigned levels)
{
    CUmipmappedArray mipmap;
    CUDA_ARRAY3D_DESCRIPTOR shape = {width, height, depth, CU_AD_FORMAT_UNSIGNED_INT8, 1, flags};
    CUresult result = cuMipmappedArrayCreate(&mipmap, &shape, levels);
    if (result == CUDA_SUCCESS)
        MUST(cuMipmappedArrayDestroy(mipmap));
    return result;
}

/* Notes the largest power of two along one axis, and whether one more than that is refused. */
static void see_longest(int axis, size_t width, size_t height, size_t depth, unsigned flags)
{
    for (unsigned levels = 1; levels <= 2; levels++) {
        size_t size[] = {width, height, depth};
        for (size[axis] = 1 << 20; size[axis] > 2 && make_mipmap(size[0], size[1], size[2], flags, levels) != 0;)
            size[axis] /= 2;
        note(" %zu", size[axis]++);
        SEE(make_mipmap(size[0], size[1], size[2], flags, levels));
    }
}

static void see_mipmap_limits(unsigned flags)
{
    see_longest(0, 0, 0, 0, flags);
    see_longest(0, 0, 4, 0, flags);
    see_longest(1, 4, 0, 0, flags);
    for (int axis = 0; axis < 3; axis++)
        see_longest(axis, 4, 4, 4, flags);
    for (int axis = 0; axis < 3; axis++)
        see_longest(axis, 4, 4, 4, flags | CUDA_ARRAY3D_LAYERED);
    see_longest(0, 4, 0, 4, flags | CUDA_ARRAY3D_LAYERED);
}

CASE(largest_mipmaps)
{
    see_mipmap_limits(0);
}

CASE(largest_mipmaps_for_surfaces)
{
    see_mipmap_limits(CUDA_ARRAY3D_SURFACE_LDST);
}

CASE(flags_of_a_mipmap_for_surfaces)
{
    SEE(make_mipmap(8, 8, 0, CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_COLOR_ATTACHMENT, 1));
    SEE(make_mipmap(8, 8, 12, CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED, 2));
    SEE(make_mipmap(8, 8, 2052, CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED, 1));
    SEE(make_mipmap(8, 1, 1, CUDA_ARRAY3D_SURFACE_LDST, 4));
}

static void see_copy_in(size_t width, size_t offset, size_t pitch)
{
    CUDA_MEMCPY3D copy = copy_3d(0, device(256) + offset, width);
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = new_array(4, 2);
    copy.Height = copy.srcHeight = 2;
    copy.srcPitch = pitch;
    SEE(cuMemcpy3DAsync(&copy, NULL));
    SEE(cuCtxSynchronize());
}

CASE(copies_that_are_not_aligned_to_an_element)
{
    see_copy_in(16, 0, 17);
    see_copy_in(16, 1, 16);
    see_copy_in(15, 0, 16);
}

CASE_ALONE(whether_destroying_waits_for_work)
{
    CUDA_RESOURCE_DESC resource = resource_of(new_array(4, 4));
    CUsurfObject surface;
    CUtexObject texture;
    MUST(cuSurfObjectCreate(&surface, &resource));
    MUST(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    CUstream stream = nonblocking_stream();
    for (int object = 0; object < 3; object++) {
        atomic_int *gate = hold(stream);
        if (object == 0)
            SEE(cuTexObjectDestroy(texture));
        else if (object == 1)
            SEE(cuSurfObjectDestroy(surface));
        else
            SEE(cuArrayDestroy(resource.res.array.hArray));
        SEE(cuStreamQuery(stream));
        let_go(gate);
        MUST(cuStreamSynchronize(stream));
    }
}

CASE(extents_beyond_32_bits)
{
    const size_t wrapped = ((size_t)1 << 32) + 4;
    SEE(make_mipmap(wrapped, 0, 0, 0, 1));
    SEE(make_mipmap(4, wrapped, 0, 0, 1));
    SEE(make_mipmap(4, 4, wrapped, 0, 1));
    see_shape(wrapped, 0, 0, 1, 0);
}

CASE(other_limits_of_a_plain_array)
{
    see_shape(4, 4, 32768, 1, 0);
    see_shape(8193, 4, 16385, 1, 0);
    see_shape(4, 4, 16385, 1, CUDA_ARRAY3D_SURFACE_LDST);
    see_shape(8, 8, 0, 1, CUDA_ARRAY3D_COLOR_ATTACHMENT);
    see_shape(16384, 16384, 16384, 4, 0);
}
