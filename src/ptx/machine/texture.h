/* A texture or surface object, as the host describes it to the engine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TEXTURE_MAX_LEVELS = 18
};

typedef enum {
    CHANNEL_UNSIGNED,
    CHANNEL_SIGNED,
    CHANNEL_FLOAT
} ptx_channel_kind;

typedef struct {
    ptx_channel_kind kind;
    uint8_t bytes, count; /**< of one channel, and how many channels a texel has */
    bool is_fraction;     /**< an integer stands for a value from 0, or from -1, to 1 */
} ptx_texel_format;

typedef enum {
    STORAGE_ARRAY, /**< only textures and surfaces reach it, so ptx_host.find does not know it */
    STORAGE_LINEAR,
    STORAGE_PITCHED
} ptx_texture_storage;

/** In the driver's order. */
typedef enum {
    EDGE_WRAP,
    EDGE_CLAMP,
    EDGE_MIRROR,
    EDGE_BORDER
} ptx_edge;

typedef struct {
    uint64_t start, pitch;
    uint32_t size[3]; /**< in texels, each at least 1. The third also counts layers and a cube's faces. */
} ptx_texture_level;

/** What takes effect. For example, a mipmap's coordinates are normalised, whatever the user asked for. */
typedef struct {
    ptx_edge edges[3];
    bool normalized, linear, linear_between_levels, srgb, seamless;
    float level_bias, min_level, max_level;
    uint32_t border[4]; /**< the bits that the user gave */
} ptx_sampler;

struct ptx_texture {
    /** When ptx_host.find_texture fails, it sets only this: whether the object exists, but its array is destroyed. */
    bool lost_its_array;
    ptx_texture_storage storage;
    ptx_texel_format format;
    uint8_t dimensions; /**< layers and faces are not one */
    bool is_layered, is_cube;
    ptx_sampler sampler;
    unsigned level_count;
    ptx_texture_level levels[TEXTURE_MAX_LEVELS];
};
