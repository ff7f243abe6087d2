#include "ptx/ops/matrix/product.h"

#include "ptx/ops/matrix/tensor_core.h"

enum {
    MAX_TERMS = 64,
    MAX_SUMS = 256
};

typedef enum {
    COMBINE_MULTIPLY,
    COMBINE_XOR,
    COMBINE_AND
} combining;

typedef struct {
    product_form form;
    fragment d, a, b, c; /* a sparse A has only the elements that are kept */
    unsigned selector;
    float_mode rounding;
    combining combine;
    bool saturates;
} product;

typedef struct {
    const product *plan;
    uint64_t a[MAX_FRAGMENT_ELEMENTS], b[MAX_FRAGMENT_ELEMENTS], sums[MAX_SUMS];
    const uint32_t *metadata;
} operands;

/* Which row of B a kept element of a sparse A multiplies. The metadata picks 2 of every 4 units of A. */
static unsigned sparse_position(const operands *given, unsigned row, unsigned kept)
{
    const fragment *a = &given->plan->a;
    unsigned unit_bits = a->bits < 16 ? 8 : 16, units = a->columns * a->bits / unit_bits;
    unsigned unit = kept * a->bits / unit_bits, first_lane = row % 8 * 4 + given->plan->selector * units / 8;
    unsigned lane = unit_bits == 8 ? unit / 16 * 2 + row / 8 : unit / 8;
    unsigned field = unit_bits == 8 ? unit % 16 : unit % 8 + row / 8 * 8;
    unsigned chosen = unit / 2 * 4 + (given->metadata[first_lane + lane] >> 2 * field & 3);
    return chosen * unit_bits / a->bits + (a->bits == 4 ? kept % 2 : 0);
}

/* Lists a row's terms. If @p pass_bit is not 0, it lists only those whose place in the row has that bit as in @p pass.
 */
static unsigned list_terms(const operands *given, unsigned row, unsigned pass_bit, unsigned pass, core_term *terms)
{
    const product *plan = given->plan;
    unsigned count = 0;
    for (unsigned k = 0; k < plan->a.columns; k++)
        if ((k & pass_bit) == pass) {
            unsigned position = given->metadata ? sparse_position(given, row, k) : k;
            terms[count++] = (core_term){(uint16_t)(row * plan->a.columns + k), (uint16_t)(position * plan->b.columns)};
        }
    return count;
}

static int64_t integer_value(uint64_t bits, const fragment *layout)
{
    int64_t sign = is_signed_type(layout->type) ? (int64_t)1 << (layout->bits - 1) : 0;
    return ((int64_t)bits ^ sign) - sign;
}

static uint64_t sum_integers(const operands *given, uint64_t start, unsigned column, const core_term *terms)
{
    const product *plan = given->plan;
    int64_t sum = integer_value(start, &plan->c);
    for (const core_term *term = terms; term < terms + plan->a.columns; term++) {
        uint64_t a = given->a[term->a], b = given->b[term->b + column];
        if (plan->combine == COMBINE_MULTIPLY)
            sum += integer_value(a, &plan->a) * integer_value(b, &plan->b);
        else
            sum += cushim_count_ones(plan->combine == COMBINE_XOR ? a ^ b : a & b);
    }
    return (uint32_t)(!plan->saturates ? sum : sum < INT32_MIN ? INT32_MIN : sum > INT32_MAX ? INT32_MAX : sum);
}

static uint64_t sum_doubles(const operands *given, uint64_t sum, unsigned column, const core_term *terms)
{
    for (const core_term *term = terms; term < terms + given->plan->a.columns; term++)
        sum = cushim_float_fma(given->a[term->a], given->b[term->b + column], sum, FLOAT_F64 | given->plan->rounding);
    return sum;
}

static void multiply_in_order(operands *given)
{
    const fragment *d = &given->plan->d;
    for (unsigned row = 0; row < d->rows; row++) {
        core_term terms[MAX_TERMS] = {0};
        list_terms(given, row, 0, 0, terms);
        uint64_t *sums = &given->sums[(size_t)row * d->columns];
        for (unsigned column = 0; column < d->columns; column++)
            sums[column] = (d->type == TYPE_F64 ? sum_doubles : sum_integers)(given, sums[column], column, terms);
    }
}

static float_mode format_for(ptx_type type)
{
    switch (type) {
    case TYPE_F16:
        return FLOAT_F16;
    case TYPE_BF16:
        return FLOAT_BF16;
    case TYPE_TF32:
        return FLOAT_TF32;
    case TYPE_E4M3:
        return FLOAT_E4M3;
    case TYPE_E5M2:
        return FLOAT_E5M2;
    default:
        return FLOAT_F32;
    }
}

static void convert(uint64_t *elements, const fragment *layout, float_mode from, float_mode to)
{
    for (int i = 0; from != to && i < layout->rows * layout->columns; i++)
        elements[i] = cushim_float_round(cushim_float_value(elements[i], from), to);
}

static void split_factors(core_factors *factors, uint64_t *elements, const fragment *layout)
{
    float_mode format = layout->bits == 8 ? FLOAT_F16 : format_for(layout->type);
    convert(elements, layout, format_for(layout->type), format);
    cushim_ptx_split_factors(factors, elements, (unsigned)layout->rows * layout->columns, format);
}

/*
 * Some forms are two tensor instructions on the GPU, and so round twice: wmma on tf32, and mma on 8-bit floats. The
 * latter is done in f16 from zero, and C is added afterwards.
 */
static void multiply_on_tensor_core(operands *given)
{
    const product *plan = given->plan;
    bool is_emulated = plan->a.bits == 8;
    unsigned pass_bit = is_emulated ? 2 : plan->form.is_wmma && plan->a.type == TYPE_TF32 ? 4 : 0;
    float_mode format = plan->c.type == TYPE_F16 && plan->d.type == TYPE_F16 ? FLOAT_F16 : FLOAT_F32;
    core_factors a, b;
    split_factors(&a, given->a, &plan->a);
    split_factors(&b, given->b, &plan->b);
    convert(given->sums, &plan->c, format_for(plan->c.type), format);

    for (unsigned row = 0; row < plan->d.rows; row++) {
        core_term terms[2][MAX_TERMS];
        unsigned count = list_terms(given, row, pass_bit, 0, terms[0]);
        if (pass_bit)
            list_terms(given, row, pass_bit, pass_bit, terms[1]);
        for (unsigned column = 0; column < plan->d.columns; column += CORE_COLUMNS) {
            uint64_t *sums = &given->sums[row * plan->d.columns + column], apart[CORE_COLUMNS] = {0};
            for (int pass = 0; pass < (pass_bit ? 2 : 1); pass++)
                cushim_ptx_accumulate(is_emulated ? apart : sums, format, &a, &b, column, terms[pass], count);
            for (int n = 0; is_emulated && n < CORE_COLUMNS; n++)
                sums[n] = cushim_float_add(sums[n], apart[n], format);
        }
    }
    convert(given->sums, &plan->d, format, format_for(plan->d.type));
}

static void run_product(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)lanes;
    const product *plan = instruction->detail;
    const ptx_operand *a = instruction->operands + plan->d.registers, *b = a + plan->a.registers;
    const ptx_operand *c = b + plan->b.registers;
    operands given;
    given.plan = plan;
    given.metadata = plan->form.is_sparse ? row_of(rows, c[plan->c.registers]) : NULL;
    cushim_ptx_gather(rows, a, &plan->a, given.a);
    cushim_ptx_gather(rows, b, &plan->b, given.b);
    cushim_ptx_gather(rows, c, &plan->c, given.sums);
    if (plan->d.type == TYPE_S32 || plan->d.type == TYPE_F64)
        multiply_in_order(&given);
    else
        multiply_on_tensor_core(&given);
    cushim_ptx_scatter(rows, instruction->operands, &plan->d, given.sums);
}

static bool is_half_or_single(ptx_type type)
{
    return type == TYPE_F16 || type == TYPE_F32;
}

static bool types_agree(const product_form *form)
{
    ptx_type a = form->a, b = form->b, sum = form->c == form->d ? form->d : TYPE_NONE;
    switch (a) {
    case TYPE_F16:
        return b == a && is_half_or_single(form->c) && is_half_or_single(form->d);
    case TYPE_BF16:
    case TYPE_TF32:
        return b == a && sum == TYPE_F32;
    case TYPE_E4M3:
    case TYPE_E5M2:
        return (b == TYPE_E4M3 || b == TYPE_E5M2) && is_half_or_single(sum);
    case TYPE_F64:
        return b == a && sum == a;
    case TYPE_S8:
    case TYPE_U8:
        return (b == TYPE_S8 || b == TYPE_U8) && sum == TYPE_S32;
    case TYPE_S4:
    case TYPE_U4:
        return (b == TYPE_S4 || b == TYPE_U4) && sum == TYPE_S32;
    default:
        return a == TYPE_B1 && b == a && sum == TYPE_S32;
    }
}

static void bind_metadata(ptx_statement *statement, product *plan)
{
    const ptx_argument *selector = cushim_ptx_argument(statement, 5);
    unsigned lanes_needed = plan->a.columns * plan->a.bits / (plan->a.bits < 16 ? 64u : 128u);
    cushim_ptx_require(statement, selector->kind == ARGUMENT_INTEGER && selector->value < 4 / lanes_needed);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 4), TYPE_B32);
    plan->selector = (unsigned)selector->value;
}

void cushim_ptx_decode_product(ptx_statement *statement, const product_form *form)
{
    static const float_mode roundings[] = {ROUND_NEAREST, ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP};
    cushim_ptx_require(statement,
                       types_agree(form) && cushim_ptx_argument_count(statement) == (form->is_sparse ? 6 : 4));
    matrix_shape kept = form->shape;
    kept.k /= form->is_sparse ? 2 : 1;
    product plan = {
        .form = *form,
        .d = cushim_ptx_fragment(form->shape, ROLE_C, form->d, form->is_wmma),
        .a = cushim_ptx_fragment(kept, ROLE_A, form->a, form->is_wmma),
        .b = cushim_ptx_fragment(form->shape, ROLE_B, form->b, form->is_wmma),
        .c = cushim_ptx_fragment(form->shape, ROLE_C, form->c, form->is_wmma),
    };
    if (form->a == TYPE_F64)
        plan.rounding = roundings[cushim_ptx_take_one_of(statement, ".rn .rz .rm .rp ")];
    if (form->a == TYPE_B1) {
        plan.combine = (combining)cushim_ptx_take_one_of(statement, ".xor .and ");
        cushim_ptx_require(statement, plan.combine != COMBINE_MULTIPLY && cushim_ptx_take(statement, ".popc"));
    }
    plan.saturates = form->d == TYPE_S32 && cushim_ptx_take(statement, ".satfinite");

    cushim_ptx_bind_fragment(statement, 0, &plan.d, true);
    cushim_ptx_bind_fragment(statement, 1, &plan.a, false);
    cushim_ptx_bind_fragment(statement, 2, &plan.b, false);
    cushim_ptx_bind_fragment(statement, 3, &plan.c, false);
    if (form->is_sparse)
        bind_metadata(statement, &plan);
    cushim_ptx_emit(statement, run_product, 0);
    cushim_ptx_attach(statement, &plan, sizeof plan);
}
