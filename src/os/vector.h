/*
 * Testing 16 bytes at once, with the vector types of gcc and clang.
 *
 * Fill a vector with memcpy. A test gives marks: a vector with 0xff for each byte that passes, and 0 for the others.
 */
#pragma once

#include "os/compiler.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cushim_vector_first takes a word's low byte as its first");

typedef unsigned char cushim_vector CUSHIM_VECTOR(16);
typedef signed char cushim_signed_vector CUSHIM_VECTOR(16);
typedef uint64_t cushim_word_vector CUSHIM_VECTOR(16);

static inline cushim_vector cushim_vector_equal(cushim_vector bytes, unsigned char value)
{
    return (cushim_vector)(bytes == value);
}

/* Marks the bytes that are below @p first or above @p last. */
static inline cushim_vector cushim_vector_outside(cushim_vector bytes, unsigned char first, unsigned char last)
{
    /* Moving the range so that it ends at the largest signed byte leaves one comparison to make. */
    unsigned char shift = (unsigned char)(INT8_MAX - last);
    return (cushim_vector)((cushim_signed_vector)(bytes + shift) < (signed char)(first + shift));
}

static inline cushim_vector cushim_vector_or(cushim_vector a, cushim_vector b)
{
    return a | b;
}

static inline cushim_vector cushim_vector_and_not(cushim_vector a, cushim_vector b)
{
    return a & ~b;
}

static inline bool cushim_vector_any(cushim_vector marks)
{
    cushim_word_vector words = (cushim_word_vector)marks;
    return (words[0] | words[1]) != 0;
}

/* The index of the first marked byte. There must be one. */
static inline int cushim_vector_first(cushim_vector marks)
{
    cushim_word_vector words = (cushim_word_vector)marks;
    return (words[0] ? cushim_trailing_zeros(words[0]) : 64 + cushim_trailing_zeros(words[1])) / 8;
}
