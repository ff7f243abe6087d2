/* Reading a statement's arguments. They nest three deep at most, as in [texture, {x, y}]. */
#include "ptx/decode/builder.h"

static ptx_lexer *lexer_of(ptx_statement *statement)
{
    return &statement->builder->current.parser.lexer;
}

static ptx_argument read_number(ptx_statement *statement)
{
    ptx_value value;
    cushim_ptx_must(statement->builder, cushim_ptx_read_constant(&statement->builder->current.parser, &value));
    cushim_ptx_require(statement, !value.is_address);
    ptx_argument number = {.kind = value.is_exact ? ARGUMENT_SINGLE : ARGUMENT_INTEGER, .value = value.integer};
    if (value.is_float && !value.is_exact) {
        number.kind = ARGUMENT_FLOAT;
        memcpy(&number.value, &value.real, sizeof number.value);
    }
    return number;
}

static uint64_t read_offset(ptx_statement *statement)
{
    ptx_argument offset = read_number(statement);
    cushim_ptx_require(statement, offset.kind == ARGUMENT_INTEGER);
    return offset.value;
}

/* A register keeps any offset in its value too, for the address that it is in. */
static ptx_argument read_simple(ptx_statement *statement, bool is_address)
{
    ptx_lexer *lexer = lexer_of(statement), ahead = *lexer;
    bool negated = ptx_accept(&ahead, "!") || ptx_accept(&ahead, "-");
    if (ahead.token.kind != PTX_NAME || ptx_is(&ahead.token, "WARP_SZ"))
        return read_number(statement);

    *lexer = ahead;
    ptx_token name = lexer->token, selector = {0};
    cushim_ptx_advance(lexer);
    if (lexer->token.kind == PTX_DIRECTIVE) {
        selector = lexer->token;
        cushim_ptx_advance(lexer);
    }
    ptx_argument argument = cushim_ptx_resolve(statement, &name, &selector);
    argument.negated = negated;
    if (ptx_is(&lexer->token, "+") || ptx_is(&lexer->token, "-")) {
        cushim_ptx_require(statement, is_address || argument.kind == ARGUMENT_SYMBOL);
        argument.value = read_offset(statement);
    }
    return argument;
}

static ptx_argument group_of(ptx_statement *statement, ptx_argument_kind kind, const ptx_argument *items, size_t count)
{
    return (ptx_argument){.kind = kind, .items = cushim_ptx_keep_arguments(statement, items, count), .count = count};
}

/* Whether another item follows. If not, this takes the closer. */
static bool has_item(ptx_statement *statement, size_t count, const char *closer)
{
    ptx_lexer *lexer = lexer_of(statement);
    if (ptx_accept(lexer, closer))
        return false;
    cushim_ptx_must(statement->builder, count == 0 || ptx_expect(lexer, ","));
    cushim_ptx_require(statement, count < MAX_ITEMS);
    return true;
}

static ptx_argument read_value(ptx_statement *statement, bool is_address)
{
    if (!ptx_accept(lexer_of(statement), "{"))
        return read_simple(statement, is_address);
    size_t count = 0;
    for (; has_item(statement, count, "}"); count++)
        statement->levels[2][count] = read_simple(statement, false);
    return group_of(statement, ARGUMENT_VECTOR, statement->levels[2], count);
}

static ptx_argument read_argument(ptx_statement *statement)
{
    ptx_lexer *lexer = lexer_of(statement);
    ptx_argument *items = statement->levels[1];
    size_t count = 0;
    if (ptx_accept(lexer, "[")) {
        for (; has_item(statement, count, "]"); count++)
            items[count] = read_value(statement, count == 0);
        cushim_ptx_require(statement, count > 0);
        uint64_t offset = items[0].kind == ARGUMENT_INTEGER ? 0 : items[0].value;
        items[0].value -= offset;
        ptx_argument address = group_of(statement, ARGUMENT_ADDRESS, items, count);
        address.value = offset;
        return address;
    }
    if (cushim_ptx_is_named(statement, "call") && ptx_accept(lexer, "(")) {
        for (; has_item(statement, count, ")"); count++)
            items[count] = read_value(statement, false);
        return group_of(statement, ARGUMENT_LIST, items, count);
    }
    items[0] = read_value(statement, false);
    if (!ptx_accept(lexer, "|"))
        return items[0];
    items[1] = read_simple(statement, false);
    return group_of(statement, ARGUMENT_PAIR, items, 2);
}

void cushim_ptx_read_arguments(ptx_statement *statement)
{
    size_t count = 0;
    for (; has_item(statement, count, ";"); count++)
        statement->levels[0][count] = read_argument(statement);
    statement->arguments = statement->levels[0];
    statement->argument_count = count;
}
