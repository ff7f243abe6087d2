/* D = A * B + C, for mma and wmma.mma. */
#pragma once

#include "ptx/ops/matrix/fragment.h"

typedef struct {
    matrix_shape shape;
    ptx_type d, a, b, c;
    bool is_wmma, is_sparse;
} product_form;

/** Takes the modifiers that are left, binds the operands and emits. The shape must suit A's type. */
void cushim_ptx_decode_product(ptx_statement *statement, const product_form *form);
