#include "mock/memory/texture.h"

#include <stdlib.h>
#include <string.h>

#include "mock/base/state.h"
#include "mock/memory/array.h"
#include "mock/memory/heap.h"
#include "mock/queue/stream.h"
#include "mock/queue/work.h"

#define MAX_LINEAR_WIDTH (1024 * MIB)

struct view {
    struct object object;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC texture;
    CUDA_RESOURCE_VIEW_DESC reinterpretation;
    cushim_mock_surface layout; /* the user's handle is the address of this */
    CUarray array;              /* or a mipmap's first level; NULL for other memory */
    struct ptx_texture described;
    struct cushim_link by_address;
    uint64_t destroyed_at; /* the last id at that moment, or 0 */
    struct chain_link among_lingering;
};

static struct cushim_index views;
/* Destroyed views, oldest first. The driver does not wait for the kernels that were queued before the destroy, and yet
 * those still work: FFmpeg's filters rely on it. */
static struct chain lingering;

/* Only an array may have a normalised format. */
static CUresult take_plain_format(CUarray_format format, unsigned channels, ptx_texel_format *texel)
{
    *texel = cushim_mock_texel_format(format, channels);
    ARGUMENT(texel->bytes && !texel->is_fraction);
    return CUDA_SUCCESS;
}

static ptx_texture_level level_of(const cushim_mock_surface *layout)
{
    return (ptx_texture_level){(uintptr_t)layout->data,
                               layout->pitch,
                               {(uint32_t)layout->width, (uint32_t)layout->height, (uint32_t)layout->depth}};
}

static CUresult describe_levels(struct view *view, struct array *const *levels, unsigned count)
{
    const CUDA_ARRAY3D_DESCRIPTOR *shape = &levels[0]->descriptor;
    struct ptx_texture *described = &view->described;
    view->array = levels[0]->object.handle;
    view->layout = levels[0]->layout;
    described->storage = STORAGE_ARRAY;
    described->is_layered = shape->Flags & CUDA_ARRAY3D_LAYERED;
    described->is_cube = shape->Flags & CUDA_ARRAY3D_CUBEMAP;
    described->dimensions = shape->Depth && !described->is_layered && !described->is_cube ? 3 : shape->Height ? 2 : 1;
    described->level_count = count;
    for (unsigned i = 0; i < count; i++)
        described->levels[i] = level_of(&levels[i]->layout);
    described->format = cushim_mock_texel_format(shape->Format, shape->NumChannels);
    return CUDA_SUCCESS;
}

static CUresult describe_memory(struct view *view, CUdeviceptr start, size_t width, size_t height, size_t pitch)
{
    struct ptx_texture *described = &view->described;
    size_t element = (size_t)described->format.bytes * described->format.count;
    ARGUMENT(cushim_mock_memory_at(start) && start % ALLOCATION_UNIT == 0);
    ARGUMENT(width && width <= MAX_LINEAR_WIDTH);
    view->layout = (cushim_mock_surface){(void *)(uintptr_t)start, width, larger(height, 1), 1, pitch, element};
    described->dimensions = described->storage == STORAGE_LINEAR ? 1 : 2;
    described->level_count = 1;
    described->levels[0] = level_of(&view->layout);
    return CUDA_SUCCESS;
}

static CUresult describe_resource(struct view *view, const CUDA_RESOURCE_DESC *resource)
{
    ptx_texel_format *format = &view->described.format;
    struct array *array;
    const struct mipmap *mipmap;
    size_t size;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        ARGUMENT(array = cushim_mock_find(KIND_ARRAY, resource->res.array.hArray));
        return describe_levels(view, &array, 1);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        HANDLE(mipmap = cushim_mock_find(KIND_MIPMAP, resource->res.mipmap.hMipmappedArray));
        return describe_levels(view, mipmap->levels, mipmap->level_count);
    case CU_RESOURCE_TYPE_LINEAR:
        TRY(take_plain_format(resource->res.linear.format, resource->res.linear.numChannels, format));
        view->described.storage = STORAGE_LINEAR;
        size = resource->res.linear.sizeInBytes;
        return describe_memory(view, resource->res.linear.devPtr, size / format->bytes / format->count, 1, size);
    case CU_RESOURCE_TYPE_PITCH2D:
        TRY(take_plain_format(resource->res.pitch2D.format, resource->res.pitch2D.numChannels, format));
        ARGUMENT(resource->res.pitch2D.pitchInBytes % 32 == 0 && resource->res.pitch2D.pitchInBytes < 2 * MIB);
        ARGUMENT(resource->res.pitch2D.width <= 131072 && resource->res.pitch2D.height <= 65000);
        view->described.storage = STORAGE_PITCHED;
        return describe_memory(view, resource->res.pitch2D.devPtr, resource->res.pitch2D.width,
                               resource->res.pitch2D.height, resource->res.pitch2D.pitchInBytes);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

/* Narrows an array to some of its levels and layers, and reads its elements as another format of their size. */
static CUresult reinterpret(struct view *view, const CUDA_RESOURCE_VIEW_DESC *wanted)
{
    static const CUarray_format formats[] = {
        CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_SIGNED_INT8,  CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16,
        CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT,
    };
    struct ptx_texture *described = &view->described;
    const struct array *array = cushim_mock_find(KIND_ARRAY, view->array);
    const CUDA_ARRAY3D_DESCRIPTOR *shape = &array->descriptor;
    ARGUMENT(wanted->format != CU_RES_VIEW_FORMAT_NONE);
    /* The formats come in threes, of 1, 2 and 4 channels. After them come the compressed ones. */
    unsigned number = (unsigned)wanted->format - 1;
    REQUIRE(number / 3 < sizeof formats / sizeof *formats, CUDA_ERROR_NOT_SUPPORTED);
    described->format = cushim_mock_texel_format(formats[number / 3], 1u << number % 3);
    ARGUMENT((size_t)described->format.bytes * described->format.count == array->layout.element_size);
    ARGUMENT(wanted->width == shape->Width && wanted->height == shape->Height && wanted->depth == shape->Depth);
    ARGUMENT(wanted->firstMipmapLevel <= wanted->lastMipmapLevel && wanted->firstLayer <= wanted->lastLayer);

    /* The driver accepts levels and layers that the array lacks. Each face of a cube counts as a layer. */
    size_t faces = described->is_cube ? 6 : 1, layers = described->is_layered ? shape->Depth : faces;
    size_t first_layer = smaller(wanted->firstLayer, layers - faces);
    size_t layer_count = larger((smaller(wanted->lastLayer, layers - 1) + 1 - first_layer) / faces, 1) * faces;
    size_t first_level = smaller(wanted->firstMipmapLevel, described->level_count - 1);
    described->level_count = (unsigned)(smaller(wanted->lastMipmapLevel, described->level_count - 1) + 1 - first_level);
    for (unsigned i = 0; i < described->level_count; i++) {
        ptx_texture_level *level = &described->levels[i];
        *level = level[first_level];
        level->start += first_layer * level->size[1] * level->pitch;
        if (described->is_layered)
            level->size[2] = (uint32_t)layer_count;
    }
    view->reinterpretation = *wanted;
    return CUDA_SUCCESS;
}

static CUresult describe_sampler(struct view *view, const CUDA_TEXTURE_DESC *texture)
{
    struct ptx_texture *described = &view->described;
    ptx_texel_format *format = &described->format;
    ARGUMENT((unsigned)texture->filterMode <= CU_TR_FILTER_MODE_LINEAR &&
             (unsigned)texture->mipmapFilterMode <= CU_TR_FILTER_MODE_LINEAR);
    ARGUMENT(texture->flags < 2 * CU_TRSF_SEAMLESS_CUBEMAP);
    format->is_fraction |=
        format->kind != CHANNEL_FLOAT && format->bytes < 4 && !(texture->flags & CU_TRSF_READ_AS_INTEGER);
    bool is_mipmap = view->resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    bool can_repeat = texture->flags & CU_TRSF_NORMALIZED_COORDINATES || described->is_cube;
    ptx_sampler *sampler = &described->sampler;
    *sampler = (ptx_sampler){
        .normalized = can_repeat || is_mipmap,
        .linear = texture->filterMode == CU_TR_FILTER_MODE_LINEAR,
        .linear_between_levels = is_mipmap && texture->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR,
        .srgb = texture->flags & CU_TRSF_SRGB && format->is_fraction && format->kind == CHANNEL_UNSIGNED &&
                format->bytes == 1,
        .seamless = texture->flags & CU_TRSF_SEAMLESS_CUBEMAP && described->is_cube,
        .level_bias = texture->mipmapLevelBias,
        .min_level = texture->minMipmapLevelClamp,
        .max_level = texture->maxMipmapLevelClamp,
    };
    for (int axis = 0; axis < 3; axis++) {
        ptx_edge edge = (ptx_edge)texture->addressMode[axis];
        ARGUMENT((unsigned)edge <= EDGE_BORDER || axis >= described->dimensions);
        sampler->edges[axis] = edge == EDGE_BORDER || (can_repeat && (unsigned)edge < EDGE_BORDER) ? edge : EDGE_CLAMP;
    }
    memcpy(sampler->border, texture->borderColor, sizeof sampler->border);
    view->texture = *texture;
    return CUDA_SUCCESS;
}

static void free_view(void *pointer)
{
    struct view *view = pointer;
    cushim_index_remove(&views, &view->by_address);
    chain_remove(&lingering, &view->among_lingering);
    free(view);
}

static CUresult create_view(enum kind kind, unsigned long long *handle, const CUDA_RESOURCE_DESC *resource,
                            const CUDA_TEXTURE_DESC *texture, const CUDA_RESOURCE_VIEW_DESC *reinterpretation)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle && resource && resource->flags == 0);
    ARGUMENT(kind == KIND_SURFACE ? resource->resType == CU_RESOURCE_TYPE_ARRAY : texture != NULL);
    struct view draft = {.resource = *resource};
    TRY(describe_resource(&draft, resource));
    if (reinterpretation && draft.array)
        TRY(reinterpret(&draft, reinterpretation));
    if (texture)
        TRY(describe_sampler(&draft, texture));
    struct view *view = cushim_mock_new(kind, sizeof *view, context, free_view);
    ALLOCATED(view);
    draft.object = view->object;
    *view = draft;
    *handle = (uintptr_t)&view->layout;
    cushim_index_add(&views, &view->by_address, cushim_hash_number(*handle));
    return CUDA_SUCCESS;
}

static bool is_gone(const struct view *view)
{
    if (!view->destroyed_at)
        return false;
    for (const struct chain_link *link = view->object.context->busy_streams.first; link; link = link->next)
        if (CUSHIM_ITEM(link, struct stream, among_busy_in_context)->first->serial < view->destroyed_at)
            return false;
    return true;
}

static struct view *view_with(enum kind kind, uint64_t handle)
{
    for (struct cushim_link *link = cushim_index_first(&views, cushim_hash_number(handle)); link;
         link = cushim_index_next(link)) {
        struct view *view = CUSHIM_ITEM(link, struct view, by_address);
        if ((uintptr_t)&view->layout == handle && cushim_mock_is_kind(kind, view->object.handle) && !is_gone(view))
            return view;
    }
    return NULL;
}

bool cushim_mock_describe_texture(uint64_t handle, bool is_surface, struct ptx_texture *texture)
{
    const struct view *view = view_with(is_surface ? KIND_SURFACE : KIND_TEXTURE, handle);
    texture->lost_its_array = view && view->array && !cushim_mock_find(KIND_ARRAY, view->array);
    if (!view || texture->lost_its_array)
        return false;
    *texture = view->described;
    return true;
}

static CUresult find_view(enum kind kind, unsigned long long handle, struct view **view)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT((*view = view_with(kind, handle)) && !(*view)->destroyed_at);
    return CUDA_SUCCESS;
}

static CUresult destroy_view(enum kind kind, unsigned long long handle)
{
    struct view *view;
    if (!handle)
        return CUDA_SUCCESS;
    TRY(find_view(kind, handle, &view));
    view->object.is_never_a_leak = true;
    view->destroyed_at = ++cushim_mock_state.last_id;
    chain_add(&lingering, &view->among_lingering);
    for (struct chain_link *link = lingering.first, *next; link; link = next) {
        next = link->next;
        view = CUSHIM_ITEM(link, struct view, among_lingering);
        if (!is_gone(view))
            break;
        cushim_mock_delete(view);
    }
    return CUDA_SUCCESS;
}

static CUresult get_resource(enum kind kind, unsigned long long handle, CUDA_RESOURCE_DESC *resource)
{
    struct view *view;
    TRY(find_view(kind, handle, &view));
    ARGUMENT(resource);
    *resource = view->resource;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource)
{
    return create_view(KIND_SURFACE, surface, resource, NULL, NULL);
}

CUresult cushim_mock_cuSurfObjectDestroy(CUsurfObject surface)
{
    return destroy_view(KIND_SURFACE, surface);
}

CUresult cushim_mock_cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUsurfObject surface)
{
    return get_resource(KIND_SURFACE, surface, resource);
}

CUresult cushim_mock_cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                                       const CUDA_TEXTURE_DESC *texture,
                                       const CUDA_RESOURCE_VIEW_DESC *reinterpretation)
{
    return create_view(KIND_TEXTURE, handle, resource, texture, reinterpretation);
}

CUresult cushim_mock_cuTexObjectDestroy(CUtexObject texture)
{
    return destroy_view(KIND_TEXTURE, texture);
}

CUresult cushim_mock_cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUtexObject texture)
{
    return get_resource(KIND_TEXTURE, texture, resource);
}

CUresult cushim_mock_cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *texture, CUtexObject handle)
{
    struct view *view;
    TRY(find_view(KIND_TEXTURE, handle, &view));
    ARGUMENT(texture);
    *texture = view->texture;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC *reinterpretation, CUtexObject handle)
{
    struct view *view;
    TRY(find_view(KIND_TEXTURE, handle, &view));
    ARGUMENT(reinterpretation);
    *reinterpretation = view->reinterpretation;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetTexture1DLinearMaxWidth(size_t *width, CUarray_format format, unsigned channels,
                                                        CUdevice device)
{
    DEVICE(device);
    ARGUMENT(width && cushim_mock_element_size(format, channels));
    *width = MAX_LINEAR_WIDTH;
    return CUDA_SUCCESS;
}
