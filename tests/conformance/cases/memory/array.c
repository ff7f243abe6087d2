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
