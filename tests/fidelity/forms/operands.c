/*
 * The first threads get every combination of their types' edge values. The others get random values that lean toward
 * the hard cases. Any change here needs a new recording.
 */
#include "forms.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(random, array) (array)[below(random, COUNT(array))]

enum {
    EDGES = 24,
    /* With three or four operands, only this many of the edge values are combined. */
    FIRST_EDGES = 8
};

static const operand_type types[] = {
    {"pred", 1, VALUES_FEW, 0, 0},      {"b8", 16, VALUES_PACKED, 0, 0},   {"u8", 16, VALUES_PACKED, 0, 0},
    {"s8", 16, VALUES_PACKED, 0, 0},    {"b16", 16, VALUES_INTEGER, 0, 0}, {"u16", 16, VALUES_INTEGER, 0, 0},
    {"s16", 16, VALUES_INTEGER, 0, 0},  {"b32", 32, VALUES_INTEGER, 0, 0}, {"u32", 32, VALUES_INTEGER, 0, 0},
    {"s32", 32, VALUES_INTEGER, 0, 0},  {"b64", 64, VALUES_INTEGER, 0, 0}, {"u64", 64, VALUES_INTEGER, 0, 0},
    {"s64", 64, VALUES_INTEGER, 0, 0},  {"count", 32, VALUES_COUNT, 0, 0}, {"packed", 32, VALUES_PACKED, 0, 0},
    {"few32", 32, VALUES_FEW, 0, 0},    {"few64", 64, VALUES_FEW, 0, 0},   {"f16", 16, VALUES_FLOAT, 5, 10},
    {"f16x2", 32, VALUES_FLOAT, 5, 10}, {"bf16", 16, VALUES_FLOAT, 8, 7},  {"bf16x2", 32, VALUES_FLOAT, 8, 7},
    {"f32", 32, VALUES_FLOAT, 8, 23},   {"f64", 64, VALUES_FLOAT, 11, 52}, {"e4m3x2", 16, VALUES_FLOAT, 4, 3},
    {"e5m2x2", 16, VALUES_FLOAT, 5, 2},
};

/* The powers of two near which some format or integer type ends, or loses precision. */
static const int boundaries[] = {-1, 0,  1,  6,   7,   8,   14,  15,  16,  23,   30,   31,   32,   52,   62,  63,
                                 64, -6, -7, -10, -14, -15, -17, -24, -25, -126, -127, -134, -149, -150, 127, 128};
/* How many fraction bits each narrower format keeps. */
static const unsigned precisions[] = {2, 3, 7, 10, 10, 23, 23, 52};

const operand_type *find_type(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (strncmp(types[i].name, name, length) == 0 && !types[i].name[length])
            return &types[i];
    return NULL;
}

/* SplitMix64. An expression must hold only one draw, because C leaves the order of two to the compiler. */
static uint64_t draw(uint64_t *random)
{
    uint64_t bits = *random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static unsigned below(uint64_t *random, size_t limit)
{
    return (unsigned)((draw(random) >> 32) * limit >> 32);
}

/* Replaces the lowest bits with a tie, a neighbour of one, all zeros or all ones. */
static uint64_t with_tail(uint64_t *random, uint64_t value, unsigned length)
{
    uint64_t half = low_bits(length) / 2 + 1, tails[] = {half, half, half - 1, half + 1, 0, UINT64_MAX};
    return (value & ~low_bits(length)) | (PICK(random, tails) & low_bits(length));
}

/* ---- Integers ---- */

static uint64_t integer_edge(unsigned bits, size_t which)
{
    uint64_t top = UINT64_C(1) << (bits - 1), root = UINT64_C(1) << bits / 2, ones = UINT64_MAX;
    const uint64_t edges[EDGES] = {
        0,        1,        ones,     top,      top - 1,    2,       root - 1, ones / 3 * 2,
        3,        7,        ones - 1, ones - 6, top + 1,    top - 2, top / 2,  root,
        root / 2, 0 - root, 127,      128,      ones - 128, 255,     1 << 23,  (1 << 24) - 1};
    return edges[which];
}

static uint64_t random_integer(uint64_t *random, unsigned bits)
{
    uint64_t value = draw(random) & low_bits(bits);
    unsigned length = 1 + below(random, bits), style = below(random, 6);
    if (style < 2)
        return value;
    value = (value & low_bits(length)) | UINT64_C(1) << (length - 1);
    unsigned kept = PICK(random, precisions) + 1;
    if (style == 2)
        value = (UINT64_C(1) << (length - 1)) + below(random, 3) - 1;
    else if (style < 5 && length > kept)
        value = with_tail(random, value, length - kept);
    return below(random, 3) ? value : 0 - value;
}

static uint64_t random_packed(uint64_t *random)
{
    static const uint8_t bytes[] = {0, 0, 1, 0x7f, 0x80, 0x81, 0xfe, 0xff, 0xff};
    uint64_t value = 0;
    unsigned odds = 1 + below(random, 4);
    for (int i = 0; i < 4; i++)
        value = value << 8 | (below(random, odds) ? PICK(random, bytes) : below(random, 256));
    return value;
}

/* ---- Floating point. These work on one number, even if the type is a pair. ---- */

static unsigned width_of(const operand_type *type)
{
    return 1 + type->exponent_bits + type->fraction_bits;
}

static int bias_of(const operand_type *type)
{
    return (int)low_bits(type->exponent_bits - 1);
}

static int power_of(const operand_type *type, uint64_t number)
{
    return (int)(number >> type->fraction_bits & low_bits(type->exponent_bits)) - bias_of(type);
}

/* A power that the format lacks wraps around. */
static uint64_t compose(const operand_type *type, uint64_t sign, int power, uint64_t fraction)
{
    uint64_t exponent = (uint64_t)(power + bias_of(type)) & low_bits(type->exponent_bits);
    return ((sign & 1) << type->exponent_bits | exponent) << type->fraction_bits |
           (fraction & low_bits(type->fraction_bits));
}

static uint64_t float_edge(const operand_type *type, size_t which)
{
    uint64_t minus = UINT64_C(1) << (width_of(type) - 1), normal = UINT64_C(1) << type->fraction_bits;
    uint64_t one = compose(type, 0, 0, 0), infinity = minus - normal, quiet = infinity + normal / 2;
    const uint64_t edges[EDGES] = {0,
                                   minus,
                                   one,
                                   infinity,
                                   minus + quiet + 1,
                                   infinity + normal / 4 + 1,
                                   normal - 1,
                                   minus + one + normal / 2,
                                   1,
                                   minus + 1,
                                   minus + normal - 1,
                                   normal,
                                   minus + normal,
                                   normal + 1,
                                   minus + one,
                                   one + 1,
                                   one - 1,
                                   one - 2,
                                   one - normal,
                                   infinity - 1,
                                   minus + infinity - 1,
                                   minus + infinity,
                                   quiet,
                                   minus - 1};
    return edges[which];
}

static uint64_t random_float_near(uint64_t *random, const operand_type *type, int power)
{
    unsigned bits = type->fraction_bits, style = below(random, 8), kept = PICK(random, precisions);
    uint64_t fraction = below(random, 6) ? draw(random) : UINT64_MAX;
    if (style < 2)
        kept = below(random, bits);
    else if (style == 2)
        kept = (unsigned)power; /* a tie between two integers */
    if (style < 5 && kept < bits)
        fraction = with_tail(random, fraction, bits - kept);
    return compose(type, draw(random), power, fraction);
}

static uint64_t random_float(uint64_t *random, const operand_type *type)
{
    int bias = bias_of(type), nudge = (int)below(random, 3), any = (int)below(random, 2048);
    int boundary = PICK(random, boundaries);
    const int powers[] = {any,      any % 8 - 4,          any % 8 - 4,  any % 48 - 26,
                          boundary, boundary + nudge - 1, nudge - bias, bias + 1 - nudge};
    return random_float_near(random, type, PICK(random, powers));
}

/* A second or third operand that makes the result cancel, tie, underflow or overflow. */
static uint64_t related_float(uint64_t *random, const operand_type *type, uint64_t first, uint64_t previous)
{
    int power = power_of(type, first), bias = bias_of(type), bits = (int)type->fraction_bits;
    int nudge = (int)below(random, 4) - 2, product = power + power_of(type, previous);
    const int powers[] = {power, power - bits, 1 - bias - power, power + bias, bias - power, product, product - bits};
    if (below(random, 4))
        return random_float_near(random, type, PICK(random, powers) + nudge);
    return (first + (uint64_t)nudge) ^ (draw(random) & 1) << (width_of(type) - 1);
}

/* Each boundary's power of two and the numbers around it, with both signs. */
static uint64_t boundary_float(const operand_type *type, size_t which)
{
    uint64_t fractions[] = {0, 1, UINT64_C(1) << (type->fraction_bits - 1), UINT64_MAX};
    return compose(type, which, boundaries[which / 8], fractions[which / 2 % 4]);
}

/* ---- Any type ---- */

static uint64_t edge_value(const operand_type *type, size_t which)
{
    static const uint32_t counts[EDGES] = {0,  1,  31, 32, 8,  33,  64,  UINT32_MAX, 2,   7,     15,       16,
                                           17, 24, 30, 63, 65, 127, 255, 256,        257, 65536, 1u << 31, 65537};
    if (type->kind == VALUES_FLOAT)
        return float_edge(type, which);
    return type->kind == VALUES_COUNT ? counts[which] : integer_edge(type->bits, which);
}

static uint64_t random_value(uint64_t *random, const operand_type *type)
{
    if (!below(random, 10))
        return edge_value(type, below(random, EDGES));
    if (type->kind == VALUES_FLOAT)
        return random_float(random, type);
    if (type->kind == VALUES_COUNT)
        return below(random, 8) ? below(random, below(random, 2) ? 34 : 70) : draw(random);
    return type->kind == VALUES_PACKED ? random_packed(random) : random_integer(random, type->bits);
}

/* In some warps all lanes agree, and in others they have two or four values. */
static uint64_t one_of_few(uint64_t *random, const operand_type *type, size_t warp)
{
    if (type->bits == 1)
        return warp % 8 < 2 ? warp : draw(random) >> 9;
    uint64_t choice = below(random, (size_t)1 << warp % 3);
    return warp + (choice << (type->bits - 1)) + (choice & 2);
}

static void make_numbers(const form *subject, size_t thread, uint64_t *random, uint64_t *values)
{
    size_t count = subject->input_count, edges = count > 2 ? FIRST_EDGES : EDGES, digits = thread;
    size_t combinations = count == 1 ? EDGES : count == 2 ? edges * edges : edges * edges * edges;
    for (size_t i = 0; i < count; i++, digits /= edges) {
        const operand_type *type = subject->inputs[i].type;
        bool is_float = type->kind == VALUES_FLOAT;
        if (type->kind == VALUES_FEW)
            values[i] = one_of_few(random, type, thread / 32);
        else if (thread < combinations && i < 3 && type->kind != VALUES_PACKED)
            values[i] = edge_value(type, digits % edges);
        else if (is_float && width_of(type) == 8)
            values[i] = thread;
        else if (is_float && count == 1 && thread - EDGES < 8 * COUNT(boundaries))
            values[i] = boundary_float(type, thread - EDGES);
        else if (i == 0 || type != subject->inputs[0].type || below(random, is_float ? 2 : 6))
            values[i] = random_value(random, type);
        else if (is_float)
            values[i] = related_float(random, type, values[0], values[i - 1]);
        else
            values[i] = values[0] + below(random, 3) - 1;
    }
}

void make_operands(const form *subject, size_t threads, uint64_t *planes)
{
    for (size_t thread = 0; thread < threads; thread++) {
        uint64_t random = thread, low[MAX_INPUTS], high[MAX_INPUTS];
        random = draw(&random);
        make_numbers(subject, thread, &random, low);
        /* The upper number of a pair is like the lower number of a distant thread. */
        make_numbers(subject, thread ^ 0x2a5, &random, high);
        for (size_t i = 0; i < subject->input_count; i++) {
            const operand_type *type = subject->inputs[i].type;
            if (type->kind == VALUES_FLOAT && width_of(type) < type->bits)
                low[i] = (low[i] & low_bits(width_of(type))) | high[i] << width_of(type);
            planes[i * threads + thread] = low[i] & low_bits(type->bits);
        }
    }
}
