/* Binding arguments to rows, and emitting drafts. */
#include "ptx/decode/builder.h"

#include "ptx/machine/special.h"
#include "ptx/machine/strand.h"

enum {
    MAX_SITES = 1 << 22 /* a race's stamp has this much room for one */
};

QUICK_1(move_32, uint32_t, uint32_t, a[lane])
QUICK_1(move_64, uint64_t, uint64_t, a[lane])
QUICK_1(narrow, uint32_t, uint64_t, a[lane])
QUICK_1(widen, uint64_t, uint32_t, a[lane])
QUICK_1(widen_signed, int64_t, int32_t, a[lane])

/* The mode, 0 or ALL_LANES, inverts it. */
static void move_predicate(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    set_predicate(rows, instruction->operands[0], predicate_of(rows, instruction->operands[1]) ^ instruction->mode,
                  lanes);
}

/* The mode is an offset in the running function's local memory, and operand 1 the top half of the address. */
QUICK_HANDLER(local_address)
{
    uint64_t address =
        (uint64_t)instruction->operands[1] << 32 | (warp_of(rows)->running->frame->local_address + instruction->mode);
    SET_ROW(uint64_t, address);
}

static void run_scalar(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    uint64_t inputs[4][WARP_LANES];
    for (unsigned i = 0; i < COUNT_OF(inputs); i++) {
        ptx_operand operand = i + 1 < instruction->operand_count ? instruction->operands[i + 1] : 0;
        if (i + 1 >= instruction->operand_count) {
            memset(inputs[i], 0, sizeof inputs[i]);
        } else if (operand & (OPERAND_WIDE | OPERAND_PREDICATE)) {
            EACH_LANE (lane)
                inputs[i][lane] = lane_of(rows, operand, (unsigned)lane);
        } else {
            const uint32_t *row = row_of(rows, operand);
            EACH_LANE (lane)
                inputs[i][lane] = row[lane];
        }
    }
    EACH_LANE_IN (lane, lanes)
        set_lane(
            rows, instruction->operands[0], lane,
            instruction->scalar(inputs[0][lane], inputs[1][lane], inputs[2][lane], inputs[3][lane], instruction->mode));
}

static ptx_handler *choose(const ptx_statement *statement, const ptx_quick *handler)
{
    return statement->builder->request->wide ? handler->wide : handler->baseline;
}

static uint32_t current_site(ptx_builder *builder)
{
    size_t count = builder->sites.count;
    if (count && memcmp(&builder->sites.items[count - 1], &builder->current.site, sizeof(ptx_site)) == 0)
        return (uint32_t)count - 1;
    if (count == MAX_SITES)
        cushim_ptx_give_up(builder, "it has over %d instructions", MAX_SITES);
    *APPEND(builder, builder->sites) = builder->current.site;
    return (uint32_t)count;
}

static ptx_draft *add_draft(ptx_statement *statement, ptx_handler *handler, uint32_t mode, bool guarded,
                            const ptx_use *uses, size_t count)
{
    ptx_builder *builder = statement->builder;
    ptx_draft draft = {.instruction = {.run = handler,
                                       .mode = mode,
                                       .guard = guarded ? statement->guard : ALWAYS,
                                       .guard_flip = (int8_t)(guarded && statement->is_guard_negated ? -1 : 0),
                                       .site = current_site(builder),
                                       .operand_count = (uint16_t)count},
                       .first_use = builder->current.uses.count,
                       .use_of_inputs = cushim_ptx_use_of_inputs(statement)};
    for (size_t i = 0; i < count; i++)
        *APPEND(builder, builder->current.uses) = uses[i];
    ptx_draft *added = APPEND(builder, builder->current.drafts);
    *added = draft;
    return added;
}

static ptx_operand temporary(ptx_statement *statement, ptx_operand flags)
{
    return register_operand(statement->builder, cushim_ptx_new_register(statement->builder, flags, true));
}

/* Emits an instruction that prepares an operand, ahead of the one that is being bound. */
static ptx_operand derive(ptx_statement *statement, ptx_operand flags, ptx_handler *handler, uint32_t mode,
                          ptx_use from)
{
    ptx_operand result = temporary(statement, flags);
    add_draft(statement, handler, mode, false, (ptx_use[]){{result, ROLE_OUTPUT}, from}, 2);
    return result;
}

static ptx_operand convert(ptx_statement *statement, ptx_operand operand, ptx_operand flags)
{
    cushim_ptx_require(statement, (operand & OPERAND_PREDICATE) == (flags & OPERAND_PREDICATE));
    if ((operand & OPERAND_WIDE) == (flags & OPERAND_WIDE))
        return operand;
    return derive(statement, flags, choose(statement, flags ? &widen : &narrow), 0, (ptx_use){operand, ROLE_INPUT});
}

static uint64_t literal_bits(const ptx_argument *number, ptx_type type)
{
    bool is_wide = flags_of(type) & OPERAND_WIDE;
    if (type == TYPE_PRED)
        return number->value != 0;
    /* A GPU's assembler does not convert 0f3f800000 for an f64 instruction: it takes those bits. */
    if (number->kind == ARGUMENT_INTEGER ? type != TYPE_F32 && type != TYPE_F64
                                         : is_wide || number->kind == ARGUMENT_SINGLE)
        return is_wide ? number->value : (uint32_t)number->value;

    double real = (double)(int64_t)number->value;
    if (number->kind == ARGUMENT_FLOAT)
        memcpy(&real, &number->value, sizeof real);
    uint64_t bits = 0;
    float single = (float)real;
    return memcpy(&bits, is_wide ? (void *)&real : &single, is_wide ? sizeof real : sizeof single), bits;
}

/* An address in the symbol's own space, or else a generic one. */
static ptx_operand symbol_address(ptx_statement *statement, const ptx_argument *argument, ptx_operand flags,
                                  bool generic)
{
    ptx_builder *builder = statement->builder;
    const ptx_symbol *symbol = &builder->current.symbols.items[argument->index];
    uint64_t address = symbol->place + argument->value;
    switch (symbol->kind) {
    case SYMBOL_SHARED:
        return cushim_ptx_constant(builder, CONSTANT_SHARED, flags, (uint32_t)symbol->place,
                                   argument->value + (generic ? SHARED_WINDOW : 0));
    case SYMBOL_LOCAL:
        cushim_ptx_require(statement, !symbol->is_argument);
        return derive(statement, OPERAND_WIDE, choose(statement, &local_address), (uint32_t)address,
                      (ptx_use){generic ? LOCAL_WINDOW >> 32 : 0, ROLE_NUMBER});
    case SYMBOL_KERNEL_PARAM:
        address = PARAM_WINDOW + ((symbol->place + 1) << PARAM_TAG_SHIFT) +
                  builder->params.items[symbol->place].offset + argument->value;
        break;
    case SYMBOL_FUNCTION:
        address = function_address(builder->request->module, &builder->kernel->outline->nodes[symbol->place]);
        break;
    default:
        cushim_ptx_require(statement, symbol->kind == SYMBOL_GLOBAL && flags & OPERAND_WIDE);
    }
    return cushim_ptx_constant(builder, CONSTANT_LITERAL, flags, 0, address);
}

static ptx_operand special_row(ptx_statement *statement, uint32_t index, ptx_operand flags)
{
    ptx_special special = cushim_ptx_describe_special(index);
    if (special.is_constant)
        return cushim_ptx_constant(statement->builder, CONSTANT_SPECIAL, flags, index, 0);
    return derive(statement, special.flags, choose(statement, cushim_ptx_read_special), index, (ptx_use){0});
}

/* Some compilers put braces around a single register. */
static const ptx_argument *unwrapped(const ptx_argument *argument)
{
    return argument->kind == ARGUMENT_VECTOR && argument->count == 1 ? argument->items : argument;
}

ptx_operand cushim_ptx_input(ptx_statement *statement, const ptx_argument *argument, ptx_type type)
{
    ptx_builder *builder = statement->builder;
    ptx_operand flags = flags_of(type), operand;
    argument = unwrapped(argument);
    cushim_ptx_require(statement, type != TYPE_NONE && type != TYPE_B128);
    switch (argument->kind) {
    case ARGUMENT_REGISTER:
        operand = register_operand(builder, argument->index);
        break;
    case ARGUMENT_SPECIAL:
        operand = special_row(statement, argument->index, flags);
        break;
    case ARGUMENT_SYMBOL:
        cushim_ptx_require(statement, type != TYPE_PRED);
        operand = symbol_address(statement, argument, flags, false);
        break;
    case ARGUMENT_LABEL:
        cushim_ptx_give_up(builder,
                           "the mock cannot use %.*s, as it lacks texture references and module-wide registers",
                           PTX_QUOTE(builder->current.references.items[argument->index].name));
    default:
        cushim_ptx_require(statement, argument->kind != ARGUMENT_MISSING && argument->kind < ARGUMENT_VECTOR);
        return cushim_ptx_constant(builder, CONSTANT_LITERAL, flags, 0, literal_bits(argument, type));
    }
    operand = convert(statement, operand, flags);
    if (argument->negated && type == TYPE_PRED)
        return derive(statement, flags, move_predicate, ALL_LANES, (ptx_use){operand, ROLE_INPUT});
    return operand;
}

void cushim_ptx_bind(ptx_statement *statement, ptx_operand operand, ptx_role role)
{
    cushim_ptx_require(statement, statement->use_count < MAX_OPERANDS);
    statement->uses[statement->use_count++] = (ptx_use){operand, role};
}

void cushim_ptx_bind_input(ptx_statement *statement, const ptx_argument *argument, ptx_type type)
{
    cushim_ptx_bind(statement, cushim_ptx_input(statement, argument, type), ROLE_INPUT);
}

void cushim_ptx_bind_output(ptx_statement *statement, const ptx_argument *argument, ptx_type type)
{
    ptx_operand flags = flags_of(type);
    argument = unwrapped(argument);
    cushim_ptx_require(statement, type != TYPE_NONE && type != TYPE_B128 &&
                                      (argument->kind == ARGUMENT_REGISTER || argument->kind == ARGUMENT_SINK));
    ptx_operand operand = argument->kind == ARGUMENT_SINK ? temporary(statement, flags)
                                                          : register_operand(statement->builder, argument->index);
    /* The statement's later instructions must see the guard as it was. */
    if (operand == statement->guard)
        statement->guard = derive(statement, OPERAND_PREDICATE, move_predicate, 0, (ptx_use){operand, ROLE_INPUT});
    bool widens = (operand & OPERAND_FLAGS) == OPERAND_WIDE && !flags;
    cushim_ptx_require(statement, widens || (operand & OPERAND_FLAGS) == flags);
    cushim_ptx_bind(statement, widens ? temporary(statement, 0) : operand, ROLE_OUTPUT);
    if (widens) {
        size_t next = statement->widening_count++;
        statement->widenings[next].narrow = statement->uses[statement->use_count - 1].operand;
        statement->widenings[next].wide = operand;
        statement->widenings[next].is_signed = is_signed_type(type);
    }
}

static size_t item_count(const ptx_argument *vector)
{
    return vector->kind == ARGUMENT_VECTOR ? vector->count : 1;
}

void cushim_ptx_bind_inputs(ptx_statement *statement, const ptx_argument *vector, size_t count, ptx_type type)
{
    cushim_ptx_require(statement, item_count(vector) == count && vector->kind <= ARGUMENT_VECTOR);
    for (size_t i = 0; i < count; i++)
        cushim_ptx_bind_input(statement, cushim_ptx_item(vector, i), type);
}

void cushim_ptx_bind_outputs(ptx_statement *statement, const ptx_argument *vector, size_t count, ptx_type type)
{
    bool is_sink = vector->kind == ARGUMENT_SINK;
    cushim_ptx_require(statement, is_sink || (item_count(vector) == count && vector->kind <= ARGUMENT_VECTOR));
    for (size_t i = 0; i < count; i++)
        cushim_ptx_bind_output(statement, is_sink ? vector : cushim_ptx_item(vector, i), type);
}

void cushim_ptx_bind_plain(ptx_statement *statement, ptx_type output, size_t count, ptx_type inputs)
{
    cushim_ptx_require(statement, statement->argument_count == count + 1);
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), output);
    for (size_t i = 1; i <= count; i++)
        cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, i), inputs);
}

void cushim_ptx_bind_address(ptx_statement *statement, const ptx_argument *address, ptx_space space)
{
    cushim_ptx_require(statement, address->kind == ARGUMENT_ADDRESS && address->count == 1 &&
                                      address->value + 0x80000000u <= UINT32_MAX);
    const ptx_argument *base = address->items;
    ptx_operand row;
    if (base->kind == ARGUMENT_SYMBOL)
        row = symbol_address(statement, base, space == SPACE_SHARED ? 0 : OPERAND_WIDE, space == SPACE_GENERIC);
    else if (base->kind == ARGUMENT_REGISTER)
        row = register_operand(statement->builder, base->index);
    else
        row = cushim_ptx_input(statement, base, TYPE_U64);
    cushim_ptx_require(statement, !(row & OPERAND_PREDICATE));
    cushim_ptx_bind(statement, row, ROLE_INPUT);
    bind_number(statement, (uint32_t)address->value);
}

ptx_draft *cushim_ptx_emit_flow(ptx_statement *statement, ptx_handler *handler, uint32_t mode, ptx_flow flow)
{
    statement->last_emitted = statement->builder->current.drafts.count;
    add_draft(statement, handler, mode, true, statement->uses, statement->use_count)->instruction.flow = (uint8_t)flow;
    for (size_t i = 0; i < statement->widening_count; i++)
        add_draft(
            statement, choose(statement, statement->widenings[i].is_signed ? &widen_signed : &widen), 0, true,
            (ptx_use[]){{statement->widenings[i].wide, ROLE_OUTPUT}, {statement->widenings[i].narrow, ROLE_INPUT}}, 2);
    statement->use_count = statement->widening_count = 0;
    statement->is_done = true;
    return &statement->builder->current.drafts.items[statement->last_emitted];
}

void cushim_ptx_emit(ptx_statement *statement, ptx_handler *handler, uint32_t mode)
{
    cushim_ptx_emit_flow(statement, handler, mode, FLOW_NEXT);
}

void cushim_ptx_emit_quick(ptx_statement *statement, const ptx_quick *handler, uint32_t mode)
{
    cushim_ptx_emit(statement, choose(statement, handler), mode);
}

void cushim_ptx_emit_scalar(ptx_statement *statement, ptx_scalar *scalar, uint32_t mode)
{
    cushim_ptx_require(statement, statement->use_count >= 1 && statement->use_count <= 5);
    cushim_ptx_emit_flow(statement, run_scalar, mode, FLOW_NEXT)->instruction.scalar = scalar;
}

void cushim_ptx_attach(ptx_statement *statement, const void *detail, size_t size)
{
    ptx_builder *builder = statement->builder;
    builder->current.drafts.items[statement->last_emitted].instruction.detail = cushim_ptx_keep(builder, detail, size);
}

void cushim_ptx_emit_convergence(ptx_statement *statement)
{
    add_draft(statement, cushim_ptx_converge, 0, true, NULL, 0)->instruction.flow = FLOW_CONTROL;
}

void cushim_ptx_emit_move(ptx_statement *statement, const ptx_argument *to, ptx_operand from, ptx_type type)
{
    cushim_ptx_bind_output(statement, to, type);
    cushim_ptx_bind(statement, from, ROLE_INPUT);
    ptx_handler *handler =
        type == TYPE_PRED ? move_predicate : choose(statement, from & OPERAND_WIDE ? &move_64 : &move_32);
    cushim_ptx_emit_flow(statement, handler, 0, FLOW_NEXT)->is_move = true;
}
