/* suld, sust and sured. */
#include <inttypes.h>

#include "ptx/ops/texture/object.h"

/* In the order of their modifiers. */
typedef enum {
    OUTSIDE_TRAP = 1,
    OUTSIDE_CLAMP,
    OUTSIDE_ZERO
} outside_rule;

typedef enum {
    REDUCE_ADD = 1,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR
} reduction;

typedef struct {
    geometry shape;
    outside_rule outside;
    reduction reduce;
    unsigned count, bytes; /* of the values */
    bool by_texel;         /* x counts texels, not bytes */
    bool is_signed;
} surface_form;

enum {
    OPERAND_VALUES = OPERANDS_OF_A_PLACE
};

static bool suits(geometry shape, const struct ptx_texture *surface)
{
    return shape.dimensions == surface->dimensions || (shape.dimensions == 2 && surface->dimensions == 3);
}

/* The bytes that a lane names, or NULL if it is to read zeros and write nothing. */
static unsigned char *reach_surface(object_in_use *object, unsigned lane, const char *verb)
{
    const surface_form *form = object->instruction->detail;
    cushim_ptx_use_object(object, lane, true);
    const struct ptx_texture *surface = &object->texture;
    const ptx_texture_level *level = surface->levels;
    if (!suits(form->shape, surface))
        return NULL;
    int64_t texel_size = texel_bytes(&surface->format), row_size = level->size[0] * texel_size;
    int64_t size = form->by_texel && !form->reduce ? texel_size : (int64_t)form->count * form->bytes;
    int64_t place[3], last[3] = {row_size / size * size - size, level->size[1] - 1, level->size[2] - 1};
    for (unsigned axis = 0; axis < 3; axis++)
        place[axis] = (int32_t)lane_operand(object, OPERAND_COORDINATES + axis);
    if (form->shape.is_layered && surface->dimensions < 3)
        place[2] = lane_operand(object, OPERAND_LAYER) & 0xffff;
    place[0] *= form->by_texel ? size : 1;
    int64_t misalignment = place[0] % size;
    place[0] -= misalignment;

    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &= place[axis] >= 0 && place[axis] <= last[axis];
    bool traps = !inside && form->outside == OUTSIDE_TRAP;
    if (traps || misalignment)
        cushim_ptx_fault(object->rows, object->instruction, lane, traps ? PTX_BAD_ADDRESS : PTX_MISALIGNED,
                         "%s %" PRId64 " bytes at byte %" PRId64 " of row %" PRId64 ", slice %" PRId64
                         ", %s a %dD surface of %" PRId64 " bytes by %" PRIu32 " by %" PRIu32,
                         verb, size, place[0] + misalignment, place[1], place[2], traps ? "outside" : "misaligned in",
                         surface->dimensions, row_size, level->size[1], level->size[2]);
    if (last[0] < 0 || (!inside && form->outside == OUTSIDE_ZERO))
        return NULL;
    for (int axis = 0; axis < 3; axis++)
        place[axis] = place[axis] < 0 ? 0 : place[axis] > last[axis] ? last[axis] : place[axis];
    return (unsigned char *)(uintptr_t)row_address(level, place[1], place[2]) + place[0];
}

static void run_load(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const surface_form *form = instruction->detail;
    object_in_use object;
    begin_using_objects(&object, rows, instruction);
    EACH_LANE_IN (lane, lanes) {
        const unsigned char *bytes = reach_surface(&object, lane, "reads");
        for (size_t i = 0; i < form->count; i++) {
            uint64_t value = 0;
            if (bytes)
                memcpy(&value, bytes + i * form->bytes, form->bytes);
            set_lane(rows, instruction->operands[OPERAND_VALUES + i], lane, value);
        }
    }
}

static void run_store(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const surface_form *form = instruction->detail;
    object_in_use object;
    const ptx_texel_format *format = &object.texture.format;
    begin_using_objects(&object, rows, instruction);
    EACH_LANE_IN (lane, lanes) {
        unsigned char *bytes = reach_surface(&object, lane, "writes");
        size_t count = form->by_texel ? format->count : form->count,
               size = form->by_texel ? format->bytes : form->bytes;
        for (size_t i = 0; bytes && i < count; i++) {
            uint64_t value = i < form->count ? lane_of(rows, instruction->operands[OPERAND_VALUES + i], lane) : 0;
            if (form->by_texel)
                value = cushim_ptx_encode_channel(format, (uint32_t)value);
            memcpy(bytes + i * size, &value, size);
        }
    }
}

static uint64_t reduce(const surface_form *form, bool is_signed, uint64_t old, uint64_t value)
{
    uint64_t sign = is_signed ? (uint64_t)1 << (8 * form->bytes - 1) : 0;
    switch (form->reduce) {
    case REDUCE_ADD:
        return old + value;
    case REDUCE_AND:
        return old & value;
    case REDUCE_OR:
        return old | value;
    default:
        return ((old ^ sign) < (value ^ sign)) == (form->reduce == REDUCE_MIN) ? old : value;
    }
}

static void run_reduce(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const surface_form *form = instruction->detail;
    object_in_use object;
    begin_using_objects(&object, rows, instruction);
    EACH_LANE_IN (lane, lanes) {
        unsigned char *bytes = reach_surface(&object, lane, "updates");
        if (!bytes)
            continue;
        bool is_signed = form->by_texel ? object.texture.format.kind == CHANNEL_SIGNED : form->is_signed;
        uint64_t value = 0;
        memcpy(&value, bytes, form->bytes);
        value = reduce(form, is_signed, value, lane_of(rows, instruction->operands[OPERAND_VALUES], lane));
        memcpy(bytes, &value, form->bytes);
    }
}

static void decode_surface(ptx_statement *statement)
{
    bool loads = cushim_ptx_is_named(statement, "suld"), reduces = cushim_ptx_is_named(statement, "sured");
    unsigned unit = cushim_ptx_take_one_of(statement, ".b .p ");
    ptx_type type = cushim_ptx_take_type(statement);
    surface_form form = {
        .shape = cushim_ptx_take_geometry(statement),
        .outside = (outside_rule)cushim_ptx_take_one_of(statement, ".trap .clamp .zero "),
        .reduce = (reduction)(reduces ? cushim_ptx_take_one_of(statement, ".add .min .max .and .or ") : 0),
        .count = reduces ? 1 : 1u << cushim_ptx_take_one_of(statement, ".v2 .v4 "),
        .bytes = cushim_ptx_bits(type) / 8,
        .by_texel = unit == 2,
        .is_signed = is_signed_type(type),
    };
    cushim_ptx_take_one_of(statement, ".ca .cg .cs .cv .wb .wt ");
    cushim_ptx_require(statement, unit && form.outside && !form.shape.is_cube && (form.reduce || !reduces) &&
                                      form.bytes && form.bytes <= 8 && !(loads && form.by_texel) &&
                                      cushim_ptx_argument_count(statement) == 2);
    cushim_ptx_bind_place(statement, cushim_ptx_argument(statement, loads), form.shape, TYPE_S32);
    (loads ? cushim_ptx_bind_outputs : cushim_ptx_bind_inputs)(statement, cushim_ptx_argument(statement, !loads),
                                                               form.count, type);
    cushim_ptx_emit(statement, loads ? run_load : reduces ? run_reduce : run_store, 0);
    cushim_ptx_attach(statement, &form, sizeof form);
}

const ptx_opcode cushim_ptx_surface_opcodes[] = {
    {"suld", decode_surface, FOR_ANY_TYPE},
    {"sust", decode_surface, FOR_ANY_TYPE},
    {"sured", decode_surface, FOR_ANY_TYPE},
    {0},
};
