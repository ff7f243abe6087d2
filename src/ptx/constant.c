/* Constant expressions, as initialisers hold them: C's operators, evaluated on two explicit stacks. */
#include "ptx/parser.h"

#include "os/compiler.h"
#include "os/number.h"

enum {
    MAX_PENDING = 64,
    MAX_LITERAL_LENGTH = 400
};

typedef enum {
    /* Two-character operators come first, so that the longest match wins. */
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_BOTH,
    OP_EITHER,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_ADD,
    OP_SUBTRACT,
    OP_LESS,
    OP_GREATER,
    OP_AND,
    OP_XOR,
    OP_OR,
    OP_IF,
    OP_ELSE,
    OP_MASK, /* 0xff00(x), which picks one byte */
    OP_NEGATE,
    OP_NOT,
    OP_INVERT,
    OP_TO_SIGNED,
    OP_TO_UNSIGNED,
    OP_OPEN
} operation;

static const struct {
    const char *text;
    int precedence;
} operations[] = {
    [OP_SHIFT_LEFT] = {"<<", 9}, [OP_SHIFT_RIGHT] = {">>", 9}, [OP_AT_MOST] = {"<=", 8},   [OP_AT_LEAST] = {">=", 8},
    [OP_EQUAL] = {"==", 7},      [OP_UNEQUAL] = {"!=", 7},     [OP_BOTH] = {"&&", 3},      [OP_EITHER] = {"||", 2},
    [OP_MULTIPLY] = {"*", 11},   [OP_DIVIDE] = {"/", 11},      [OP_REMAINDER] = {"%", 11}, [OP_ADD] = {"+", 10},
    [OP_SUBTRACT] = {"-", 10},   [OP_LESS] = {"<", 8},         [OP_GREATER] = {">", 8},    [OP_AND] = {"&", 6},
    [OP_XOR] = {"^", 5},         [OP_OR] = {"|", 4},           [OP_IF] = {"?", 0},         [OP_ELSE] = {":", 1},
    [OP_MASK] = {"", 12},        [OP_NEGATE] = {"-", 12},      [OP_NOT] = {"!", 12},       [OP_INVERT] = {"~", 12},
    [OP_TO_SIGNED] = {"", 12},   [OP_TO_UNSIGNED] = {"", 12},  [OP_OPEN] = {"(", 0},
};

typedef struct {
    ptx_parser *parser;
    ptx_value values[2 * MAX_PENDING + 1];
    operation pending[MAX_PENDING];
    size_t value_count, pending_count;
} evaluation;

/* 0f3f800000 and 0d3ff0000000000000 give a float's bits. */
static bool read_float_bits(const ptx_token *token, ptx_value *value)
{
    bool single = token->length == 10 && (token->text[1] | 0x20) == 'f';
    if ((!single && !(token->length == 18 && (token->text[1] | 0x20) == 'd')) || token->text[0] != '0')
        return false;
    char hex[18] = "0x";
    memcpy(hex + 2, token->text + 2, token->length - 2);
    if (!cushim_ptx_integer(&(ptx_token){PTX_NUMBER, hex, token->length}, &value->integer))
        return false;
    float narrow;
    memcpy(&narrow, &(uint32_t){(uint32_t)value->integer}, sizeof narrow);
    memcpy(&value->real, &value->integer, sizeof value->real);
    value->is_exact = single;
    if (single)
        value->real = narrow;
    return true;
}

static bool read_decimal(ptx_lexer *lexer, ptx_value *value)
{
    const ptx_token *token = &lexer->token;
    char text[MAX_LITERAL_LENGTH + 1] = "", *end;
    if (token->length <= MAX_LITERAL_LENGTH)
        memcpy(text, token->text, token->length);
    if (!strpbrk(text, ".eE") || strpbrk(text, "xX"))
        return PTX_EXPECTED(lexer, "a constant");
    if (!cushim_read_double(text, &end, &value->real))
        return FAIL_NO_MEMORY(lexer->error);
    return *end == '\0' || PTX_EXPECTED(lexer, "a constant");
}

static bool read_literal(ptx_parser *parser, ptx_value *value)
{
    const ptx_token *token = &parser->lexer.token;
    *value = (ptx_value){0};
    if (ptx_is(token, "WARP_SZ")) {
        value->integer = 32;
    } else if (token->kind == PTX_NAME) {
        value->is_address = true;
        value->symbol = *token;
        if (!cushim_ptx_use(parser, token))
            return false;
    } else if (cushim_ptx_integer(token, &value->integer)) {
        value->is_unsigned = token->text[token->length - 1] == 'U' || value->integer > INT64_MAX;
    } else if (token->kind == PTX_NUMBER) {
        if (!read_float_bits(token, value) && !read_decimal(&parser->lexer, value))
            return false;
        value->is_float = true;
    } else {
        return PTX_EXPECTED(&parser->lexer, "a constant");
    }
    cushim_ptx_advance(&parser->lexer);
    return true;
}

static void apply_unary(operation op, ptx_value *value)
{
    if (op == OP_NEGATE) {
        value->integer = value->is_exact ? value->integer ^ 0x80000000u : -value->integer;
        value->real = -value->real;
    } else if (op == OP_NOT) {
        value->integer = !value->integer;
    } else if (op == OP_INVERT) {
        value->integer = ~value->integer;
    }
    if (op != OP_NEGATE)
        value->is_unsigned = op == OP_INVERT || op == OP_TO_UNSIGNED;
}

static int compare(const ptx_value *a, const ptx_value *b)
{
    if (a->is_float)
        return (a->real > b->real) - (a->real < b->real);
    uint64_t bias = a->is_unsigned || b->is_unsigned ? 0 : UINT64_C(1) << 63;
    return (a->integer + bias > b->integer + bias) - (a->integer + bias < b->integer + bias);
}

static uint64_t divide(const ptx_value *a, const ptx_value *b)
{
    if (a->is_unsigned || b->is_unsigned)
        return a->integer / b->integer;
    return b->integer == UINT64_MAX ? -a->integer : (uint64_t)((int64_t)a->integer / (int64_t)b->integer);
}

static ptx_value truth(bool holds)
{
    return (ptx_value){.integer = holds};
}

static ptx_value apply_binary(operation op, const ptx_value *a, const ptx_value *b)
{
    uint64_t x = a->integer, y = b->integer;
    ptx_value result = {.is_float = a->is_float,
                        .is_unsigned = a->is_unsigned || b->is_unsigned,
                        .is_address = a->is_address || b->is_address,
                        .symbol = a->is_address ? a->symbol : b->symbol};
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
        result.integer = op == OP_ADD ? x + y : x - y;
        result.real = op == OP_ADD ? a->real + b->real : a->real - b->real;
        return result;
    case OP_MULTIPLY:
        result.integer = x * y;
        result.real = a->real * b->real;
        return result;
    case OP_DIVIDE:
        result.integer = y ? divide(a, b) : 0;
        result.real = a->is_float ? a->real / b->real : 0;
        return result;
    case OP_REMAINDER:
        result.integer = y ? x % y : 0;
        return result;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        result.is_unsigned = a->is_unsigned;
        y &= 63;
        result.integer = op == OP_SHIFT_LEFT ? x << y : a->is_unsigned ? x >> y : (uint64_t)((int64_t)x >> y);
        return result;
    case OP_AND:
    case OP_XOR:
    case OP_OR:
        result.integer = op == OP_AND ? x & y : op == OP_XOR ? x ^ y : x | y;
        return result;
    case OP_MASK:
        /* A packed struct holds a pointer as its eight bytes in turn. The first stands for them all. */
        if (b->is_address)
            return x == 0xff ? (ptx_value){.is_address = true, .is_part = true, .symbol = b->symbol, .integer = y}
                             : (ptx_value){.is_address = true};
        result.integer = x ? (x & y) >> cushim_trailing_zeros(x) : 0;
        return result;
    case OP_BOTH:
    case OP_EITHER:
        return truth(op == OP_BOTH ? x && y : x || y);
    case OP_EQUAL:
    case OP_UNEQUAL:
        return truth((compare(a, b) == 0) == (op == OP_EQUAL));
    case OP_LESS:
    case OP_AT_LEAST:
        return truth((compare(a, b) < 0) == (op == OP_LESS));
    default:
        return truth((compare(a, b) > 0) == (op == OP_GREATER));
    }
}

/* Applies the pending operations that have at least this precedence. It never goes past a '(' or a '?'. */
static void reduce(evaluation *state, int precedence)
{
    while (state->pending_count > 0 && operations[state->pending[state->pending_count - 1]].precedence >= precedence) {
        operation op = state->pending[--state->pending_count];
        ptx_value *top = &state->values[state->value_count - 1];
        if (op >= OP_NEGATE) {
            apply_unary(op, top);
        } else if (op == OP_ELSE) {
            top[-2] = top[-2].integer ? top[-1] : top[0];
            state->value_count -= 2;
        } else {
            top[-1] = apply_binary(op, &top[-1], top);
            state->value_count--;
        }
    }
}

static bool push(evaluation *state, operation op)
{
    ptx_lexer *lexer = &state->parser->lexer;
    if (state->pending_count == MAX_PENDING)
        return PTX_FAIL(lexer, TOO_LARGE, lexer->token.text, "this expression nests over %d deep", MAX_PENDING);
    state->pending[state->pending_count++] = op;
    return true;
}

static bool pop_if(evaluation *state, operation op)
{
    reduce(state, 1);
    if (state->pending_count == 0 || state->pending[state->pending_count - 1] != op)
        return false;
    state->pending_count--;
    return true;
}

/* Reads one value, with the prefixes before it and the closing parentheses after it. */
static bool read_operand(evaluation *state)
{
    ptx_lexer *lexer = &state->parser->lexer;
    for (bool pushed = true; pushed;) {
        if (ptx_accept(lexer, "+") || ptx_accept(lexer, "generic"))
            continue;
        if (ptx_accept(lexer, "-")) {
            pushed = push(state, OP_NEGATE);
        } else if (ptx_accept(lexer, "!")) {
            pushed = push(state, OP_NOT);
        } else if (ptx_accept(lexer, "~")) {
            pushed = push(state, OP_INVERT);
        } else if (ptx_accept(lexer, "(")) {
            operation op = ptx_accept(lexer, ".s64")   ? OP_TO_SIGNED
                           : ptx_accept(lexer, ".u64") ? OP_TO_UNSIGNED
                                                       : OP_OPEN;
            pushed = push(state, op) && (op == OP_OPEN || ptx_expect(lexer, ")"));
        } else if (!read_literal(state->parser, &state->values[state->value_count++])) {
            return false;
        } else if (ptx_is(&lexer->token, "(")) {
            pushed = push(state, OP_MASK);
        } else {
            while (ptx_is(&lexer->token, ")") && pop_if(state, OP_OPEN))
                cushim_ptx_advance(lexer);
            return true;
        }
    }
    return false;
}

static bool take_binary(ptx_lexer *lexer, operation *op)
{
    if (ptx_is(&lexer->token, ",")) /* a shortcut, for tables of millions of values */
        return false;
    for (*op = OP_SHIFT_LEFT; *op <= OP_ELSE; ++*op) {
        if (has_prefix(lexer->token.text, (size_t)(lexer->end - lexer->token.text), operations[*op].text)) {
            lexer->token.length = strlen(operations[*op].text);
            cushim_ptx_advance(lexer);
            return true;
        }
    }
    return false;
}

bool cushim_ptx_read_constant(ptx_parser *parser, ptx_value *value)
{
    ptx_lexer *lexer = &parser->lexer;
    evaluation state;
    state.parser = parser;
    state.value_count = state.pending_count = 0;
    for (operation op;;) {
        if (!read_operand(&state))
            return false;
        if (!take_binary(lexer, &op))
            break;
        if (op != OP_ELSE)
            reduce(&state, op == OP_IF ? operations[OP_EITHER].precedence : operations[op].precedence);
        else if (!pop_if(&state, OP_IF))
            return PTX_FAIL(lexer, SYNTAX, lexer->token.text, "this ':' follows no '?'");
        if (!push(&state, op))
            return false;
    }
    reduce(&state, 1);
    if (state.pending_count > 0)
        return PTX_EXPECTED(lexer, state.pending[state.pending_count - 1] == OP_IF ? ":" : ")");
    *value = state.values[0];
    return true;
}
