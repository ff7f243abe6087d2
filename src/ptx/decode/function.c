/* Reading a function's signature and body into drafts. The parser has accepted the text, but it checks no operands. */
#include "ptx/decode/builder.h"

#include <stdlib.h>

#include "ptx/machine/strand.h"

typedef struct {
    ptx_scope names;
    size_t first_unresolved, local_count;
    uint64_t local_end;
} block;

static void note_line(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    const char *at = current->parser.lexer.token.text;
    current->site.ptx_line += (uint32_t)cushim_ptx_line(current->counted_to, at) - 1;
    current->counted_to = at;
}

static ptx_statement *begin_statement(ptx_builder *builder, ptx_token name)
{
    ptx_statement *statement = &builder->statement;
    statement->builder = builder;
    statement->name = name;
    statement->guard = ALWAYS;
    statement->taken = 0;
    statement->is_guard_negated = statement->is_done = false;
    statement->modifier_count = statement->argument_count = statement->use_count = 0;
    statement->widening_count = statement->kept_count = 0;
    return statement;
}

static bool has_float_type(ptx_statement *statement)
{
    bool found = false;
    for (ptx_type type; (type = cushim_ptx_take_type(statement)) != TYPE_NONE;)
        found |= is_float_type(type);
    statement->taken = 0;
    return found;
}

static ptx_decoder *find_decoder(ptx_statement *statement)
{
    for (const ptx_opcode *const *family = statement->builder->request->families; *family; family++) {
        for (const ptx_opcode *opcode = *family; opcode->name; opcode++) {
            if (*opcode->name == *statement->name.text && ptx_is(&statement->name, opcode->name) &&
                (opcode->types == FOR_ANY_TYPE || has_float_type(statement) == (opcode->types == FOR_FLOATS)))
                return opcode->decode;
        }
    }
    cushim_ptx_give_up(statement->builder, "the mock lacks the instruction %.*s", PTX_QUOTE(statement->name));
}

static void decode(ptx_statement *statement, ptx_decoder *decoder)
{
    uint64_t local_end = statement->builder->current.local_end;
    decoder(statement);
    cushim_ptx_require(statement, statement->is_done && !(~statement->taken & ((1u << statement->modifier_count) - 1)));
    statement->builder->current.local_end = local_end;
}

static void read_instruction_or_label(ptx_builder *builder)
{
    ptx_lexer *lexer = &builder->current.parser.lexer;
    ptx_token guard = {0}, name;
    bool is_guarded = ptx_accept(lexer, "@"), is_negated = is_guarded && ptx_accept(lexer, "!");
    cushim_ptx_must(builder, (!is_guarded || ptx_take(lexer, PTX_NAME, "a predicate", &guard)) &&
                                 ptx_take(lexer, PTX_NAME, "an instruction", &name));
    if (!is_guarded && ptx_accept(lexer, ":")) {
        ptx_symbol *label = cushim_ptx_declare_label(builder, &name);
        if (ptx_accept(lexer, ".branchtargets")) {
            label->targets = lexer->token.text;
            cushim_ptx_must(builder, cushim_ptx_skip_past(lexer, ";"));
        }
        return;
    }
    ptx_statement *statement = begin_statement(builder, guard);
    if (is_guarded) {
        ptx_argument predicate = cushim_ptx_resolve(statement, &guard, &(ptx_token){0});
        statement->name = name;
        statement->guard = cushim_ptx_input(statement, &predicate, TYPE_PRED);
        statement->is_guard_negated = is_negated;
    }
    statement->name = name;
    for (; lexer->token.kind == PTX_DIRECTIVE; cushim_ptx_advance(lexer)) {
        cushim_ptx_require(statement, statement->modifier_count < MAX_MODIFIERS);
        statement->modifiers[statement->modifier_count++] = lexer->token;
    }
    ptx_decoder *decoder = find_decoder(statement);
    cushim_ptx_read_arguments(statement);
    decode(statement, decoder);
}

static void read_statement(ptx_builder *builder)
{
    ptx_lexer *lexer = &builder->current.parser.lexer;
    note_line(builder);
    if (lexer->token.kind != PTX_DIRECTIVE)
        read_instruction_or_label(builder);
    else if (ptx_accept(lexer, ".loc"))
        cushim_ptx_read_location(builder);
    else if (ptx_accept(lexer, ".file"))
        cushim_ptx_must(builder, cushim_ptx_skip_file(lexer));
    else if (cushim_ptx_is_among(&lexer->token, ".pragma .callprototype .calltargets .branchtargets "))
        cushim_ptx_must(builder, cushim_ptx_skip_past(lexer, ";"));
    else
        cushim_ptx_declare_variables(builder);
}

static block open_block(ptx_unfinished *current)
{
    return (block){cushim_ptx_open_scope(&current->parser), current->unresolved.count, current->locals.count,
                   current->local_end};
}

static void close_block(ptx_unfinished *current, const block *block)
{
    size_t kept = block->first_unresolved;
    for (size_t i = kept; i < current->unresolved.count; i++) {
        ptx_reference *reference = &current->references.items[current->unresolved.items[i]];
        const ptx_name *name = cushim_ptx_find(&current->parser, &reference->name, &(uint64_t){0});
        if (reference->draft != SIZE_MAX)
            continue;
        if (name && name->kind == PTX_LABEL && (size_t)(name - current->parser.names) >= current->parser.scope_start)
            reference->draft = current->symbols.items[name->node - 1].place;
        else
            current->unresolved.items[kept++] = current->unresolved.items[i];
    }
    current->unresolved.count = kept;
    current->parser.pending_count = 0;
    cushim_ptx_close_scope(&current->parser, &block->names);
    if (current->locals.count == block->local_count)
        current->local_end = block->local_end;
}

static void read_body(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    ptx_lexer *lexer = &current->parser.lexer;
    block *blocks = cushim_ptx_take_from(builder, &current->scratch, (PTX_MAX_BLOCK_DEPTH + 1) * sizeof *blocks);
    size_t depth = 0;
    do {
        size_t known = current->references.count;
        if (depth <= PTX_MAX_BLOCK_DEPTH && ptx_accept(lexer, "{"))
            blocks[depth++] = open_block(current);
        else if (ptx_accept(lexer, "}"))
            close_block(current, &blocks[--depth]);
        else
            read_statement(builder);
        for (; known < current->references.count; known++)
            *APPEND(builder, current->unresolved) = known;
    } while (depth);
}

static void read_signature(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    ptx_lexer *lexer = &current->parser.lexer;
    cushim_ptx_declare_params(builder, true);
    cushim_ptx_advance(lexer);
    cushim_ptx_declare_params(builder, false);
    while (lexer->token.kind != PTX_END && !ptx_is(&lexer->token, "{"))
        cushim_ptx_advance(lexer);
    cushim_ptx_must(builder, ptx_is(&lexer->token, "{") || PTX_EXPECTED(lexer, "{"));

    ptx_statement *statement = begin_statement(builder, current->function->node->token);
    for (size_t i = 0; i < current->passed.count; i++) {
        const ptx_passed_register *passed = &current->passed.items[i];
        if (passed->is_result)
            continue;
        cushim_ptx_bind(statement, register_operand(builder, passed->reg), ROLE_OUTPUT);
        bind_number(statement, passed->offset);
        cushim_ptx_emit(statement, cushim_ptx_load_slot, passed->size);
    }
}

static void resolve_branches(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    for (ptx_draft *draft = current->drafts.items; draft < current->drafts.items + current->drafts.count; draft++) {
        if (draft->instruction.flow != FLOW_BRANCH)
            continue;
        const ptx_reference *reference = &current->references.items[draft->target];
        if (reference->draft == SIZE_MAX)
            cushim_ptx_give_up(builder, "it branches to %.*s, which is not a label", PTX_QUOTE(reference->name));
        draft->target = reference->draft;
    }
}

static void lay_out_local_memory(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    ptx_function *function = current->function;
    function->alloca_offset = (uint32_t)round_up(current->local_peak, LOCAL_ALIGNMENT);
    function->alloca_bytes = current->has_alloca ? ALLOCA_BYTES : 0;
    uint64_t end = current->has_alloca ? function->alloca_offset + ALLOCA_BYTES : current->local_peak;
    function->local_bytes = end ? (uint32_t)round_up(end + sizeof(uint64_t), 16) : 0;
    function->local_count = (uint32_t)current->locals.count;
    function->locals = cushim_ptx_keep(builder, current->locals.items, current->locals.count * sizeof(ptx_extent));
}

void cushim_ptx_decode_function(ptx_builder *builder, ptx_function *function)
{
    const ptx_module *module = builder->request->module;
    const ptx_node *node = function->node;
    ptx_unfinished *current = &builder->current;
    *current = (ptx_unfinished){.function = function};
    if (!node->signature)
        cushim_ptx_give_up(builder, "it calls %.*s, which the mock does not provide", PTX_QUOTE(node->token));
    current->counted_to = node->signature;
    current->site.ptx_line = cushim_ptx_line_at(module, node->signature);
    current->parser.lexer =
        cushim_ptx_lexer(module->text, module->size, (size_t)(node->signature - module->text), &builder->error);
    cushim_ptx_must(builder, cushim_ptx_begin_names(&current->parser, (size_t)(node->end - node->signature)));
    cushim_ptx_open_scope(&current->parser);

    read_signature(builder);
    read_body(builder);
    ptx_statement *last = begin_statement(builder, (ptx_token){PTX_NAME, "ret", strlen("ret")});
    decode(last, find_decoder(last));
    resolve_branches(builder);
    lay_out_local_memory(builder);
    cushim_ptx_order_drafts(builder);
    cushim_ptx_follow_loads(builder);
    cushim_ptx_finish_function(builder);
}

void cushim_ptx_free_unfinished(ptx_unfinished *unfinished)
{
    void *arrays[] = {unfinished->parser.names,  unfinished->parser.buckets,   unfinished->parser.pending,
                      unfinished->symbols.items, unfinished->registers.items,  unfinished->drafts.items,
                      unfinished->uses.items,    unfinished->references.items, unfinished->unresolved.items,
                      unfinished->locals.items,  unfinished->passed.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    cushim_ptx_map_free(&unfinished->register_numbers);
    cushim_ptx_pool_free(&unfinished->scratch);
    *unfinished = (ptx_unfinished){0};
}
