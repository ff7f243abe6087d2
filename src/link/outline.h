/* The outline of a PTX module: where each of its top-level statements is, and what each token in them is for. It looks
 * no deeper than linking needs, and leaves all checking to cushim_ptx_read. */
#pragma once

#include "image/ptx.h"

typedef enum {
    ITEM_VARIABLE,
    ITEM_FUNCTION,
    ITEM_KERNEL,
    ITEM_ALIAS,
    ITEM_DIRECTIVE /**< .file or .pragma. Debug sections are left out. */
} item_kind;

/** Of two definitions, the one that comes later in this list wins. */
typedef enum {
    LINKAGE_LOCAL,
    LINKAGE_EXTERN,
    LINKAGE_WEAK,
    LINKAGE_COMMON,
    LINKAGE_VISIBLE
} item_linkage;

typedef struct {
    const char *start, *end;
} text_range;

/** One name that a statement declares. */
typedef struct {
    item_kind kind;
    item_linkage linkage;
    bool defines, is_shared;
    ptx_token name;
    text_range type;  /**< from after the linkage to the name */
    text_range shape; /**< from the name to the end of its dimensions or parameters */
    text_range rest;  /**< an initialiser, a function's directives, or all of an alias or a directive */
    text_range body;  /**< with its braces; empty if there is none */
    uint64_t size;    /**< of a variable, or 0 if it is not given. For a function, a hash of its parameters' types. */
} outline_item;

typedef struct {
    cushim_code_target target;
    outline_item *items; /**< in order; pass it to free() */
    size_t count;
} ptx_outline;

bool cushim_ptx_outline(const char *text, size_t size, ptx_outline *outline, cushim_code_error *error);

typedef enum {
    ROLE_END,
    ROLE_OTHER,
    ROLE_NAME,        /**< it may stand for a function or variable of the module */
    ROLE_INSTRUCTION, /**< the first token of one */
    ROLE_FILE_NUMBER
} token_role;

typedef struct {
    ptx_lexer lexer;
    ptx_token token; /**< the one whose role was given last */
    enum {
        BETWEEN_STATEMENTS,
        BEFORE_GUARD,
        BEFORE_OPCODE,
        IN_STATEMENT,
        BEFORE_FILE_NUMBER,
        BEFORE_FUNCTION_NAME,
        IN_LOCATION
    } place;
} token_walk;

/** Starts before the first token of a body or a directive, or of any other range of an item. */
token_walk cushim_ptx_walk(text_range range, bool has_statements);
token_role cushim_ptx_next_role(token_walk *walk);
