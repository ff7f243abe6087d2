/* Zstandard's two entropy codes: finite state entropy (RFC 8878, 4.1) and Huffman (4.2). */
#include "image/zstd.h"

enum {
    FSE_MIN_LOG = 5,
    WEIGHTS_MAX_LOG = 6,
    MAX_STORED_WEIGHTS = 255,
    DIRECT_WEIGHTS = 128
};

static unsigned highest_bit(uint32_t value)
{
    return 31 - (unsigned)__builtin_clz(value);
}

/* Up to 31 bits. Those outside the span are zeros. */
static uint32_t bits_at(byte_span bytes, int64_t position, unsigned count)
{
    if (position + count <= 0)
        return 0;
    size_t first = position < 0 ? 0 : (size_t)(position / 8);
    uint64_t window = 0;
    if (first + 8 <= bytes.size) {
        window = load64(bytes.data + first);
    } else {
        for (size_t i = bytes.size; i > first; i--)
            window = window << 8 | bytes.data[i - 1];
    }
    window = position < 0 ? window << -position : window >> position % 8;
    return (uint32_t)window & ((UINT32_C(1) << count) - 1);
}

bool cushim_bits_begin(bit_reader *reader, byte_span bytes)
{
    /* The highest set bit marks where the data starts. */
    if (bytes.size == 0 || bytes.data[bytes.size - 1] == 0)
        return false;
    *reader = (bit_reader){bytes, 8 * (int64_t)(bytes.size - 1) + highest_bit(bytes.data[bytes.size - 1])};
    return true;
}

uint32_t cushim_bits_take(bit_reader *reader, unsigned count)
{
    reader->position -= count;
    return bits_at(reader->bytes, reader->position, count);
}

void cushim_fse_build(fse_table *table, const int16_t *counts, unsigned symbol_count, unsigned log)
{
    unsigned size = 1u << log, common_end = size;
    uint32_t next[FSE_MAX_SYMBOLS] = {0};
    for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
        next[symbol] = counts[symbol] < 0 ? 1 : (uint32_t)counts[symbol];
        if (counts[symbol] < 0)
            table->states[--common_end].symbol = (uint8_t)symbol;
    }
    for (unsigned symbol = 0, state = 0; symbol < symbol_count; symbol++) {
        for (int i = 0; i < counts[symbol]; i++) {
            table->states[state].symbol = (uint8_t)symbol;
            do
                state = (state + size / 2 + size / 8 + 3) % size;
            while (state >= common_end);
        }
    }
    for (unsigned state = 0; state < size; state++) {
        uint32_t rank = next[table->states[state].symbol]++;
        table->states[state].bits = (uint8_t)(log - highest_bit(rank));
        table->states[state].base = (uint16_t)((rank << table->states[state].bits) - size);
    }
    table->log = log;
    table->ready = true;
}

/* A number from 0 to @p most, read forwards. The small ones take a bit less. */
static uint32_t take_count(byte_span in, int64_t *position, uint32_t most)
{
    unsigned width = highest_bit(most) + 1;
    uint32_t half = 1u << (width - 1), short_codes = 2 * half - 1 - most;
    uint32_t value = bits_at(in, *position, width);
    if (value % half < short_codes) {
        *position += width - 1;
        return value % half;
    }
    *position += width;
    return value >= half ? value - short_codes : value;
}

bool cushim_fse_read(fse_table *table, byte_span *in, unsigned max_symbols, unsigned max_log)
{
    unsigned log = FSE_MIN_LOG + bits_at(*in, 0, 4), symbol = 0;
    if (log > max_log)
        return false;
    int16_t counts[FSE_MAX_SYMBOLS] = {0};
    int64_t position = 4;
    for (uint32_t left = 1u << log; left > 0;) {
        if (symbol >= max_symbols)
            return false;
        uint32_t value = take_count(*in, &position, left + 1);
        counts[symbol++] = (int16_t)((int)value - 1);
        left -= value ? value - 1 : 1;
        /* A count of zero is followed by how many more there are. */
        for (uint32_t zeros = 3; value == 1 && zeros == 3 && symbol < max_symbols; position += 2) {
            zeros = bits_at(*in, position, 2);
            symbol += zeros;
        }
    }
    cushim_fse_build(table, counts, symbol, log);
    return take_span(in, (size_t)((position + 7) / 8), &(byte_span){0});
}

/* Two states take turns, until one reads past the start. */
static bool decode_weights(byte_span in, uint8_t *weights, size_t *count)
{
    fse_table table = {0};
    bit_reader reader;
    if (!cushim_fse_read(&table, &in, HUFFMAN_MAX_LOG + 1, WEIGHTS_MAX_LOG) || !cushim_bits_begin(&reader, in))
        return false;
    unsigned states[2];
    states[0] = cushim_bits_take(&reader, table.log);
    states[1] = cushim_bits_take(&reader, table.log);
    for (size_t i = 0; i + 2 <= MAX_STORED_WEIGHTS; i++) {
        weights[i] = table.states[states[i % 2]].symbol;
        states[i % 2] = fse_next_state(&table, states[i % 2], &reader);
        if (reader.position < 0) {
            weights[i + 1] = table.states[states[1 - i % 2]].symbol;
            *count = i + 2;
            return true;
        }
    }
    return false;
}

static bool read_weights(byte_span *in, uint8_t *weights, size_t *count)
{
    uint64_t header;
    byte_span bytes;
    if (!take_number(in, 1, &header))
        return false;
    if (header < DIRECT_WEIGHTS)
        return take_span(in, (size_t)header, &bytes) && decode_weights(bytes, weights, count);
    *count = (size_t)header - DIRECT_WEIGHTS + 1;
    if (!take_span(in, (*count + 1) / 2, &bytes))
        return false;
    for (size_t i = 0; i < *count; i++)
        weights[i] = i % 2 ? bytes.data[i / 2] & 0xf : bytes.data[i / 2] >> 4;
    return true;
}

bool cushim_huffman_read(huffman_table *table, byte_span *in)
{
    uint8_t weights[MAX_STORED_WEIGHTS + 1] = {0};
    size_t count = 0;
    if (!read_weights(in, weights, &count))
        return false;
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (1u << weights[i]) / 2;
    if (total == 0 || total >= 1u << HUFFMAN_MAX_LOG)
        return false;

    /* The last weight is not stored: it is what fills the table. */
    table->log = highest_bit(total) + 1;
    uint32_t rest = (1u << table->log) - total;
    if (rest & (rest - 1))
        return false;
    weights[count++] = (uint8_t)(highest_bit(rest) + 1);

    size_t code = 0;
    for (unsigned weight = 1; weight <= table->log; weight++) {
        for (size_t symbol = 0; symbol < count; symbol++) {
            for (uint32_t i = 0; weights[symbol] == weight && i < 1u << (weight - 1); i++, code++) {
                table->codes[code].symbol = (uint8_t)symbol;
                table->codes[code].bits = (uint8_t)(table->log + 1 - weight);
            }
        }
    }
    return true;
}

bool cushim_huffman_decode(const huffman_table *table, byte_span in, unsigned char *out, size_t count)
{
    bit_reader reader;
    if (table->log == 0 || !cushim_bits_begin(&reader, in))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = bits_at(in, reader.position - table->log, table->log);
        out[i] = table->codes[code].symbol;
        reader.position -= table->codes[code].bits;
    }
    return reader.position == 0;
}
