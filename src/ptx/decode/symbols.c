/* What a function declares, and what the names in its statements stand for. */
#include "ptx/decode/builder.h"

#include "ptx/machine/special.h"

enum {
    LOCAL_GAP = 32,       /* between variables, so that running from one into the next shows */
    VARIADIC_BYTES = 1024 /* for the array of no stated size that holds the arguments after "..." */
};

static ptx_symbol *declare(ptx_builder *builder, const ptx_token *token, ptx_name_kind kind, uint64_t range)
{
    ptx_name *name = cushim_ptx_declare(&builder->current.parser, token, kind, false);
    cushim_ptx_must(builder, name != NULL);
    name->range = range;
    name->node = builder->current.symbols.count + 1;
    ptx_symbol *symbol = APPEND(builder, builder->current.symbols);
    *symbol = (ptx_symbol){0};
    return symbol;
}

ptx_symbol *cushim_ptx_declare_label(ptx_builder *builder, const ptx_token *name)
{
    ptx_symbol *symbol = declare(builder, name, PTX_LABEL, 0);
    *symbol = (ptx_symbol){.kind = SYMBOL_LABEL, .place = builder->current.drafts.count};
    return symbol;
}

uint32_t cushim_ptx_refer_to_label(ptx_builder *builder, const ptx_token *name)
{
    ptx_unfinished *current = &builder->current;
    *APPEND(builder, current->references) = (ptx_reference){*name, SIZE_MAX};
    return (uint32_t)current->references.count - 1;
}

uint32_t cushim_ptx_reserve_local(ptx_builder *builder, uint64_t size, uint32_t alignment)
{
    ptx_unfinished *current = &builder->current;
    uint64_t offset = round_up(current->local_end, alignment);
    current->local_end = offset + size;
    if (current->local_end > MAX_LOCAL_BYTES)
        cushim_ptx_give_up(builder, "it needs over %d bytes of local memory for each thread", MAX_LOCAL_BYTES);
    if (current->local_end > current->local_peak)
        current->local_peak = current->local_end;
    return (uint32_t)offset;
}

static uint32_t add_local(ptx_builder *builder, const ptx_variable *variable)
{
    uint32_t offset = cushim_ptx_reserve_local(builder, variable->size + LOCAL_GAP, variable->alignment);
    *APPEND(builder, builder->current.locals) = (ptx_extent){variable->name, offset, (uint32_t)variable->size};
    return offset;
}

static uint64_t add_shared(ptx_builder *builder, ptx_shared_variable variable)
{
    *APPEND(builder, builder->shared) = variable;
    return builder->shared.count - 1;
}

static char *terminated(ptx_builder *builder, const ptx_token *name)
{
    return memcpy(cushim_ptx_take_from(builder, &builder->current.scratch, name->length + 1), name->text, name->length);
}

static uint64_t locate(ptx_builder *builder, const ptx_token *name)
{
    return builder->request->locate(builder->request->data, terminated(builder, name));
}

static ptx_symbol describe(ptx_builder *builder, const ptx_variable *variable, bool is_predicate)
{
    ptx_symbol symbol = {.size = variable->size};
    if (ptx_is(&variable->space, ".reg")) {
        symbol.kind = SYMBOL_REGISTER;
        symbol.flags = is_predicate ? OPERAND_PREDICATE : variable->scalar_size > 4 ? OPERAND_WIDE : 0;
        symbol.elements = variable->scalar_size > 8 ? 2 : variable->lanes;
    } else if (variable->is_range || variable->opaque) {
        cushim_ptx_give_up(builder, "the mock lacks variables like %.*s", PTX_QUOTE(variable->name));
    } else if (ptx_is(&variable->space, ".local")) {
        symbol.kind = SYMBOL_LOCAL;
        symbol.place = add_local(builder, variable);
    } else if (ptx_is(&variable->space, ".param")) {
        symbol.kind = SYMBOL_LOCAL;
        symbol.is_argument = true;
        symbol.place = cushim_ptx_reserve_local(builder, variable->size, 8);
    } else if (ptx_is(&variable->space, ".shared")) {
        symbol.kind = SYMBOL_SHARED;
        symbol.place =
            variable->size == 0
                ? TAG_DYNAMIC
                : add_shared(builder, (ptx_shared_variable){NULL, variable->name, variable->size, variable->alignment,
                                                            builder->current.function->node->visible});
    } else {
        char text[PTX_INNER_NAME_SIZE];
        ptx_token name = cushim_ptx_inner_name(&builder->current.parser.lexer, &variable->name, text);
        symbol.kind = SYMBOL_GLOBAL;
        symbol.place = locate(builder, variable->external ? &variable->name : &name);
    }
    return symbol;
}

static bool read_specifiers(ptx_builder *builder, ptx_variable *variable)
{
    ptx_lexer *lexer = &builder->current.parser.lexer, ahead = *lexer;
    cushim_ptx_must(builder, cushim_ptx_read_specifiers(lexer, variable));
    while (ahead.token.text < lexer->token.text && !ptx_is(&ahead.token, ".pred"))
        cushim_ptx_advance(&ahead);
    return ahead.token.text < lexer->token.text;
}

void cushim_ptx_declare_variables(ptx_builder *builder)
{
    ptx_lexer *lexer = &builder->current.parser.lexer;
    ptx_variable variable;
    bool external = ptx_accept(lexer, ".extern"), is_predicate = read_specifiers(builder, &variable);
    variable.external = external;
    do {
        cushim_ptx_must(builder, cushim_ptx_read_declarator(lexer, &variable));
        ptx_symbol symbol = describe(builder, &variable, is_predicate);
        *declare(builder, &variable.name, variable.is_range ? PTX_RANGE : PTX_VARIABLE, variable.range) = symbol;
        /* The loader has applied any initialiser. */
        for (int depth = 0;
             lexer->token.kind != PTX_END && !ptx_is(&lexer->token, ";") && (depth || !ptx_is(&lexer->token, ","));
             cushim_ptx_advance(lexer))
            depth += ptx_is(&lexer->token, "{") - ptx_is(&lexer->token, "}");
    } while (ptx_accept(lexer, ","));
    cushim_ptx_must(builder, ptx_expect(lexer, ";"));
}

static uint32_t register_number(ptx_builder *builder, size_t symbol, uint64_t index, uint32_t element)
{
    ptx_unfinished *current = &builder->current;
    uint64_t *number = cushim_ptx_look_up(builder, &current->register_numbers, index * 8 + element, (uint32_t)symbol);
    if (!*number)
        *number = 1 + cushim_ptx_new_register(builder, current->symbols.items[symbol].flags, false);
    return (uint32_t)*number - 1;
}

static ptx_symbol add_kernel_param(ptx_builder *builder, const ptx_variable *variable)
{
    const ptx_extent *last = builder->params.count ? &builder->params.items[builder->params.count - 1] : NULL;
    uint32_t offset = (uint32_t)round_up(last ? last->offset + last->size : 0, variable->alignment);
    *APPEND(builder, builder->params) = (ptx_extent){variable->name, offset, (uint32_t)variable->size};
    return (ptx_symbol){.kind = SYMBOL_KERNEL_PARAM, .place = builder->params.count - 1, .size = variable->size};
}

static void declare_param(ptx_builder *builder, bool is_result)
{
    ptx_unfinished *current = &builder->current;
    ptx_variable variable;
    bool is_predicate = read_specifiers(builder, &variable);
    cushim_ptx_must(builder, cushim_ptx_read_declarator(&current->parser.lexer, &variable));
    if (variable.size == 0 && !is_kernel(builder))
        variable.size = VARIADIC_BYTES;
    ptx_symbol symbol = is_kernel(builder)
                            ? add_kernel_param(builder, &variable)
                            : (ptx_symbol){SYMBOL_LOCAL, add_local(builder, &variable), .size = variable.size};
    ++*(is_result ? &current->function->result_count : &current->function->param_count);
    if (ptx_is(&variable.name, "_"))
        return;
    ptx_symbol *declared = declare(builder, &variable.name, PTX_VARIABLE, 0);
    *declared = symbol;
    if (!ptx_is(&variable.space, ".reg"))
        return;
    *declared = describe(builder, &variable, is_predicate);
    for (uint32_t i = 0; i < declared->elements; i++) {
        uint32_t size = (uint32_t)variable.size / declared->elements;
        if (size == 0 || size > sizeof(uint64_t))
            cushim_ptx_give_up(builder, "the mock lacks parameters like %.*s", PTX_QUOTE(variable.name));
        uint32_t number = register_number(builder, current->symbols.count - 1, 0, i);
        *APPEND(builder, current->passed) =
            (ptx_passed_register){number, (uint32_t)symbol.place + i * size, size, is_result};
    }
}

void cushim_ptx_declare_params(ptx_builder *builder, bool are_results)
{
    ptx_lexer *lexer = &builder->current.parser.lexer;
    if (!ptx_accept(lexer, "(") || ptx_accept(lexer, ")"))
        return;
    do {
        declare_param(builder, are_results);
    } while (ptx_accept(lexer, ","));
    cushim_ptx_must(builder, ptx_expect(lexer, ")"));
}

static ptx_argument resolve_register(ptx_statement *statement, size_t symbol, uint64_t index, const ptx_token *selector)
{
    static const char elements[] = "xyzwrgba";
    ptx_builder *builder = statement->builder;
    uint32_t count = builder->current.symbols.items[symbol].elements;
    if (count == 1)
        return (ptx_argument){ARGUMENT_REGISTER, .selector = *selector,
                              .index = register_number(builder, symbol, index, 0)};

    ptx_argument items[8];
    cushim_ptx_require(statement, count <= COUNT_OF(items));
    for (uint32_t i = 0; i < count; i++)
        items[i] = (ptx_argument){ARGUMENT_REGISTER, .index = register_number(builder, symbol, index, i)};
    if (!selector->length)
        return (ptx_argument){ARGUMENT_VECTOR, .items = cushim_ptx_keep_arguments(statement, items, count),
                              .count = count};
    const char *letter = selector->length == 2 ? strchr(elements, selector->text[1]) : NULL;
    size_t element = letter ? (size_t)(letter - elements) % 4 : count;
    cushim_ptx_require(statement, element < count);
    return items[element];
}

static bool describe_outer(ptx_builder *builder, const ptx_token *name, ptx_symbol *symbol)
{
    const ptx_module *module = builder->request->module;
    const ptx_node *node = cushim_ptx_find_node(module, terminated(builder, name));
    if (!node) {
        *symbol = (ptx_symbol){.kind = SYMBOL_GLOBAL, .place = locate(builder, name)};
        return symbol->place != 0;
    }
    *symbol = (ptx_symbol){.kind = SYMBOL_FUNCTION, .place = (uint64_t)(node - module->outline.nodes)};
    if (node->is_function)
        return true;
    uint64_t *place = cushim_ptx_look_up(builder, &builder->node_places, (uintptr_t)node, 0);
    if (!*place && !node->is_dynamic)
        *place =
            add_shared(builder, (ptx_shared_variable){node, node->token, node->size, node->alignment, node->visible});
    *symbol = (ptx_symbol){.kind = SYMBOL_SHARED, .place = node->is_dynamic ? TAG_DYNAMIC : *place};
    return true;
}

/* Without a selector, %tid and its like are vectors. */
static bool resolve_special(ptx_statement *statement, const ptx_token *name, const ptx_token *selector,
                            ptx_argument *special)
{
    static const char *const axes[] = {".x", ".y", ".z", ".w"};
    *special = (ptx_argument){.kind = ARGUMENT_SPECIAL};
    if (cushim_ptx_find_special(name, selector, &special->index))
        return true;
    ptx_argument items[COUNT_OF(axes)];
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        items[i] = *special;
        if (selector->length ||
            !cushim_ptx_find_special(name, &(ptx_token){PTX_DIRECTIVE, axes[i], 2}, &items[i].index))
            return false;
    }
    *special = (ptx_argument){ARGUMENT_VECTOR, .items = cushim_ptx_keep_arguments(statement, items, COUNT_OF(items)),
                              .count = COUNT_OF(items)};
    return true;
}

ptx_argument cushim_ptx_resolve(ptx_statement *statement, const ptx_token *name, const ptx_token *selector)
{
    ptx_builder *builder = statement->builder;
    ptx_unfinished *current = &builder->current;
    uint64_t index;
    const ptx_name *found = cushim_ptx_find(&current->parser, name, &index);
    bool wants_label = cushim_ptx_is_named(statement, "bra");
    if (found && found->node && !wants_label) {
        if (current->symbols.items[found->node - 1].kind == SYMBOL_REGISTER)
            return resolve_register(statement, found->node - 1, index, selector);
        return (ptx_argument){ARGUMENT_SYMBOL, .index = (uint32_t)found->node - 1};
    }
    ptx_argument special;
    ptx_symbol outer;
    if (ptx_is(name, "_"))
        return (ptx_argument){.kind = ARGUMENT_SINK};
    if (*name->text == '%' && resolve_special(statement, name, selector, &special))
        return special;
    if (!wants_label && describe_outer(builder, name, &outer)) {
        *APPEND(builder, current->symbols) = outer;
        return (ptx_argument){ARGUMENT_SYMBOL, .index = (uint32_t)current->symbols.count - 1};
    }
    return (ptx_argument){ARGUMENT_LABEL, .index = cushim_ptx_refer_to_label(builder, name)};
}
