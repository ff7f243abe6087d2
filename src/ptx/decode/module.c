#include "ptx/decode/module.h"

#include <stdio.h>

enum {
    STRETCH = 4096
};

static bool index_names(ptx_module *module)
{
    if (!cushim_names_reserve(&module->names, module->outline.node_count))
        return false;
    for (size_t i = 0; i < module->outline.node_count; i++) {
        const ptx_node *node = &module->outline.nodes[i];
        /* A function's own variable keeps its place in the list, under a name that nothing asks for. */
        char *name =
            cushim_ptx_pool_take(&module->pool, node->is_inner ? 1 + sizeof i * 2 + 1 : node->token.length + 1);
        if (!name)
            return false;
        if (node->is_inner)
            sprintf(name, "@%zx", i);
        else
            memcpy(name, node->token.text, node->token.length);
        cushim_names_add(&module->names, name);
    }
    return true;
}

bool cushim_ptx_index_module(ptx_module *module, const char *text, size_t size)
{
    *module = (ptx_module){.text = text, .size = size};
    module->lines = cushim_ptx_pool_take(&module->pool, (size / STRETCH + 1) * sizeof *module->lines);
    if (!module->lines || !cushim_ptx_read_outline(text, size, &module->outline))
        return false;
    module->lines[0] = 1;
    for (size_t i = 0; i < size / STRETCH; i++)
        module->lines[i + 1] =
            module->lines[i] + (uint32_t)cushim_ptx_line(text + i * STRETCH, text + (i + 1) * STRETCH) - 1;
    return index_names(module);
}

void cushim_ptx_free_module(ptx_module *module)
{
    cushim_ptx_free_outline(&module->outline);
    cushim_names_free(&module->names);
    cushim_ptx_pool_free(&module->pool);
}

const ptx_node *cushim_ptx_find_node(const ptx_module *module, const char *name)
{
    size_t position = cushim_names_find(&module->names, name);
    if (position == CUSHIM_NO_SUCH_NAME)
        return NULL;
    const ptx_node *node = &module->outline.nodes[position];
    return node->alias ? &module->outline.nodes[node->alias - 1] : node;
}

uint32_t cushim_ptx_line_at(const ptx_module *module, const char *at)
{
    size_t stretch = (size_t)(at - module->text) / STRETCH;
    return module->lines[stretch] + (uint32_t)cushim_ptx_line(module->text + stretch * STRETCH, at) - 1;
}
