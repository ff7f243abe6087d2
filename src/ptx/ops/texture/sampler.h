/* Finds the texels that coordinates name, as an H100 does, and gives what a fetch makes of them. */
#pragma once

#include "ptx/ops/texture/object.h"

typedef struct {
    double coordinates[3]; /**< on a cube, those within the face */
    int32_t offsets[3];    /**< in texels */
    uint32_t layer;
    unsigned face;
} sample_point;

/** @p level is in 256ths, before the sampler's bias and limits. */
texel cushim_ptx_sample(const object_in_use *object, const sample_point *point, int32_t level);

/** One channel of each of the four texels that a linear filter would blend, in tld4's order. */
texel cushim_ptx_sample_corners(const object_in_use *object, const sample_point *point, unsigned channel);

/** The stored texel at a place that is inside a level. */
texel cushim_ptx_fetch_texel(const object_in_use *object, const ptx_texture_level *level, const int64_t place[3]);
