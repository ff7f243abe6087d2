/*
 * Giving registers their rows. PTX makes a new register for nearly every value, and a row for each would not fit in
 * the cache. So a register that only ever holds a constant becomes that constant, and those that live within one
 * basic block share rows.
 */
#include "ptx/decode/builder.h"

enum {
    KINDS = 3, /* of row: plain, wide and predicate */
    MAX_REGISTER_BYTES = 1 << 26
};

typedef struct {
    ptx_operand *spare[KINDS];
    size_t spare_count[KINDS];
    uint32_t end, predicate_end;
} row_supply;

static ptx_register *register_in(ptx_unfinished *current, ptx_operand operand)
{
    return operand & OPERAND_CONSTANT ? NULL : &current->registers.items[operand >> OPERAND_NUMBER_SHIFT];
}

static ptx_register *register_of(ptx_unfinished *current, const ptx_use *use)
{
    return use->role == ROLE_NUMBER ? NULL : register_in(current, use->operand);
}

static ptx_use *uses_of(ptx_unfinished *current, const ptx_draft *draft)
{
    return draft->instruction.operand_count ? &current->uses.items[draft->first_use] : NULL;
}

static void note_use(ptx_register *reg, const ptx_draft *draft, size_t position, bool replaces)
{
    if (!reg)
        return;
    bool is_first = !reg->last_use;
    reg->crosses_blocks |= is_first ? !replaces && !reg->is_temporary : reg->block != draft->block;
    reg->block = draft->block;
    reg->last_use = position + 1;
}

static void survey(ptx_unfinished *current)
{
    for (size_t position = 0; position < current->drafts.count; position++) {
        const ptx_draft *draft = &current->drafts.items[position];
        const ptx_use *uses = uses_of(current, draft);
        note_use(register_in(current, draft->instruction.guard), draft, position, false);
        for (size_t i = 0; i < draft->instruction.operand_count; i++) {
            if (uses[i].role == ROLE_INPUT)
                note_use(register_of(current, &uses[i]), draft, position, false);
        }
        for (size_t i = 0; i < draft->instruction.operand_count; i++) {
            if (uses[i].role == ROLE_OUTPUT) {
                note_use(register_of(current, &uses[i]), draft, position, draft->instruction.guard == ALWAYS);
                register_of(current, &uses[i])->writes++;
            }
        }
    }
}

static bool is_constant(const ptx_register *reg)
{
    return reg->is_placed && reg->placed & OPERAND_CONSTANT;
}

/* Whether the draft sets a register that is a constant. Such a draft is dropped. */
static bool sets_constant(ptx_unfinished *current, const ptx_draft *draft)
{
    return draft->is_move && is_constant(register_of(current, uses_of(current, draft)));
}

static void find_constants(ptx_unfinished *current)
{
    for (const ptx_draft *draft = current->drafts.items; draft < current->drafts.items + current->drafts.count;
         draft++) {
        if (!draft->is_move || draft->instruction.guard != ALWAYS)
            continue;
        const ptx_use *uses = uses_of(current, draft);
        ptx_register *to = register_of(current, &uses[0]), *from = register_of(current, &uses[1]);
        if (to->writes == 1 && (!from || is_constant(from))) {
            to->placed = from ? from->placed : uses[1].operand;
            to->is_placed = true;
        }
    }
}

static unsigned kind_of(ptx_operand flags)
{
    return (flags & OPERAND_FLAGS) / 2;
}

static ptx_operand new_row(ptx_builder *builder, row_supply *supply, ptx_operand flags)
{
    /* Predicates are packed into lines of their own, so that all other rows stay aligned. */
    bool needs_room = !(flags & OPERAND_PREDICATE) || supply->predicate_end % 64 == 0;
    uint32_t offset = needs_room ? supply->end : supply->predicate_end;
    supply->end += needs_room ? (uint32_t)round_up(row_bytes(flags), 64) : 0;
    if (flags & OPERAND_PREDICATE)
        supply->predicate_end = offset + row_bytes(flags);
    if (supply->end > MAX_REGISTER_BYTES)
        cushim_ptx_give_up(builder, "a function needs over %d bytes of registers for each warp", MAX_REGISTER_BYTES);
    return offset | flags;
}

static ptx_operand place(ptx_builder *builder, row_supply *supply, ptx_operand operand)
{
    ptx_register *reg = register_in(&builder->current, operand);
    if (reg && !reg->is_placed) {
        unsigned kind = kind_of(reg->flags);
        reg->placed = !reg->crosses_blocks && supply->spare_count[kind]
                          ? supply->spare[kind][--supply->spare_count[kind]]
                          : new_row(builder, supply, reg->flags);
        reg->is_placed = true;
    }
    return reg ? reg->placed : operand;
}

static void release(row_supply *supply, ptx_register *reg, size_t position)
{
    if (reg && !reg->crosses_blocks && !is_constant(reg) && reg->last_use == position + 1) {
        unsigned kind = kind_of(reg->flags);
        supply->spare[kind][supply->spare_count[kind]++] = reg->placed;
        reg->last_use = 0;
    }
}

static ptx_instruction finish(ptx_builder *builder, row_supply *supply, size_t position, ptx_operand *operands)
{
    ptx_unfinished *current = &builder->current;
    const ptx_draft *draft = &current->drafts.items[position];
    const ptx_use *uses = uses_of(current, draft);
    ptx_instruction instruction = draft->instruction;
    instruction.operands = operands;
    instruction.guard = place(builder, supply, instruction.guard);
    for (size_t i = 0; i < instruction.operand_count; i++)
        operands[i] = uses[i].role == ROLE_NUMBER ? uses[i].operand : place(builder, supply, uses[i].operand);
    release(supply, register_in(current, draft->instruction.guard), position);
    for (size_t i = 0; i < instruction.operand_count; i++)
        release(supply, register_of(current, &uses[i]), position);
    return instruction;
}

void cushim_ptx_finish_function(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    size_t count = current->drafts.count;
    survey(current);
    find_constants(current);

    size_t *positions = cushim_ptx_take_from(builder, &current->scratch, (count + 1) * sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i + 1] = positions[i] + !sets_constant(current, &current->drafts.items[i]);
    row_supply supply = {0};
    for (int kind = 0; kind < KINDS; kind++)
        supply.spare[kind] =
            cushim_ptx_take_from(builder, &current->scratch, current->registers.count * sizeof(ptx_operand));

    ptx_pool *pool = &builder->kernel->pool;
    ptx_instruction *code = cushim_ptx_take_from(builder, pool, positions[count] * sizeof *code);
    ptx_operand *operands = cushim_ptx_take_from(builder, pool, current->uses.count * sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        if (positions[i + 1] == positions[i])
            continue;
        ptx_instruction *instruction = &code[positions[i]];
        *instruction = finish(builder, &supply, i, operands);
        operands += instruction->operand_count;
        if (instruction->flow == FLOW_BRANCH)
            instruction->target = &code[positions[current->drafts.items[i].target]];
    }
    current->function->register_bytes = supply.end;
    current->function->code = code;
}
