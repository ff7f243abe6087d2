/* The statements of a function. Operands are checked for their names and brackets, not for their number or types. */
#include "ptx/parser.h"

enum {
    MAX_BRACKET_DEPTH = 64
};

/* .loc FILE LINE COLUMN [, function_name LABEL [+ OFFSET], inlined_at FILE LINE COLUMN] */
static bool skip_location(ptx_lexer *lexer)
{
    do {
        if (ptx_accept(lexer, "function_name")) {
            if (lexer->token.kind != PTX_NAME && lexer->token.kind != PTX_DIRECTIVE)
                return PTX_EXPECTED(lexer, "a label");
            cushim_ptx_advance(lexer);
            ptx_accept(lexer, "+");
        } else if (!ptx_accept(lexer, "inlined_at") && lexer->token.kind != PTX_NUMBER) {
            return PTX_EXPECTED(lexer, "a source location");
        }
        while (lexer->token.kind == PTX_NUMBER)
            cushim_ptx_advance(lexer);
    } while (ptx_accept(lexer, ","));
    return true;
}

static bool read_operands(ptx_parser *parser)
{
    static const char openers[] = "([{", closers[] = ")]}", operators[] = ",+-*/%!~|&^<>=?:";
    ptx_lexer *lexer = &parser->lexer;
    char awaited[MAX_BRACKET_DEPTH + 1] = {';'};
    size_t depth = 0;
    for (bool after_operand = false;; cushim_ptx_advance(lexer)) {
        const ptx_token *token = &lexer->token;
        if (token->kind == PTX_DIRECTIVE)
            continue;
        if (token->kind == PTX_NAME || token->kind == PTX_NUMBER) {
            /* "7 %2" is a remainder. Any other two operands in a row lack a comma or a semicolon. */
            if (after_operand && *token->text == '%' && ptx_is_digit(token->text[1]))
                continue;
            if (after_operand)
                break;
            if (token->kind == PTX_NAME && !cushim_ptx_use(parser, token))
                return false;
            after_operand = true;
            continue;
        }
        if (token->kind != PTX_SYMBOL)
            break;
        const char *opener = strchr(openers, *token->text);
        if (*token->text == awaited[depth]) {
            if (depth-- == 0)
                return ptx_expect(lexer, ";");
            after_operand = *token->text != ')'; /* a ')' may end a cast, and then an operand follows */
        } else if (opener && depth < MAX_BRACKET_DEPTH) {
            awaited[++depth] = closers[opener - openers];
            after_operand = false;
        } else if (strchr(operators, *token->text)) {
            after_operand = false;
        } else {
            break;
        }
    }
    const char expected[] = {awaited[depth], '\0'};
    return PTX_EXPECTED(lexer, expected);
}

static bool read_instruction_or_label(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    ptx_token name;
    bool guarded = ptx_accept(lexer, "@");
    if (guarded) {
        ptx_accept(lexer, "!");
        if (!ptx_take(lexer, PTX_NAME, "a predicate", &name) || !cushim_ptx_use(parser, &name))
            return false;
    }
    if (!ptx_take(lexer, PTX_NAME, "an instruction or }", &name))
        return false;
    if (!guarded && ptx_accept(lexer, ":"))
        return cushim_ptx_declare(parser, &name, PTX_LABEL, true) != NULL;
    if (lexer->token.kind != PTX_END && !cushim_ptx_is_opcode(parser, &name))
        return PTX_FAIL(lexer, SYNTAX, name.text, "'%.*s' is not an instruction", PTX_QUOTE(name));
    parser->in_call = ptx_is(&name, "call");
    bool read = read_operands(parser);
    parser->in_call = false;
    return read;
}

bool cushim_ptx_read_file(ptx_parser *parser)
{
    ptx_lexer ahead = parser->lexer;
    if (!cushim_ptx_skip_file(&parser->lexer))
        return false;
    ptx_file *files = cushim_code_grow(parser->files, parser->file_count, sizeof *files, parser->lexer.error);
    if (!files)
        return false;
    parser->files = files;
    ptx_file *file = &files[parser->file_count++];
    cushim_ptx_take_integer(&ahead, &file->number);
    file->name = (ptx_token){PTX_STRING, ahead.token.text + 1, ahead.token.length - 2};
    return true;
}

static bool read_statement(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    if (lexer->token.kind != PTX_DIRECTIVE)
        return read_instruction_or_label(parser);
    if (ptx_accept(lexer, ".loc"))
        return skip_location(lexer);
    if (ptx_accept(lexer, ".file"))
        return cushim_ptx_read_file(parser);
    if (ptx_accept(lexer, ".branchtargets") || ptx_accept(lexer, ".calltargets"))
        return read_operands(parser);
    if (ptx_accept(lexer, ".pragma") || ptx_accept(lexer, ".callprototype"))
        return cushim_ptx_skip_past(lexer, ";");
    bool external = ptx_accept(lexer, ".extern");
    if (cushim_ptx_is_among(&lexer->token, PTX_STATE_SPACES))
        return cushim_ptx_read_variables(parser, external);
    return PTX_EXPECTED(lexer, "an instruction or a declaration");
}

bool cushim_ptx_read_body(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    ptx_scope scopes[PTX_MAX_BLOCK_DEPTH];
    size_t depth = 0;
    if (!ptx_expect(lexer, "{"))
        return false;
    for (;;) {
        if (ptx_accept(lexer, "}")) {
            if (depth == 0)
                return true;
            cushim_ptx_close_scope(parser, &scopes[--depth]);
        } else if (ptx_accept(lexer, "{")) {
            if (depth == PTX_MAX_BLOCK_DEPTH)
                return PTX_FAIL(lexer, TOO_LARGE, lexer->token.text, "blocks nest over %d deep", PTX_MAX_BLOCK_DEPTH);
            scopes[depth++] = cushim_ptx_open_scope(parser);
        } else if (!read_statement(parser)) {
            return false;
        }
    }
}
