/* Follows each kernel to the functions and shared variables that it uses. */
#include "ptx/parser.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_STATIC_SHARED_BYTES = 227 * 1024,
    LEAST_DYNAMIC_ALIGNMENT = 16
};

ptx_node *cushim_ptx_node(ptx_parser *parser, ptx_name *name)
{
    if (!name->node) {
        ptx_node *nodes = cushim_code_grow(parser->nodes, parser->node_count, sizeof *nodes, parser->lexer.error);
        if (!nodes)
            return NULL;
        parser->nodes = nodes;
        nodes[parser->node_count] = (ptx_node){.token = name->token, .is_function = name->kind == PTX_FUNCTION};
        name->node = ++parser->node_count;
    }
    return &parser->nodes[name->node - 1];
}

bool cushim_ptx_add_edge(ptx_parser *parser, size_t node)
{
    size_t *edges = cushim_code_grow(parser->edges, parser->edge_count, sizeof *edges, parser->lexer.error);
    if (!edges)
        return false;
    parser->edges = edges;
    edges[parser->edge_count++] = node;
    return true;
}

bool cushim_ptx_driver_provides(const char *name, size_t length)
{
    return cushim_ptx_is_among(&(ptx_token){PTX_NAME, name, length},
                               "vprintf vfprintf malloc free __assertfail __profile ") ||
           has_prefix(name, length, "__cuda") || has_prefix(name, length, "cuda") || has_prefix(name, length, "cnp");
}

static bool is_defined_elsewhere(const ptx_parser *parser, const ptx_node *function)
{
    return function->external &&
           (parser->is_part || cushim_ptx_driver_provides(function->token.text, function->token.length));
}

/* Lists the nodes that a kernel reaches, itself first, and returns how many; 0 on failure. */
static size_t reach(ptx_parser *parser, ptx_node *kernel, ptx_node **reached)
{
    size_t count = 0;
    reached[count++] = kernel;
    kernel->visitor = kernel->kernel;
    for (size_t i = 0; i < count; i++) {
        const ptx_node *node = reached[i];
        if (node->is_function && !node->defined && !is_defined_elsewhere(parser, node))
            return PTX_FAIL(&parser->lexer, SYNTAX, node->token.text, "function '%.*s' is used but never defined",
                            PTX_QUOTE(node->token));
        /* If every kernel reached every function, linking would take quadratic time. */
        if (!cushim_code_spend(&parser->builder.budget, node->edge_end - node->first_edge))
            return 0;
        for (size_t edge = node->first_edge; edge < node->edge_end; edge++) {
            ptx_node *next = &parser->nodes[parser->edges[edge] - 1];
            if (next->visitor != kernel->kernel && !next->kernel) {
                next->visitor = kernel->kernel;
                reached[count++] = next;
            }
        }
    }
    return count;
}

/* The JIT first places variables that are .visible or in a .visible function, then the rest, in source order. */
static int compare_placement(const void *left, const void *right)
{
    const ptx_node *a = *(ptx_node *const *)left, *b = *(ptx_node *const *)right;
    if (a->visible != b->visible)
        return a->visible ? -1 : 1;
    return (a > b) - (a < b);
}

static bool link_kernel(ptx_parser *parser, ptx_node *node, ptx_node **reached)
{
    size_t count = reach(parser, node, reached);
    if (count == 0)
        return false;
    qsort(reached, count, sizeof *reached, compare_placement);
    uint64_t size = 0;
    for (size_t i = 0; i < count && size <= UINT32_MAX; i++) {
        if (!reached[i]->is_function && !reached[i]->is_dynamic)
            size = round_up(size, reached[i]->alignment) + reached[i]->size;
    }
    /* Dynamic shared memory starts where the static ends, so the padding before it counts. */
    if (parser->dynamic_alignment)
        size = round_up(size, parser->dynamic_alignment > LEAST_DYNAMIC_ALIGNMENT ? parser->dynamic_alignment
                                                                                  : LEAST_DYNAMIC_ALIGNMENT);

    cushim_code_facts *facts = parser->builder.facts;
    unsigned limit = MAX_STATIC_SHARED_BYTES;
    if (size > limit)
        return PTX_FAIL(&parser->lexer, SYNTAX, node->token.text,
                        "kernel '%.*s' has %" PRIu64 " bytes of static shared memory and the limit is %u",
                        PTX_QUOTE(node->token), size, limit);
    facts->kernels[node->kernel - 1].shared_bytes = (uint32_t)size;
    return true;
}

bool cushim_ptx_link(ptx_parser *parser)
{
    ptx_node **reached = calloc(parser->node_count + 1, sizeof *reached);
    if (!reached)
        return FAIL_NO_MEMORY(parser->lexer.error);
    bool linked = true;
    for (size_t i = 0; linked && i < parser->node_count; i++)
        linked = !parser->nodes[i].kernel || link_kernel(parser, &parser->nodes[i], reached);
    free(reached);
    return linked;
}
