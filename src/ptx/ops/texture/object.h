/* What texture and surface instructions share: their geometry, their operands, and finding their object. */
#pragma once

#include "ptx/decode/statement.h"
#include "ptx/ops/texture/texel.h"

typedef struct {
    uint8_t dimensions; /**< 2 for a cube, though it takes three coordinates */
    bool is_layered, is_cube;
} geometry;

/** The object that a lane last named. Lanes nearly always name the same one. */
typedef struct {
    ptx_rows *rows;
    const ptx_instruction *instruction;
    unsigned lane;
    uint64_t handle;
    bool is_found;
    struct ptx_texture texture;
    texel border;
} object_in_use;

/** The first operands of each of these instructions. What it does not have is 0. */
enum {
    OPERAND_HANDLE,
    OPERAND_LAYER,
    OPERAND_COORDINATES,
    OPERANDS_OF_A_PLACE = OPERAND_COORDINATES + 3
};

geometry cushim_ptx_take_geometry(ptx_statement *statement);

void cushim_ptx_bind_handle(ptx_statement *statement, const ptx_argument *address);
/** Binds [handle, {coordinates}] as the operands above. */
void cushim_ptx_bind_place(ptx_statement *statement, const ptx_argument *address, geometry shape, ptx_type coordinates);
/** Binds three operands: @p count items of a vector from @p first on, and then zeros. */
void cushim_ptx_bind_triple(ptx_statement *statement, const ptx_argument *vector, size_t first, size_t count,
                            ptx_type type);

static inline void begin_using_objects(object_in_use *object, ptx_rows *rows, const ptx_instruction *instruction)
{
    object->rows = rows;
    object->instruction = instruction;
    object->is_found = false;
}

/** Finds the object in a lane's OPERAND_HANDLE. If there is none, this ends the launch. */
void cushim_ptx_use_object(object_in_use *object, unsigned lane, bool is_surface);

static inline uint32_t lane_operand(const object_in_use *object, unsigned position)
{
    return (uint32_t)lane_of(object->rows, object->instruction->operands[position], object->lane);
}

static inline uint64_t row_address(const ptx_texture_level *level, int64_t y, int64_t z)
{
    return level->start + (uint64_t)(z * level->size[1] + y) * level->pitch;
}
