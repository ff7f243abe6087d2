/* txq and suq. They give only sizes, because the driver refuses a kernel that asks an object for anything else. */
#include "ptx/ops/texture/cube.h"
#include "ptx/ops/texture/object.h"

enum {
    OPERAND_LEVEL = OPERAND_HANDLE + 1,
    OPERAND_RESULT
};

enum {
    MODE_AXIS = 3,
    MODE_SURFACE = 4
};

/* The layers are counted on the axis after the last. To a surface, each face of a cube is a layer. */
static uint32_t size_along(const struct ptx_texture *texture, const ptx_texture_level *level, uint32_t mode)
{
    unsigned axis = mode & MODE_AXIS;
    bool is_surface = mode & MODE_SURFACE;
    if (axis == texture->dimensions && (texture->is_layered || (is_surface && texture->is_cube)))
        return level->size[2] / (texture->is_cube && !is_surface ? CUBE_FACES : 1);
    return axis < texture->dimensions || (axis == 1 && !is_surface) ? level->size[axis] : 0;
}

static void run_query(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    object_in_use object;
    const struct ptx_texture *texture = &object.texture;
    begin_using_objects(&object, rows, instruction);
    EACH_LANE_IN (lane, lanes) {
        cushim_ptx_use_object(&object, lane, instruction->mode & MODE_SURFACE);
        uint32_t level = lane_operand(&object, OPERAND_LEVEL), size = 0;
        if (level < texture->level_count)
            size = size_along(texture, &texture->levels[level], instruction->mode);
        set_lane(rows, instruction->operands[OPERAND_RESULT], lane, size);
    }
}

static void decode_query(ptx_statement *statement)
{
    bool is_surface = cushim_ptx_is_named(statement, "suq"),
         has_level = !is_surface && cushim_ptx_take(statement, ".level");
    unsigned axis = cushim_ptx_take_one_of(statement, ".width .height .depth ");
    cushim_ptx_require(statement, axis && cushim_ptx_take_type(statement) == TYPE_B32 &&
                                      cushim_ptx_argument_count(statement) == 2u + has_level);
    cushim_ptx_bind_handle(statement, cushim_ptx_argument(statement, 1));
    cushim_ptx_bind_input(
        statement, has_level ? cushim_ptx_argument(statement, 2) : cushim_ptx_integer_argument(statement, 0), TYPE_S32);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), TYPE_B32);
    cushim_ptx_emit(statement, run_query, (axis - 1) | (is_surface ? MODE_SURFACE : 0));
}

const ptx_opcode cushim_ptx_query_opcodes[] = {
    {"txq", decode_query, FOR_ANY_TYPE},
    {"suq", decode_query, FOR_ANY_TYPE},
    {0},
};
