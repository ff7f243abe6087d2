/* A module's PTX, indexed so that its kernels can be decoded one at a time. */
#pragma once

#include "base/names.h"
#include "ptx/decode/statement.h"
#include "ptx/machine/code.h"

typedef struct {
    const char *text;
    size_t size;
    ptx_outline outline;
    ptx_pool pool;
    struct cushim_names names; /**< of the nodes, in their order */
    uint32_t *lines;           /**< the line that each stretch of the text starts on */
} ptx_module;

/** False when out of memory. The caller frees the module either way. */
bool cushim_ptx_index_module(ptx_module *module, const char *text, size_t size);
void cushim_ptx_free_module(ptx_module *module);

/** The function or shared variable of this name, or NULL. An alias gives the function that it stands for. */
const ptx_node *cushim_ptx_find_node(const ptx_module *module, const char *name);
uint32_t cushim_ptx_line_at(const ptx_module *module, const char *at);

/* C++ takes an odd pointer to a member function for a virtual one, so every function's address must be even. */
#define FUNCTION_ALIGNMENT 16

static inline uint64_t function_address(const ptx_module *module, const ptx_node *node)
{
    return FUNCTION_WINDOW + (uint64_t)(node - module->outline.nodes) * FUNCTION_ALIGNMENT;
}

typedef struct {
    const ptx_module *module;
    const ptx_opcode *const *families;
    uint64_t (*locate)(void *data, const char *name);
    void *data;
    bool wide;
} ptx_request;

/** NULL, with the reason in @p report. */
ptx_kernel *cushim_ptx_decode_kernel(const ptx_request *request, const char *name, ptx_report *report);
void cushim_ptx_free_kernel(ptx_kernel *kernel);
