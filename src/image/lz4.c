/* The LZ4 block format: runs of literal bytes, each but the last followed by a copy of earlier output. */
#include "image/bytes.h"
#include "image/fatbin.h"

enum {
    LENGTH_CONTINUES = 15,
    SHORTEST_COPY = 4
};

static bool extend_length(const unsigned char **in, const unsigned char *end, uint64_t *length)
{
    if (*length != LENGTH_CONTINUES)
        return true;
    while (*in < end) {
        unsigned char more = *(*in)++;
        *length += more;
        if (more != UINT8_MAX)
            return true;
    }
    return false;
}

/* Copies a byte at a time: where @p distance is less than @p length, the new bytes must be copied again. */
static void repeat_bytes(unsigned char *to, size_t distance, size_t length)
{
    for (const unsigned char *from = to - distance; length > 0; length--)
        *to++ = *from++;
}

static bool decode_block(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size)
{
    const unsigned char *end = in + in_size;
    size_t written = 0;
    while (in < end) {
        uint64_t literals = *in >> 4, copied = *in & 0xf;
        in++;
        if (!extend_length(&in, end, &literals) || literals > (size_t)(end - in) || literals > out_size - written)
            return false;
        memcpy(out + written, in, (size_t)literals);
        in += literals;
        written += (size_t)literals;
        if (end - in < 2)
            return in == end && written == out_size;

        size_t distance = load16(in);
        in += 2;
        if (!extend_length(&in, end, &copied) || distance == 0 || distance > written ||
            copied + SHORTEST_COPY > out_size - written)
            return false;
        repeat_bytes(out + written, distance, (size_t)copied + SHORTEST_COPY);
        written += (size_t)copied + SHORTEST_COPY;
    }
    return false;
}

cushim_code_fault cushim_lz4_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size)
{
    return decode_block(in, in_size, out, out_size) ? CUSHIM_CODE_OK : CUSHIM_CODE_DAMAGED;
}
