#include "ptx/ops/texture/texel.h"

#include <math.h>

#include "ptx/ops/float/formats.h"

/* As an H100 gives them. They have 8 significant bits, and are not always the nearest such value. */
const uint16_t cushim_ptx_srgb_values[256] = {
    0x0000, 0x0d00, 0x1100, 0x1380, 0x1500, 0x1640, 0x1780, 0x1860, 0x1900, 0x19a0, 0x1a40, 0x1ae0, 0x1b80, 0x1c20,
    0x1c80, 0x1ce0, 0x1d50, 0x1dc0, 0x1e30, 0x1eb0, 0x1f30, 0x1fb0, 0x2018, 0x2060, 0x20b0, 0x20f8, 0x2148, 0x21a0,
    0x21f0, 0x2248, 0x22a8, 0x2300, 0x2360, 0x23d0, 0x2418, 0x2450, 0x2488, 0x24c0, 0x24f8, 0x2530, 0x2570, 0x25b0,
    0x25f0, 0x2630, 0x2670, 0x26b8, 0x2700, 0x2748, 0x2790, 0x27e0, 0x2818, 0x2840, 0x2868, 0x2890, 0x28b8, 0x28e0,
    0x2910, 0x2940, 0x2968, 0x2998, 0x29c8, 0x29f8, 0x2a28, 0x2a60, 0x2a90, 0x2ac0, 0x2b00, 0x2b30, 0x2b60, 0x2ba0,
    0x2bd0, 0x2c08, 0x2c28, 0x2c40, 0x2c60, 0x2c80, 0x2ca0, 0x2cc0, 0x2ce0, 0x2d00, 0x2d20, 0x2d48, 0x2d68, 0x2d88,
    0x2db0, 0x2dd0, 0x2df8, 0x2e18, 0x2e40, 0x2e68, 0x2e88, 0x2eb0, 0x2ed8, 0x2f00, 0x2f28, 0x2f50, 0x2f80, 0x2fa0,
    0x2fd0, 0x3000, 0x3010, 0x3028, 0x3040, 0x3058, 0x3070, 0x3088, 0x30a0, 0x30b8, 0x30d0, 0x30e8, 0x3100, 0x3118,
    0x3130, 0x3148, 0x3160, 0x3180, 0x3198, 0x31b0, 0x31d0, 0x31e8, 0x3200, 0x3220, 0x3238, 0x3258, 0x3270, 0x3290,
    0x32b0, 0x32c8, 0x32e8, 0x3308, 0x3328, 0x3340, 0x3360, 0x3380, 0x33a0, 0x33c0, 0x33e0, 0x3400, 0x3410, 0x3420,
    0x3430, 0x3440, 0x3450, 0x3468, 0x3478, 0x3488, 0x3498, 0x34a8, 0x34c0, 0x34d0, 0x34e0, 0x34f0, 0x3508, 0x3518,
    0x3528, 0x3540, 0x3550, 0x3568, 0x3578, 0x3590, 0x35a0, 0x35b0, 0x35c8, 0x35e0, 0x35f0, 0x3608, 0x3618, 0x3630,
    0x3640, 0x3658, 0x3670, 0x3688, 0x3698, 0x36b0, 0x36c8, 0x36d8, 0x36f0, 0x3708, 0x3720, 0x3738, 0x3750, 0x3768,
    0x3780, 0x3790, 0x37b0, 0x37c0, 0x37e0, 0x37f0, 0x3808, 0x3810, 0x3820, 0x3828, 0x3838, 0x3848, 0x3850, 0x3860,
    0x3868, 0x3878, 0x3888, 0x3890, 0x38a0, 0x38b0, 0x38b8, 0x38c8, 0x38d8, 0x38e0, 0x38f0, 0x3900, 0x3908, 0x3918,
    0x3928, 0x3938, 0x3948, 0x3950, 0x3960, 0x3970, 0x3980, 0x3990, 0x3998, 0x39a8, 0x39b8, 0x39c8, 0x39d8, 0x39e8,
    0x39f8, 0x3a08, 0x3a18, 0x3a28, 0x3a38, 0x3a48, 0x3a58, 0x3a68, 0x3a78, 0x3a88, 0x3a98, 0x3aa8, 0x3ab8, 0x3ac8,
    0x3ad8, 0x3ae8, 0x3af8, 0x3b08, 0x3b18, 0x3b28, 0x3b40, 0x3b50, 0x3b60, 0x3b70, 0x3b80, 0x3b90, 0x3ba0, 0x3bb0,
    0x3bd0, 0x3be0, 0x3bf0, 0x3c00};

texel cushim_ptx_read_texel(const ptx_texel_format *format, const unsigned char *bytes)
{
    texel stored = {{0}};
    uint32_t sign = format->kind == CHANNEL_SIGNED ? 1u << (8 * format->bytes - 1) : 0;
    for (unsigned i = 0; i < format->count; i++, bytes += format->bytes) {
        uint32_t bits = bytes[0];
        if (format->bytes == 2)
            bits |= (uint32_t)bytes[1] << 8;
        else if (format->bytes == 4)
            memcpy(&bits, bytes, sizeof bits);
        stored.channels[i] = (bits ^ sign) - sign;
    }
    return stored;
}

/* How many bits an integer channel has, not counting a sign. */
static int magnitude_bits(const ptx_texel_format *format)
{
    return 8 * format->bytes - (format->kind == CHANNEL_SIGNED);
}

/* A NaN keeps its payload, and does not become quiet. */
static uint32_t widen_half(uint32_t bits)
{
    if ((bits & 0x7c00) == 0x7c00)
        return bits >> 15 << 31 | F32_INFINITY | (bits & 0x3ff) << 13;
    return f32_bits((float)cushim_float_value(bits, FLOAT_F16));
}

texel cushim_ptx_texel_value(const struct ptx_texture *texture, texel stored)
{
    const ptx_texel_format *format = &texture->format;
    if (!format->is_fraction && (format->kind != CHANNEL_FLOAT || format->bytes == 4))
        return stored;
    for (unsigned i = 0; i < format->count; i++) {
        uint32_t *channel = &stored.channels[i];
        if (format->kind == CHANNEL_FLOAT) {
            *channel = widen_half(*channel);
        } else if (is_srgb_channel(texture, i)) {
            *channel = widen_half(cushim_ptx_srgb_values[*channel]);
        } else {
            float value = (float)(int32_t)*channel / (float)((1 << magnitude_bits(format)) - 1);
            *channel = f32_bits(value < -1 ? -1 : value);
        }
    }
    return stored;
}

/* The value is cut off four bits below the channel's last, and then a tie rounds towards zero. */
static uint32_t encode_fraction(const ptx_texel_format *format, float value)
{
    if (isnan(value) || (value < 0 && format->kind == CHANNEL_UNSIGNED))
        return 0;
    int bits = magnitude_bits(format), kept = bits + 4;
    uint64_t fixed = (uint64_t)ldexpf(fminf(fabsf(value), 1), kept);
    uint32_t magnitude = (uint32_t)((fixed * ((1u << bits) - 1) + (1u << (kept - 1)) - 1) >> kept);
    return value < 0 ? -magnitude : magnitude;
}

static uint32_t encode_half(uint32_t bits)
{
    if (isnan(f32_value(bits)))
        return bits >> 31 << 15 | 0x7e00 | (bits >> 13 & 0x3ff);
    return (uint32_t)cushim_float_round(f32_value(bits), FLOAT_F16 | ROUND_TO_ZERO);
}

uint32_t cushim_ptx_encode_channel(const ptx_texel_format *format, uint32_t value)
{
    if (format->bytes == 4)
        return value;
    if (format->is_fraction)
        return encode_fraction(format, f32_value(value));
    if (format->kind == CHANNEL_FLOAT)
        return encode_half(value);
    uint32_t largest = (1u << magnitude_bits(format)) - 1;
    if (format->kind == CHANNEL_SIGNED && (int32_t)value < 0)
        return value < ~largest ? ~largest : value;
    return value > largest ? largest : value;
}

static uint32_t encode_srgb(float value)
{
    double linear = value > 1 ? 1 : value > 0 ? value : 0;
    return (uint32_t)lround(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

texel cushim_ptx_border_texel(const struct ptx_texture *texture)
{
    const ptx_texel_format *format = &texture->format;
    unsigned char bytes[sizeof(texel)] = {0};
    for (unsigned i = 0; i < format->count; i++) {
        uint32_t bits = texture->sampler.border[i];
        /* An integer keeps its low bits. */
        if (is_srgb_channel(texture, i))
            bits = encode_srgb(f32_value(bits));
        else if (format->is_fraction || format->kind == CHANNEL_FLOAT)
            bits = cushim_ptx_encode_channel(format, bits);
        memcpy(bytes + (size_t)i * format->bytes, &bits, format->bytes);
    }
    return cushim_ptx_read_texel(format, bytes);
}
