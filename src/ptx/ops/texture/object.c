#include "ptx/ops/texture/object.h"

#include <inttypes.h>

geometry cushim_ptx_take_geometry(ptx_statement *statement)
{
    static const geometry geometries[] = {
        {1, false, false}, {1, false, false}, {2, false, false}, {3, false, false},
        {1, true, false},  {2, true, false},  {2, false, true},  {2, true, true},
    };
    unsigned choice = cushim_ptx_take_one_of(statement, ".1d .2d .3d .a1d .a2d .cube .acube ");
    cushim_ptx_require(statement, choice);
    return geometries[choice];
}

void cushim_ptx_bind_handle(ptx_statement *statement, const ptx_argument *address)
{
    /* A symbol here would be a texture or surface reference. */
    const ptx_argument *handle = cushim_ptx_item(address, 0);
    cushim_ptx_require(statement, address->kind == ARGUMENT_ADDRESS && handle->kind == ARGUMENT_REGISTER);
    cushim_ptx_bind_input(statement, handle, TYPE_U64);
}

void cushim_ptx_bind_triple(ptx_statement *statement, const ptx_argument *vector, size_t first, size_t count,
                            ptx_type type)
{
    for (size_t i = 0; i < 3; i++)
        if (i < count)
            cushim_ptx_bind_input(statement, cushim_ptx_item(vector, first + i), type);
        else
            cushim_ptx_bind_input(statement, cushim_ptx_integer_argument(statement, 0), TYPE_U32);
}

void cushim_ptx_bind_place(ptx_statement *statement, const ptx_argument *address, geometry shape, ptx_type coordinates)
{
    const ptx_argument *vector = cushim_ptx_item(address, 1);
    cushim_ptx_require(statement, address->count == 2);
    cushim_ptx_bind_handle(statement, address);
    cushim_ptx_bind_input(
        statement, shape.is_layered ? cushim_ptx_item(vector, 0) : cushim_ptx_integer_argument(statement, 0), TYPE_U32);
    cushim_ptx_bind_triple(statement, vector, shape.is_layered, (size_t)shape.dimensions + shape.is_cube, coordinates);
}

void cushim_ptx_use_object(object_in_use *object, unsigned lane, bool is_surface)
{
    uint64_t handle = lane_of(object->rows, object->instruction->operands[OPERAND_HANDLE], lane);
    object->lane = lane;
    if (object->is_found && object->handle == handle)
        return;
    const ptx_host *host = cushim_ptx_host(object->rows);
    object->texture.lost_its_array = false;
    if (!host->find_texture || !host->find_texture(host->data, handle, is_surface, &object->texture))
        cushim_ptx_fault(object->rows, object->instruction, lane, PTX_BAD_ADDRESS,
                         object->texture.lost_its_array ? "uses %s object 0x%" PRIx64 ", whose array has been destroyed"
                                                        : "uses %s object 0x%" PRIx64
                                                          ", which was never made or has been destroyed",
                         is_surface ? "surface" : "texture", handle);
    object->handle = handle;
    object->is_found = true;
    const ptx_edge *edges = object->texture.sampler.edges;
    if (edges[0] == EDGE_BORDER || edges[1] == EDGE_BORDER || edges[2] == EDGE_BORDER)
        object->border = cushim_ptx_border_texel(&object->texture);
}
