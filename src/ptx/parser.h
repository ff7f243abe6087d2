/* The state that the parts of the PTX parser share. */
#pragma once

#include "image/mock_only/facts_builder.h"
#include "image/ptx.h"
#include "ptx/outline.h"
#include "ptx/read.h"

/* The parser uses fixed stacks instead of recursion. These limits on them are far above what compilers write. */
enum {
    PTX_MAX_BLOCK_DEPTH = 256,
    PTX_MAX_DIMENSIONS = 32,
    PTX_INNER_NAME_SIZE = 112
};

typedef enum {
    PTX_VARIABLE,
    PTX_RANGE, /**< %r<5>, which declares %r0 to %r4 */
    PTX_LABEL,
    PTX_FUNCTION,
    PTX_OPCODE
} ptx_name_kind;

/* Where a name or node refers to another item, it holds 1 + that item's index, or 0 for none. */

typedef struct {
    ptx_token token;
    ptx_name_kind kind;
    bool defined; /**< false if it has only been declared */
    uint64_t range;
    size_t node;
    size_t bucket, next_in_bucket;
} ptx_name;

typedef struct {
    ptx_lexer lexer;
    facts_builder builder;
    uint64_t constant_bytes;
    uint32_t dynamic_alignment; /**< the largest of any external shared array */

    ptx_name *names; /**< a stack, innermost scope last */
    size_t name_count, scope_start;
    size_t *buckets, bucket_count;

    ptx_token *pending; /**< names that were used before being declared; each must turn out to be a label */
    size_t pending_count;

    ptx_node *nodes;
    size_t *edges;
    size_t node_count, edge_count;

    ptx_file *files;
    size_t file_count;

    bool is_part; /**< the module is yet to be linked */
    bool in_function, in_call;
    bool is_variadic;           /**< the last parameter that was read has no size */
    bool visible;               /**< whether the current function or module-scope variable is .visible */
    cushim_code_kernel *kernel; /**< the kernel that is being read, or NULL */
} ptx_parser;

/** A declaration. The first group of fields is common to all its names, and the second is for the current name. */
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

/** The value of a constant expression. */
typedef struct {
    bool is_float, is_unsigned;
    bool is_exact;    /**< a float given as its bits, which are in `integer` and are stored unconverted */
    bool is_part;     /**< of an address: one byte of it */
    bool is_address;  /**< not known before the module is loaded, and so read as 0 */
    ptx_token symbol; /**< for an address: the value is this symbol's address plus `integer` */
    uint64_t integer;
    double real;
} ptx_value;

/* ---- names.c ---- */

bool cushim_ptx_begin_names(ptx_parser *parser, size_t text_size);

/** Returns the name's entry, which the next declaration may move, or NULL on failure. */
ptx_name *cushim_ptx_declare(ptx_parser *parser, const ptx_token *token, ptx_name_kind kind, bool defines);
bool cushim_ptx_is_opcode(const ptx_parser *parser, const ptx_token *token);
bool cushim_ptx_use(ptx_parser *parser, const ptx_token *token);
/** The innermost declaration of a name, or NULL. If that is a range, @p index is the name's place in it; else 0. */
ptx_name *cushim_ptx_find(const ptx_parser *parser, const ptx_token *token, uint64_t *index);

typedef struct {
    size_t outer_start, first_pending;
} ptx_scope;

ptx_scope cushim_ptx_open_scope(ptx_parser *parser);
void cushim_ptx_close_scope(ptx_parser *parser, const ptx_scope *scope);

/** Fails if a name that has been used is still unknown. */
bool cushim_ptx_check_pending(const ptx_parser *parser);

/* ---- link.c ---- */

/** Returns the name's node, making one if need be, or NULL on failure. Making another node may move it. */
ptx_node *cushim_ptx_node(ptx_parser *parser, ptx_name *name);
bool cushim_ptx_add_edge(ptx_parser *parser, size_t node);

/** Checks that each function that a kernel reaches is defined, and works out the kernel's shared memory. */
bool cushim_ptx_link(ptx_parser *parser);

/* ---- variable.c ---- */

/** Reads a declaration from its state space up to its first name. */
bool cushim_ptx_read_specifiers(ptx_lexer *lexer, ptx_variable *variable);
/** Reads one name of a declaration, with its range or its dimensions. */
bool cushim_ptx_read_declarator(ptx_lexer *lexer, ptx_variable *variable);

/** The name that a .global or .const variable of a function has in the facts. No PTX name is like it. */
ptx_token cushim_ptx_inner_name(const ptx_lexer *lexer, const ptx_token *name, char text[PTX_INNER_NAME_SIZE]);

/** Reads one declaration, from its state space to its semicolon. */
bool cushim_ptx_read_variables(ptx_parser *parser, bool external);

/** Reads a parameter list, if there is one. If a kernel is being read, the parameters are added to it. */
bool cushim_ptx_read_params(ptx_parser *parser);

/* ---- constant.c ---- */

bool cushim_ptx_read_constant(ptx_parser *parser, ptx_value *value);

/* ---- body.c ---- */

/** Reads the operands of .file. */
bool cushim_ptx_read_file(ptx_parser *parser);

/** Reads a function's body, from '{' to '}', in the scope of its parameters. */
bool cushim_ptx_read_body(ptx_parser *parser);
