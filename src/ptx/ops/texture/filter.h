/* The arithmetic with which an H100 blends texels. */
#pragma once

#include "ptx/ops/texture/texel.h"

enum {
    WHOLE_WEIGHT = 256,
    MAX_QUADS = 4 /* two slices in each of two levels */
};

/** Two rows of two texels. */
typedef struct {
    texel texels[4];
    unsigned weights[4];
    unsigned used; /**< a bit for each texel that was fetched. Its weight may still have rounded to 0. */
} texel_quad;

static inline unsigned share(unsigned weight, unsigned fraction)
{
    return (weight * fraction + WHOLE_WEIGHT / 2) / WHOLE_WEIGHT;
}

/** Shares @p weight among a quad, for a point that is @p x and @p y 256ths past its first texel. */
void cushim_ptx_weigh_quad(texel_quad *quad, unsigned x, unsigned y, unsigned weight);

/** The weights add up to WHOLE_WEIGHT. */
texel cushim_ptx_blend_texels(const struct ptx_texture *texture, const texel_quad *quads, unsigned count);
