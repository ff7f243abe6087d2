/* Textures, of an image or over a buffer. */
#include <stdlib.h>

#include "api/core/drain.h"
#include "api/core/scope.h"
#include "api/memory/rows_check.h"
#include "api/texture/image.h"

enum {
    KNOWN_FLAGS = CUSHIM_TEXTURE_LINEAR | CUSHIM_TEXTURE_NORMALISED | CUSHIM_TEXTURE_AS_FLOAT
};

struct cushim_texture {
    CUtexObject native;
    cushim_buffer *pixels; /* a root, or the life of an image */
};

static const cushim_texture_config default_config;

/* The driver accepts the last three of these, and kernels then get wrong values. */
static const char *flaw_of(const cushim_texture_config *config, const cushim_image_config *shape)
{
    bool has_floats = shape->type == CUSHIM_CHANNEL_FLOAT16 || shape->type == CUSHIM_CHANNEL_FLOAT32;
    bool repeats = config->edge == CUSHIM_EDGE_WRAP || config->edge == CUSHIM_EDGE_MIRROR;
    if (config->flags & ~(unsigned)KNOWN_FLAGS)
        return "a flag is unknown: use those named CUSHIM_TEXTURE_*";
    if ((unsigned)config->edge > CUSHIM_EDGE_BORDER)
        return "the edge is unknown: use one named CUSHIM_EDGE_*";
    if (!has_floats && cushim_shape_channel_size(shape) == 4 &&
        (config->flags & (CUSHIM_TEXTURE_AS_FLOAT | CUSHIM_TEXTURE_LINEAR)))
        return "32-bit integers can be neither read as floats nor filtered: use smaller integers, or floats";
    if (!has_floats && (config->flags & CUSHIM_TEXTURE_LINEAR) && !(config->flags & CUSHIM_TEXTURE_AS_FLOAT))
        return "integers are filtered only when they are read as floats: add CUSHIM_TEXTURE_AS_FLOAT";
    if (repeats && !(config->flags & CUSHIM_TEXTURE_NORMALISED))
        return "the edge wraps or mirrors only with coordinates from 0 to 1: add CUSHIM_TEXTURE_NORMALISED";
    return NULL;
}

static cushim_status check_config(const char *call, const cushim_texture_config *config,
                                  const cushim_image_config *shape)
{
    if (!cushim_all_zero(config->reserved, sizeof config->reserved))
        return cushim_fail_reserved(call, "cushim_texture_config");
    const char *flaw = flaw_of(config, shape);
    return flaw ? cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%s", flaw) : CUSHIM_OK;
}

static CUDA_TEXTURE_DESC sampler_of(const cushim_texture_config *config, unsigned levels)
{
    static const CUaddress_mode edges[] = {[CUSHIM_EDGE_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [CUSHIM_EDGE_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                           [CUSHIM_EDGE_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR,
                                           [CUSHIM_EDGE_BORDER] = CU_TR_ADDRESS_MODE_BORDER};
    CUaddress_mode edge = edges[config->edge];
    CUfilter_mode filter = config->flags & CUSHIM_TEXTURE_LINEAR ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    return (CUDA_TEXTURE_DESC){
        .addressMode = {edge, edge, edge},
        .filterMode = filter,
        .flags = (config->flags & CUSHIM_TEXTURE_NORMALISED ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (config->flags & CUSHIM_TEXTURE_AS_FLOAT ? 0 : CU_TRSF_READ_AS_INTEGER),
        .mipmapFilterMode = filter,
        .maxMipmapLevelClamp = (float)(levels - 1),
    };
}

static cushim_status make(const char *call, const cushim_buffer *pixels, const CUDA_RESOURCE_DESC *resource,
                          CUDA_TEXTURE_DESC sampler, cushim_texture **texture)
{
    cushim_texture *made = malloc(sizeof *made);
    if (!made)
        return cushim_fail_memory(call);
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, pixels->device, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuTexObjectCreate, &made->native, resource, &sampler, NULL);
    cushim_leave(&scope);
    if (status != CUSHIM_OK) {
        free(made);
        return status;
    }
    made->pixels = cushim_buffer_retain_root(pixels);
    *texture = made;
    return CUSHIM_OK;
}

cushim_status cushim_texture_create(cushim_image *image, const cushim_texture_config *config, cushim_texture **texture)
{
    if (!texture)
        return cushim_fail_null(__func__, "the output");
    *texture = NULL;
    if (!image)
        return cushim_fail_null(__func__, "the image");
    config = config ? config : &default_config;
    cushim_status status = check_config(__func__, config, &image->shape);
    if (status != CUSHIM_OK)
        return status;
    /* A texture of several levels always has normalised coordinates, whatever its flags say. */
    unsigned levels = config->flags & CUSHIM_TEXTURE_NORMALISED ? image->level_count : 1;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = image->levels[0].array};
    if (levels > 1)
        resource = (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY,
                                        .res.mipmap.hMipmappedArray = image->native};
    return make(__func__, image->life, &resource, sampler_of(config, levels), texture);
}

static cushim_status check_rows(const char *call, const cushim_image_config *shape, const cushim_texture_config *config,
                                size_t pitch)
{
    if (shape->depth != 0 || shape->levels != 1 || shape->flags != 0)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "rows in a buffer have no depth, levels or flags: zero those, or use cushim_image_create");
    if (pitch > PTRDIFF_MAX)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "the pitch is negative: give the rows from the lowest address, and flip y in the kernel");
    if (shape->height == 0 && (config->edge || (config->flags & ~(unsigned)CUSHIM_TEXTURE_AS_FLOAT)))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "a texture with no height is fetched by index, with no filter, edge or normalised "
                           "coordinates: for those, give a height of 1 and use tex2D");
    return CUSHIM_OK;
}

static CUDA_RESOURCE_DESC resource_of(const cushim_image_config *shape, const struct cushim_transfer *rows,
                                      size_t pitch)
{
    CUarray_format format = cushim_shape_native(shape).Format;
    if (shape->height == 0)
        return (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_LINEAR,
                                    .res.linear = {rows->from.first, format, shape->channels, rows->width}};
    return (CUDA_RESOURCE_DESC){
        .resType = CU_RESOURCE_TYPE_PITCH2D,
        .res.pitch2D = {rows->from.first, format, shape->channels, shape->width, shape->height, pitch}};
}

static void blame_layout(const cushim_buffer *buffer, const cushim_image_config *shape, size_t pitch)
{
#define ASK(name) (size_t) cushim_gpu_attribute_or(buffer->device->gpu, CU_DEVICE_ATTRIBUTE_##name, 1)
    size_t alignment = ASK(TEXTURE_ALIGNMENT), pitch_alignment = ASK(TEXTURE_PITCH_ALIGNMENT);
    if (alignment && buffer->address % alignment != 0)
        cushim_fail_append(": the buffer starts at %#llx, which is not a multiple of %zu: start it at one",
                           (unsigned long long)buffer->address, alignment);
    else if (shape->height && pitch_alignment && pitch % pitch_alignment != 0)
        cushim_fail_append(": the pitch is %zu, which is not a multiple of %zu: use cushim_buffer_create_2d", pitch,
                           pitch_alignment);
    else if (shape->height)
        cushim_fail_append(": the rows are %zu x %zu with a pitch of %zu, and the GPU allows %zu x %zu with %zu",
                           shape->width, shape->height, pitch, ASK(MAXIMUM_TEXTURE2D_LINEAR_WIDTH),
                           ASK(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT), ASK(MAXIMUM_TEXTURE2D_LINEAR_PITCH));
    else
        cushim_fail_append(": the width is %zu, and the GPU allows %zu", shape->width,
                           ASK(MAXIMUM_TEXTURE1D_LINEAR_WIDTH));
#undef ASK
}

cushim_status cushim_texture_create_over_buffer(cushim_buffer *buffer, const cushim_image_config *shape, size_t pitch,
                                                const cushim_texture_config *config, cushim_texture **texture)
{
    if (!texture)
        return cushim_fail_null(__func__, "the output");
    *texture = NULL;
    config = config ? config : &default_config;
    cushim_image_config full;
    cushim_status status = cushim_shape_complete(__func__, shape, &full);
    if (status == CUSHIM_OK)
        status = check_config(__func__, config, &full);
    if (status == CUSHIM_OK)
        status = check_rows(__func__, &full, config, pitch);
    if (status != CUSHIM_OK)
        return status;

    /* The driver checks neither that the pitch holds a row nor that the buffer holds the rows. */
    struct cushim_level_size size = cushim_shape_level(&full, 0);
    struct cushim_transfer rows = {.width = size.row_bytes, .height = size.height};
    status = cushim_rows_read_pitch(__func__, "the pitch", &rows, pitch, &rows.from.pitch);
    if (status == CUSHIM_OK)
        status = cushim_rows_place_in_buffer(__func__, "the buffer", &rows, &rows.from, buffer, 0);
    if (status != CUSHIM_OK)
        return status;
    pitch = pitch ? pitch : rows.width;
    CUDA_RESOURCE_DESC resource = resource_of(&full, &rows, pitch);
    status = make(__func__, buffer, &resource, sampler_of(config, 1), texture);
    if (status == CUDA_ERROR_INVALID_VALUE)
        blame_layout(buffer, &full, pitch);
    return status;
}

unsigned long long cushim_texture_native(const cushim_texture *texture)
{
    return texture ? texture->native : 0;
}

cushim_status cushim_texture_destroy(cushim_texture *texture)
{
    if (!texture)
        return CUSHIM_OK;
    struct cushim_scope scope;
    cushim_status status;
    if (cushim_enter_to_free(__func__, texture->pixels->device, &scope, &status)) {
        status = cushim_last_failure(status, cushim_drain(__func__));
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(__func__, cuTexObjectDestroy, texture->native));
    }
    cushim_leave(&scope);
    status = cushim_last_failure(status, cushim_buffer_drop(__func__, texture->pixels));
    free(texture);
    return status;
}
