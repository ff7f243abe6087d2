/* The state that the parts of the PTX parser share. */
#pragma once

#include "image/mock_only/facts_builder.h"
#include "image/ptx.h"
#include "ptx/read.h"

/* Far above what compilers write. They bound the stacks that stand in for recursion. */
enum {
    PTX_MAX_BLOCK_DEPTH = 256,
    PTX_MAX_DIMENSIONS = 32
};

typedef enum {
    PTX_VARIABLE,
    PTX_RANGE, /**< %r<5>, which declares %r0 to %r4 */
    PTX_LABEL,
    PTX_FUNCTION,
    PTX_OPCODE
} ptx_name_kind;

/* Links between the items of these arrays are 1 + an index, and 0 for none. */

typedef struct {
    ptx_token token;
    ptx_name_kind kind;
    bool defined; /**< rather than only declared */
    uint64_t range;
    size_t node;
    size_t bucket, next_in_bucket;
} ptx_name;

/** A function or a shared variable. The edges between them tell how much shared memory a kernel takes. */
typedef struct {
    ptx_token token;
    bool is_function, defined, external, visible;
    uint64_t size;
    uint32_t alignment;
    size_t first_edge, edge_end;
    size_t kernel;
    size_t visitor; /**< the last kernel that reached it */
} ptx_node;

typedef struct {
    ptx_lexer lexer;
    facts_builder builder;
    uint64_t constant_bytes;
    uint32_t dynamic_alignment; /**< the largest of any external shared array */

    ptx_name *names; /**< a stack, innermost scope last */
    size_t name_count, scope_start;
    size_t *buckets, bucket_count;

    ptx_token *pending; /**< names used before any declaration, which only a label may be */
    size_t pending_count;

    ptx_node *nodes;
    size_t *edges;
    size_t node_count, edge_count;

    bool in_function;
    bool visible;               /**< whether the function or module-scope variable being read is */
    cushim_code_kernel *kernel; /**< the one being read, if any */
} ptx_parser;

/** What the declarators of one declaration have in common, and then the current declarator. */
typedef struct {
    ptx_token space;
    bool external, managed, is_float, opaque;
    uint32_t scalar_size, lanes, alignment;

    ptx_token name;
    bool is_range;
    uint64_t range;
    uint64_t dimensions[PTX_MAX_DIMENSIONS + 1]; /**< a vector's lanes come last; the first is 0 in a[] */
    size_t dimension_count;
    uint64_t size;
} ptx_variable;

/** The bits of a constant. */
typedef struct {
    bool is_float, is_unsigned;
    bool is_exact;    /**< a float given as its bits, which are in `integer` and are stored unconverted */
    bool is_address;  /**< not known before the module is loaded, and so read as 0 */
    ptx_token symbol; /**< whose address it is, with `integer` added */
    uint64_t integer;
    double real;
} ptx_value;

/* ---- names.c ---- */

bool cushim_ptx_begin_names(ptx_parser *parser, size_t text_size);

/** The name's entry, new or from an earlier declaration; valid until the next one. NULL on failure. */
ptx_name *cushim_ptx_declare(ptx_parser *parser, const ptx_token *token, ptx_name_kind kind, bool defines);
bool cushim_ptx_is_opcode(const ptx_parser *parser, const ptx_token *token);
bool cushim_ptx_use(ptx_parser *parser, const ptx_token *token);

typedef struct {
    size_t outer_start, first_pending;
} ptx_scope;

ptx_scope cushim_ptx_open_scope(ptx_parser *parser);
void cushim_ptx_close_scope(ptx_parser *parser, const ptx_scope *scope);

/** Fails if a name that has been used is still unknown. */
bool cushim_ptx_check_pending(const ptx_parser *parser);

/* ---- link.c ---- */

/** The name's node, made if it has none; valid until the next is made. NULL on failure. */
ptx_node *cushim_ptx_node(ptx_parser *parser, ptx_name *name);
bool cushim_ptx_add_edge(ptx_parser *parser, size_t node);

/** Checks that each function that a kernel reaches is defined, and works out the kernel's shared memory. */
bool cushim_ptx_link(ptx_parser *parser);

/* ---- variable.c ---- */

/** From the state space to the semicolon. */
bool cushim_ptx_read_variables(ptx_parser *parser, bool external);

/** A parenthesised list, if there is one. It is recorded where a kernel is being read. */
bool cushim_ptx_read_params(ptx_parser *parser);

/* ---- constant.c ---- */

bool cushim_ptx_read_constant(ptx_parser *parser, ptx_value *value);

/* ---- body.c ---- */

/** From a function's '{' to its '}', in the scope of its parameters. */
bool cushim_ptx_read_body(ptx_parser *parser);
