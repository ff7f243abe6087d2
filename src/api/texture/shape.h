/* What a cushim_image_config describes. All but the first function take one that it has completed. */
#pragma once

#include <cushim/image.h>

#include "api/core/checked.h"

/* Fills in the defaults, and refuses what is no image. */
cushim_status cushim_shape_complete(const char *call, const cushim_image_config *config, cushim_image_config *shape);

size_t cushim_shape_channel_size(const cushim_image_config *shape);
CUDA_ARRAY3D_DESCRIPTOR cushim_shape_native(const cushim_image_config *shape);

struct cushim_level_size {
    size_t row_bytes, height, depth; /* none is 0 */
};

/* The row's bytes are SIZE_MAX on overflow. */
struct cushim_level_size cushim_shape_level(const cushim_image_config *shape, unsigned level);

/* The bytes of all levels, without the padding that tiling adds, which only the driver knows. SIZE_MAX on overflow. */
size_t cushim_shape_least_size(const cushim_image_config *shape);
