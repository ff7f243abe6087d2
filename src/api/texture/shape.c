#include "api/texture/shape.h"

#include "os/compiler.h"

static const struct {
    CUarray_format format;
    size_t size;
} channel_types[] = {
    [CUSHIM_CHANNEL_UINT8] = {CU_AD_FORMAT_UNSIGNED_INT8, 1},
    [CUSHIM_CHANNEL_UINT16] = {CU_AD_FORMAT_UNSIGNED_INT16, 2},
    [CUSHIM_CHANNEL_UINT32] = {CU_AD_FORMAT_UNSIGNED_INT32, 4},
    [CUSHIM_CHANNEL_INT8] = {CU_AD_FORMAT_SIGNED_INT8, 1},
    [CUSHIM_CHANNEL_INT16] = {CU_AD_FORMAT_SIGNED_INT16, 2},
    [CUSHIM_CHANNEL_INT32] = {CU_AD_FORMAT_SIGNED_INT32, 4},
    [CUSHIM_CHANNEL_FLOAT16] = {CU_AD_FORMAT_HALF, 2},
    [CUSHIM_CHANNEL_FLOAT32] = {CU_AD_FORMAT_FLOAT, 4},
};

static size_t at_level(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

/* A volume's depth halves at each level. The number of layers or faces does not. */
static bool is_volume(const cushim_image_config *config)
{
    return !(config->flags & (CUSHIM_IMAGE_LAYERED | CUSHIM_IMAGE_CUBE));
}

static unsigned most_levels(const cushim_image_config *config)
{
    unsigned count = 0;
    for (size_t extents = config->width | config->height | (is_volume(config) ? config->depth : 0); extents;
         extents >>= 1)
        count++;
    return count;
}

static const char *flaw_of(const cushim_image_config *config)
{
    bool layered = config->flags & CUSHIM_IMAGE_LAYERED;
    if (config->flags & ~(unsigned)(CUSHIM_IMAGE_LAYERED | CUSHIM_IMAGE_CUBE | CUSHIM_IMAGE_COLOR_ATTACHMENT))
        return "has an unknown flag: use those named CUSHIM_IMAGE_*";
    if ((unsigned)config->type >= sizeof channel_types / sizeof *channel_types)
        return "has an unknown type: use one named CUSHIM_CHANNEL_*";
    if (config->channels == 3 || config->channels > 4)
        return "must have 1, 2 or 4 channels";
    if (config->width == 0)
        return "needs a width";
    if (layered && config->depth == 0)
        return "is layered, and needs the number of layers as its depth";
    if (!layered && config->height == 0 && config->depth != 0)
        return "has a depth, and so needs a height";
    if ((config->flags & CUSHIM_IMAGE_CUBE) &&
        (config->width != config->height || (layered ? config->depth % 6 != 0 : config->depth != 6)))
        return "is a cube, and needs square faces and a depth of 6 for each layer";
    return NULL;
}

cushim_status cushim_shape_complete(const char *call, const cushim_image_config *config, cushim_image_config *shape)
{
    if (!config)
        return cushim_fail_null(call, "the cushim_image_config");
    *shape = *config;
    shape->levels = shape->levels ? shape->levels : 1;
    shape->channels = shape->channels ? shape->channels : 4;
    if (!cushim_all_zero(shape->reserved, sizeof shape->reserved))
        return cushim_fail_reserved(call, "cushim_image_config");
    const char *flaw = flaw_of(shape);
    if (flaw)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the image of %zu x %zu x %zu %s", shape->width, shape->height,
                           shape->depth, flaw);
    if (shape->levels > most_levels(shape))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the image of %zu x %zu x %zu can have %u levels, not %u",
                           shape->width, shape->height, shape->depth, most_levels(shape), shape->levels);
    return CUSHIM_OK;
}

size_t cushim_shape_channel_size(const cushim_image_config *shape)
{
    return channel_types[shape->type].size;
}

CUDA_ARRAY3D_DESCRIPTOR cushim_shape_native(const cushim_image_config *shape)
{
    unsigned flags = CUDA_ARRAY3D_SURFACE_LDST | (shape->flags & CUSHIM_IMAGE_LAYERED ? CUDA_ARRAY3D_LAYERED : 0) |
                     (shape->flags & CUSHIM_IMAGE_CUBE ? CUDA_ARRAY3D_CUBEMAP : 0) |
                     (shape->flags & CUSHIM_IMAGE_COLOR_ATTACHMENT ? CUDA_ARRAY3D_COLOR_ATTACHMENT : 0);
    return (CUDA_ARRAY3D_DESCRIPTOR){.Width = shape->width,
                                     .Height = shape->height,
                                     .Depth = shape->depth,
                                     .Format = channel_types[shape->type].format,
                                     .NumChannels = shape->channels,
                                     .Flags = flags};
}

struct cushim_level_size cushim_shape_level(const cushim_image_config *shape, unsigned level)
{
    size_t row_bytes = shape->channels * cushim_shape_channel_size(shape);
    if (CUSHIM_MULTIPLY_OVERFLOWS(row_bytes, at_level(shape->width, level), &row_bytes))
        row_bytes = SIZE_MAX;
    return (struct cushim_level_size){row_bytes, at_level(shape->height, level),
                                      at_level(shape->depth, is_volume(shape) ? level : 0)};
}

size_t cushim_shape_least_size(const cushim_image_config *shape)
{
    size_t total = 0, bytes;
    for (unsigned level = 0; level < shape->levels; level++) {
        struct cushim_level_size size = cushim_shape_level(shape, level);
        if (CUSHIM_MULTIPLY_OVERFLOWS(size.row_bytes, size.height, &bytes) ||
            CUSHIM_MULTIPLY_OVERFLOWS(bytes, size.depth, &bytes) || CUSHIM_ADD_OVERFLOWS(total, bytes, &total))
            return SIZE_MAX;
    }
    return total;
}
