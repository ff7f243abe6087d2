/* Zstandard's frames and blocks (RFC 8878, 3.1.1). A block is literal bytes, and sequences that say where they go. */
#include "image/zstd.h"

#include <stdlib.h>

#define FRAME_MAGIC 0xfd2fb528u

enum {
    MAX_BLOCK_SIZE = 128 * 1024
};

/* The ways that a block or its literals are stored. */
enum {
    STORED_RAW,
    STORED_RUN,
    STORED_COMPRESSED,
    STORED_WITH_LAST_TABLE
};

/* Where a block's tables come from. */
enum {
    TABLE_PREDEFINED,
    TABLE_ONE_SYMBOL,
    TABLE_STORED,
    TABLE_AS_BEFORE
};

/* The three numbers of a sequence, in the order of their tables. */
enum {
    LITERAL_LENGTH,
    OFFSET,
    MATCH_LENGTH,
    FIELD_COUNT
};

static const struct {
    unsigned max_symbols, max_log;
    unsigned predefined_symbols, predefined_log;
    int16_t predefined[FSE_MAX_SYMBOLS];
} fields[FIELD_COUNT] = {
    {36, 9, 36, 6, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                    2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
    {32, 8, 29, 5, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
    {53, 9, 53, 6, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}},
};

/* How many bits follow each length code. A code's range starts where the one before it ends. */
static const uint8_t literal_length_bits[36] = {[16] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                                7,        8, 9, 10, 11, 12, 13, 14, 15, 16};
static const uint8_t match_length_bits[53] = {[32] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                              7,        8, 9, 10, 11, 12, 13, 14, 15, 16};

typedef struct {
    unsigned char *out;
    size_t written, out_size;
    uint32_t literal_length_bases[COUNT_OF(literal_length_bits)], match_length_bases[COUNT_OF(match_length_bits)];

    /* These carry over from block to block. */
    uint32_t recent_offsets[3];
    fse_table tables[FIELD_COUNT];
    huffman_table huffman;

    byte_span literals; /* those of this block that are still to be written */
    unsigned char literal_buffer[MAX_BLOCK_SIZE];
} zstd_decoder;

static bool decode_four_streams(zstd_decoder *decoder, byte_span in, size_t count)
{
    byte_span sizes, stream;
    size_t share = (count + 3) / 4;
    if (!take_span(&in, 6, &sizes) || 3 * share > count)
        return false;
    for (size_t i = 0; i < 3; i++) {
        if (!take_span(&in, load16(sizes.data + 2 * i), &stream) ||
            !cushim_huffman_decode(&decoder->huffman, stream, decoder->literal_buffer + i * share, share))
            return false;
    }
    return cushim_huffman_decode(&decoder->huffman, in, decoder->literal_buffer + 3 * share, count - 3 * share);
}

static bool read_plain_literals(zstd_decoder *decoder, byte_span *in, unsigned storage, unsigned format)
{
    uint64_t header, byte;
    if (!take_number(in, format % 2 ? 2 + format / 2 : 1, &header))
        return false;
    size_t count = (size_t)(header >> (format % 2 ? 4 : 3));
    if (storage == STORED_RAW)
        return take_span(in, count, &decoder->literals);
    if (count > MAX_BLOCK_SIZE || !take_number(in, 1, &byte))
        return false;
    decoder->literals = (byte_span){memset(decoder->literal_buffer, (int)byte, count), count};
    return true;
}

static bool read_literals(zstd_decoder *decoder, byte_span *in)
{
    if (in->size == 0)
        return false;
    unsigned storage = in->data[0] & 3, format = in->data[0] >> 2 & 3;
    if (storage == STORED_RAW || storage == STORED_RUN)
        return read_plain_literals(decoder, in, storage, format);

    unsigned width = format < 2 ? 10 : 6 + 4 * format;
    uint64_t header;
    byte_span packed;
    if (!take_number(in, (4 + 2 * width) / 8, &header) || !take_span(in, (size_t)(header >> (4 + width)), &packed))
        return false;
    size_t count = (size_t)(header >> 4) & ((1u << width) - 1);
    if (count > MAX_BLOCK_SIZE || (storage == STORED_COMPRESSED && !cushim_huffman_read(&decoder->huffman, &packed)))
        return false;
    decoder->literals = (byte_span){decoder->literal_buffer, count};
    return format == 0 ? cushim_huffman_decode(&decoder->huffman, packed, decoder->literal_buffer, count)
                       : decode_four_streams(decoder, packed, count);
}

static bool read_sequence_count(byte_span *in, uint64_t *count)
{
    uint64_t first, rest = 0;
    if (!take_number(in, 1, &first) || !take_number(in, first < 128 ? 0 : first < 255 ? 1 : 2, &rest))
        return false;
    *count = first < 128 ? first : first < 255 ? (first - 128) * 256 + rest : 0x7f00 + rest;
    return true;
}

static bool read_table(fse_table *table, byte_span *in, size_t field, unsigned source)
{
    uint64_t symbol;
    switch (source) {
    case TABLE_PREDEFINED:
        cushim_fse_build(table, fields[field].predefined, fields[field].predefined_symbols,
                         fields[field].predefined_log);
        return true;
    case TABLE_ONE_SYMBOL:
        if (!take_number(in, 1, &symbol) || symbol >= fields[field].max_symbols)
            return false;
        *table = (fse_table){.ready = true, .states[0].symbol = (uint8_t)symbol};
        return true;
    case TABLE_STORED:
        return cushim_fse_read(table, in, fields[field].max_symbols, fields[field].max_log);
    default:
        return table->ready;
    }
}

/* Codes 1 to 3 stand for recent offsets, shifted by one where the sequence has no literals. */
static uint32_t resolve_offset(uint32_t recent[3], uint32_t code, bool has_literals)
{
    uint32_t index = code > 3 ? 3 : code - has_literals;
    uint32_t offset = code > 3 ? code - 3 : index == 3 ? recent[0] - 1 : recent[index];
    if (index >= 2)
        recent[2] = recent[1];
    if (index >= 1)
        recent[1] = recent[0];
    recent[0] = offset;
    return offset;
}

static bool write_bytes(zstd_decoder *decoder, byte_span *from, size_t count)
{
    byte_span bytes;
    if (count > decoder->out_size - decoder->written || !take_span(from, count, &bytes))
        return false;
    memcpy(decoder->out + decoder->written, bytes.data, count);
    decoder->written += count;
    return true;
}

static bool write_match(zstd_decoder *decoder, size_t offset, size_t length)
{
    if (offset == 0 || offset > decoder->written || length > decoder->out_size - decoder->written)
        return false;
    repeat_bytes(decoder->out + decoder->written, offset, length);
    decoder->written += length;
    return true;
}

static bool run_sequence(zstd_decoder *decoder, const unsigned states[FIELD_COUNT], bit_reader *reader)
{
    unsigned code = decoder->tables[OFFSET].states[states[OFFSET]].symbol;
    uint32_t offset = (UINT32_C(1) << code) + cushim_bits_take(reader, code);
    code = decoder->tables[MATCH_LENGTH].states[states[MATCH_LENGTH]].symbol;
    uint32_t length = decoder->match_length_bases[code] + cushim_bits_take(reader, match_length_bits[code]);
    code = decoder->tables[LITERAL_LENGTH].states[states[LITERAL_LENGTH]].symbol;
    uint32_t literals = decoder->literal_length_bases[code] + cushim_bits_take(reader, literal_length_bits[code]);
    return write_bytes(decoder, &decoder->literals, literals) &&
           write_match(decoder, resolve_offset(decoder->recent_offsets, offset, literals > 0), length);
}

static bool run_sequences(zstd_decoder *decoder, byte_span in, uint64_t count)
{
    static const size_t update_order[FIELD_COUNT] = {LITERAL_LENGTH, MATCH_LENGTH, OFFSET};
    uint64_t sources;
    if (!take_number(&in, 1, &sources))
        return false;
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        if (!read_table(&decoder->tables[field], &in, field, (unsigned)(sources >> (6 - 2 * field)) & 3))
            return false;
    }
    bit_reader reader;
    if (!cushim_bits_begin(&reader, in))
        return false;
    unsigned states[FIELD_COUNT];
    for (size_t field = 0; field < FIELD_COUNT; field++)
        states[field] = cushim_bits_take(&reader, decoder->tables[field].log);

    while (run_sequence(decoder, states, &reader)) {
        if (--count == 0)
            return reader.position == 0;
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            size_t field = update_order[i];
            states[field] = fse_next_state(&decoder->tables[field], states[field], &reader);
        }
    }
    return false;
}

static bool decode_block(zstd_decoder *decoder, byte_span *in, unsigned storage, size_t size)
{
    if (storage == STORED_RAW)
        return write_bytes(decoder, in, size);
    if (storage == STORED_RUN)
        return size > 0 && write_bytes(decoder, in, 1) && write_match(decoder, 1, size - 1);
    byte_span block;
    uint64_t count;
    return storage == STORED_COMPRESSED && take_span(in, size, &block) && read_literals(decoder, &block) &&
           read_sequence_count(&block, &count) && (count == 0 || run_sequences(decoder, block, count)) &&
           write_bytes(decoder, &decoder->literals, decoder->literals.size);
}

static bool decode_frame(zstd_decoder *decoder, byte_span in)
{
    uint64_t magic, flags, dictionary, ignored;
    if (!take_number(&in, 4, &magic) || magic != FRAME_MAGIC || !take_number(&in, 1, &flags))
        return false;
    /* The whole output is at hand and its size is known, so the window's size and the content's do not matter. */
    bool has_window = !(flags & 0x20);
    size_t content_size_bytes = flags >> 6 ? 1u << (flags >> 6) : !has_window;
    if (!take_number(&in, has_window, &ignored) || !take_number(&in, (1u << (flags & 3)) / 2, &dictionary) ||
        dictionary != 0 || !take_number(&in, content_size_bytes, &ignored))
        return false;

    for (uint64_t header = 0; !(header & 1);) {
        if (!take_number(&in, 3, &header) || !decode_block(decoder, &in, header >> 1 & 3, (size_t)(header >> 3)))
            return false;
    }
    return decoder->written == decoder->out_size;
}

static void add_up_bases(uint32_t *bases, const uint8_t *bits, size_t count, uint32_t shortest)
{
    for (size_t code = 0; code < count; code++)
        bases[code] = code ? bases[code - 1] + (1u << bits[code - 1]) : shortest;
}

cushim_code_fault cushim_zstd_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size)
{
    zstd_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return CUSHIM_CODE_NO_MEMORY;
    decoder->out = out;
    decoder->out_size = out_size;
    memcpy(decoder->recent_offsets, (uint32_t[]){1, 4, 8}, sizeof decoder->recent_offsets);
    add_up_bases(decoder->literal_length_bases, literal_length_bits, COUNT_OF(literal_length_bits), 0);
    add_up_bases(decoder->match_length_bases, match_length_bits, COUNT_OF(match_length_bits), 3);
    bool decoded = decode_frame(decoder, (byte_span){in, in_size});
    free(decoder);
    return decoded ? CUSHIM_CODE_OK : CUSHIM_CODE_DAMAGED;
}
