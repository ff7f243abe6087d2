/* The directives that describe the PTX file itself. */
#include "image/ptx.h"

/* Reads up to four digits, so that nothing overflows. */
static bool take_digits(const char **at, const char *end, unsigned *value)
{
    const char *first = *at;
    for (*value = 0; *at < end && *at - first < 4 && ptx_is_digit(**at); ++*at)
        *value = *value * 10 + (unsigned)(**at - '0');
    return *at > first;
}

static bool read_version(ptx_lexer *lexer, cushim_code_target *target)
{
    const char *at = lexer->token.text, *end = at + lexer->token.length;
    unsigned major, minor;
    if (!take_digits(&at, end, &major) || at == end || *at++ != '.' || !take_digits(&at, end, &minor) || at != end)
        return PTX_EXPECTED(lexer, "a version such as 8.0");
    target->ptx_version = 10 * major + (minor < 9 ? minor : 9);
    cushim_ptx_advance(lexer);
    return true;
}

static bool read_arch(const ptx_token *token, cushim_code_target *target)
{
    if (!has_prefix(token->text, token->length, "sm_") && !has_prefix(token->text, token->length, "compute_"))
        return false;
    const char *at = (const char *)memchr(token->text, '_', token->length) + 1, *end = token->text + token->length;
    if (!take_digits(&at, end, &target->arch) || target->arch < 10)
        return false;
    target->suffix = '\0';
    if (at < end && (*at == 'a' || *at == 'f'))
        target->suffix = *at++;
    return at == end;
}

static bool read_targets(ptx_lexer *lexer, cushim_code_target *target)
{
    do {
        if (!cushim_ptx_is_among(&lexer->token, "debug texmode_unified texmode_independent map_f64_to_f32 ") &&
            !read_arch(&lexer->token, target))
            return PTX_EXPECTED(lexer, "a target such as sm_80");
        cushim_ptx_advance(lexer);
    } while (ptx_accept(lexer, ",") || ptx_accept(lexer, ".target"));
    return target->arch != 0 || PTX_EXPECTED(lexer, "a target such as sm_80");
}

static bool read_address_size(ptx_lexer *lexer, cushim_code_target *target)
{
    if (!ptx_accept(lexer, ".address_size"))
        return true;
    target->address_bits = ptx_is(&lexer->token, "32") ? 32 : 64;
    return ptx_accept(lexer, "32") || ptx_expect(lexer, "64");
}

bool cushim_ptx_read_header(ptx_lexer *lexer, cushim_code_target *target)
{
    cushim_code_target found = {0};
    if (!ptx_expect(lexer, ".version") || !read_version(lexer, &found) || !ptx_expect(lexer, ".target") ||
        !read_targets(lexer, &found) || !read_address_size(lexer, &found))
        return false;
    *target = found;
    return true;
}

bool cushim_ptx_skip_file(ptx_lexer *lexer)
{
    uint64_t number;
    if (!cushim_ptx_take_integer(lexer, &number) || !ptx_take(lexer, PTX_STRING, "a file name", NULL))
        return false;
    while (ptx_accept(lexer, ",")) {
        if (!cushim_ptx_take_integer(lexer, &number))
            return false;
    }
    return true;
}
