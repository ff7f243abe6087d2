/* Declarations of variables and parameters, and their initialisers. */
#include "ptx/parser.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/compiler.h"

/* This is more than any GPU has, and small enough that sums of sizes cannot overflow. */
#define MAX_VARIABLE_BYTES (UINT64_C(1) << 48)

enum {
    MAX_CONSTANT_BYTES = 64 * 1024,
    MAX_PARAM_BYTES = 32764,
    MAX_PARAM_BYTES_BEFORE_8_1 = 4352
};

static bool read_alignment(ptx_lexer *lexer, uint32_t *alignment)
{
    const char *at = lexer->token.text;
    uint64_t value;
    if (!cushim_ptx_take_integer(lexer, &value))
        return false;
    if (value == 0 || value > UINT32_MAX || (value & (value - 1)))
        return PTX_FAIL(lexer, SYNTAX, at, "an alignment must be a power of two, and %" PRIu64 " is not", value);
    *alignment = (uint32_t)value;
    return true;
}

static bool read_attributes(ptx_lexer *lexer, ptx_variable *variable)
{
    if (!ptx_expect(lexer, "("))
        return false;
    do {
        if (ptx_accept(lexer, ".managed"))
            variable->managed = true;
        else if (!ptx_expect(lexer, ".unified") || !cushim_ptx_skip_past(lexer, ")"))
            return false;
    } while (ptx_accept(lexer, ","));
    return ptx_expect(lexer, ")");
}

static bool read_type(ptx_lexer *lexer, ptx_variable *variable)
{
    if (variable->scalar_size)
        return PTX_EXPECTED(lexer, "a name");
    variable->scalar_size = cushim_ptx_type_size(&lexer->token);
    if (!variable->scalar_size)
        return PTX_EXPECTED(lexer, "a type");
    variable->is_float = cushim_ptx_is_among(&lexer->token, ".f32 .f64 ");
    variable->opaque = cushim_ptx_is_among(&lexer->token, PTX_OPAQUE_TYPES) || ptx_is(&variable->space, ".tex");
    cushim_ptx_advance(lexer);
    return true;
}

bool cushim_ptx_read_specifiers(ptx_lexer *lexer, ptx_variable *variable)
{
    *variable = (ptx_variable){.space = lexer->token, .lanes = 1, .alignment = 1};
    cushim_ptx_advance(lexer);
    uint32_t pointee_alignment;
    for (bool pointer = false; lexer->token.kind == PTX_DIRECTIVE || !variable->scalar_size;) {
        bool read = true;
        if (ptx_accept(lexer, ".align")) {
            read = read_alignment(lexer, pointer ? &pointee_alignment : &variable->alignment);
        } else if (!cushim_ptx_is_among(&variable->space, ".param .reg ") && ptx_accept(lexer, ".attribute")) {
            read = read_attributes(lexer, variable);
        } else if (ptx_accept(lexer, ".ptr")) {
            pointer = true;
            if (cushim_ptx_is_among(&lexer->token, PTX_STATE_SPACES PTX_OPAQUE_TYPES))
                cushim_ptx_advance(lexer);
        } else if (cushim_ptx_is_among(&lexer->token, PTX_VECTOR_WIDTHS)) {
            variable->lanes = (uint32_t)(lexer->token.text[2] - '0');
            cushim_ptx_advance(lexer);
        } else {
            read = read_type(lexer, variable);
        }
        if (!read)
            return false;
    }
    if (variable->alignment < variable->scalar_size * variable->lanes)
        variable->alignment = variable->scalar_size * variable->lanes;
    return true;
}

static bool too_large(const ptx_lexer *lexer, const ptx_variable *variable)
{
    return PTX_FAIL(lexer, TOO_LARGE, variable->name.text, "'%.*s' is too large", PTX_QUOTE(variable->name));
}

bool cushim_ptx_read_declarator(ptx_lexer *lexer, ptx_variable *variable)
{
    variable->dimension_count = 0;
    variable->size = (uint64_t)variable->scalar_size * variable->lanes;
    if (!ptx_take(lexer, PTX_NAME, "a name", &variable->name))
        return false;
    variable->is_range = ptx_accept(lexer, "<");
    if (variable->is_range)
        return cushim_ptx_take_integer(lexer, &variable->range) && ptx_expect(lexer, ">");

    while (ptx_accept(lexer, "[")) {
        uint64_t extent = 0;
        bool open = variable->dimension_count == 0 && ptx_is(&lexer->token, "]");
        if ((!open && !cushim_ptx_take_integer(lexer, &extent)) || !ptx_expect(lexer, "]"))
            return false;
        if (extent == 0 && variable->dimension_count > 0)
            return PTX_FAIL(lexer, SYNTAX, variable->name.text, "only an array's first dimension may be empty");
        if (variable->dimension_count == PTX_MAX_DIMENSIONS || extent > MAX_VARIABLE_BYTES / variable->size)
            return too_large(lexer, variable);
        variable->dimensions[variable->dimension_count++] = extent;
        variable->size *= extent ? extent : 1;
    }
    if (variable->dimension_count > 0 && variable->dimensions[0] == 0)
        variable->size = 0;
    if (variable->lanes > 1)
        variable->dimensions[variable->dimension_count++] = variable->lanes;
    return true;
}

static uint64_t bits_of(const ptx_value *value, uint32_t size)
{
    if (value->is_address)
        return 0;
    if (!value->is_float || value->is_exact)
        return value->integer;
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &(float){(float)value->real}, sizeof narrow);
    memcpy(&wide, &value->real, sizeof wide);
    return size == sizeof narrow ? narrow : wide;
}

/* Appends one value to the initial bytes. As in the JIT, a short row is not padded. */
static bool read_element(ptx_parser *parser, const ptx_variable *variable, cushim_code_global *global)
{
    const char *at = parser->lexer.token.text;
    ptx_value value;
    if (!cushim_ptx_read_constant(parser, &value))
        return false;
    if (variable->is_float && !value.is_float && parser->lexer.token.kind != PTX_END)
        return PTX_FAIL(&parser->lexer, SYNTAX, at, "'%.*s' needs a floating-point value, such as 1.0",
                        PTX_QUOTE(variable->name));

    uint32_t size = variable->scalar_size;
    if (value.is_address && value.symbol.text && (size == sizeof(uint64_t) || value.is_part) &&
        !cushim_code_add_reference(&parser->builder, global, value.symbol.text, value.symbol.length, value.integer))
        return false;
    unsigned char *bytes = cushim_code_grow(global->initial, global->initial_size / size, size, parser->lexer.error);
    if (!bytes)
        return false;
    global->initial = bytes;
    uint64_t bits = bits_of(&value, size);
    for (uint32_t i = 0; i < size; i++, bits >>= 8)
        bytes[global->initial_size++] = (unsigned char)bits;
    return true;
}

static bool read_initialiser(ptx_parser *parser, ptx_variable *variable, cushim_code_global *global)
{
    ptx_lexer *lexer = &parser->lexer;
    uint64_t counts[PTX_MAX_DIMENSIONS + 1] = {0};
    size_t depth = 0;
    do {
        for (; depth < variable->dimension_count; counts[depth++] = 0) {
            if (!ptx_expect(lexer, "{"))
                return false;
        }
        bool empty = depth > 0 && counts[depth - 1] == 0 && ptx_is(&lexer->token, "}");
        if (!empty && !read_element(parser, variable, global))
            return false;
        for (; depth > 0; depth--) {
            if (++counts[depth - 1] > variable->dimensions[depth - 1] && variable->dimensions[depth - 1] != 0)
                return PTX_FAIL(lexer, SYNTAX, lexer->token.text, "'%.*s' has more values than elements",
                                PTX_QUOTE(variable->name));
            if (ptx_accept(lexer, ","))
                break;
            if (!ptx_expect(lexer, "}"))
                return false;
        }
    } while (depth > 0);

    if (variable->size == 0) {
        uint64_t row = variable->scalar_size;
        for (size_t i = 1; i < variable->dimension_count; i++)
            row *= variable->dimensions[i];
        if (CUSHIM_MULTIPLY_OVERFLOWS(counts[0], row, &variable->size) || variable->size > MAX_VARIABLE_BYTES)
            return too_large(lexer, variable);
    }
    return true;
}

ptx_token cushim_ptx_inner_name(const ptx_lexer *lexer, const ptx_token *name, char text[PTX_INNER_NAME_SIZE])
{
    snprintf(text, PTX_INNER_NAME_SIZE, "%.*s@%td", PTX_QUOTE(*name), name->text - lexer->start);
    return (ptx_token){PTX_NAME, text, strlen(text)};
}

static bool define_global(ptx_parser *parser, ptx_variable *variable)
{
    ptx_lexer *lexer = &parser->lexer;
    char inner[PTX_INNER_NAME_SIZE];
    ptx_token name = variable->name;
    if (parser->in_function)
        name = cushim_ptx_inner_name(lexer, &variable->name, inner);
    cushim_code_global *global = cushim_code_add_global(&parser->builder, name.text, name.length);
    if (!global || (ptx_accept(lexer, "=") && !read_initialiser(parser, variable, global)))
        return false;
    global->size = variable->size;
    global->alignment = variable->alignment;
    global->managed = variable->managed;
    global->constant = ptx_is(&variable->space, ".const");
    if (global->constant)
        parser->constant_bytes = round_up(parser->constant_bytes, global->alignment) + global->size;
    if (parser->constant_bytes > MAX_CONSTANT_BYTES)
        return PTX_FAIL(lexer, SYNTAX, variable->name.text, "the constants take %" PRIu64 " bytes and the limit is %d",
                        parser->constant_bytes, MAX_CONSTANT_BYTES);
    return true;
}

static bool define_shared(ptx_parser *parser, const ptx_variable *variable, ptx_name *name)
{
    ptx_node *node = cushim_ptx_node(parser, name);
    if (!node)
        return false;
    node->is_inner = parser->in_function;
    node->is_dynamic = variable->external && variable->size == 0;
    if (node->is_dynamic && variable->alignment > parser->dynamic_alignment)
        parser->dynamic_alignment = variable->alignment;
    node->size = variable->size;
    node->alignment = variable->alignment;
    node->visible = parser->visible;
    return !parser->in_function || cushim_ptx_add_edge(parser, name->node);
}

static ptx_name *declare(ptx_parser *parser, const ptx_variable *variable)
{
    ptx_name *name =
        cushim_ptx_declare(parser, &variable->name, variable->is_range ? PTX_RANGE : PTX_VARIABLE, !variable->external);
    if (name && variable->is_range)
        name->range = variable->range;
    return name;
}

static bool define(ptx_parser *parser, ptx_variable *variable)
{
    ptx_lexer *lexer = &parser->lexer;
    ptx_name *name = declare(parser, variable);
    if (!name)
        return false;
    if (variable->opaque)
        return !ptx_accept(lexer, "=") || (ptx_expect(lexer, "{") && cushim_ptx_skip_past(lexer, "}"));
    if (variable->is_range)
        return true;
    if (ptx_is(&variable->space, ".shared"))
        return define_shared(parser, variable, name);
    if (ptx_is(&variable->space, ".local") && parser->kernel) {
        uint64_t end = round_up(parser->kernel->local_bytes, variable->alignment) + variable->size;
        parser->kernel->local_bytes = (uint32_t)end;
        return end <= UINT32_MAX || too_large(lexer, variable);
    }
    if (!cushim_ptx_is_among(&variable->space, ".global .const "))
        return true;
    if (!variable->external)
        return define_global(parser, variable);
    cushim_code_global *external =
        cushim_code_add_external(&parser->builder, variable->name.text, variable->name.length);
    if (external)
        external->size = variable->size;
    return external != NULL;
}

bool cushim_ptx_read_variables(ptx_parser *parser, bool external)
{
    ptx_variable variable;
    if (!cushim_ptx_read_specifiers(&parser->lexer, &variable))
        return false;
    variable.external = external;
    do {
        if (!cushim_ptx_read_declarator(&parser->lexer, &variable) || !define(parser, &variable))
            return false;
    } while (ptx_accept(&parser->lexer, ","));
    return ptx_expect(&parser->lexer, ";");
}

static bool add_param(ptx_parser *parser, const ptx_variable *variable)
{
    cushim_code_kernel *kernel = parser->kernel;
    uint64_t offset = round_up(kernel->param_bytes, variable->alignment);
    unsigned limit = parser->builder.facts->target.ptx_version < 81 ? MAX_PARAM_BYTES_BEFORE_8_1 : MAX_PARAM_BYTES;
    if (offset + variable->size > limit)
        return PTX_FAIL(&parser->lexer, SYNTAX, variable->name.text,
                        "the parameters of '%.80s' take %" PRIu64 " bytes or more and the limit is %u", kernel->name,
                        offset + variable->size, limit);
    cushim_code_param *params =
        cushim_code_grow(kernel->params, kernel->param_count, sizeof *params, parser->lexer.error);
    if (!params)
        return false;
    kernel->params = params;
    params[kernel->param_count++] = (cushim_code_param){(uint32_t)offset, (uint32_t)variable->size};
    kernel->param_bytes = (uint32_t)(offset + variable->size);
    return true;
}

bool cushim_ptx_read_params(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    parser->is_variadic = false;
    if (!ptx_accept(lexer, "(") || ptx_accept(lexer, ")"))
        return true;
    do {
        ptx_variable variable;
        if (!cushim_ptx_is_among(&lexer->token, parser->kernel ? ".param " : ".param .reg "))
            return PTX_EXPECTED(lexer, ".param");
        if (!cushim_ptx_read_specifiers(lexer, &variable) || !cushim_ptx_read_declarator(lexer, &variable) ||
            (!ptx_is(&variable.name, "_") && !declare(parser, &variable)) ||
            (parser->kernel && !add_param(parser, &variable)))
            return false;
        parser->is_variadic = variable.size == 0;
    } while (ptx_accept(lexer, ","));
    return ptx_expect(lexer, ")");
}
