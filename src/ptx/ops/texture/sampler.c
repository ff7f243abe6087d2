#include "ptx/ops/texture/sampler.h"

#include <float.h>
#include <math.h>

#include "ptx/ops/texture/cube.h"
#include "ptx/ops/texture/filter.h"
#include "ptx/ops/texture/level.h"

enum {
    IN_BORDER = -1
};

/* The two texels around a coordinate, and how many 256ths it lies past the first. */
typedef struct {
    int64_t texels[2];
    unsigned fraction;
} span;

texel cushim_ptx_fetch_texel(const object_in_use *object, const ptx_texture_level *level, const int64_t place[3])
{
    const struct ptx_texture *texture = &object->texture;
    unsigned size = texel_bytes(&texture->format);
    uint64_t address = row_address(level, place[1], place[2]) + (uint64_t)place[0] * size;
    const unsigned char *bytes = texture->storage == STORAGE_ARRAY
                                     ? (const unsigned char *)(uintptr_t)address
                                     : cushim_ptx_reach(object->rows, object->instruction, object->lane, SPACE_GLOBAL,
                                                        address, size, ACCESS_READ);
    return cushim_ptx_read_texel(&texture->format, bytes);
}

static int64_t round_down(double value)
{
    int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

/* How many bits of a normalised coordinate's fraction the GPU keeps. */
static int normalized_bits(int axis, int64_t size)
{
    return size <= (axis == 2 ? 2049 : 8192) ? 21 : size <= 65536 ? 22 : 23;
}

/* In 512ths of a texel, rounded down. */
static int64_t fixed_position(const struct ptx_texture *texture, int axis, int64_t size, double coordinate)
{
    /* Beyond this, a float is an even number, and far outside any texture. */
    const double far = 0x1p24;
    if (!(fabs(coordinate) >= FLT_MIN))
        return 0;
    coordinate = coordinate > far ? far : coordinate < -far ? -far : coordinate;
    if (!texture->sampler.normalized)
        return round_down(coordinate * 512);
    int bits = normalized_bits(axis, size);
    int64_t fixed = round_down(coordinate * (1 << bits)), fraction = fixed & ((1 << bits) - 1);
    return (fixed >> bits) * size * 512 + (fraction * size >> (bits - 9));
}

static int64_t apply_edge(ptx_edge edge, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;
    if (edge == EDGE_BORDER)
        return IN_BORDER;
    if (edge == EDGE_CLAMP)
        return index < 0 ? 0 : size - 1;
    int64_t period = edge == EDGE_WRAP ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

static int64_t nearest_texel(const struct ptx_texture *texture, const ptx_texture_level *level,
                             const sample_point *point, int axis)
{
    int64_t size = level->size[axis], position = fixed_position(texture, axis, size, point->coordinates[axis]);
    return apply_edge(texture->sampler.seamless ? EDGE_CLAMP : texture->sampler.edges[axis],
                      (position >> 9) + point->offsets[axis], size);
}

static span span_at(const struct ptx_texture *texture, const ptx_texture_level *level, const sample_point *point,
                    int axis)
{
    ptx_edge edge = texture->sampler.edges[axis];
    int64_t size = level->size[axis];
    int64_t position = ((fixed_position(texture, axis, size, point->coordinates[axis]) + 1) >> 1) - 128;
    int64_t first = (position >> 8) + point->offsets[axis];
    span around = {{first, first + 1}, (unsigned)(position & 255)};
    if (texture->sampler.seamless)
        return around;
    if (edge == EDGE_CLAMP && (first < 0 || first >= size - 1))
        around.fraction = 0;
    for (int i = 0; i < 2; i++)
        around.texels[i] = apply_edge(edge, first + i, size);
    return around;
}

static int64_t slice_of(const struct ptx_texture *texture, const sample_point *point)
{
    uint32_t faces = texture->is_cube ? CUBE_FACES : 1, last = texture->levels[0].size[2] / faces - 1;
    return (int64_t)(point->layer < last ? point->layer : last) * faces + point->face;
}

static texel texel_or_border(const object_in_use *object, const ptx_texture_level *level, const int64_t place[3])
{
    return (place[0] | place[1] | place[2]) < 0 ? object->border : cushim_ptx_fetch_texel(object, level, place);
}

/* At a corner of the cube there are only three texels, so they share the weight of the fourth. */
static void fetch_across_faces(const object_in_use *object, const ptx_texture_level *level, const span spans[2],
                               int64_t slice, texel_quad *quad)
{
    int64_t size = level->size[0], face = slice % CUBE_FACES;
    int missing = -1;
    for (int i = 0; i < 4; i++) {
        int64_t place[3] = {spans[0].texels[i % 2], spans[1].texels[i / 2], slice};
        int outside = (place[0] < 0 || place[0] >= size) + (place[1] < 0 || place[1] >= size);
        if (outside == 1)
            place[2] += cushim_ptx_cross_cube_edge((unsigned)face, size, place) - face;
        if (outside == 2)
            missing = i;
        quad->texels[i] = outside == 2 ? (texel){{0}} : cushim_ptx_fetch_texel(object, level, place);
    }
    if (missing < 0 || !(quad->used >> missing & 1))
        return;
    unsigned third = (quad->weights[missing] + 1) / 3;
    quad->weights[missing ^ 1] += third;
    quad->weights[missing ^ 2] += third;
    quad->weights[missing ^ 3] += quad->weights[missing] - 2 * third;
    quad->weights[missing] = 0;
    quad->used = 15 ^ 1u << missing;
}

/* The quad has its weights already. */
static void fetch_quad(const object_in_use *object, const ptx_texture_level *level, const span spans[2], int64_t slice,
                       texel_quad *quad)
{
    if (object->texture.sampler.seamless) {
        fetch_across_faces(object, level, spans, slice, quad);
        return;
    }
    for (int i = 0; i < 4; i++) {
        int64_t place[3] = {spans[0].texels[i % 2], spans[1].texels[i / 2], slice};
        quad->texels[i] = quad->used >> i & 1 ? texel_or_border(object, level, place) : (texel){{0}};
    }
}

static texel fetch_nearest(const object_in_use *object, const ptx_texture_level *level, const sample_point *point)
{
    const struct ptx_texture *texture = &object->texture;
    int64_t place[3] = {nearest_texel(texture, level, point, 0), nearest_texel(texture, level, point, 1),
                        texture->dimensions == 3 ? nearest_texel(texture, level, point, 2) : slice_of(texture, point)};
    return texel_or_border(object, level, place);
}

/* Gives how many quads the level adds. */
static unsigned sample_level(const object_in_use *object, const ptx_texture_level *level, const sample_point *point,
                             unsigned weight, texel_quad *quads)
{
    const struct ptx_texture *texture = &object->texture;
    if (!texture->sampler.linear) {
        *quads = (texel_quad){.texels = {fetch_nearest(object, level, point)}, .weights = {weight}, .used = 1};
        return 1;
    }
    /* A plain 1D texture is one row of a 2D one, read at y = 0. So a border above it takes half of the weight. */
    span spans[3] = {span_at(texture, level, point, 0), {{0}, 0}, {{slice_of(texture, point)}, 0}};
    if (texture->dimensions > 1 || !texture->is_layered)
        spans[1] = span_at(texture, level, point, 1);
    if (texture->dimensions == 3)
        spans[2] = span_at(texture, level, point, 2);
    unsigned front = share(weight, WHOLE_WEIGHT - spans[2].fraction), count = spans[2].fraction ? 2 : 1;
    for (unsigned i = 0; i < count; i++) {
        cushim_ptx_weigh_quad(&quads[i], spans[0].fraction, spans[1].fraction, i ? weight - front : front);
        fetch_quad(object, level, spans, spans[2].texels[i], &quads[i]);
    }
    return count;
}

texel cushim_ptx_sample(const object_in_use *object, const sample_point *point, int32_t level)
{
    const struct ptx_texture *texture = &object->texture;
    unsigned chosen = texture->level_count > 1 ? cushim_ptx_limit_level(texture, level) : 0;
    if (!texture->sampler.linear_between_levels)
        chosen = (chosen + 128) & ~255u;
    const ptx_texture_level *finer = &texture->levels[chosen / 256];
    if (!texture->sampler.linear && !texture->sampler.linear_between_levels)
        return cushim_ptx_texel_value(texture, fetch_nearest(object, finer, point));
    texel_quad quads[MAX_QUADS];
    unsigned count = sample_level(object, finer, point, WHOLE_WEIGHT - chosen % 256, quads);
    if (chosen % 256)
        count += sample_level(object, finer + 1, point, chosen % 256, quads + count);
    return cushim_ptx_blend_texels(texture, quads, count);
}

texel cushim_ptx_sample_corners(const object_in_use *object, const sample_point *point, unsigned channel)
{
    static const int order[4] = {2, 3, 1, 0};
    const struct ptx_texture *texture = &object->texture;
    span spans[2] = {span_at(texture, texture->levels, point, 0), span_at(texture, texture->levels, point, 1)};
    texel result;
    /* Each passes through the filter, which shows in NaNs, subnormals and signed bytes. */
    for (int i = 0; i < 4; i++) {
        texel_quad quad = {.used = 1u << order[i]};
        quad.weights[order[i]] = WHOLE_WEIGHT;
        fetch_quad(object, texture->levels, spans, slice_of(texture, point), &quad);
        result.channels[i] = cushim_ptx_blend_texels(texture, &quad, 1).channels[channel];
    }
    return result;
}
