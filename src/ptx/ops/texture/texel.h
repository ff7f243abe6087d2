/* A texel's channels as they are stored, and their conversion to and from what a kernel sees. */
#pragma once

#include "ptx/machine/texture.h"

/** Signed channels are extended. Channels that the format lacks are 0. */
typedef struct {
    uint32_t channels[4];
} texel;

static inline unsigned texel_bytes(const ptx_texel_format *format)
{
    return (unsigned)format->bytes * format->count;
}

/* The last of several channels is alpha. */
static inline bool is_srgb_channel(const struct ptx_texture *texture, unsigned channel)
{
    return texture->sampler.srgb && (channel == 0 || channel + 1 < texture->format.count);
}

texel cushim_ptx_read_texel(const ptx_texel_format *format, const unsigned char *bytes);

/** What a fetch gives for a texel that is not filtered. */
texel cushim_ptx_texel_value(const struct ptx_texture *texture, texel stored);

/** What sust.p stores for a value. */
uint32_t cushim_ptx_encode_channel(const ptx_texel_format *format, uint32_t value);

/** The border's colour, which the GPU keeps only as precisely as a texel. */
texel cushim_ptx_border_texel(const struct ptx_texture *texture);

/** The linear value of each sRGB code, as an f16. */
extern const uint16_t cushim_ptx_srgb_values[256];
