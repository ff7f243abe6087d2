/*
 * Giving registers their rows. PTX makes a new register for nearly every value, and a row for each would not fit in
 * the cache. So a register that is only a copy of a constant or of another register becomes that, and those that live
 * within one basic block share rows.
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

/* For each draft that is a move from a register, the position at which that register is next written. */
static size_t *find_next_writes(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    size_t *of_draft = cushim_ptx_take_from(builder, &current->scratch, current->drafts.count * sizeof(size_t));
    size_t *of_register = cushim_ptx_take_from(builder, &current->scratch, current->registers.count * sizeof(size_t));
    memset(of_register, 0xff, current->registers.count * sizeof(size_t));
    for (size_t position = current->drafts.count; position-- > 0;) {
        const ptx_draft *draft = &current->drafts.items[position];
        const ptx_use *uses = uses_of(current, draft);
        if (draft->is_move && register_of(current, &uses[1]))
            of_draft[position] = of_register[uses[1].operand >> OPERAND_NUMBER_SHIFT];
        for (size_t i = 0; i < draft->instruction.operand_count; i++) {
            if (uses[i].role == ROLE_OUTPUT)
                of_register[uses[i].operand >> OPERAND_NUMBER_SHIFT] = position;
        }
    }
    return of_draft;
}

/* In a loop, a register can be copied above the move that makes it a copy itself. */
static ptx_operand original_of(ptx_unfinished *current, ptx_operand operand)
{
    for (const ptx_register *reg; (reg = register_in(current, operand)) != NULL && reg->is_copy;)
        operand = reg->placed;
    return operand;
}

/* A move is dropped if its output is written nowhere else, and its input stays as it is while the output is in use. */
static void drop_moves(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    const size_t *next_writes = find_next_writes(builder);
    for (size_t position = 0; position < current->drafts.count; position++) {
        ptx_draft *draft = &current->drafts.items[position];
        const ptx_use *uses = uses_of(current, draft);
        if (!draft->is_move || draft->instruction.guard != ALWAYS)
            continue;
        ptx_operand original = original_of(current, uses[1].operand);
        ptx_register *to = register_of(current, &uses[0]), *from = register_in(current, original);
        if (to->writes != 1 ||
            (from && (to->crosses_blocks || original != uses[1].operand || next_writes[position] < to->last_use)))
            continue;
        to->placed = original;
        to->is_copy = draft->is_dropped = true;
        if (from && from->last_use < to->last_use)
            from->last_use = to->last_use;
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
    operand = original_of(&builder->current, operand);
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

static void release(ptx_unfinished *current, row_supply *supply, ptx_operand operand, size_t position)
{
    ptx_register *reg = register_in(current, original_of(current, operand));
    if (reg && !reg->crosses_blocks && reg->last_use == position + 1) {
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
    release(current, supply, draft->instruction.guard, position);
    for (size_t i = 0; i < instruction.operand_count; i++)
        release(current, supply, uses[i].role == ROLE_NUMBER ? ALWAYS : uses[i].operand, position);
    return instruction;
}

void cushim_ptx_finish_function(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    size_t count = current->drafts.count;
    survey(current);
    drop_moves(builder);

    size_t *positions = cushim_ptx_take_from(builder, &current->scratch, (count + 1) * sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i + 1] = positions[i] + !current->drafts.items[i].is_dropped;
    row_supply supply = {0};
    for (int kind = 0; kind < KINDS; kind++)
        supply.spare[kind] =
            cushim_ptx_take_from(builder, &current->scratch, current->registers.count * sizeof(ptx_operand));

    ptx_pool *pool = &builder->kernel->pool;
    ptx_instruction *code = cushim_ptx_take_from(builder, pool, positions[count] * sizeof *code);
    ptx_operand *operands = cushim_ptx_take_from(builder, pool, current->uses.count * sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        if (current->drafts.items[i].is_dropped)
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
