/* Taking a statement's modifiers, and looking at its arguments. */
#include "ptx/decode/builder.h"

#include <stdio.h>

#define TYPE_WORD(constant, modifier, bits) "." #modifier " "
#define TYPE_BITS(constant, modifier, bits) bits,

static const ptx_argument missing = {0};

unsigned cushim_ptx_bits(ptx_type type)
{
    static const uint8_t bits[] = {0, PTX_TYPES(TYPE_BITS)};
    return bits[type];
}

void cushim_ptx_refuse(ptx_statement *statement)
{
    char form[200];
    size_t length = (size_t)snprintf(form, sizeof form, "%.*s", PTX_QUOTE(statement->name));
    for (size_t i = 0; i < statement->modifier_count && length < sizeof form; i++)
        length += (size_t)snprintf(form + length, sizeof form - length, "%.*s", PTX_QUOTE(statement->modifiers[i]));
    cushim_ptx_give_up(statement->builder, "the mock does not know this use of %s", form);
}

bool cushim_ptx_is_named(const ptx_statement *statement, const char *name)
{
    return ptx_is(&statement->name, name);
}

bool cushim_ptx_take(ptx_statement *statement, const char *modifier)
{
    for (size_t i = 0; i < statement->modifier_count; i++) {
        if (!(statement->taken >> i & 1) && ptx_is(&statement->modifiers[i], modifier)) {
            statement->taken |= 1u << i;
            return true;
        }
    }
    return false;
}

static unsigned position_among(const ptx_token *token, const char *words)
{
    for (unsigned position = 1; *words; position++) {
        size_t length = 0;
        while (words[length] && words[length] != ' ')
            length++;
        if (length == token->length && words[1] == token->text[1] && memcmp(words, token->text, length) == 0)
            return position;
        words += length + (words[length] == ' ');
    }
    return 0;
}

unsigned cushim_ptx_take_one_of(ptx_statement *statement, const char *words)
{
    for (size_t i = 0; i < statement->modifier_count; i++) {
        unsigned position = statement->taken >> i & 1 ? 0 : position_among(&statement->modifiers[i], words);
        if (position) {
            statement->taken |= 1u << i;
            return position;
        }
    }
    return 0;
}

ptx_type cushim_ptx_take_type(ptx_statement *statement)
{
    return (ptx_type)cushim_ptx_take_one_of(statement, PTX_TYPES(TYPE_WORD));
}

ptx_space cushim_ptx_take_space(ptx_statement *statement)
{
    static const ptx_space spaces[] = {SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_SHARED, SPACE_SHARED,
                                       SPACE_LOCAL,   SPACE_CONST,  SPACE_PARAM,  SPACE_PARAM,  SPACE_PARAM};
    return spaces[cushim_ptx_take_one_of(
        statement, ".global .shared .shared::cta .shared::cluster .local .const .param .param::entry .param::func ")];
}

void cushim_ptx_skip(ptx_statement *statement)
{
    statement->taken = UINT32_MAX;
    statement->is_done = true;
}

size_t cushim_ptx_argument_count(const ptx_statement *statement)
{
    return statement->argument_count;
}

const ptx_argument *cushim_ptx_argument(const ptx_statement *statement, size_t position)
{
    return position < statement->argument_count ? &statement->arguments[position] : &missing;
}

const ptx_argument *cushim_ptx_item(const ptx_argument *argument, size_t position)
{
    if (argument->kind < ARGUMENT_VECTOR)
        return position == 0 ? argument : &missing;
    return position < argument->count ? &argument->items[position] : &missing;
}

const ptx_argument *cushim_ptx_keep_arguments(ptx_statement *statement, const ptx_argument *arguments, size_t count)
{
    cushim_ptx_require(statement, count <= COUNT_OF(statement->kept) - statement->kept_count);
    ptx_argument *kept = &statement->kept[statement->kept_count];
    statement->kept_count += count;
    return memcpy(kept, arguments, count * sizeof *kept);
}

const ptx_argument *cushim_ptx_integer_argument(ptx_statement *statement, uint64_t value)
{
    return cushim_ptx_keep_arguments(statement, &(ptx_argument){.kind = ARGUMENT_INTEGER, .value = value}, 1);
}

static const ptx_argument *register_argument(ptx_statement *statement, uint32_t number)
{
    return cushim_ptx_keep_arguments(statement, &(ptx_argument){.kind = ARGUMENT_REGISTER, .index = number}, 1);
}

const ptx_argument *cushim_ptx_temporary(ptx_statement *statement, ptx_type type)
{
    return register_argument(statement, cushim_ptx_new_register(statement->builder, flags_of(type), true));
}

const ptx_argument *cushim_ptx_carry(ptx_statement *statement)
{
    ptx_builder *builder = statement->builder;
    if (!builder->current.carry)
        builder->current.carry = 1 + cushim_ptx_new_register(builder, OPERAND_PREDICATE, false);
    return register_argument(statement, builder->current.carry - 1);
}
