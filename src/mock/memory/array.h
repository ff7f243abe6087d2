/* Arrays, whose elements are stored row after row. */
#pragma once

#include <cushim/mock.h>

#include "mock/device/context.h"
#include "ptx/machine/texture.h"

struct array {
    struct object object;
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    cushim_mock_surface layout;
    CUmipmappedArray owner; /* of a plain array: the hidden mipmapped array whose only level it is */
};

struct mipmap {
    struct object object;
    struct device *charged;
    uintptr_t start;
    size_t size;
    unsigned level_count;
    struct array *levels[TEXTURE_MAX_LEVELS];
};

/* All 0 if there is no such element. */
ptx_texel_format cushim_mock_texel_format(CUarray_format format, unsigned channels);
/* In bytes, or 0 if there is no such element. */
size_t cushim_mock_element_size(CUarray_format format, unsigned channels);

/* If @p fd is -1, the array gets memory of its own. Otherwise it lies in that file, between the offset and the limit.
 */
CUresult cushim_mock_create_mipmap(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels,
                                   int fd, size_t offset, size_t limit);
