#include "ptx/ops/texture/level.h"

#include <math.h>

#include "ptx/ops/float/formats.h"

enum {
    FAR_LEVEL = 1 << 16 /* beyond any that exists */
};

int32_t cushim_ptx_fixed_level(float level)
{
    return isnan(level) ? 0 : (int32_t)fminf(fmaxf(level * 256, -FAR_LEVEL), FAR_LEVEL);
}

/* An H100's table of 256 * log2(1 + i / 256). */
static const uint8_t logarithms[256] = {
    0,   2,   4,   5,   6,   8,   9,   11,  12,  13,  15,  16,  18,  19,  20,  22,  23,  24,  26,  27,  28,  30,
    31,  32,  34,  35,  36,  38,  39,  40,  42,  43,  44,  45,  47,  48,  49,  50,  52,  53,  54,  55,  57,  58,
    59,  60,  62,  63,  64,  65,  66,  68,  69,  70,  71,  72,  74,  75,  76,  77,  78,  79,  81,  82,  83,  84,
    85,  86,  88,  89,  90,  91,  92,  93,  94,  95,  97,  98,  99,  100, 101, 102, 103, 104, 105, 106, 107, 109,
    110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131,
    132, 133, 135, 136, 137, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152, 153,
    154, 155, 156, 157, 158, 159, 160, 161, 162, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172, 173, 173,
    174, 175, 176, 177, 178, 179, 180, 181, 181, 182, 183, 184, 185, 186, 187, 188, 188, 189, 190, 191, 192, 193,
    194, 195, 195, 196, 197, 198, 199, 200, 200, 201, 202, 203, 204, 205, 205, 206, 207, 208, 209, 210, 210, 211,
    212, 213, 214, 214, 215, 216, 217, 218, 218, 219, 220, 221, 222, 222, 223, 224, 225, 226, 226, 227, 228, 229,
    229, 230, 231, 232, 233, 233, 234, 235, 236, 236, 237, 238, 239, 239, 240, 241, 242, 242, 243, 244, 245, 245,
    246, 247, 248, 248, 249, 250, 251, 251, 252, 253, 253, 254, 255, 255};

/* The GPU works on gradients with nine bits of fraction. This is the value of the last, or 0 for no normal number. */
static float last_place(float value)
{
    return isnormal(value) ? f32_value(f32_bits(value) & F32_INFINITY) / 512 : 0;
}

static float coarse(float value)
{
    return f32_value(f32_bits(value) & ~0x3fffu);
}

static float in_texels(float step, uint32_t size)
{
    float unit = last_place(step) * last_place((float)size) * 512, scaled = coarse(step) * (float)size;
    return isnormal(unit) ? coarse(copysignf(ceilf(fabsf(scaled) / unit) * unit, step)) : scaled;
}

/* The GPU's square root of 2 is 11/8. */
static float times_root_two(float value)
{
    float unit = last_place(value);
    return isnormal(unit) ? value + roundf(value / unit * 0.375F) * unit : value;
}

/* An estimate, from magnitudes. */
static float length_of(const float sides[3])
{
    float longer = fmaxf(sides[0], sides[1]), shorter = fminf(sides[0], sides[1]);
    float middle = fmaxf(shorter, fminf(longer, sides[2]));
    return fmaxf(longer, sides[2]) + (times_root_two(middle) + fminf(shorter, sides[2])) / 4;
}

/* The longest of the two steps and their two diagonals decides. */
int32_t cushim_ptx_level_for_steps(const float across[3], const float down[3], const uint32_t size[3])
{
    float sides[4][3], longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        float a = in_texels(across[axis], size[axis]), b = in_texels(down[axis], size[axis]);
        sides[0][axis] = fabsf(a);
        sides[1][axis] = fabsf(b);
        sides[2][axis] = coarse(times_root_two(coarse(fabsf(a + b)))) / 2;
        sides[3][axis] = coarse(times_root_two(coarse(fabsf(a - b)))) / 2;
        for (int i = 0; i < 4; i++)
            sides[i][axis] = isnan(sides[i][axis]) ? INFINITY : sides[i][axis];
    }
    for (int i = 0; i < 4; i++)
        longest = fmaxf(longest, length_of(sides[i]));
    uint32_t bits = f32_bits(longest);
    return ((int32_t)(bits >> 23) - 127) * 256 + logarithms[bits >> 15 & 255];
}

unsigned cushim_ptx_limit_level(const struct ptx_texture *texture, int32_t level)
{
    const ptx_sampler *sampler = &texture->sampler;
    int32_t lowest = cushim_ptx_fixed_level(sampler->min_level), highest = cushim_ptx_fixed_level(sampler->max_level);
    int32_t last = (int32_t)(texture->level_count - 1) * 256;
    level += cushim_ptx_fixed_level(sampler->level_bias);
    level = level > highest ? highest : level;
    level = level < lowest ? lowest : level;
    return (unsigned)(level < 0 ? 0 : level > last ? last : level);
}
