/* Chooses among a mipmap's levels. A level is counted in 256ths. */
#pragma once

#include "ptx/machine/texture.h"

int32_t cushim_ptx_fixed_level(float level);

/** From how far one step across the screen, and one step down it, move in the first level's texels. */
int32_t cushim_ptx_level_for_steps(const float across[3], const float down[3], const uint32_t size[3]);

/** Adds the sampler's bias, and keeps the level within its limits and the texture's. */
unsigned cushim_ptx_limit_level(const struct ptx_texture *texture, int32_t level);
