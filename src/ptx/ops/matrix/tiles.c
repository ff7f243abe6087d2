/* ldmatrix, stmatrix and movmatrix, which move tiles of 8 by 8 halfwords. */
#include "ptx/decode/statement.h"

enum {
    TILE_SIDE = 8,
    MODE_TRANSPOSED = 1,
    MODE_SPACE_SHIFT = 1
};

typedef uint16_t tile[TILE_SIDE][TILE_SIDE];

/* A register's row, read as halfwords, is a tile with one row after another. */
static void copy_tile(void *to, const void *from, bool transposed)
{
    tile source, flipped;
    memcpy(source, from, sizeof source);
    if (transposed)
        for (int row = 0; row < TILE_SIDE; row++)
            for (int column = 0; column < TILE_SIDE; column++)
                flipped[column][row] = source[row][column];
    memcpy(to, transposed ? flipped : source, sizeof source);
}

/* Each lane gives the address of one row. */
static unsigned char *reach_row(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, unsigned access)
{
    return cushim_ptx_reach(rows, instruction, lane, (ptx_space)(instruction->mode >> MODE_SPACE_SHIFT),
                            address_of(rows, instruction->operands, lane), TILE_SIDE * sizeof(uint16_t), access);
}

static void run_load(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    unsigned count = instruction->operand_count - 2u;
    tile tiles[4];
    for (unsigned lane = 0; lane < count * TILE_SIDE; lane++)
        memcpy(tiles[lane / TILE_SIDE][lane % TILE_SIDE], reach_row(rows, instruction, lane, ACCESS_READ),
               sizeof **tiles);
    for (unsigned i = 0; i < count; i++)
        copy_tile(row_of(rows, instruction->operands[2 + i]), tiles[i], instruction->mode & MODE_TRANSPOSED);
}

static void run_store(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    for (unsigned i = 0; i + 2 < instruction->operand_count; i++) {
        tile values;
        copy_tile(values, row_of(rows, instruction->operands[2 + i]), instruction->mode & MODE_TRANSPOSED);
        for (unsigned row = 0; row < TILE_SIDE; row++)
            memcpy(reach_row(rows, instruction, i * TILE_SIDE + row, ACCESS_WRITE), values[row], sizeof *values);
    }
}

static void run_move(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    copy_tile(row_of(rows, instruction->operands[0]), row_of(rows, instruction->operands[1]), true);
}

static void begin(ptx_statement *statement)
{
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".sync") && cushim_ptx_take(statement, ".aligned") &&
                                      cushim_ptx_take(statement, ".m8n8") &&
                                      cushim_ptx_take_type(statement) == TYPE_B16 &&
                                      cushim_ptx_argument_count(statement) == 2);
    cushim_ptx_emit_convergence(statement);
}

static void decode_transfer(ptx_statement *statement)
{
    begin(statement);
    bool loads = cushim_ptx_is_named(statement, "ldmatrix");
    unsigned choice = cushim_ptx_take_one_of(statement, ".x1 .x2 .x4 ");
    ptx_space space = cushim_ptx_take_space(statement);
    cushim_ptx_require(statement, choice && (space == SPACE_SHARED || space == SPACE_GENERIC));
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, loads), space);
    (loads ? cushim_ptx_bind_outputs : cushim_ptx_bind_inputs)(statement, cushim_ptx_argument(statement, !loads),
                                                               (size_t)1 << (choice - 1), TYPE_B32);
    cushim_ptx_emit(statement, loads ? run_load : run_store,
                    (uint32_t)space << MODE_SPACE_SHIFT | cushim_ptx_take(statement, ".trans"));
}

static void decode_move(ptx_statement *statement)
{
    begin(statement);
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".trans"));
    cushim_ptx_bind_plain(statement, TYPE_B32, 1, TYPE_B32);
    cushim_ptx_emit(statement, run_move, 0);
}

const ptx_opcode cushim_ptx_tile_opcodes[] = {
    {"ldmatrix", decode_transfer, FOR_ANY_TYPE},
    {"stmatrix", decode_transfer, FOR_ANY_TYPE},
    {"movmatrix", decode_move, FOR_ANY_TYPE},
    {0},
};
