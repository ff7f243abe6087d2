/* The top level of a PTX file: its header, functions, variables and debug sections. */
#include "ptx/parser.h"

#include <stdlib.h>

#include "image/encoding.h"

/* The PTX version that introduced each architecture. */
static const struct {
    unsigned arch, version;
} introductions[] = {
    {70, 60}, {72, 61},  {75, 63},  {80, 70},  {86, 71},  {87, 74},  {89, 78},
    {90, 78}, {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88},
};

static bool check_version_has_target(const ptx_lexer *lexer, const cushim_code_target *target)
{
    unsigned needed = target->suffix == 'f' ? 88 : target->suffix == 'a' ? 80 : 0;
    for (size_t i = 0; i < COUNT_OF(introductions); i++) {
        if (introductions[i].arch == target->arch && introductions[i].version > needed)
            needed = introductions[i].version;
    }
    return target->ptx_version >= needed ||
           FAIL(lexer->error, SYNTAX, "the PTX is version %u.%u, and its target sm_%u%.1s needs %u.%u",
                target->ptx_version / 10, target->ptx_version % 10, target->arch, &target->suffix, needed / 10,
                needed % 10);
}

static bool read_shape(ptx_lexer *lexer, uint32_t shape[3])
{
    shape[1] = shape[2] = 1;
    size_t count = 0;
    do {
        uint64_t extent;
        if (!cushim_ptx_integer(&lexer->token, &extent) || extent == 0 || extent > UINT32_MAX)
            return PTX_EXPECTED(lexer, "a count of 1 or more");
        cushim_ptx_advance(lexer);
        shape[count++] = (uint32_t)extent;
    } while (count < 3 && ptx_accept(lexer, ","));
    return true;
}

/* Reads the directives between a function's parameters and its body. */
static bool read_tuning(ptx_lexer *lexer, cushim_code_kernel *kernel)
{
    for (bool read = true; read;) {
        if (kernel && ptx_accept(lexer, ".maxntid")) {
            read = read_shape(lexer, kernel->max_threads);
        } else if (kernel && ptx_accept(lexer, ".reqntid")) {
            read = read_shape(lexer, kernel->required_threads);
        } else if (kernel && ptx_accept(lexer, ".reqnctapercluster")) {
            read = read_shape(lexer, kernel->required_cluster);
        } else if (kernel && ptx_accept(lexer, ".explicitcluster")) {
            kernel->explicit_cluster = true;
        } else if (kernel && ptx_accept(lexer, ".blocksareclusters")) {
            kernel->blocks_are_clusters = true;
        } else if (ptx_accept(lexer, ".pragma")) {
            read = cushim_ptx_skip_past(lexer, ";");
        } else if (cushim_ptx_is_among(&lexer->token, ".maxnreg .minnctapersm .maxnctapersm .maxclusterrank "
                                                      ".abi_preserve .abi_preserve_control ")) {
            cushim_ptx_advance(lexer);
            read = cushim_ptx_take_integer(lexer, &(uint64_t){0});
        } else if (!ptx_accept(lexer, ".noreturn")) {
            return !kernel || !kernel->max_threads[0] || !kernel->required_threads[0] ||
                   PTX_FAIL(lexer, SYNTAX, lexer->token.text, "a kernel cannot have both .maxntid and .reqntid");
        }
    }
    return false;
}

/* Finds a function's name and whether it has a body. The name must be declared before the parameters' scope opens. */
static bool look_ahead(ptx_lexer lexer, bool is_kernel, ptx_token *name, bool *has_body)
{
    if (!is_kernel && ptx_accept(&lexer, "(") && !cushim_ptx_skip_past(&lexer, ")"))
        return false;
    if (!ptx_take(&lexer, PTX_NAME, "a name", name) || (ptx_accept(&lexer, "(") && !cushim_ptx_skip_past(&lexer, ")")))
        return false;
    cushim_code_kernel unused = {0};
    if (!read_tuning(&lexer, is_kernel ? &unused : NULL))
        return false;
    *has_body = ptx_is(&lexer.token, "{");
    return true;
}

static bool read_signature(ptx_parser *parser, bool is_kernel)
{
    cushim_code_kernel unused = {0};
    return (is_kernel || cushim_ptx_read_params(parser)) && ptx_take(&parser->lexer, PTX_NAME, "a name", NULL) &&
           cushim_ptx_read_params(parser) && read_tuning(&parser->lexer, parser->kernel ? parser->kernel : &unused);
}

static bool read_function(ptx_parser *parser, bool is_kernel, bool external)
{
    ptx_lexer *lexer = &parser->lexer;
    /* .attribute(.unified(HIGH, LOW)) */
    if (ptx_accept(lexer, ".attribute") && !(cushim_ptx_skip_past(lexer, ")") && ptx_expect(lexer, ")")))
        return false;
    ptx_token token;
    bool has_body;
    if (!look_ahead(*lexer, is_kernel, &token, &has_body))
        return false;
    ptx_name *name = cushim_ptx_declare(parser, &token, PTX_FUNCTION, has_body);
    ptx_node *node = name ? cushim_ptx_node(parser, name) : NULL;
    if (!node)
        return false;
    size_t index = name->node - 1;
    node->external |= external;
    if (has_body) {
        node->defined = true;
        node->signature = lexer->token.text;
        node->visible = parser->visible;
        node->first_edge = parser->edge_count;
    }
    if (has_body && is_kernel) {
        parser->kernel = cushim_code_add_kernel(&parser->builder, token.text, token.length);
        if (!parser->kernel)
            return false;
        node->kernel = parser->builder.facts->kernel_count;
    }

    ptx_scope scope = cushim_ptx_open_scope(parser);
    parser->in_function = true;
    if (!read_signature(parser, is_kernel))
        return false;
    parser->nodes[index].is_variadic = parser->is_variadic;
    if (has_body && !cushim_ptx_read_body(parser))
        return false;
    cushim_ptx_close_scope(parser, &scope);
    parser->in_function = false;
    parser->kernel = NULL;
    if (has_body) {
        parser->nodes[index].edge_end = parser->edge_count;
        parser->nodes[index].end = lexer->token.text;
        return true;
    }
    /* The JIT lets the prototype of a device function go without its semicolon. */
    return ptx_accept(lexer, ";") || (!is_kernel && (external || lexer->token.kind != PTX_END)) ||
           PTX_EXPECTED(lexer, "{");
}

/* .alias NEW, EXISTING; */
static bool read_alias(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    ptx_token alias, existing;
    if (!ptx_take(lexer, PTX_NAME, "a name", &alias) || !ptx_expect(lexer, ",") ||
        !ptx_take(lexer, PTX_NAME, "a name", &existing) || !ptx_expect(lexer, ";"))
        return false;
    ptx_name *name = cushim_ptx_declare(parser, &alias, PTX_FUNCTION, true);
    ptx_node *node = name ? cushim_ptx_node(parser, name) : NULL;
    if (!node)
        return false;
    node->defined = true;
    node->first_edge = parser->edge_count;
    parser->in_function = true;
    bool used = cushim_ptx_use(parser, &existing);
    parser->in_function = false;
    node->edge_end = parser->edge_count;
    node->alias = node->edge_end > node->first_edge ? parser->edges[node->first_edge] : 0;
    return used;
}

static bool read_top_level(ptx_parser *parser)
{
    ptx_lexer *lexer = &parser->lexer;
    if (ptx_accept(lexer, ".file"))
        return cushim_ptx_read_file(parser);
    if (ptx_accept(lexer, ".pragma"))
        return cushim_ptx_skip_past(lexer, ";");
    if (ptx_accept(lexer, ".section"))
        return cushim_ptx_skip_past(lexer, "{") && cushim_ptx_skip_past(lexer, "}");
    if (ptx_accept(lexer, ".alias"))
        return read_alias(parser);

    bool external = ptx_is(&lexer->token, ".extern");
    parser->visible = ptx_is(&lexer->token, ".visible");
    if (cushim_ptx_is_among(&lexer->token, ".visible .extern .weak .common "))
        cushim_ptx_advance(lexer);
    if (ptx_accept(lexer, ".entry"))
        return read_function(parser, true, external);
    if (ptx_accept(lexer, ".func"))
        return read_function(parser, false, external);
    if (cushim_ptx_is_among(&lexer->token, ".global .const .shared .local .tex "))
        return cushim_ptx_read_variables(parser, external);
    return PTX_EXPECTED(lexer, "a kernel, function or variable");
}

static bool read_module(ptx_parser *parser, size_t size)
{
    cushim_code_target *target = &parser->builder.facts->target;
    if (!cushim_ptx_read_header(&parser->lexer, target) || !check_version_has_target(&parser->lexer, target) ||
        !cushim_ptx_begin_names(parser, size))
        return false;
    while (parser->lexer.token.kind != PTX_END) {
        if (!read_top_level(parser) || !cushim_ptx_check_pending(parser))
            return false;
    }
    return cushim_ptx_link(parser);
}

static bool check_bytes(const char *text, size_t size, cushim_code_error *error)
{
    cushim_code_kind kind = cushim_code_identify(text, size, error);
    if (kind == CUSHIM_CODE_OTHER)
        return false;
    text_encoding encoding = cushim_code_encoding((const unsigned char *)text, size);
    if (kind != CUSHIM_CODE_PTX || encoding.mark || encoding.width != 1)
        return FAIL(error, NOT_AN_IMAGE, "the image is not PTX in plain ASCII, with no byte-order mark");
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\0' || (unsigned char)text[i] > 0x7f) {
            cushim_ptx_report_stray(text, text + i, error);
            return false;
        }
    }
    return true;
}

static bool read_all(const void *text, size_t size, bool is_part, cushim_code_facts *facts, ptx_outline *outline,
                     cushim_code_error *error)
{
    ptx_parser parser = {.builder = cushim_code_begin_facts(facts, size, error), .is_part = is_part};
    *outline = (ptx_outline){0};
    if (!check_bytes(text, size, error))
        return false;
    parser.lexer = cushim_ptx_lexer(text, size, 0, error);
    bool read = read_module(&parser, size);
    free(parser.names);
    free(parser.buckets);
    free(parser.pending);
    free(parser.edges);
    *outline = (ptx_outline){parser.nodes, parser.node_count, parser.files, parser.file_count,
                             parser.dynamic_alignment ? parser.dynamic_alignment : 1};
    if (!read)
        cushim_code_facts_free(facts);
    return read;
}

bool cushim_ptx_read(const void *text, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    ptx_outline outline;
    bool read = read_all(text, size, false, facts, &outline, error);
    cushim_ptx_free_outline(&outline);
    return read;
}

bool cushim_ptx_check_part(const void *text, size_t size, cushim_code_error *error)
{
    cushim_code_facts facts;
    ptx_outline outline;
    bool read = read_all(text, size, true, &facts, &outline, error);
    cushim_code_facts_free(&facts);
    cushim_ptx_free_outline(&outline);
    return read;
}

bool cushim_ptx_read_outline(const char *text, size_t size, ptx_outline *outline)
{
    cushim_code_facts facts;
    if (!read_all(text, size, false, &facts, outline, NULL))
        return false;
    cushim_code_facts_free(&facts);
    return true;
}

void cushim_ptx_free_outline(ptx_outline *outline)
{
    free(outline->nodes);
    free(outline->files);
}
