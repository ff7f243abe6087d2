#include "ptx/ops/texture/filter.h"

#include <math.h>

#include "ptx/ops/float/formats.h"

void cushim_ptx_weigh_quad(texel_quad *quad, unsigned x, unsigned y, unsigned weight)
{
    unsigned right = share(weight, x), left = weight - right;
    quad->weights[0] = share(left, WHOLE_WEIGHT - y);
    quad->weights[3] = share(right, y);
    quad->weights[1] = right - quad->weights[3];
    quad->weights[2] = left - quad->weights[0];
    quad->used = (x ? 15 : 5) & (y ? 15 : 3);
}

/* A fraction comes out with 16 bits, whatever the texels have. */
static uint32_t blend_integers(const ptx_texel_format *format, const texel_quad *quads, unsigned count,
                               unsigned channel)
{
    bool is_signed = format->kind == CHANNEL_SIGNED;
    int64_t sum = 0;
    for (const texel_quad *quad = quads; quad < quads + count; quad++)
        for (int i = 0; i < 4; i++) {
            uint32_t bits = quad->texels[i].channels[channel];
            sum += quad->weights[i] * (is_signed ? (int64_t)(int32_t)bits : (int64_t)bits);
        }
    if (!format->is_fraction)
        return (uint32_t)((sum + (format->bytes == 4 ? 0 : 128)) >> 8);
    if (format->bytes == 2)
        sum = (sum + 128) >> 8;
    else
        sum += is_signed ? ((sum >> 4) + (sum >> 12) + 4) >> 3 : (sum + 128) >> 8;
    return f32_bits((float)(sum < -32767 ? -32767 : sum) / (is_signed ? 32767.0F : 65535.0F));
}

typedef struct {
    float_mode format;
    int kept_bits; /* below a quad's largest exponent */
    int lowest_exponent;
    uint32_t nan;
    bool is_srgb;
} float_filter;

static const float_filter singles = {FLOAT_F32 | FLOAT_FTZ, 27, -126, F32_NAN, false};
static const float_filter halves = {FLOAT_F16, 14, -14, 0x7fffe000, false};
static const float_filter srgb_codes = {FLOAT_F16, 7, -14, 0, true};

static double value_of(const float_filter *filter, uint32_t bits)
{
    return cushim_float_value(filter->is_srgb ? cushim_ptx_srgb_values[bits] : bits, filter->format);
}

static double power_of_two(int exponent)
{
    return f64_value((uint64_t)(exponent + 1023) << 52);
}

/* Each texel is cut off at a fixed distance below the largest one. Eight sRGB codes share one exponent. */
static double sum_quad(const float_filter *filter, const texel_quad *quad, unsigned channel, int *largest)
{
    double values[4], sum = -0.0;
    int top = filter->lowest_exponent;
    for (int i = 0; i < 4; i++) {
        uint32_t bits = quad->texels[i].channels[channel];
        values[i] = quad->used >> i & 1 ? value_of(filter, bits) : -0.0;
        /* The sum is -0 only if every texel is. */
        if (!quad->weights[i] && isnormal(values[i]))
            values[i] = 0;
        int exponent = (int)(f64_bits(filter->is_srgb ? value_of(filter, bits | 7) : values[i]) >> 52 & 0x7ff) - 1023;
        if (quad->weights[i] && isfinite(values[i]) && exponent > top)
            top = exponent;
    }
    for (int i = 0; i < 4; i++)
        sum += isfinite(values[i]) ? trunc(values[i] * power_of_two(filter->kept_bits - top)) * quad->weights[i]
                                   : values[i];
    *largest = top > *largest ? top : *largest;
    return sum * power_of_two(top - filter->kept_bits) / WHOLE_WEIGHT;
}

static uint32_t blend_floats(const float_filter *filter, const texel_quad *quads, unsigned count, unsigned channel)
{
    double sums[MAX_QUADS], total = -0.0;
    int largest = filter->lowest_exponent;
    for (unsigned i = 0; i < count; i++)
        sums[i] = sum_quad(filter, &quads[i], channel, &largest);
    /* The quads are added in fixed point, at an exponent that is a multiple of 4. */
    int unit = ((largest + 3) & ~3) - filter->kept_bits - 11;
    for (unsigned i = 0; i < count; i++)
        total += floor(sums[i] * power_of_two(-unit));
    if (isnan(total))
        return filter->nan;
    uint64_t rounded = cushim_float_round(total * power_of_two(unit), filter->format | ROUND_TIES_AWAY);
    return f32_bits((float)cushim_float_value(rounded, filter->format));
}

texel cushim_ptx_blend_texels(const struct ptx_texture *texture, const texel_quad *quads, unsigned count)
{
    const ptx_texel_format *format = &texture->format;
    texel result = {{0}};
    for (unsigned i = 0; i < format->count; i++) {
        if (format->kind == CHANNEL_FLOAT)
            result.channels[i] = blend_floats(format->bytes == 4 ? &singles : &halves, quads, count, i);
        else if (is_srgb_channel(texture, i))
            result.channels[i] = blend_floats(&srgb_codes, quads, count, i);
        else
            result.channels[i] = blend_integers(format, quads, count, i);
    }
    return result;
}
