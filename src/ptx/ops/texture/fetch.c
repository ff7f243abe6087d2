/* tex and tld4. */
#include <math.h>

#include "ptx/ops/float/formats.h"
#include "ptx/ops/texture/cube.h"
#include "ptx/ops/texture/level.h"
#include "ptx/ops/texture/sampler.h"

enum {
    OPERAND_OFFSETS = OPERANDS_OF_A_PLACE,
    OPERAND_ACROSS = OPERAND_OFFSETS + 3, /* the first gradient, or the level */
    OPERAND_DOWN = OPERAND_ACROSS + 3,
    OPERAND_RESULTS = OPERAND_DOWN + 3
};

typedef enum {
    LEVEL_BASE,
    LEVEL_GIVEN,
    LEVEL_FROM_GRADIENTS
} level_source;

typedef struct {
    geometry shape;
    level_source level;
    ptx_type result;
    bool by_index, has_offsets, tells_residency;
    unsigned gathered; /* tld4's channel, from 1 */
} fetch_form;

/* A fetch of the wrong kind for its texture gives zeros. */
static bool suits(const fetch_form *form, const struct ptx_texture *texture)
{
    geometry shape = form->shape;
    bool is_buffer_fetch = form->by_index && shape.dimensions == 1 && !shape.is_layered;
    return is_buffer_fetch == (texture->storage == STORAGE_LINEAR) && shape.is_cube == texture->is_cube &&
           (shape.dimensions == 3) == (texture->dimensions == 3) &&
           (shape.dimensions == 1 && shape.is_layered) == (texture->dimensions == 1 && texture->is_layered);
}

/* Only the low bits count: 6 for tld4, and 4 for tex. In 1D, the next four move y. */
static int32_t offset_of(const object_in_use *object, const fetch_form *form, unsigned axis)
{
    if (!form->has_offsets)
        return 0;
    uint32_t sign = form->gathered ? 32 : 8, bits = lane_operand(object, OPERAND_OFFSETS + axis);
    if (axis == 1 && form->shape.dimensions == 1 && !form->shape.is_layered && !form->by_index)
        bits = lane_operand(object, OPERAND_OFFSETS) >> 4;
    return (int32_t)(((bits & (2 * sign - 1)) ^ sign) - sign);
}

/* The sampler has no say. Outside the texture this gives zeros, except that tex.level clamps. */
static texel fetch_by_index(const object_in_use *object, const fetch_form *form)
{
    const struct ptx_texture *texture = &object->texture;
    uint32_t number = lane_operand(object, OPERAND_ACROSS);
    if (number >= texture->level_count)
        return (texel){{0}};
    const ptx_texture_level *level = &texture->levels[number];
    int64_t place[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        place[axis] =
            (int64_t)(int32_t)lane_operand(object, OPERAND_COORDINATES + axis) + offset_of(object, form, axis);
        if (axis == 2 && form->shape.is_layered)
            place[axis] = lane_operand(object, OPERAND_LAYER);
        if (place[axis] >= 0 && place[axis] < level->size[axis])
            continue;
        if (form->level != LEVEL_GIVEN)
            return (texel){{0}};
        place[axis] = place[axis] < 0 ? 0 : level->size[axis] - 1;
    }
    return cushim_ptx_texel_value(texture, cushim_ptx_fetch_texel(object, level, place));
}

static void read_floats(const object_in_use *object, unsigned first, float values[3])
{
    for (unsigned axis = 0; axis < 3; axis++)
        values[axis] = f32_value(lane_operand(object, first + axis));
}

/* In 3D, the GPU takes each step and measures how far it got. */
static float step_taken(float from, float step)
{
    return isnan(from) ? 0 : from + step - from;
}

static int32_t level_of(const object_in_use *object, const fetch_form *form, const float given[3],
                        const sample_point *point)
{
    /* So low that no bias lifts it. */
    if (form->level == LEVEL_BASE)
        return cushim_ptx_fixed_level(-32);
    float across[3], down[3];
    read_floats(object, OPERAND_ACROSS, across);
    if (form->level == LEVEL_GIVEN)
        return cushim_ptx_fixed_level(across[0]);
    read_floats(object, OPERAND_DOWN, down);
    if (form->shape.is_cube) {
        cushim_ptx_project_step(given, point->face, across);
        cushim_ptx_project_step(given, point->face, down);
    }
    for (int axis = 0; axis < 3 && form->shape.dimensions == 3; axis++) {
        across[axis] = step_taken(given[axis], across[axis]);
        down[axis] = step_taken(given[axis], down[axis]);
    }
    return cushim_ptx_level_for_steps(across, down, object->texture.levels[0].size);
}

static texel fetch_by_coordinates(const object_in_use *object, const fetch_form *form)
{
    float given[3];
    read_floats(object, OPERAND_COORDINATES, given);
    sample_point point = {
        .coordinates = {given[0], given[1], given[2]},
        .offsets = {offset_of(object, form, 0), offset_of(object, form, 1), offset_of(object, form, 2)},
        .layer = lane_operand(object, OPERAND_LAYER),
    };
    if (form->shape.is_cube)
        point.face = cushim_ptx_cube_face(given, point.coordinates);

    return form->gathered ? cushim_ptx_sample_corners(object, &point, form->gathered - 1)
                          : cushim_ptx_sample(object, &point, level_of(object, form, given, &point));
}

static unsigned result_count(const fetch_form *form)
{
    return form->result == TYPE_F16X2 ? 2 : 4;
}

static void run_fetch(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const fetch_form *form = instruction->detail;
    const ptx_operand *results = instruction->operands + OPERAND_RESULTS;
    object_in_use object;
    begin_using_objects(&object, rows, instruction);
    EACH_LANE_IN (lane, lanes) {
        cushim_ptx_use_object(&object, lane, false);
        texel value = {{0}};
        if (suits(form, &object.texture))
            value = form->by_index ? fetch_by_index(&object, form) : fetch_by_coordinates(&object, form);
        uint32_t *channels = value.channels;
        for (int i = 0; i < 4 && (form->result == TYPE_F16 || form->result == TYPE_F16X2); i++)
            channels[i] = (uint32_t)cushim_float_round(f32_value(channels[i]), FLOAT_F16);
        for (size_t i = 0; i < 2 && form->result == TYPE_F16X2; i++)
            channels[i] = channels[2 * i] | channels[2 * i + 1] << 16;
        for (unsigned i = 0; i < result_count(form); i++)
            set_lane(rows, results[i], lane, channels[i]);
    }
    /* The mock has no sparse arrays. */
    if (form->tells_residency)
        set_predicate(rows, results[result_count(form)], ALL_LANES, lanes);
}

static void bind_results(ptx_statement *statement, fetch_form *form)
{
    const ptx_argument *results = cushim_ptx_argument(statement, 0);
    form->tells_residency = results->kind == ARGUMENT_PAIR;
    cushim_ptx_require(statement, cushim_ptx_take(statement, result_count(form) == 2 ? ".v2" : ".v4"));
    cushim_ptx_bind_outputs(statement, form->tells_residency ? cushim_ptx_item(results, 0) : results,
                            result_count(form), form->result);
    if (form->tells_residency)
        cushim_ptx_bind_output(statement, cushim_ptx_item(results, 1), TYPE_PRED);
}

static void decode_fetch(ptx_statement *statement)
{
    fetch_form form = {.shape = cushim_ptx_take_geometry(statement), .result = cushim_ptx_take_type(statement)};
    if (cushim_ptx_is_named(statement, "tld4")) {
        form.gathered = cushim_ptx_take_one_of(statement, ".r .g .b .a ");
        cushim_ptx_require(statement, form.gathered && form.shape.dimensions == 2);
    } else if (!cushim_ptx_take(statement, ".base")) {
        form.level = (level_source)cushim_ptx_take_one_of(statement, ".level .grad ");
    }
    ptx_type coordinates = cushim_ptx_take_type(statement);
    form.by_index = coordinates == TYPE_S32 && form.level != LEVEL_FROM_GRADIENTS;
    cushim_ptx_require(statement, coordinates == TYPE_F32 || (form.by_index && !form.shape.is_cube && !form.gathered));
    cushim_ptx_require(statement, cushim_ptx_bits(form.result) == 32 || form.result == TYPE_F16);

    /* After the level or the gradients may come a vector of offsets, and then a depth that CUDA never compares. */
    size_t count = (size_t)form.shape.dimensions + form.shape.is_cube;
    const ptx_argument *offsets = cushim_ptx_argument(statement, 2 + (size_t)form.level);
    form.has_offsets = offsets->kind == ARGUMENT_VECTOR;
    cushim_ptx_require(statement,
                       !(form.has_offsets && form.shape.is_cube) &&
                           cushim_ptx_argument_count(statement) <= 3 + (size_t)form.level + form.has_offsets);
    size_t gradients = form.level == LEVEL_FROM_GRADIENTS ? count : 0;
    cushim_ptx_bind_place(statement, cushim_ptx_argument(statement, 1), form.shape, coordinates);
    cushim_ptx_bind_triple(statement, offsets, 0, form.has_offsets ? count : 0, TYPE_S32);
    cushim_ptx_bind_triple(statement, cushim_ptx_argument(statement, 2), 0, form.level == LEVEL_GIVEN ? 1 : gradients,
                           coordinates);
    cushim_ptx_bind_triple(statement, cushim_ptx_argument(statement, 3), 0, gradients, coordinates);
    bind_results(statement, &form);
    cushim_ptx_emit(statement, run_fetch, 0);
    cushim_ptx_attach(statement, &form, sizeof form);
}

const ptx_opcode cushim_ptx_fetch_opcodes[] = {
    {"tex", decode_fetch, FOR_ANY_TYPE},
    {"tld4", decode_fetch, FOR_ANY_TYPE},
    {0},
};
