/* mma and mma.sp. */
#include "ptx/ops/float/formats.h"
#include "ptx/ops/matrix/product.h"

/* The mode of m8n8k4 on f16, in which the warp works on four products, each in two quads of lanes. */
enum {
    A_BY_COLUMN = 1,
    B_BY_ROW = 2,
    HALF_C = 4,
    HALF_D = 8
};

static uint32_t half_of(const ptx_rows *rows, const ptx_operand *registers, unsigned lane, unsigned element)
{
    return (uint32_t)lane_of(rows, registers[element / 2], lane) >> element % 2 * 16 & 0xffff;
}

/* @p line is a row of A or a column of B. If @p across, a lane holds one k of four lines, and not four k of one. */
static float factor_of(const ptx_rows *rows, const ptx_operand *registers, unsigned quad, unsigned line, unsigned k,
                       bool across)
{
    unsigned lane = quad * 4 + line / 4 * 16 + (across ? k : line % 4);
    return (float)cushim_float_value(half_of(rows, registers, lane, across ? line % 4 : k), FLOAT_F16);
}

/* The H100 has no such tensor instruction. This adds in the order of the plain code that it runs instead. */
static uint32_t quad_pair_sum(const ptx_rows *rows, const ptx_operand *a, uint32_t mode, unsigned lane,
                              unsigned element)
{
    unsigned quad = lane / 4 % 4, row = lane / 16 * 4 + (mode & HALF_D ? lane % 4 : (lane & 1) + (element & 2));
    unsigned column = mode & HALF_D ? element : (element & 5) + (lane & 2);
    const ptx_operand *b = a + 2, *c = a + 4;
    float start = mode & HALF_C ? (float)cushim_float_value(half_of(rows, c, (lane & 28) + row % 4, column), FLOAT_F16)
                                : f32_value((uint32_t)lane_of(rows, c[element], lane));
    float terms[4];
    for (unsigned k = 0; k < 4; k++)
        terms[k] =
            factor_of(rows, a, quad, row, k, mode & A_BY_COLUMN) * factor_of(rows, b, quad, column, k, mode & B_BY_ROW);
    if (mode & HALF_D)
        return (uint32_t)cushim_float_round(start + (terms[0] + terms[1]) + (terms[2] + terms[3]), FLOAT_F16);
    return (uint32_t)cushim_float_round(start + (0 + terms[0] + terms[1] + terms[2] + terms[3]), FLOAT_F32);
}

static void run_quad_pairs(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    unsigned packed = instruction->mode & HALF_D ? 2 : 1, count = 8 / packed;
    uint32_t results[8][WARP_LANES] = {{0}};
    for (unsigned element = 0; element < 8; element++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            results[element / packed][lane] |=
                quad_pair_sum(rows, instruction->operands + count, instruction->mode, lane, element)
                << element % packed * 16;
    for (unsigned i = 0; i < count; i++)
        memcpy(row_of(rows, instruction->operands[i]), results[i], sizeof *results);
}

static void decode_quad_pairs(ptx_statement *statement, const product_form *form, uint32_t mode)
{
    mode |= (form->c == TYPE_F16 ? HALF_C : 0) | (form->d == TYPE_F16 ? HALF_D : 0);
    cushim_ptx_require(statement,
                       form->b == TYPE_F16 && !form->is_sparse && cushim_ptx_argument_count(statement) == 4 &&
                           (form->d == TYPE_F32 || form->d == TYPE_F16) && (form->c == TYPE_F16 || form->c == form->d));
    cushim_ptx_bind_outputs(statement, cushim_ptx_argument(statement, 0), mode & HALF_D ? 4 : 8, TYPE_B32);
    cushim_ptx_bind_inputs(statement, cushim_ptx_argument(statement, 1), 2, TYPE_B32);
    cushim_ptx_bind_inputs(statement, cushim_ptx_argument(statement, 2), 2, TYPE_B32);
    cushim_ptx_bind_inputs(statement, cushim_ptx_argument(statement, 3), mode & HALF_C ? 4 : 8,
                           mode & HALF_C ? TYPE_B32 : TYPE_F32);
    cushim_ptx_emit(statement, run_quad_pairs, mode);
}

static bool has_shape(const product_form *form)
{
    matrix_shape shape = form->shape;
    unsigned row_bits = shape.k * cushim_ptx_bits(form->a);
    if (shape.n != 8 || shape.m > 16)
        return false;
    if (form->is_sparse)
        return shape.m == 16 && form->a != TYPE_F64 && form->a != TYPE_B1 && (row_bits == 256 || row_bits == 512);
    if (form->a == TYPE_F64)
        return shape.k <= (shape.m == 8 ? 4 : 16);
    return row_bits == 128 || (row_bits == 256 && shape.m == 16);
}

static void decode_mma(ptx_statement *statement)
{
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".sync") && cushim_ptx_take(statement, ".aligned"));
    cushim_ptx_emit_convergence(statement);
    product_form form = {.shape = cushim_ptx_take_shape(statement)};
    form.is_sparse = cushim_ptx_take_one_of(statement, ".sp .sp::ordered_metadata ");
    form.d = cushim_ptx_take_type(statement);
    form.a = cushim_ptx_take_type(statement);
    form.b = cushim_ptx_take_type(statement);
    form.c = cushim_ptx_take_type(statement);
    unsigned a_order = cushim_ptx_take_one_of(statement, ".row .col ");
    unsigned b_order = cushim_ptx_take_one_of(statement, ".row .col ");
    uint32_t orders = (a_order == 2 ? A_BY_COLUMN : 0) | (b_order == 1 ? B_BY_ROW : 0);
    if (b_order && form.shape.m == 8 && form.shape.k == 4 && form.a == TYPE_F16)
        decode_quad_pairs(statement, &form, orders);
    else if (b_order && !orders && has_shape(&form))
        cushim_ptx_decode_product(statement, &form);
    else
        cushim_ptx_refuse(statement);
}

const ptx_opcode cushim_ptx_mma_opcodes[] = {
    {"mma", decode_mma, FOR_ANY_TYPE},
    {0},
};
