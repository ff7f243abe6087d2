/* The life of an image, whoever allocated its pixels. */
#include "api/texture/image.h"

#include <stdlib.h>

#include "api/core/drain.h"
#include "api/core/scope.h"

static cushim_status add_level(const char *call, cushim_image *image)
{
    struct cushim_level *level = &image->levels[image->level_count];
    cushim_status status =
        CUSHIM_CALL(call, cuMipmappedArrayGetLevel, &level->array, image->native, image->level_count);
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = level->array};
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuSurfObjectCreate, &level->surface, &resource);
    if (status == CUSHIM_OK)
        image->level_count++;
    return status;
}

static cushim_status destroy_natives(const char *call, const cushim_image *image)
{
    cushim_status status = CUSHIM_OK;
    for (unsigned level = 0; level < image->level_count; level++)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuSurfObjectDestroy, image->levels[level].surface));
    return cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMipmappedArrayDestroy, image->native));
}

static cushim_status make_natives(const char *call, cushim_device *device, cushim_image *image)
{
    const cushim_image_config *shape = &image->shape;
    /* The driver would keep only the low 32 bits. */
    if ((shape->width | shape->height | shape->depth) > UINT32_MAX)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "the image of %zu x %zu x %zu is larger than any GPU allows: check whether an extent was "
                           "negative",
                           shape->width, shape->height, shape->depth);
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status == CUSHIM_OK)
        status = image->source.make(call, image, &image->native);
    if (status == CUSHIM_OK) {
        while (status == CUSHIM_OK && image->level_count < shape->levels)
            status = add_level(call, image);
        if (status != CUSHIM_OK)
            status = cushim_last_failure(status, destroy_natives(call, image));
    }
    cushim_leave(&scope);
    return status;
}

static cushim_status drop_source(const char *call, struct cushim_image_source source)
{
    return source.drop ? source.drop(call, source.memory) : CUSHIM_OK;
}

static cushim_status release(const char *call, cushim_buffer *life)
{
    /* A queued kernel may yet use a surface. */
    cushim_status status = cushim_drain(call);
    return cushim_last_failure(status, destroy_natives(call, life->data));
}

static cushim_status dispose(const char *call, cushim_buffer *life)
{
    cushim_image *image = life->data;
    cushim_status status = drop_source(call, image->source);
    free(image);
    return status;
}

cushim_status cushim_image_make(const char *call, cushim_device *device, const cushim_image_config *shape,
                                struct cushim_image_source source, cushim_image **image)
{
    static const struct cushim_buffer_class of_an_image = {CUSHIM_BUFFER_IMAGE, .release = release, .dispose = dispose};
    cushim_image *made = calloc(1, sizeof *made + shape->levels * sizeof *made->levels);
    if (made) {
        made->shape = *shape;
        made->source = source;
    }
    cushim_status status = made ? make_natives(call, device, made) : cushim_fail_memory(call);
    if (status != CUSHIM_OK) {
        free(made);
        return cushim_last_failure(status, drop_source(call, source));
    }
    cushim_buffer *life;
    status = cushim_buffer_adopt(call, &(cushim_buffer){.device = device, .class = &of_an_image, .data = made}, &life);
    if (status == CUSHIM_OK) {
        made->life = life;
        *image = made;
    }
    return status;
}

cushim_surface cushim_image_surface(const cushim_image *image, unsigned level)
{
    return image && level < image->level_count ? image->levels[level].surface : 0;
}

struct CUarray_st *cushim_image_array(const cushim_image *image, unsigned level)
{
    return image && level < image->level_count ? image->levels[level].array : NULL;
}

struct CUmipmappedArray_st *cushim_image_native(const cushim_image *image)
{
    return image ? image->native : NULL;
}

cushim_status cushim_image_destroy(cushim_image *image)
{
    return image ? cushim_buffer_drop(__func__, image->life) : CUSHIM_OK;
}
