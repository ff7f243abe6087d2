/*
 * The video instructions, which work on chosen bytes and halves of their operands.
 *
 * An H100 has no hardware for those that give one result, so NVIDIA's assembler writes other instructions for them.
 * That code departs from the ISA in several ways, which are marked below. This file follows the GPU.
 */
#include "ptx/ops/integer/integer.h"

#include <stdlib.h>

typedef enum {
    ADD,
    SUBTRACT,
    AVERAGE,
    DISTANCE,
    MINIMUM,
    MAXIMUM,
    COMPARE,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    MULTIPLY_ADD
} operation;

#define SECOND_STEPS ".add .min .max "
typedef enum {
    THEN_NOTHING,
    THEN_ADD,
    THEN_MIN,
    THEN_MAX
} second_step;

/* A comparison is the set of relations for which it holds. Each word's position is that set. */
#define COMPARISONS ".lt .eq .le .gt .ne .ge "
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4
};

enum {
    MAX_ELEMENTS = 4
};

/** The elements of an operand. An input's offsets are into b and a side by side, with a in the low 32 bits. */
typedef struct {
    uint32_t mode;
    unsigned count;
    uint8_t offsets[MAX_ELEMENTS];
} elements;

typedef struct {
    operation operation;
    second_step then;
    elements d, a, b;
    unsigned relations, scale;
    bool is_packed, saturates, clamps, negates_product, negates_addend, adds_one;
} video;

static int64_t first_step(const video *how, int64_t a, int64_t b)
{
    unsigned count = how->clamps && b > 31 ? 32 : b & 31;
    switch (how->operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE:
        return llabs(a - b);
    case MINIMUM:
        return a < b ? a : b;
    case MAXIMUM:
        return a > b ? a : b;
    case COMPARE:
        return (how->relations & (a < b ? LESS : a == b ? EQUAL : GREATER)) != 0;
    case SHIFT_LEFT:
        return (int64_t)((uint64_t)a << count);
    default:
        return a >> count;
    }
}

static uint64_t merged(uint64_t others, int64_t value, unsigned offset, uint32_t mode)
{
    uint64_t mask = low_bits(width_of(mode)) << offset;
    return (others & ~mask) | ((uint64_t)value << offset & mask);
}

static uint64_t packed_result(const video *how, uint64_t inputs, uint64_t c)
{
    for (unsigned i = 0; i < how->d.count; i++) {
        unsigned offset = how->d.offsets[i], element = offset / width_of(how->d.mode);
        int64_t value = first_step(how, value_of(inputs >> how->a.offsets[element], how->a.mode),
                                   value_of(inputs >> how->b.offsets[element], how->b.mode));
        if (how->saturates)
            value = saturate(value, how->d.mode);
        c = how->then ? c + (uint64_t)value : merged(c, value, offset, how->d.mode);
    }
    return c;
}

static bool is_shift(const video *how)
{
    return how->operation == SHIFT_LEFT || how->operation == SHIFT_RIGHT;
}

static int64_t single_saturated(const video *how, int64_t value)
{
    uint32_t sign = how->d.mode & MODE_SIGNED;
    /* Departs: a shift keeps 34 bits, and saturates to a word even if it writes less. */
    if (is_shift(how))
        return (int32_t)saturate(value_of((uint64_t)value, 34 | MODE_SIGNED), 32 | sign);
    /* Departs: in a byte or a half, a negative value becomes the largest. */
    if (width_of(how->d.mode) < 32)
        return saturate(value < 0 ? INT64_MAX : value, how->d.mode);
    /* Departs: an unsigned word has no upper limit. */
    return sign || value < 0 ? saturate(value, how->d.mode) : value;
}

static uint64_t single_result(const video *how, int64_t a, int64_t b, uint64_t c)
{
    int64_t value = first_step(how, a, b);
    if (how->saturates)
        value = single_saturated(how, value);
    if (how->then == THEN_ADD)
        return (uint64_t)value + c;
    if (how->then == THEN_NOTHING) {
        /* Departs: .h1 takes the value's upper half. */
        bool is_upper_half = width_of(how->d.mode) == 16 && how->d.offsets[0];
        return merged(c, is_upper_half ? value >> 16 : value, how->d.offsets[0], how->d.mode);
    }
    /* Departs: a sum is cut to a signed word, and an unsigned comparison takes a negative value for a large one. */
    uint64_t own = (uint64_t)(how->operation <= SUBTRACT ? (int32_t)value : value), other = extend(c, how->d.mode);
    return is_less(own, other, 64 | (how->d.mode & MODE_SIGNED)) == (how->then == THEN_MIN) ? own : other;
}

/* Departs: the operands count as signed words, whatever their types. */
static uint64_t multiply_add(const video *how, int64_t a, int64_t b, uint64_t c)
{
    bool is_signed = (how->a.mode | how->b.mode) & MODE_SIGNED || how->negates_product || how->negates_addend;
    int64_t product = (int64_t)(int32_t)a * (int32_t)b, addend = (int32_t)c;
    int64_t sum =
        (how->negates_product ? -product : product) + (how->negates_addend ? -addend : addend) + how->adds_one;
    sum = is_signed ? sum >> how->scale : (int64_t)((uint64_t)sum >> how->scale);
    return (uint64_t)(how->saturates ? saturate(sum, 32 | (is_signed ? MODE_SIGNED : 0)) : sum);
}

static void run_video(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const video *how = instruction->detail;
    const ptx_operand *operands = instruction->operands;
    EACH_LANE_IN (lane, lanes) {
        uint64_t inputs = lane_of(rows, operands[2], lane) << 32 | lane_of(rows, operands[1], lane);
        uint64_t c = lane_of(rows, operands[3], lane), result;
        int64_t a = value_of(inputs >> how->a.offsets[0], how->a.mode);
        int64_t b = value_of(inputs >> how->b.offsets[0], how->b.mode);
        if (how->is_packed)
            result = packed_result(how, inputs, c);
        else
            result = how->operation == MULTIPLY_ADD ? multiply_add(how, a, b, c) : single_result(how, a, b, c);
        set_lane(rows, operands[0], lane, result);
    }
}

/*
 * Reads a selector such as .h1 or .b3210, whose last digit is element 0. With none, the operand is @p count elements
 * that start at bit @p home.
 */
static elements read_selector(ptx_statement *statement, size_t position, unsigned count, uint32_t sign)
{
    ptx_token selector = cushim_ptx_argument(statement, position)->selector;
    unsigned home = position == 2 ? 32 : 0, width = 32 / count;
    elements chosen = {.mode = width | sign, .count = count};
    for (unsigned i = 0; i < count; i++)
        chosen.offsets[i] = (uint8_t)(home + i * width);
    if (selector.length == 0)
        return chosen;

    size_t digits = selector.length - 2;
    unsigned named_width = selector.length < 3 ? 0 : selector.text[1] == 'b' ? 8 : selector.text[1] == 'h' ? 16 : 0;
    bool fits =
        named_width && (count == 1 || named_width == width) && (position == 0 ? digits <= count : digits == count);
    cushim_ptx_require(statement, fits);
    /* Only a packed input can pick from both a and b. */
    unsigned reach = count > 1 && position > 0 ? 64 : 32;
    chosen = (elements){.mode = named_width | sign, .count = (unsigned)digits};
    for (size_t i = 0; i < digits; i++) {
        unsigned offset = (unsigned)(selector.text[selector.length - 1 - i] - '0') * named_width;
        cushim_ptx_require(statement, offset < reach);
        chosen.offsets[i] = (uint8_t)(offset + (reach == 32 ? home : 0));
    }
    return chosen;
}

static uint32_t take_sign(ptx_statement *statement)
{
    return mode_of(take_type_among(statement, WORD_TYPES)) & MODE_SIGNED;
}

static void take_options(ptx_statement *statement, video *how)
{
    if (how->operation == MULTIPLY_ADD) {
        static const unsigned scales[] = {0, 7, 15};
        how->scale = scales[cushim_ptx_take_one_of(statement, ".shr7 .shr15 ")];
        how->adds_one = cushim_ptx_take(statement, ".po");
        how->negates_product = cushim_ptx_argument(statement, 1)->negated != cushim_ptx_argument(statement, 2)->negated;
        how->negates_addend = cushim_ptx_argument(statement, 3)->negated;
    } else {
        how->then = cushim_ptx_take_one_of(statement, how->is_packed ? ".add " : SECOND_STEPS);
    }
    if (is_shift(how)) {
        how->clamps = cushim_ptx_take(statement, ".clamp");
        cushim_ptx_require(statement, how->clamps || cushim_ptx_take(statement, ".wrap"));
    }
    if (how->operation == COMPARE) {
        how->relations = cushim_ptx_take_one_of(statement, COMPARISONS);
        cushim_ptx_require(statement, how->relations);
    } else {
        how->saturates = cushim_ptx_take(statement, ".sat");
    }
}

static void decode_video(ptx_statement *statement, operation kind, unsigned count)
{
    video how = {.operation = kind, .is_packed = count > 1};
    /* vset names no type for its result, and uses that of a. */
    uint32_t sign = take_sign(statement);
    how.d = read_selector(statement, 0, count, sign);
    how.a = read_selector(statement, 1, count, kind == COMPARE ? sign : take_sign(statement));
    how.b = read_selector(statement, 2, count, take_sign(statement));
    take_options(statement, &how);

    bool has_c = kind == MULTIPLY_ADD || how.then || width_of(how.d.mode) < 32;
    cushim_ptx_bind_plain(statement, TYPE_B32, has_c ? 3 : 2, TYPE_B32);
    if (!has_c)
        bind_literal(statement, 0, TYPE_B32);
    cushim_ptx_emit(statement, run_video, 0);
    cushim_ptx_attach(statement, &how, sizeof how);
}

/* X(opcode, operation, elements) */
/* clang-format off */
#define VIDEO_OPCODES(X) \
    X(vadd, ADD, 1) X(vadd2, ADD, 2) X(vadd4, ADD, 4) \
    X(vsub, SUBTRACT, 1) X(vsub2, SUBTRACT, 2) X(vsub4, SUBTRACT, 4) \
    X(vabsdiff, DISTANCE, 1) X(vabsdiff2, DISTANCE, 2) X(vabsdiff4, DISTANCE, 4) \
    X(vmin, MINIMUM, 1) X(vmin2, MINIMUM, 2) X(vmin4, MINIMUM, 4) \
    X(vmax, MAXIMUM, 1) X(vmax2, MAXIMUM, 2) X(vmax4, MAXIMUM, 4) \
    X(vset, COMPARE, 1) X(vset2, COMPARE, 2) X(vset4, COMPARE, 4) \
    X(vavrg2, AVERAGE, 2) X(vavrg4, AVERAGE, 4) \
    X(vshl, SHIFT_LEFT, 1) X(vshr, SHIFT_RIGHT, 1) X(vmad, MULTIPLY_ADD, 1)
/* clang-format on */

#define DEFINE_DECODER(opcode, kind, count)               \
    static void decode_##opcode(ptx_statement *statement) \
    {                                                     \
        decode_video(statement, kind, count);             \
    }
#define LIST_DECODER(opcode, kind, count) {#opcode, decode_##opcode, FOR_INTEGERS},

VIDEO_OPCODES(DEFINE_DECODER)

const ptx_opcode cushim_ptx_video_opcodes[] = {VIDEO_OPCODES(LIST_DECODER){0}};
