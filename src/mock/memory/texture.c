/* Surface and texture objects, through which a kernel's body reaches an array or a buffer. */
#include <stdlib.h>

#include "mock/memory/array.h"
#include "mock/memory/heap.h"

struct view {
    struct object object;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC texture;
    cushim_mock_surface layout; /* the user's handle is the address of this */
    struct cushim_link by_address;
};

static struct cushim_index views;

static CUresult layout_of(const CUDA_RESOURCE_DESC *resource, cushim_mock_surface *layout)
{
    const struct array *array = NULL;
    const struct mipmap *mipmap;
    size_t element, size;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        ARGUMENT(array = cushim_mock_find(KIND_ARRAY, resource->res.array.hArray));
        *layout = array->layout;
        return CUDA_SUCCESS;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        HANDLE(mipmap = cushim_mock_find(KIND_MIPMAP, resource->res.mipmap.hMipmappedArray));
        *layout = mipmap->levels[0]->layout;
        return CUDA_SUCCESS;
    case CU_RESOURCE_TYPE_LINEAR:
        ARGUMENT(element = cushim_mock_element_size(resource->res.linear.format, resource->res.linear.numChannels));
        size = resource->res.linear.sizeInBytes;
        *layout =
            (cushim_mock_surface){(void *)(uintptr_t)resource->res.linear.devPtr, size / element, 1, 1, size, element};
        break;
    case CU_RESOURCE_TYPE_PITCH2D:
        ARGUMENT(element = cushim_mock_element_size(resource->res.pitch2D.format, resource->res.pitch2D.numChannels));
        *layout = (cushim_mock_surface){(void *)(uintptr_t)resource->res.pitch2D.devPtr,
                                        resource->res.pitch2D.width,
                                        resource->res.pitch2D.height,
                                        1,
                                        resource->res.pitch2D.pitchInBytes,
                                        element};
        ARGUMENT(layout->pitch % 32 == 0 && layout->width <= layout->pitch / element);
        break;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
    ARGUMENT(cushim_mock_memory_at((uintptr_t)layout->data) && (uintptr_t)layout->data % ALLOCATION_UNIT == 0);
    ARGUMENT(layout->width && layout->height);
    return CUDA_SUCCESS;
}

static void free_view(void *pointer)
{
    struct view *view = pointer;
    cushim_index_remove(&views, &view->by_address);
    free(view);
}

static CUresult create_view(enum kind kind, unsigned long long *handle, const CUDA_RESOURCE_DESC *resource,
                            const CUDA_TEXTURE_DESC *texture)
{
    struct context *context;
    cushim_mock_surface layout;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle && resource && resource->flags == 0);
    ARGUMENT(kind == KIND_SURFACE ? resource->resType == CU_RESOURCE_TYPE_ARRAY : texture != NULL);
    TRY(layout_of(resource, &layout));
    struct view *view = cushim_mock_new(kind, sizeof *view, context, free_view);
    ALLOCATED(view);
    view->resource = *resource;
    view->layout = layout;
    if (texture)
        view->texture = *texture;
    *handle = (uintptr_t)&view->layout;
    cushim_index_add(&views, &view->by_address, cushim_hash_number(*handle));
    return CUDA_SUCCESS;
}

static CUresult find_view(enum kind kind, unsigned long long handle, struct view **view)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    for (struct cushim_link *link = cushim_index_first(&views, cushim_hash_number(handle)); link;
         link = cushim_index_next(link)) {
        *view = CUSHIM_ITEM(link, struct view, by_address);
        if ((uintptr_t) & (*view)->layout == handle && cushim_mock_is_kind(kind, (*view)->object.handle))
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult destroy_view(enum kind kind, unsigned long long handle)
{
    struct view *view;
    if (!handle)
        return CUDA_SUCCESS;
    TRY(find_view(kind, handle, &view));
    return cushim_mock_destroy_when_idle(kind, view->object.handle);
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
    return create_view(KIND_SURFACE, surface, resource, NULL);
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
    REQUIRE(!reinterpretation, CUDA_ERROR_NOT_SUPPORTED);
    return create_view(KIND_TEXTURE, handle, resource, texture);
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

CUresult cushim_mock_cuDeviceGetTexture1DLinearMaxWidth(size_t *width, CUarray_format format, unsigned channels,
                                                        CUdevice device)
{
    DEVICE(device);
    ARGUMENT(width && cushim_mock_element_size(format, channels));
    *width = 1024 * MIB;
    return CUDA_SUCCESS;
}
