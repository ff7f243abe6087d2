/*
 * Finding what becomes of the values that loads give. Compilers read bytes that the source does not, such as padding,
 * and a volatile read may be of a flag or of data. The checks can tell these apart only by what the code does next.
 */
#include "ptx/decode/builder.h"

enum {
    IS_READ = 1,
    IS_COMPUTED = 2, /* it goes straight into arithmetic */
    MAY_DECIDE = 4,  /* it, or what is made from it, is compared, chosen from, or passed to another function */
    MATTERS = 8,     /* it has an effect that no choice can cancel */
    CHOOSES = 16     /* of an instruction: it may ignore an input */
};

enum {
    CHOOSING_OPERAND = 3 /* of selp */
};

uint8_t cushim_ptx_use_of_inputs(const ptx_statement *statement)
{
    const ptx_token *name = &statement->name;
    if (cushim_ptx_is_among(name, "add sub mul mad fma div min max "))
        return IS_READ | IS_COMPUTED;
    bool passes = ptx_is(name, "call") || (statement->modifier_count && ptx_is(statement->modifiers, ".param"));
    bool joins = statement->modifier_count && ptx_is(statement->modifiers, ".pred") &&
                 (ptx_is(name, "and") || ptx_is(name, "or"));
    if (joins || ptx_is(name, "selp"))
        return IS_READ | MAY_DECIDE | CHOOSES;
    return passes || ptx_is(name, "setp") ? IS_READ | MAY_DECIDE : IS_READ;
}

static uint8_t *fate_in(ptx_unfinished *current, ptx_operand operand)
{
    return operand & OPERAND_CONSTANT ? NULL : &current->registers.items[operand >> OPERAND_NUMBER_SHIFT].fate;
}

static uint8_t *fate_of(ptx_unfinished *current, const ptx_draft *draft, size_t position, ptx_role role)
{
    const ptx_use *use = &current->uses.items[draft->first_use + position];
    return use->role == role ? fate_in(current, use->operand) : NULL;
}

static void pass_back(ptx_unfinished *current, const ptx_draft *draft)
{
    size_t count = draft->instruction.operand_count;
    unsigned outputs = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *fate = fate_of(current, draft, i, ROLE_OUTPUT);
        outputs |= fate ? *fate : 0;
    }
    unsigned passed =
        (draft->use_of_inputs & ~CHOOSES) | (outputs & (draft->is_move ? IS_COMPUTED | MAY_DECIDE : MAY_DECIDE));
    bool matters = !outputs || outputs & MATTERS;
    for (size_t i = 0; i < count; i++) {
        uint8_t *fate = fate_of(current, draft, i, ROLE_INPUT);
        bool may_be_ignored = draft->use_of_inputs & CHOOSES && i != CHOOSING_OPERAND;
        if (fate)
            *fate |= passed | (matters && !may_be_ignored ? MATTERS : 0);
    }
    uint8_t *guard = fate_in(current, draft->instruction.guard);
    if (guard)
        *guard |= IS_READ | MATTERS;
}

static ptx_load_use use_of_load(ptx_unfinished *current, const ptx_draft *draft)
{
    unsigned count = 0, unread = 0, any = 0, all = IS_COMPUTED;
    for (size_t i = 0; i < draft->instruction.operand_count; i++) {
        const uint8_t *fate = fate_of(current, draft, i, ROLE_OUTPUT);
        if (!fate)
            continue;
        unread |= (unsigned)!*fate << count++;
        any |= *fate;
        all &= *fate ? *fate : IS_COMPUTED;
    }
    bool is_widened = count == 4 && cushim_count_ones(unread) == 1;
    /* A compiler hoists a load out of its condition only if the address is sure to be good. */
    bool has_fixed_address = count && !fate_of(current, draft, 0, ROLE_INPUT);
    return (ptx_load_use){.filler = is_widened ? (uint8_t)unread : 0,
                          .is_speculative = has_fixed_address && any && !(any & MATTERS),
                          .is_copied = any == (IS_READ | MATTERS),
                          .is_computed = all && !(any & MAY_DECIDE) && (!unread || is_widened)};
}

void cushim_ptx_follow_loads(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    /* The second pass follows a value round a loop. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t position = current->drafts.count; position-- > 0;)
            pass_back(current, &current->drafts.items[position]);
    }
    for (size_t position = 0; position < current->drafts.count; position++) {
        ptx_draft *draft = &current->drafts.items[position];
        if (draft->is_load)
            draft->instruction.load = use_of_load(current, draft);
    }
}
