/*
 * A decoder for Zstandard (RFC 8878), in which nvcc 13 stores a fatbin's PTX by default.
 * It takes no dictionary and does not verify checksums: nvcc uses neither.
 */
#ifndef CUSHIM_IMAGE_ZSTD_H
#define CUSHIM_IMAGE_ZSTD_H

#include "image/internal.h"

enum {
    FSE_MAX_LOG = 9,
    FSE_MAX_SYMBOLS = 64,
    HUFFMAN_MAX_LOG = 11
};

typedef struct {
    const unsigned char *data;
    size_t size;
} byte_span;

/** Entropy-coded data is read from its end. Past its start, the position goes negative and the bits are zeros. */
typedef struct {
    byte_span bytes;
    int64_t position;
} bit_reader;

typedef struct {
    bool ready;
    unsigned log;
    struct {
        uint8_t symbol, bits;
        uint16_t base;
    } states[1 << FSE_MAX_LOG];
} fse_table;

typedef struct {
    unsigned log; /**< 0 until a table has been read */
    struct {
        uint8_t symbol, bits;
    } codes[1 << HUFFMAN_MAX_LOG];
} huffman_table;

/** Decompresses one frame. CUSHIM_CODE_DAMAGED unless it gives exactly @p out_size bytes. */
cushim_code_fault cushim_zstd_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size);

/* ---- zstd_entropy.c. Those that take a span by pointer move it past what they read. ---- */

bool cushim_bits_begin(bit_reader *reader, byte_span bytes);
uint32_t cushim_bits_take(bit_reader *reader, unsigned count);

/** @p counts must add up to 2 to the @p log, where -1 stands for a rare symbol and counts as 1. */
void cushim_fse_build(fse_table *table, const int16_t *counts, unsigned symbol_count, unsigned log);
bool cushim_fse_read(fse_table *table, byte_span *in, unsigned max_symbols, unsigned max_log);

bool cushim_huffman_read(huffman_table *table, byte_span *in);
bool cushim_huffman_decode(const huffman_table *table, byte_span in, unsigned char *out, size_t count);

static inline bool take_span(byte_span *in, size_t size, byte_span *taken)
{
    if (size > in->size)
        return false;
    *taken = (byte_span){in->data, size};
    *in = (byte_span){in->data + size, in->size - size};
    return true;
}

/** A little-endian number of up to 8 bytes. */
static inline bool take_number(byte_span *in, size_t size, uint64_t *value)
{
    byte_span bytes;
    if (!take_span(in, size, &bytes))
        return false;
    for (*value = 0; size > 0; size--)
        *value = *value << 8 | bytes.data[size - 1];
    return true;
}

static inline unsigned fse_next_state(const fse_table *table, unsigned state, bit_reader *reader)
{
    return table->states[state].base + cushim_bits_take(reader, table->states[state].bits);
}

#endif
