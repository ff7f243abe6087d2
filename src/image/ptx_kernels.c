/*
 * This scanner reads each .entry from its name to its body, and passes over everything else. Inside a parameter list
 * it fails at any word that it does not know, since that word might change a size.
 *
 * The tests and fuzz/image.c check that it agrees with the mock's parser, in src/ptx.
 */
#include "image/ptx.h"
#include "image/signatures_builder.h"

enum {
    /* Before PTX 1.4, a kernel declared its parameters in its body. */
    FIRST_VERSION_WITH_PARAM_LISTS = 14
};

/* Moves to the next token. Fails if the text has ended. */
static bool skip_token(ptx_lexer *lexer, const char *awaited)
{
    if (lexer->token.kind == PTX_END || lexer->token.kind == PTX_UNCLOSED)
        return PTX_EXPECTED(lexer, awaited);
    cushim_ptx_advance(lexer);
    return true;
}

/* Passes over all that follows a '{', up to and including the matching '}'. */
static bool skip_block(ptx_lexer *lexer)
{
    for (size_t depth = 1; depth > 0;) {
        depth += ptx_is(&lexer->token, "{");
        depth -= ptx_is(&lexer->token, "}");
        if (!skip_token(lexer, "}"))
            return false;
    }
    return true;
}

/* Reads the words between .param and the name, and gives the size of one element. */
static bool read_element_size(ptx_lexer *lexer, uint64_t *size)
{
    uint64_t scalar = 0, lanes = 1, alignment;
    for (bool read = true; read;) {
        const ptx_token *token = &lexer->token;
        if (ptx_accept(lexer, ".align")) {
            read = cushim_ptx_take_integer(lexer, &alignment);
        } else if (ptx_accept(lexer, ".ptr")) {
            /* The next word may say what the pointer points to. It is not the parameter's own type. */
            if (cushim_ptx_is_among(token, PTX_STATE_SPACES PTX_OPAQUE_TYPES))
                cushim_ptx_advance(lexer);
        } else if (cushim_ptx_is_among(token, PTX_VECTOR_WIDTHS)) {
            lanes = (uint64_t)(token->text[2] - '0');
            cushim_ptx_advance(lexer);
        } else if (scalar) {
            *size = scalar * lanes;
            return true;
        } else {
            scalar = cushim_ptx_type_size(token);
            read = scalar ? skip_token(lexer, "a name") : PTX_EXPECTED(lexer, "a type");
        }
    }
    return false;
}

/* For a range of names, as in a<4>, or an array with no length. The text does not say how the driver passes these. */
static bool fail_unknown_size(const ptx_lexer *lexer)
{
    return PTX_FAIL(lexer, UNREADABLE, lexer->token.text, "this parameter has no definite size");
}

static bool read_param(ptx_lexer *lexer, uint32_t *param_size)
{
    uint64_t size;
    if (!ptx_expect(lexer, ".param") || !read_element_size(lexer, &size) || !ptx_take(lexer, PTX_NAME, "a name", NULL))
        return false;
    if (ptx_is(&lexer->token, "<"))
        return fail_unknown_size(lexer);
    while (ptx_accept(lexer, "[")) {
        uint64_t extent = 0;
        if (!ptx_is(&lexer->token, "]") && !cushim_ptx_take_integer(lexer, &extent))
            return false;
        if (extent == 0)
            return fail_unknown_size(lexer);
        if (CUSHIM_MULTIPLY_OVERFLOWS(size, extent, &size) || size > UINT32_MAX)
            return PTX_FAIL(lexer, TOO_LARGE, lexer->token.text, "this parameter is too large");
        if (!ptx_expect(lexer, "]"))
            return false;
    }
    *param_size = (uint32_t)size;
    return true;
}

/* Reads the list in parentheses, if there is one. */
static bool read_params(ptx_lexer *lexer, cushim_code_signature *kernel)
{
    if (!ptx_accept(lexer, "(") || ptx_accept(lexer, ")"))
        return true;
    do {
        uint32_t *sizes = cushim_code_grow(kernel->param_sizes, kernel->param_count, sizeof *sizes, lexer->error);
        if (!sizes)
            return false;
        kernel->param_sizes = sizes;
        if (!read_param(lexer, &sizes[kernel->param_count++]))
            return false;
    } while (ptx_accept(lexer, ","));
    return ptx_expect(lexer, ")");
}

/* Passes over the directives between the parameters and the body, such as .maxntid 32, 4. */
static bool skip_tuning(ptx_lexer *lexer)
{
    for (;;) {
        const ptx_token *token = &lexer->token;
        if (ptx_accept(lexer, ".pragma")) {
            if (!cushim_ptx_skip_past(lexer, ";"))
                return false;
        } else if (token->kind == PTX_DIRECTIVE || token->kind == PTX_NUMBER || ptx_is(token, ",")) {
            cushim_ptx_advance(lexer);
        } else {
            return true;
        }
    }
}

/* Reads what follows .entry. */
static bool read_kernel(ptx_lexer *lexer, code_budget *budget, cushim_code_signatures *signatures)
{
    /* .attribute(.unified(HIGH, LOW)) */
    if (ptx_accept(lexer, ".attribute") && !(cushim_ptx_skip_past(lexer, ")") && ptx_expect(lexer, ")")))
        return false;
    ptx_token name;
    if (!ptx_take(lexer, PTX_NAME, "a name", &name))
        return false;

    /* A heading that ends in a semicolon only declares the kernel, so look past the parameters before reading them. */
    ptx_lexer params = *lexer;
    if ((ptx_accept(lexer, "(") && !cushim_ptx_skip_past(lexer, ")")) || !skip_tuning(lexer))
        return false;
    if (ptx_accept(lexer, ";"))
        return true;
    cushim_code_signature *kernel = add_signature(signatures, name.text, name.length, budget);
    return kernel && read_params(&params, kernel) && ptx_expect(lexer, "{") && skip_block(lexer);
}

/* Reads a kernel, or passes over something else that is outside all braces. */
static bool read_next(ptx_lexer *lexer, code_budget *budget, cushim_code_signatures *signatures)
{
    if (ptx_accept(lexer, ".entry"))
        return read_kernel(lexer, budget, signatures);
    if (ptx_accept(lexer, "{"))
        return skip_block(lexer);

    /* Any word may follow these directives, even .entry. */
    if (ptx_accept(lexer, ".section"))
        return cushim_ptx_skip_past(lexer, "{") && skip_block(lexer);
    if (ptx_accept(lexer, ".pragma"))
        return cushim_ptx_skip_past(lexer, ";");
    if (ptx_accept(lexer, ".attribute") || ptx_accept(lexer, ".unified"))
        return cushim_ptx_skip_past(lexer, ")");

    /* After a stray brace or a preprocessor's directive, there is no telling which kernels the text has. */
    if (cushim_ptx_is_among(&lexer->token, "} # "))
        return PTX_EXPECTED(lexer, "a directive");
    return skip_token(lexer, "a directive");
}

bool cushim_ptx_find_kernels(const char *text, size_t size, code_budget *budget, cushim_code_signatures *signatures)
{
    if (!cushim_code_check_size(size, budget->error))
        return false;
    ptx_lexer lexer = cushim_ptx_lexer(text, size, 0, budget->error);
    cushim_code_target target;
    if (!cushim_ptx_read_header(&lexer, &target))
        return false;
    if (target.ptx_version < FIRST_VERSION_WITH_PARAM_LISTS)
        return FAIL(budget->error, UNREADABLE, "PTX before version 1.4 has no parameter lists");
    bool read = true;
    while (read && lexer.token.kind != PTX_END)
        read = read_next(&lexer, budget, signatures);
    return read;
}
