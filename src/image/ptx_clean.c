/*
 * Turns PTX as editors and shells save it into PTX that the JIT takes, and notices when it has been cut short.
 *
 * Every module load comes through here, so it does not tokenise. It leaps from one brace, comment, string or odd byte
 * to the next, and reads only what follows the last body word by word.
 */
#include "image/ptx.h"

#include <stdlib.h>

#include "image/encoding.h"
#include "os/compiler.h"
#include "os/text.h"
#include "os/vector.h"

typedef struct {
    const char *start, *end;
    char *copy;      /* a writable pointer to the text if it is cushim's own copy, else NULL */
    bool needs_copy; /* the scan stopped, with no error, at something to mend */
    cushim_code_error *error;
} ptx_scan;

/* Marks slashes, quotes, every byte from '{' up, and control characters but for tab and newline. */
static inline cushim_vector mark_notable(cushim_vector bytes)
{
    cushim_vector blanks = cushim_vector_or(cushim_vector_equal(bytes, '\t'), cushim_vector_equal(bytes, '\n'));
    cushim_vector openers = cushim_vector_or(cushim_vector_equal(bytes, '/'), cushim_vector_equal(bytes, '"'));
    return cushim_vector_or(cushim_vector_and_not(cushim_vector_outside(bytes, ' ', 'z'), blanks), openers);
}

/* Marks the bytes that can end a comment or string, and those that the JIT refuses in one. */
static inline cushim_vector mark_notable_in_prose(cushim_vector bytes, unsigned char closer)
{
    cushim_vector ends = cushim_vector_or(cushim_vector_equal(bytes, '\r'), cushim_vector_equal(bytes, closer));
    return cushim_vector_or(cushim_vector_outside(bytes, 1, 0x7f), ends);
}

/* The next marked byte, or the end. In a comment or string @p closer is the byte that can end it; in code it is 0. */
static inline const char *find_notable(const char *at, const char *end, unsigned char closer)
{
    for (;; at += sizeof(cushim_vector)) {
        cushim_vector bytes;
        if (CUSHIM_LIKELY((size_t)(end - at) >= sizeof bytes)) {
            memcpy(&bytes, at, sizeof bytes);
        } else {
            unsigned char rest[sizeof bytes] = {0}; /* zeros are marked, so the search stops at the end */
            memcpy(rest, at, (size_t)(end - at));
            memcpy(&bytes, rest, sizeof bytes);
        }
        cushim_vector marks = closer ? mark_notable_in_prose(bytes, closer) : mark_notable(bytes);
        if (cushim_vector_any(marks))
            return at + cushim_vector_first(marks);
    }
}

/* The JIT takes CR as a blank. If a file ends its lines with CR alone, its first // comment would hide the rest. */
static bool is_lone_return(const char *at, const char *end)
{
    return *at == '\r' && at + 1 < end && at[1] != '\n' && at[1] != '\r';
}

static void mend_line_ends(char *text, size_t size)
{
    for (char *at = text, *end = text + size; (at = memchr(at, '\r', (size_t)(end - at))) != NULL;) {
        size_t run = strspn(at, "\r");
        if (at[run] != '\n')
            memset(at, '\n', run);
        at += run;
    }
}

/* Moves *at to the next @p closer, or to the end. */
static inline bool scan_prose(ptx_scan *scan, const char **at, char closer)
{
    for (;; ++*at) {
        *at = find_notable(*at, scan->end, (unsigned char)closer);
        if (*at == scan->end || **at == closer)
            return true;
        if (**at == '\0') {
            cushim_ptx_report_stray(scan->start, *at, scan->error);
            return false;
        }
        if (**at == '\r' && !is_lone_return(*at, scan->end))
            continue;
        scan->needs_copy = !scan->copy;
        if (scan->needs_copy)
            return false;
        scan->copy[*at - scan->start] = '?';
    }
}

/* Moves *at from the start of a string or block comment to its last byte. */
static bool scan_enclosed(ptx_scan *scan, const char **at)
{
    const char *opening = *at;
    bool string = *opening == '"';
    do {
        ++*at;
        if (!scan_prose(scan, at, *opening))
            return false;
        if (*at == scan->end)
            return PTX_FAIL(scan, TRUNCATED, opening, "this %s never ends: the PTX is truncated",
                            string ? "string" : "comment");
    } while (!string && (*at < opening + 3 || (*at)[-1] != '*'));
    return true;
}

/* The JIT takes a prototype with no semicolon. If that ends the text, assume it is whole only if it is .extern. */
static bool is_whole_prototype(ptx_lexer *lexer)
{
    if (!ptx_accept(lexer, ".extern") || !ptx_accept(lexer, ".func"))
        return false;
    bool named = false, in_list = false;
    for (; lexer->token.kind != PTX_END; cushim_ptx_advance(lexer)) {
        in_list = ptx_is(&lexer->token, "(") || (in_list && !ptx_is(&lexer->token, ")"));
        named |= !in_list && lexer->token.kind == PTX_NAME;
    }
    return named && !in_list;
}

/* If @p cause is truncation, reports it and fails. Bad syntax passes, because the JIT explains it better. */
static bool unless_truncated(const ptx_scan *scan, const cushim_code_error *cause)
{
    if (cause->fault == CUSHIM_CODE_TRUNCATED && scan->error)
        *scan->error = *cause;
    return cause->fault != CUSHIM_CODE_TRUNCATED;
}

/* Whether the last statement is whole. @p tail is outside any braces, and no brace follows it. */
static bool check_last_statement(const ptx_scan *scan, const char *tail, bool after_initialiser)
{
    cushim_code_error cause;
    ptx_lexer lexer =
        cushim_ptx_lexer(scan->start, (size_t)(scan->end - scan->start), (size_t)(tail - scan->start), &cause);
    bool any_ended = false;
    for (ptx_lexer ahead = lexer; ahead.token.kind != PTX_END;) {
        bool ends_statement = ptx_is(&ahead.token, ";");
        cushim_ptx_advance(&ahead);
        if (ends_statement) {
            lexer = ahead;
            any_ended = true;
        }
    }

    if (after_initialiser && !any_ended)
        return PTX_FAIL(scan, TRUNCATED, tail, "the text ends before this declaration's ';': the PTX is truncated");

    cushim_code_target target;
    if (tail == scan->start && !any_ended && !cushim_ptx_read_header(&lexer, &target))
        return unless_truncated(scan, &cause);
    while (ptx_accept(&lexer, ".file")) {
        if (!cushim_ptx_skip_file(&lexer))
            return unless_truncated(scan, &cause);
    }
    ptx_token first = lexer.token;
    if (cushim_ptx_is_among(&first, ".visible .extern .weak .common .entry .func .global .const .shared .local .tex "
                                    ".section .pragma .alias "))
        return is_whole_prototype(&lexer) ||
               PTX_FAIL(scan, TRUNCATED, first.text, "the text ends inside this declaration: the PTX is truncated");
    if (first.kind != PTX_DIRECTIVE && first.kind != PTX_UNCLOSED)
        return true;
    cushim_ptx_report_expected(&lexer, "the end of a directive");
    return unless_truncated(scan, &cause);
}

static bool follows_equals(const char *start, const char *at)
{
    while (at > start && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at > start && at[-1] == '=';
}

static bool scan_text(ptx_scan *scan)
{
    const char *end = scan->end, *opening = scan->start, *tail = scan->start;
    size_t depth = 0;
    for (const char *at = scan->start; (at = find_notable(at, end, 0)) < end; at += at < end) {
        switch (*at) {
        case '{':
            opening = depth++ ? opening : at;
            break;
        case '}':
            depth -= depth > 0;
            tail = at + 1;
            break;
        case '/':
            if (at + 1 < end && at[1] == '/' && !scan_prose(scan, &at, '\n'))
                return false;
            if (at + 1 < end && at[0] == '/' && at[1] == '*' && !scan_enclosed(scan, &at))
                return false;
            break;
        case '"':
            if (!scan_enclosed(scan, &at))
                return false;
            break;
        case '\r':
            scan->needs_copy = is_lone_return(at, end);
            if (scan->needs_copy)
                return false;
            break;
        case '\f':
        case '\x1a':
        case '|':
        case '~':
            break;
        default:
            cushim_ptx_report_stray(scan->start, at, scan->error);
            return false;
        }
    }
    if (depth > 0)
        return PTX_FAIL(scan, TRUNCATED, opening,
                        "this '{' is still open where the text ends, on line %zu: the PTX is truncated, or lacks a '}'",
                        cushim_ptx_line(scan->start, end));
    /* An '=' just before the last block makes it an initialiser. If a comment ends in '=', a line end follows. */
    return check_last_statement(scan, tail, follows_equals(scan->start, opening));
}

/* Drops terminators, padding and DOS's Ctrl-Z, and any line end that an editor has put after them. */
static size_t trim(const char *text, size_t size)
{
    size_t length = size;
    for (size_t i = size; i > 0; i--) {
        char c = text[i - 1];
        if (c == '\0' || c == '\x1a')
            length = i - 1;
        else if (c != '\n' && c != '\r' && c != ' ')
            break;
    }
    return length;
}

static bool clean_copy(const unsigned char *data, size_t size, const text_encoding *encoding, cushim_code_image *image,
                       cushim_code_error *error)
{
    size_t length = size / encoding->width;
    char *copy = malloc(length + 1);
    if (!copy)
        return FAIL_NO_MEMORY(error);
    if (encoding->width == 1) {
        memcpy(copy, data, length);
    } else {
        for (size_t i = 0; i < length; i++)
            copy[i] = (char)character_at(data, 2 * i, encoding);
    }
    length = trim(copy, length);
    copy[length] = '\0';
    mend_line_ends(copy, length);

    ptx_scan scan = {.start = copy, .end = copy + length, .copy = copy, .error = error};
    if (!scan_text(&scan)) {
        free(copy);
        return false;
    }
    *image = (cushim_code_image){.data = copy, .size = length, .owned = copy};
    return true;
}

static bool clean_all(const unsigned char *data, size_t size, text_encoding encoding, cushim_code_image *image,
                      cushim_code_error *error)
{
    const char *text = (const char *)data;
    size_t length = trim(text, size);
    if (encoding.width == 1 && length < size && text[length] == '\0') {
        ptx_scan scan = {.start = text, .end = text + length, .error = error};
        if (scan_text(&scan)) {
            *image = (cushim_code_image){.data = text, .size = length};
            return true;
        }
        if (!scan.needs_copy)
            return false;
    }
    return clean_copy(data, size, &encoding, image, error);
}

static size_t size_through_first_nul(const unsigned char *data, size_t size, const text_encoding *encoding)
{
    size_t at = encoding->width == 1 ? strnlen((const char *)data, size) : 0;
    while (at + encoding->width <= size && (data[at] || data[at + encoding->width - 1]))
        at += encoding->width;
    return at + encoding->width <= size ? at + encoding->width : size;
}

bool cushim_ptx_clean(const unsigned char *data, size_t size, cushim_code_image *image, cushim_code_error *error)
{
    text_encoding encoding = cushim_code_encoding(data, size);
    data += encoding.mark;
    size -= encoding.mark;

    /* The driver stops at the first NUL. If that cuts the PTX short, scan all of it again to report the NUL. */
    cushim_code_error cause = {0};
    size_t used = size_through_first_nul(data, size, &encoding);
    if (clean_all(data, used, encoding, image, &cause))
        return true;
    if (cause.fault == CUSHIM_CODE_TRUNCATED && used < size)
        return clean_all(data, size, encoding, image, error);
    if (error)
        *error = cause;
    return false;
}
