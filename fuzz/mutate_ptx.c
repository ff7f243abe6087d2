/* Changes PTX by whole words and lines. Changed bytes would seldom get past the parser to the engine. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed);

static const char numbers[] = "0 1 -1 2 3 4 7 8 15 16 31 32 33 63 64 65 255 1024 65535 65536 1000000 2147483647 "
                              "-2147483648 4294967295 4294967296 9223372036854775807 0x8000000000000000 0f7FC00000 "
                              "0fFF800000 0f00000001 0d7FF0000000000000 1.5 _ %tid.x %laneid %clock64 %envreg2";
static const char modifiers[] = ".b8 .b16 .b32 .b64 .b128 .s8 .s16 .s32 .s64 .u8 .u16 .u32 .u64 .f16 .f16x2 .bf16 .f32 "
                                ".f64 .pred .v2 .v4 .v8 .global .shared .shared::cluster .local .const .param .reg .rn "
                                ".rz .rzi .sat .ftz .cc .hi .wide .volatile .acquire .release .cta .sync .uni .x .x4";

typedef struct {
    const uint8_t *start;
    size_t size;
} piece;

static bool is_in_word(uint8_t c)
{
    return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static bool is_in_line(uint8_t c)
{
    return c != '\n';
}

static bool is_in_entry(uint8_t c)
{
    return c != ' ';
}

static piece any_piece(const void *data, size_t size, bool (*belongs)(uint8_t), unsigned *seed)
{
    const uint8_t *text = data;
    size_t start = (size_t)rand_r(seed) % size, end = start;
    while (start > 0 && belongs(text[start - 1]))
        start--;
    while (end < size && belongs(text[end]))
        end++;
    return (piece){text + start, end - start};
}

/* A word that starts with one of these characters, if a few tries find one. */
static piece any_word(const uint8_t *data, size_t size, const char *starts, unsigned *seed)
{
    piece word;
    int tries = 50;
    do
        word = any_piece(data, size, is_in_word, seed);
    while (!(word.size && strchr(starts, word.start[0])) && --tries);
    return word;
}

static piece any_modifier(const uint8_t *data, size_t size, unsigned *seed)
{
    piece word = any_word(data, size, ".abcdefilmnoprstvwx", seed), found = {word.start + word.size, 0};
    for (size_t end = word.size, at = end; at-- > 0;) {
        if (word.start[at] != '.')
            continue;
        if (rand_r(seed) % 2)
            return (piece){word.start + at, end - at};
        end = at;
    }
    return found;
}

static size_t replace(uint8_t *data, size_t size, size_t most, piece old, piece new)
{
    uint8_t copy[1024];
    size_t at = (size_t)(old.start - data);
    if (new.size > sizeof copy || size - old.size + new.size > most)
        return size;
    memcpy(copy, new.start, new.size);
    memmove(data + at + new.size, data + at + old.size, size - at - old.size);
    memcpy(data + at, copy, new.size);
    return size - old.size + new.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (size == 0)
        return LLVMFuzzerMutate(data, size, most);
    piece old, new = {data, 0};
    switch (rand_r(&seed) % 8) {
    case 0:
        return LLVMFuzzerMutate(data, size, most);
    case 1:
        old = any_piece(data, size, is_in_line, &seed);
        break;
    case 2:
        old = any_piece(data, size, is_in_line, &seed);
        new = any_piece(data, size, is_in_line, &seed);
        break;
    case 3:
        old = any_word(data, size, "%$_", &seed);
        new = any_word(data, size, "%$_", &seed);
        break;
    case 4:
    case 5:
        old = any_word(data, size, rand_r(&seed) % 2 ? "%" : "0123456789", &seed);
        new = any_piece(numbers, strlen(numbers), is_in_entry, &seed);
        break;
    case 6:
        old = any_modifier(data, size, &seed);
        new = any_piece(modifiers, strlen(modifiers), is_in_entry, &seed);
        break;
    default:
        old = any_modifier(data, size, &seed);
        new = any_modifier(data, size, &seed);
    }
    return replace(data, size, most, old, new);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed)
{
    if (size == 0 || other_size == 0 || size > most)
        return 0;
    memcpy(out, data, size);
    piece line = any_piece(out, size, is_in_line, &seed);
    return replace(out, size, most, (piece){line.start, 0}, any_piece(other, other_size, is_in_line, &seed));
}
