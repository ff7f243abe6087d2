#include "image/ptx.h"
#include "os/text.h"

/* <ctype.h> is not used, because its answers depend on the host program's locale. */
static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_word_character(char c)
{
    return is_letter(c) || ptx_is_digit(c) || c == '_' || c == '$';
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f' || c == '\x1a';
}

static const char *skip_word(const char *at, const char *end)
{
    while (at < end && is_word_character(*at))
        at++;
    return at;
}

static bool starts_ignored_line(const char *at, size_t left)
{
    if (*at == '#')
        return has_prefix(at, left, "#line") || (left > 2 && at[1] == ' ' && ptx_is_digit(at[2]));
    return has_prefix(at, left, "//") || has_prefix(at, left, "@@DWARF");
}

/* Passes over blanks and comments. If a comment is never closed, this stops at its start. */
static const char *skip_space(const char *at, const char *end)
{
    while (at < end) {
        size_t left = (size_t)(end - at);
        if (is_space(*at)) {
            at++;
        } else if (starts_ignored_line(at, left)) {
            const char *newline = memchr(at, '\n', left);
            at = newline ? newline : end;
        } else if (has_prefix(at, left, "/*")) {
            const char *close = memmem(at + 2, left - 2, "*/", 2);
            if (!close)
                break;
            at = close + 2;
        } else {
            break;
        }
    }
    return at;
}

static const char *skip_number(const char *at, const char *end)
{
    bool decimal = !(end - at > 1 && at[0] == '0' && is_letter(at[1]) && (at[1] | 0x20) != 'e');
    for (at++; at < end; at++) {
        bool exponent_sign = decimal && (*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e';
        if (!is_word_character(*at) && *at != '.' && !exponent_sign)
            break;
    }
    return at;
}

static const char *skip_directive(const char *at, const char *end)
{
    at = skip_word(at + 1, end);
    while (has_prefix(at, (size_t)(end - at), "::"))
        at = skip_word(at + 2, end);
    return at;
}

static ptx_token scan(const ptx_lexer *lexer, const char *at)
{
    const char *end = lexer->end;
    if (at == end)
        return (ptx_token){PTX_END, at, 0};
    size_t left = (size_t)(end - at);
    /* ".5" is a number, but the ".2d" of "tex.2d" is not. */
    bool fraction = *at == '.' && left > 1 && ptx_is_digit(at[1]) && (at == lexer->start || !is_word_character(at[-1]));
    if (ptx_is_digit(*at) || fraction)
        return (ptx_token){PTX_NUMBER, at, (size_t)(skip_number(at, end) - at)};
    if (*at == '.' && (left == 1 || is_word_character(at[1])))
        return (ptx_token){PTX_DIRECTIVE, at, (size_t)(skip_directive(at, end) - at)};
    if (is_word_character(*at) || (*at == '%' && left > 1 && is_word_character(at[1])))
        return (ptx_token){PTX_NAME, at, (size_t)(skip_word(at + 1, end) - at)};
    if (*at == '"') {
        /* Strings have no escapes: a Windows path may end in a backslash. */
        const char *close = memchr(at + 1, '"', left - 1);
        return close ? (ptx_token){PTX_STRING, at, (size_t)(close + 1 - at)} : (ptx_token){PTX_UNCLOSED, at, left};
    }
    if (has_prefix(at, left, "/*") || (*at == '/' && left == 1))
        return (ptx_token){PTX_UNCLOSED, at, left};
    return (ptx_token){PTX_SYMBOL, at, 1};
}

void cushim_ptx_advance(ptx_lexer *lexer)
{
    lexer->token = scan(lexer, skip_space(lexer->token.text + lexer->token.length, lexer->end));
}

ptx_lexer cushim_ptx_lexer(const char *text, size_t size, size_t offset, cushim_code_error *error)
{
    ptx_lexer lexer = {text, text + size, {PTX_END, text + offset, 0}, error};
    cushim_ptx_advance(&lexer);
    return lexer;
}

size_t cushim_ptx_line(const char *start, const char *at)
{
    size_t line = 1;
    for (; start < at; start++)
        line += *start == '\n';
    return line;
}

void cushim_ptx_report_stray(const char *start, const char *at, cushim_code_error *error)
{
    size_t line = cushim_ptx_line(start, at);
    if (*at == '\0')
        (void)FAIL_ON_LINE(error, STRAY_BYTE, line,
                           "a NUL byte at offset %zu has more text after it: check the size, and the file for damage",
                           (size_t)(at - start));
    else if ((unsigned char)*at > 0x7f)
        (void)FAIL_ON_LINE(error, STRAY_BYTE, line,
                           "a character outside ASCII (byte 0x%02x), perhaps an invisible one: retype the line",
                           (unsigned char)*at);
    else
        (void)FAIL_ON_LINE(error, STRAY_BYTE, line, "a stray control character (byte 0x%02x): remove it", *at);
}

void cushim_ptx_report_expected(const ptx_lexer *lexer, const char *what)
{
    const ptx_token *token = &lexer->token;
    if (token->kind == PTX_UNCLOSED)
        (void)PTX_FAIL(lexer, TRUNCATED, token->text, "this %s never ends: the PTX is truncated",
                       *token->text == '"' ? "string" : "comment");
    else if (token->text + token->length == lexer->end && token->kind != PTX_SYMBOL)
        (void)PTX_FAIL(lexer, TRUNCATED, token->text, "the text ends before %s: the PTX is truncated", what);
    else if (token->kind == PTX_SYMBOL && ((unsigned char)*token->text < ' ' || (unsigned char)*token->text > '~'))
        cushim_ptx_report_stray(lexer->start, token->text, lexer->error);
    else
        (void)PTX_FAIL(lexer, SYNTAX, token->text, "expected %s but found '%.*s'", what, PTX_QUOTE(*token));
}

bool cushim_ptx_is_among(const ptx_token *token, const char *words)
{
    for (const char *space; (space = strchr(words, ' ')) != NULL; words = space + 1) {
        if ((size_t)(space - words) == token->length && memcmp(words, token->text, token->length) == 0)
            return true;
    }
    return false;
}

bool cushim_ptx_skip_past(ptx_lexer *lexer, const char *closer)
{
    while (!ptx_accept(lexer, closer)) {
        if (lexer->token.kind == PTX_END || lexer->token.kind == PTX_UNCLOSED ||
            cushim_ptx_is_among(&lexer->token, "{ } ; "))
            return PTX_EXPECTED(lexer, closer);
        cushim_ptx_advance(lexer);
    }
    return true;
}

uint32_t cushim_ptx_type_size(const ptx_token *token)
{
    /* The types of 1, 2, 4, 8 and 16 bytes. */
    static const char *const types[] = {
        ".b8 .u8 .s8 .pred ",
        ".b16 .u16 .s16 .f16 .bf16 ",
        ".b32 .u32 .s32 .f32 .f16x2 .bf16x2 .tf32 ",
        (".b64 .u64 .s64 .f64 " PTX_OPAQUE_TYPES),
        ".b128 ",
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (cushim_ptx_is_among(token, types[i]))
            return 1u << i;
    }
    return 0;
}

bool cushim_ptx_integer(const ptx_token *token, uint64_t *value)
{
    if (token->kind != PTX_NUMBER)
        return false;
    const char *at = token->text, *end = at + token->length;
    end -= end[-1] == 'U';
    unsigned base = *at == '0' ? 8 : 10;
    if (end - at > 2 && *at == '0' && ((at[1] | 0x20) == 'x' || (at[1] | 0x20) == 'b')) {
        base = (at[1] | 0x20) == 'x' ? 16 : 2;
        at += 2;
    }
    for (*value = 0; at < end; at++) {
        unsigned digit = ptx_is_digit(*at) ? (unsigned)(*at - '0') : (unsigned)((*at | 0x20) - 'a' + 10);
        if ((!ptx_is_digit(*at) && !is_letter(*at)) || digit >= base || *value > (UINT64_MAX - digit) / base)
            return false;
        *value = *value * base + digit;
    }
    return true;
}

bool cushim_ptx_take_integer(ptx_lexer *lexer, uint64_t *value)
{
    if (!cushim_ptx_integer(&lexer->token, value))
        return PTX_EXPECTED(lexer, "an integer");
    cushim_ptx_advance(lexer);
    return true;
}
