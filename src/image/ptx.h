/* PTX as text: reading its tokens and its header, finding its kernels, and cleaning it. */
#pragma once

#include "image/budget.h"
#include "image/bytes.h"
#include "image/signatures.h"

typedef enum {
    PTX_END,
    PTX_NAME,
    PTX_DIRECTIVE, /**< any word after a dot: types and an instruction's modifiers too */
    PTX_NUMBER,
    PTX_STRING,
    PTX_SYMBOL,  /**< any other single byte */
    PTX_UNCLOSED /**< a comment or string that runs to the end */
} ptx_token_kind;

typedef struct {
    ptx_token_kind kind;
    const char *text;
    size_t length;
} ptx_token;

typedef struct {
    const char *start, *end;
    ptx_token token; /**< the current token, which has not been consumed yet */
    cushim_code_error *error;
} ptx_lexer;

/* Lists for cushim_ptx_is_among. */
#define PTX_STATE_SPACES ".reg .param .global .const .shared .local .tex "
#define PTX_OPAQUE_TYPES ".texref .samplerref .surfref "
#define PTX_VECTOR_WIDTHS ".v2 .v4 .v8 "

/* The arguments for a "%.*s" that quotes a token. */
#define PTX_QUOTE(token) (int)((token).length < 80 ? (token).length : 80), (token).text

#define PTX_FAIL(lexer, fault, at, ...) \
    FAIL_ON_LINE((lexer)->error, fault, cushim_ptx_line((lexer)->start, at), __VA_ARGS__)
#define PTX_EXPECTED(lexer, what) (cushim_ptx_report_expected(lexer, what), false)

/* ---- ptx_lexer.c ---- */

/** A lexer on the first token at or after @p offset. */
ptx_lexer cushim_ptx_lexer(const char *text, size_t size, size_t offset, cushim_code_error *error);
void cushim_ptx_advance(ptx_lexer *lexer);
size_t cushim_ptx_line(const char *start, const char *at);

/** Reports that the current token is not @p what: as truncation if the text ends there, else as bad syntax. */
void cushim_ptx_report_expected(const ptx_lexer *lexer, const char *what);

/** Reports that the byte at @p at is one that the JIT refuses. */
void cushim_ptx_report_stray(const char *start, const char *at, cushim_code_error *error);

/** Whether the token is one of @p words, each of which has a space after it. */
bool cushim_ptx_is_among(const ptx_token *token, const char *words);

/** Passes over tokens up to and including @p closer. Fails if a brace, a semicolon or the end comes first. */
bool cushim_ptx_skip_past(ptx_lexer *lexer, const char *closer);

/** The size in bytes of a type such as .u32, or 0 if the token is not a type. */
uint32_t cushim_ptx_type_size(const ptx_token *token);

bool cushim_ptx_integer(const ptx_token *token, uint64_t *value);
bool cushim_ptx_take_integer(ptx_lexer *lexer, uint64_t *value);

static inline bool ptx_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ptx_is(const ptx_token *token, const char *text)
{
    return has_prefix(token->text, token->length, text) && token->length == strlen(text);
}

static inline bool ptx_accept(ptx_lexer *lexer, const char *text)
{
    if (!ptx_is(&lexer->token, text))
        return false;
    cushim_ptx_advance(lexer);
    return true;
}

static inline bool ptx_expect(ptx_lexer *lexer, const char *text)
{
    return ptx_accept(lexer, text) || PTX_EXPECTED(lexer, text);
}

static inline bool ptx_take(ptx_lexer *lexer, ptx_token_kind kind, const char *what, ptx_token *token)
{
    if (lexer->token.kind != kind)
        return PTX_EXPECTED(lexer, what);
    if (token)
        *token = lexer->token;
    cushim_ptx_advance(lexer);
    return true;
}

/* ---- ptx_header.c ---- */

bool cushim_ptx_read_header(ptx_lexer *lexer, cushim_code_target *target);

/** Passes over the operands of .file. No semicolon ends that directive. */
bool cushim_ptx_skip_file(ptx_lexer *lexer);

/* ---- ptx_kernels.c ---- */

/** Adds to @p signatures, which the caller must free even on failure. @p size excludes any terminator. */
bool cushim_ptx_find_kernels(const char *text, size_t size, code_budget *budget, cushim_code_signatures *signatures);

/* ---- ptx_clean.c ---- */

/** Fills in all of @p image but its kind. */
bool cushim_ptx_clean(const unsigned char *data, size_t size, cushim_code_image *image, cushim_code_error *error);
