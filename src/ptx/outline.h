/* Where things are in a module's PTX, so that the engine can decode one function without reading the rest. */
#pragma once

#include "image/ptx.h"

/** A function or a shared variable. The edges between them tell how much shared memory a kernel takes. */
typedef struct {
    ptx_token token;
    bool is_function, defined, external, visible;
    bool is_pointed_to;    /**< something other than a call names it */
    bool is_variadic;      /**< its last parameter has no size, and a call may leave it out */
    bool is_inner;         /**< a variable that a function declares */
    bool is_dynamic;       /**< a variable whose size the launch gives */
    const char *signature; /**< what follows .func or .entry in a function's definition, or NULL */
    const char *end;       /**< of that definition */
    size_t alias;          /**< 1 + the node that this is another name for, or 0 */
    uint64_t size;
    uint32_t alignment;
    size_t first_edge, edge_end;
    size_t kernel;  /**< 1 + its index among the kernels, or 0 */
    size_t visitor; /**< the last kernel whose search reached this node */
} ptx_node;

typedef struct {
    uint64_t number;
    ptx_token name;
} ptx_file;

/** It points into the text. */
typedef struct {
    ptx_node *nodes;
    size_t node_count;
    ptx_file *files;
    size_t file_count;
    uint32_t dynamic_alignment; /**< the largest of any external shared array, or 1 */
} ptx_outline;

/** Fails where cushim_ptx_read would. The caller frees the outline either way. */
bool cushim_ptx_read_outline(const char *text, size_t size, ptx_outline *outline);
void cushim_ptx_free_outline(ptx_outline *outline);
