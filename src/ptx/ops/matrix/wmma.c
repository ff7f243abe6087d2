/* wmma.load, wmma.store and wmma.mma. PTX leaves their fragments' layout open, and this is the H100's. */
#include "ptx/ops/matrix/product.h"

typedef struct {
    fragment layout;
    ptx_space space;
    bool by_column;
    unsigned packing; /* how many of the stride's elements make one of the fragment's */
} transfer;

/* The operands are the address, the stride and the registers. */
enum {
    STRIDE = 2,
    REGISTERS = 3
};

/* Each lane moves its own elements, with one access for those that are neighbours in memory too. */
static void move_elements(ptx_rows *rows, const ptx_instruction *instruction, unsigned access)
{
    const transfer *plan = instruction->detail;
    const fragment *layout = &plan->layout;
    bool along_memory = layout->transposed == plan->by_column;
    unsigned register_bytes = layout->bits == 64 ? 8 : 4, run_bytes = layout->run * layout->bits / 8u;
    unsigned size = along_memory ? register_bytes : layout->bits / 8u;
    /* A load may overwrite the registers that these come from. */
    uint64_t starts[WARP_LANES], strides[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        starts[lane] = address_of(rows, instruction->operands, lane);
        int64_t stride = (int32_t)lane_of(rows, instruction->operands[STRIDE], lane);
        strides[lane] = (uint64_t)(stride * layout->bits / (8 * (int64_t)plan->packing));
    }
    for (unsigned tile = 0; tile < layout->tile_count; tile++) {
        unsigned line = plan->by_column ? layout->corners[tile].column : layout->corners[tile].row;
        unsigned offset =
            (plan->by_column ? layout->corners[tile].row : layout->corners[tile].column) * layout->bits / 8u;
        for (unsigned byte = 0; byte < run_bytes; byte += size) {
            unsigned char *row =
                row_of(rows, instruction->operands[REGISTERS + (tile * run_bytes + byte) / register_bytes]);
            for (unsigned lane = 0; lane < WARP_LANES; lane++) {
                unsigned in_run = lane % 4 * run_bytes + byte;
                uint64_t address =
                    starts[lane] + offset +
                    (along_memory ? (line + lane / 4) * strides[lane] + in_run
                                  : (line + in_run / size) * strides[lane] + (uint64_t)(lane / 4) * size);
                unsigned char *memory = cushim_ptx_reach(rows, instruction, lane, plan->space, address, size, access);
                unsigned char *held = row + (size_t)lane * register_bytes + byte % register_bytes;
                memcpy(access == ACCESS_READ ? held : memory, access == ACCESS_READ ? memory : held, size);
            }
        }
    }
}

static void run_load(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    const fragment *layout = &((const transfer *)instruction->detail)->layout;
    const ptx_operand *registers = instruction->operands + REGISTERS;
    move_elements(rows, instruction, ACCESS_READ);
    for (unsigned copy = layout->used_registers; copy < layout->registers; copy++)
        memmove(row_of(rows, registers[copy]), row_of(rows, registers[copy - layout->used_registers]),
                WARP_LANES * sizeof(uint32_t));
}

static void run_store(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    move_elements(rows, instruction, ACCESS_WRITE);
}

static bool has_factor(matrix_shape shape, ptx_type type)
{
    if (shape.m * shape.n == 256 && shape.k == 16)
        return type == TYPE_F16 || type == TYPE_BF16 || type == TYPE_S8 || type == TYPE_U8;
    if (shape.m * shape.n == 256)
        return type == TYPE_TF32;
    return shape.m * shape.n == 64 && (type == TYPE_F64  ? shape.k == 4
                                       : type == TYPE_B1 ? shape.k == 128
                                                         : (type == TYPE_S4 || type == TYPE_U4) && shape.k == 32);
}

static bool has_sum(matrix_shape shape, ptx_type type)
{
    switch (type) {
    case TYPE_F16:
    case TYPE_F64:
        return has_factor(shape, type);
    case TYPE_F32:
        return has_factor(shape, TYPE_F16) || has_factor(shape, TYPE_TF32);
    default:
        return type == TYPE_S32 &&
               (has_factor(shape, TYPE_S8) || has_factor(shape, TYPE_S4) || has_factor(shape, TYPE_B1));
    }
}

static void decode_transfer(ptx_statement *statement, matrix_shape shape, bool loads)
{
    unsigned matrix = cushim_ptx_take_one_of(statement, loads ? ".a .b .c " : ".d ");
    unsigned order = cushim_ptx_take_one_of(statement, ".row .col ");
    matrix_role role = loads && matrix ? (matrix_role)(matrix - 1) : ROLE_C;
    ptx_type type = cushim_ptx_take_type(statement);
    cushim_ptx_require(statement, matrix && order && (role == ROLE_C ? has_sum : has_factor)(shape, type));
    transfer plan = {cushim_ptx_fragment(shape, role, type, true), cushim_ptx_take_space(statement), order == 2,
                     type == TYPE_B1 ? 32 : 1};
    size_t count = cushim_ptx_argument_count(statement);
    cushim_ptx_require(statement, count <= 3 && plan.space <= SPACE_SHARED &&
                                      (cushim_ptx_bits(type) >= 8 || plan.by_column == plan.layout.transposed));
    uint64_t line_length = (uint64_t)(plan.by_column ? plan.layout.rows : plan.layout.columns) * plan.packing;
    cushim_ptx_bind_address(statement, cushim_ptx_argument(statement, loads), plan.space);
    cushim_ptx_bind_input(
        statement, count == 3 ? cushim_ptx_argument(statement, 2) : cushim_ptx_integer_argument(statement, line_length),
        TYPE_U32);
    cushim_ptx_bind_fragment(statement, !loads, &plan.layout, loads);
    cushim_ptx_emit(statement, loads ? run_load : run_store, 0);
    cushim_ptx_attach(statement, &plan, sizeof plan);
}

static void decode_multiply(ptx_statement *statement, matrix_shape shape)
{
    product_form form = {.shape = shape, .is_wmma = true};
    form.d = cushim_ptx_take_type(statement);
    form.a = cushim_ptx_take_type(statement);
    form.b = cushim_ptx_take_type(statement);
    form.c = cushim_ptx_take_type(statement);
    if (form.b == TYPE_NONE) {
        form.c = form.a;
        form.a = form.b = TYPE_F16;
    }
    /* A fragment is the same whichever way its matrix lay in memory. */
    for (int factor = 0; factor < 2; factor++)
        cushim_ptx_require(statement, cushim_ptx_take_one_of(statement, ".row .col "));
    cushim_ptx_require(statement, has_factor(shape, form.a));
    cushim_ptx_decode_product(statement, &form);
}

static void decode_wmma(ptx_statement *statement)
{
    unsigned action = cushim_ptx_take_one_of(statement, ".load .store .mma ");
    cushim_ptx_require(statement, action && cushim_ptx_take(statement, ".sync"));
    cushim_ptx_take(statement, ".aligned"); /* implied before PTX 6.3 */
    cushim_ptx_emit_convergence(statement);
    matrix_shape shape = cushim_ptx_take_shape(statement);
    if (action == 3)
        decode_multiply(statement, shape);
    else
        decode_transfer(statement, shape, action == 1);
}

const ptx_opcode cushim_ptx_wmma_opcodes[] = {
    {"wmma", decode_wmma, FOR_ANY_TYPE},
    {0},
};
