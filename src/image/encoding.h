/* How a text is stored: as bytes or as UTF-16, with or without a byte-order mark. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t mark;  /**< bytes of byte-order mark */
    size_t width; /**< bytes a character: 2 for UTF-16 */
    bool big_endian;
} text_encoding;

text_encoding cushim_code_encoding(const unsigned char *data, size_t size);

static inline bool is_blank(unsigned char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

static inline bool is_text(unsigned char c)
{
    return c >= ' ' || is_blank(c);
}

/** The character at byte @p offset, or 0x80 for any outside ASCII. */
static inline unsigned char character_at(const unsigned char *data, size_t offset, const text_encoding *encoding)
{
    if (encoding->width == 2 && data[offset + !encoding->big_endian] != 0)
        return 0x80;
    return data[offset + encoding->big_endian];
}
