/* What the readers share with each other. */
#ifndef CUSHIM_IMAGE_INTERNAL_H
#define CUSHIM_IMAGE_INTERNAL_H

#include "image/code.h"

#include <string.h>

#include "os/compiler.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define FATBIN_MAGIC 0xba55ed50u
#define FATBIN_HEADER_SIZE 16u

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

static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

static inline bool has_prefix(const void *data, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

/* ---- error.c ---- */

/** Fills in @p error, unless it is NULL. */
CUSHIM_PRINTF(4)
CUSHIM_COLD
void cushim_code_report(cushim_code_error *error, cushim_code_fault fault, size_t line, const char *format, ...);

/* Macros, so that compilers and analysers see that the result is false. */
#define FAIL_ON_LINE(error, fault, line, ...) (cushim_code_report(error, CUSHIM_CODE_##fault, line, __VA_ARGS__), false)
#define FAIL(error, fault, ...) FAIL_ON_LINE(error, fault, 0, __VA_ARGS__)
#define FAIL_NO_MEMORY(error) FAIL(error, NO_MEMORY, "there is not enough memory to read the image")

bool cushim_code_check_size(uint64_t size, cushim_code_error *error);

/* ---- facts.c ---- */

/** Facts being gathered. A small image can describe huge facts, so their memory comes out of a budget. */
typedef struct {
    cushim_code_facts *facts;
    cushim_code_error *error;
    uint64_t budget;
} facts_builder;

facts_builder cushim_code_begin_facts(cushim_code_facts *facts, size_t image_size, cushim_code_error *error);
bool cushim_code_spend(facts_builder *builder, uint64_t amount);

/** Room for one more item in an array that only this function allocates. NULL leaves the array as it was. */
void *cushim_code_grow(void *items, size_t count, size_t item_size, cushim_code_error *error);

/* These return NULL on failure. The result is zeroed but for its name, and moves at the next addition. */
cushim_code_kernel *cushim_code_add_kernel(facts_builder *builder, const char *name, size_t length);
cushim_code_global *cushim_code_add_global(facts_builder *builder, const char *name, size_t length);
cushim_code_global *cushim_code_add_external(facts_builder *builder, const char *name, size_t length);
/** At the end of the initial bytes so far. */
bool cushim_code_add_reference(facts_builder *builder, cushim_code_global *global, const char *target, size_t length,
                               uint64_t addend);
void cushim_code_free_global(cushim_code_global *global);

/* ---- identify.c ---- */

typedef struct {
    size_t mark;  /**< bytes of byte-order mark */
    size_t width; /**< bytes a character: 2 for UTF-16 */
    bool big_endian;
} text_encoding;

text_encoding cushim_code_encoding(const unsigned char *data, size_t size);

/** The character at byte @p offset, or 0x80 for any outside ASCII. */
static inline unsigned char character_at(const unsigned char *data, size_t offset, const text_encoding *encoding)
{
    if (encoding->width == 2 && data[offset + !encoding->big_endian] != 0)
        return 0x80;
    return data[offset + encoding->big_endian];
}

/* ---- lz4.c ---- */

/** Decompresses one block. CUSHIM_CODE_DAMAGED unless it gives exactly @p out_size bytes. */
cushim_code_fault cushim_lz4_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t out_size);

/** Copies from @p distance bytes back, so that an overlap repeats. */
static inline void repeat_bytes(unsigned char *to, size_t distance, size_t length)
{
    for (const unsigned char *from = to - distance; length > 0; length--)
        *to++ = *from++;
}

#endif
