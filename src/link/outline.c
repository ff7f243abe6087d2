#include "link/outline.h"

#include <stdlib.h>

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

static const char *end_of(const ptx_token *token)
{
    return token->text + token->length;
}

static bool add_item(ptx_outline *outline, const outline_item *item, cushim_code_error *error)
{
    outline_item *items = cushim_code_grow(outline->items, outline->count, sizeof *items, error);
    if (!items)
        return false;
    outline->items = items;
    items[outline->count++] = *item;
    return true;
}

/* Passes over tokens, and over whole bracketed groups, until one of @p stops is next. Gives the end of the last. */
static const char *skip_to(ptx_lexer *lexer, const char *stops)
{
    const char *end = lexer->token.text;
    for (size_t depth = 0; lexer->token.kind != PTX_END; cushim_ptx_advance(lexer)) {
        const ptx_token *token = &lexer->token;
        if (depth == 0 && cushim_ptx_is_among(token, stops))
            break;
        if (token->kind == PTX_SYMBOL && (*token->text == '(' || *token->text == '{'))
            depth++;
        else if (token->kind == PTX_SYMBOL && (*token->text == ')' || *token->text == '}') && depth > 0)
            depth--;
        end = end_of(token);
    }
    return end;
}

/* Passes over a group, if @p opener is next, and moves @p end past it. */
static bool skip_group(ptx_lexer *lexer, const char *opener, const char **end)
{
    if (!ptx_accept(lexer, opener))
        return true;
    skip_to(lexer, ") } ");
    *end = end_of(&lexer->token);
    return ptx_expect(lexer, *opener == '(' ? ")" : "}");
}

/* Multiplies @p size by the sizes of the types, vectors and dimensions up to the next comma or bracket. */
static uint64_t take_size(ptx_lexer *lexer, uint64_t size)
{
    while (lexer->token.kind != PTX_END && !cushim_ptx_is_among(&lexer->token, ", ) ")) {
        uint64_t factor = cushim_ptx_type_size(&lexer->token);
        if (cushim_ptx_is_among(&lexer->token, PTX_VECTOR_WIDTHS))
            size *= (uint64_t)(lexer->token.text[2] - '0');
        else if (factor)
            size *= factor;
        else if (ptx_accept(lexer, "["))
            size *= cushim_ptx_integer(&lexer->token, &factor) ? factor : 0;
        cushim_ptx_advance(lexer);
    }
    return size;
}

static ptx_lexer lexer_for(text_range range)
{
    return cushim_ptx_lexer(range.start, (size_t)(range.end - range.start), 0, NULL);
}

static uint64_t size_of_type(text_range range)
{
    ptx_lexer type = lexer_for(range);
    uint64_t size = take_size(&type, 1);
    while (ptx_accept(&type, ")") || ptx_accept(&type, ",")) /* of an attribute */
        size = take_size(&type, size);
    return size;
}

/* The linker tells floats from integers and arrays from scalars, but ignores signs and alignments. */
static uint64_t hash_params(text_range range, uint64_t hash)
{
    for (ptx_lexer lexer = lexer_for(range); lexer.token.kind != PTX_END; cushim_ptx_advance(&lexer)) {
        uint64_t element = cushim_ptx_type_size(&lexer.token);
        if (element) {
            uint64_t type = 2 * element + (lexer.token.text[1] == 'f');
            hash = ((hash + type) * MIXER + take_size(&lexer, 1)) * MIXER;
        }
    }
    return hash + 1;
}

static bool take_name(ptx_lexer *lexer, outline_item *item)
{
    if (!ptx_take(lexer, PTX_NAME, "a name", &item->name))
        return false;
    item->shape = (text_range){item->name.text, end_of(&item->name)};
    return true;
}

/* Passes over directives, their numbers and their bracketed lists. */
static bool take_type(ptx_lexer *lexer, outline_item *item)
{
    item->type.start = lexer->token.text;
    while (lexer->token.kind == PTX_DIRECTIVE || lexer->token.kind == PTX_NUMBER || ptx_is(&lexer->token, "(")) {
        if (lexer->token.kind != PTX_SYMBOL)
            cushim_ptx_advance(lexer);
        else if (!skip_group(lexer, "(", &item->type.end))
            return false;
    }
    item->type.end = lexer->token.text;
    return true;
}

static bool read_function(ptx_lexer *lexer, outline_item item, ptx_outline *outline)
{
    item.kind = ptx_is(&lexer->token, ".entry") ? ITEM_KERNEL : ITEM_FUNCTION;
    if (!take_type(lexer, &item) || !take_name(lexer, &item) || !skip_group(lexer, "(", &item.shape.end))
        return false;
    item.size = hash_params(item.shape, hash_params(item.type, 0));
    item.rest = (text_range){item.shape.end, item.shape.end};
    /* A prototype may lack its semicolon, and a .pragma before a body has one. */
    for (;;) {
        skip_to(lexer, "{ ; .pragma .visible .extern .weak .common .entry .func .global .const .shared .local .tex "
                       ".file .section .alias ");
        if (!ptx_accept(lexer, ".pragma"))
            break;
        if (!cushim_ptx_skip_past(lexer, ";"))
            return false;
    }
    item.rest.end = lexer->token.text;
    item.body = (text_range){item.rest.end, item.rest.end};
    item.defines = ptx_is(&lexer->token, "{");
    if (!item.defines)
        ptx_accept(lexer, ";");
    return (!item.defines || skip_group(lexer, "{", &item.body.end)) && add_item(outline, &item, lexer->error);
}

static bool read_variables(ptx_lexer *lexer, outline_item item, ptx_outline *outline)
{
    item.is_shared = ptx_is(&lexer->token, ".shared");
    item.defines = item.linkage != LINKAGE_EXTERN;
    if (!take_type(lexer, &item))
        return false;
    uint64_t element_size = size_of_type(item.type);
    do {
        if (!take_name(lexer, &item))
            return false;
        item.shape.end = skip_to(lexer, "= , ; ");
        item.rest = (text_range){item.shape.end, skip_to(lexer, ", ; ")};
        item.body = (text_range){item.rest.end, item.rest.end};
        ptx_lexer shape = lexer_for(item.shape);
        item.size = take_size(&shape, element_size);
        if (!add_item(outline, &item, lexer->error))
            return false;
    } while (ptx_accept(lexer, ","));
    return ptx_expect(lexer, ";");
}

static bool read_directive(ptx_lexer *lexer, ptx_outline *outline)
{
    text_range none = {lexer->token.text, lexer->token.text};
    outline_item item = {.kind = ITEM_DIRECTIVE, .type = none, .shape = none, .rest = none};
    if (ptx_accept(lexer, ".file")) {
        if (!cushim_ptx_skip_file(lexer))
            return false;
        item.rest.end = lexer->token.text;
    } else {
        if (ptx_accept(lexer, ".alias")) {
            item.kind = ITEM_ALIAS;
            item.defines = true;
            item.name = lexer->token;
        }
        skip_to(lexer, "; ");
        item.rest.end = end_of(&lexer->token);
        if (!ptx_expect(lexer, ";"))
            return false;
    }
    item.body = (text_range){item.rest.end, item.rest.end};
    return add_item(outline, &item, lexer->error);
}

static bool read_statement(ptx_lexer *lexer, ptx_outline *outline)
{
    if (ptx_accept(lexer, ".section"))
        return cushim_ptx_skip_past(lexer, "{") && cushim_ptx_skip_past(lexer, "}");
    if (cushim_ptx_is_among(&lexer->token, ".file .pragma .alias "))
        return read_directive(lexer, outline);
    outline_item item = {.linkage = ptx_accept(lexer, ".extern")    ? LINKAGE_EXTERN
                                    : ptx_accept(lexer, ".weak")    ? LINKAGE_WEAK
                                    : ptx_accept(lexer, ".common")  ? LINKAGE_COMMON
                                    : ptx_accept(lexer, ".visible") ? LINKAGE_VISIBLE
                                                                    : LINKAGE_LOCAL};
    return cushim_ptx_is_among(&lexer->token, ".entry .func ") ? read_function(lexer, item, outline)
                                                               : read_variables(lexer, item, outline);
}

bool cushim_ptx_outline(const char *text, size_t size, ptx_outline *outline, cushim_code_error *error)
{
    *outline = (ptx_outline){0};
    ptx_lexer lexer = cushim_ptx_lexer(text, size, 0, error);
    bool read = cushim_ptx_read_header(&lexer, &outline->target);
    while (read && lexer.token.kind != PTX_END)
        read = read_statement(&lexer, outline);
    if (!read) {
        free(outline->items);
        *outline = (ptx_outline){0};
    }
    return read;
}

token_walk cushim_ptx_walk(text_range range, bool has_statements)
{
    return (token_walk){.lexer = lexer_for(range), .place = has_statements ? BETWEEN_STATEMENTS : IN_STATEMENT};
}

static token_role role_between_statements(token_walk *walk)
{
    const ptx_token *token = &walk->token;
    walk->place = BETWEEN_STATEMENTS;
    if (token->kind == PTX_DIRECTIVE) {
        walk->place = cushim_ptx_is_among(token, ".loc .file ") ? BEFORE_FILE_NUMBER : IN_STATEMENT;
    } else if (token->kind == PTX_NAME && ptx_is(&walk->lexer.token, ":")) {
        return ROLE_NAME; /* a label may hide a symbol of the module, and must then be renamed with it */
    } else if (token->kind == PTX_NAME || ptx_is(token, "@")) {
        walk->place = token->kind == PTX_NAME ? IN_STATEMENT : BEFORE_GUARD;
        return ROLE_INSTRUCTION;
    }
    return ROLE_OTHER;
}

/* No semicolon ends .loc or .file. */
static token_role role_in_location(token_walk *walk)
{
    const ptx_token *token = &walk->token;
    if (ptx_is(token, "inlined_at"))
        walk->place = BEFORE_FILE_NUMBER;
    else if (ptx_is(token, "function_name"))
        walk->place = BEFORE_FUNCTION_NAME;
    else if (token->kind != PTX_NUMBER && token->kind != PTX_STRING && !cushim_ptx_is_among(token, ", + "))
        return role_between_statements(walk);
    return ROLE_OTHER;
}

token_role cushim_ptx_next_role(token_walk *walk)
{
    const ptx_token *token = &walk->token, *next = &walk->lexer.token;
    walk->token = *next;
    if (token->kind == PTX_END)
        return ROLE_END;
    cushim_ptx_advance(&walk->lexer);
    switch (walk->place) {
    case BETWEEN_STATEMENTS:
        return role_between_statements(walk);
    case IN_LOCATION:
        return role_in_location(walk);
    case BEFORE_GUARD:
        walk->place = token->kind == PTX_NAME ? BEFORE_OPCODE : BEFORE_GUARD;
        return token->kind == PTX_NAME ? ROLE_NAME : ROLE_OTHER;
    case BEFORE_OPCODE:
        walk->place = IN_STATEMENT;
        return ROLE_OTHER;
    case BEFORE_FILE_NUMBER:
        walk->place = IN_LOCATION;
        return ROLE_FILE_NUMBER;
    case BEFORE_FUNCTION_NAME:
        walk->place = IN_LOCATION;
        return ROLE_OTHER;
    case IN_STATEMENT:
        break;
    }
    if (ptx_is(token, ";"))
        walk->place = BETWEEN_STATEMENTS;
    /* "r<5>" declares r0 to r4, and not r. */
    bool is_name = token->kind == PTX_NAME && !ptx_is(next, "<") && !(ptx_is(token, "generic") && ptx_is(next, "("));
    return is_name ? ROLE_NAME : ROLE_OTHER;
}
