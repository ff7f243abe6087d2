/*
 * How a matrix is spread over the registers of a warp.
 *
 * A fragment is a list of tiles. A tile has 8 rows, one for each group of 4 lanes, and each lane of the group holds a
 * run of neighbouring elements. A run fills one register, or two if it is part of a wide accumulator.
 */
#pragma once

#include "ptx/decode/statement.h"

enum {
    MAX_FRAGMENT_ELEMENTS = 1024
};

typedef struct {
    uint16_t m, n, k;
} matrix_shape;

typedef enum {
    ROLE_A, /**< m rows of k */
    ROLE_B, /**< k rows of n */
    ROLE_C  /**< m rows of n */
} matrix_role;

typedef struct {
    ptx_type type; /**< TYPE_B32 stands for 32 single bits that lie along k */
    uint16_t rows, columns;
    uint8_t bits, run, tile_count;
    uint8_t used_registers, registers; /**< any registers past the used ones repeat them */
    bool transposed;                   /**< each group of lanes holds a column, not a row */
    struct {
        uint8_t row, column;
    } corners[8];
} fragment;

/** The shape and the type must be a pair that an instruction has. */
fragment cushim_ptx_fragment(matrix_shape shape, matrix_role role, ptx_type type, bool is_wmma);

void cushim_ptx_bind_fragment(ptx_statement *statement, size_t position, const fragment *layout, bool is_output);

/** These move the elements' bits between the registers and an array that holds one row after another. */
void cushim_ptx_gather(const ptx_rows *rows, const ptx_operand *registers, const fragment *layout, uint64_t *elements);
void cushim_ptx_scatter(ptx_rows *rows, const ptx_operand *registers, const fragment *layout, const uint64_t *elements);

/** Takes a modifier such as .m16n8k8. If there is none, the shape is all 0. */
matrix_shape cushim_ptx_take_shape(ptx_statement *statement);
