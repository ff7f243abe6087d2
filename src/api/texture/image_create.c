/* Images whose pixels cushim allocates. */
#include "api/texture/image.h"

#define LIMIT(name) CU_DEVICE_ATTRIBUTE_MAXIMUM_##name

/* The attributes that limit the width, height and depth of a shape, with 0 for an extent that it lacks. */
struct limits {
    CUdevice_attribute of[3];
};

static struct limits limits_of(const cushim_image_config *shape)
{
    bool layered = shape->flags & CUSHIM_IMAGE_LAYERED;
    if (shape->flags & CUSHIM_IMAGE_CUBE)
        return (struct limits){{LIMIT(SURFACECUBEMAP_WIDTH), LIMIT(SURFACECUBEMAP_WIDTH),
                                layered ? LIMIT(SURFACECUBEMAP_LAYERED_LAYERS) : 0}};
    if (layered)
        return (struct limits){
            {LIMIT(SURFACE2D_LAYERED_WIDTH), LIMIT(SURFACE2D_LAYERED_HEIGHT), LIMIT(SURFACE2D_LAYERED_LAYERS)}};
    if (shape->depth)
        return (struct limits){{LIMIT(SURFACE3D_WIDTH), LIMIT(SURFACE3D_HEIGHT), LIMIT(SURFACE3D_DEPTH)}};
    if (!shape->height)
        return (struct limits){{LIMIT(SURFACE1D_WIDTH)}};
    return (struct limits){{LIMIT(TEXTURE2D_MIPMAPPED_WIDTH), LIMIT(TEXTURE2D_MIPMAPPED_HEIGHT)}};
}

static void blame_extents(CUdevice gpu, const cushim_image_config *shape)
{
    static const char names[][sizeof "height"] = {"width", "height", "depth"};
    const size_t extents[] = {shape->width, shape->height, shape->depth};
    struct limits limits = limits_of(shape);
    for (int axis = 0; axis < 3; axis++) {
        size_t most = limits.of[axis] ? (size_t)cushim_gpu_attribute_or(gpu, limits.of[axis], 0) : 0;
        if (most != 0 && extents[axis] > most)
            cushim_fail_append(": the %s is %zu, and the GPU allows such an image %zu: lower it", names[axis],
                               extents[axis], most);
    }
}

static cushim_status allocate(const char *call, const cushim_image *image, CUmipmappedArray *native)
{
    const cushim_device *device = image->source.memory;
    CUDA_ARRAY3D_DESCRIPTOR descriptor = cushim_shape_native(&image->shape);
    /* That flag describes another API's image, and the driver refuses it here. Users pass one config for both. */
    descriptor.Flags &= ~(unsigned)CUDA_ARRAY3D_COLOR_ATTACHMENT;
    cushim_status status = CUSHIM_CALL(call, cuMipmappedArrayCreate, native, &descriptor, image->shape.levels);
    if (status == CUDA_ERROR_INVALID_VALUE)
        blame_extents(device->gpu, &image->shape);
    else if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cushim_buffer_explain_full(device, cushim_shape_least_size(&image->shape));
    return status;
}

cushim_status cushim_image_create(cushim_device *device, const cushim_image_config *config, cushim_image **image)
{
    if (!image)
        return cushim_fail_null(__func__, "the output");
    *image = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    cushim_image_config shape;
    cushim_status status = cushim_shape_complete(__func__, config, &shape);
    struct cushim_image_source source = {.make = allocate, .memory = device};
    return status == CUSHIM_OK ? cushim_image_make(__func__, device, &shape, source, image) : status;
}
