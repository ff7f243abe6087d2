/* Arithmetic on sizes. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/round_up.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Whether @p size bytes from @p offset lie within @p limit. It cannot overflow. */
static inline bool fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline bool is_zero(const void *bytes, size_t size)
{
    const unsigned char *first = bytes;
    return !first[0] && memcmp(first, first + 1, size - 1) == 0;
}
#define ALL_ZERO(array) is_zero(array, sizeof(array))
