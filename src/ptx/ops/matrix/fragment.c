#include "ptx/ops/matrix/fragment.h"

#include <stdio.h>

matrix_shape cushim_ptx_take_shape(ptx_statement *statement)
{
    static const matrix_shape shapes[] = {
        {16, 8, 16}, {16, 8, 8}, {16, 16, 16}, {16, 8, 4},  {16, 8, 32}, {16, 8, 64}, {16, 8, 128}, {16, 8, 256},
        {8, 8, 4},   {8, 8, 16}, {8, 8, 32},   {8, 8, 128}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        char modifier[24];
        snprintf(modifier, sizeof modifier, ".m%dn%dk%d", shapes[i].m, shapes[i].n, shapes[i].k);
        if (cushim_ptx_take(statement, modifier))
            return shapes[i];
    }
    return (matrix_shape){0};
}

fragment cushim_ptx_fragment(matrix_shape shape, matrix_role role, ptx_type type, bool is_wmma)
{
    if (type == TYPE_B1) {
        type = TYPE_B32;
        shape.k /= 32;
    }
    unsigned bits = cushim_ptx_bits(type);
    /* The GPU has no tensor instruction as wide as n = 32, so it works on the transposed product. */
    bool swapped = shape.n > shape.m;
    fragment layout = {
        .type = type,
        .rows = role == ROLE_B ? shape.k : shape.m,
        .columns = role == ROLE_A ? shape.k : shape.n,
        .bits = (uint8_t)bits,
        .run = (uint8_t)(role == ROLE_C ? 2
                         : bits < 32    ? 32 / bits
                                        : 1),
        .transposed = role == ROLE_B || (role == ROLE_C && swapped),
    };
    unsigned height = layout.transposed ? layout.columns : layout.rows;
    unsigned width = layout.transposed ? layout.rows : layout.columns;
    unsigned band = height == 8 || (role == ROLE_B && !swapped) ? 8 : 16;
    for (unsigned top = 0; top < height; top += band)
        for (unsigned across = 0; across < width; across += 4u * layout.run)
            for (unsigned down = top; down < top + band; down += 8) {
                layout.corners[layout.tile_count].row = (uint8_t)(layout.transposed ? across : down);
                layout.corners[layout.tile_count++].column = (uint8_t)(layout.transposed ? down : across);
            }
    layout.used_registers = (uint8_t)(layout.tile_count * (bits < 32 ? 1 : layout.run));
    layout.registers = is_wmma && type == TYPE_F16 && role != ROLE_C ? 8 : layout.used_registers;
    return layout;
}

void cushim_ptx_bind_fragment(ptx_statement *statement, size_t position, const fragment *layout, bool is_output)
{
    ptx_type type = layout->type == TYPE_F64 || layout->type == TYPE_F32 ? layout->type : TYPE_B32;
    (is_output ? cushim_ptx_bind_outputs : cushim_ptx_bind_inputs)(statement, cushim_ptx_argument(statement, position),
                                                                   layout->registers, type);
}

/* Where one element of a tile's run lies, for each lane. */
typedef struct {
    unsigned first, group_step, lane_step;
    unsigned source, shift;
} placing;

static placing place(const fragment *layout, unsigned tile, unsigned element)
{
    unsigned along = layout->transposed ? layout->columns : 1;
    bool packed = layout->bits < 32;
    return (placing){
        .first = layout->corners[tile].row * layout->columns + layout->corners[tile].column + element * along,
        .group_step = layout->transposed ? 1 : layout->columns,
        .lane_step = layout->run * along,
        .source = packed ? tile : tile * layout->run + element,
        .shift = packed ? element * layout->bits : 0,
    };
}

static unsigned index_of(const placing *at, unsigned lane)
{
    return at->first + lane / 4 * at->group_step + lane % 4 * at->lane_step;
}

void cushim_ptx_gather(const ptx_rows *rows, const ptx_operand *registers, const fragment *layout, uint64_t *elements)
{
    uint64_t mask = UINT64_MAX >> (64 - layout->bits);
    for (unsigned tile = 0; tile < layout->tile_count; tile++)
        for (unsigned element = 0; element < layout->run; element++) {
            placing at = place(layout, tile, element);
            const uint64_t *wide = row_of(rows, registers[at.source]);
            const uint32_t *narrow = row_of(rows, registers[at.source]);
            for (unsigned lane = 0; lane < WARP_LANES; lane++)
                elements[index_of(&at, lane)] = layout->bits == 64 ? wide[lane] : narrow[lane] >> at.shift & mask;
        }
}

void cushim_ptx_scatter(ptx_rows *rows, const ptx_operand *registers, const fragment *layout, const uint64_t *elements)
{
    for (unsigned tile = 0; tile < layout->tile_count; tile++)
        for (unsigned element = 0; element < layout->run; element++) {
            placing at = place(layout, tile, element);
            uint64_t *wide = row_of(rows, registers[at.source]);
            uint32_t *narrow = row_of(rows, registers[at.source]);
            for (unsigned lane = 0; lane < WARP_LANES; lane++) {
                uint64_t bits = elements[index_of(&at, lane)];
                if (layout->bits == 64)
                    wide[lane] = bits;
                else
                    narrow[lane] = (at.shift ? narrow[lane] : 0) | (uint32_t)bits << at.shift;
            }
        }
}
