/* Little-endian loads that need no alignment, and arithmetic on sizes that come from an image. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/round_up.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint16_t load16(const unsigned char *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t load32(const unsigned char *at)
{
    return load16(at) | (uint32_t)load16(at + 2) << 16;
}

static inline uint64_t load64(const unsigned char *at)
{
    return load32(at) | (uint64_t)load32(at + 4) << 32;
}

static inline bool lies_within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t max64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* @p prefix must not be empty. The first byte usually decides, which saves two calls where this is not inlined. */
static inline bool has_prefix(const void *data, size_t size, const char *prefix)
{
    return size > 0 && *(const char *)data == *prefix && size >= strlen(prefix) &&
           memcmp(data, prefix, strlen(prefix)) == 0;
}
