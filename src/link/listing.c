#include "link/listing.h"

#include <inttypes.h>

#include "base/names.h"
#include "image/cubin_kernels.h"
#include "image/mock_only/facts.h"
#include "image/ptx.h"
#include "link/device_runtime.h"

#define BODY "trap.machine_code_only; }\n"

enum {
    SYMBOL_IN_GLOBAL_MEMORY = 0x20,
    SYMBOL_IN_CONSTANT_MEMORY = 0x80
};

typedef struct {
    const cubin_file *cubin;
    struct cushim_names names; /* of the symbols, in their order */
    link_text *text;
} lister;

/* Any other name is the compiler's own, or damage, and must not become part of the text. */
static bool is_ptx_name(const char *name)
{
    ptx_token token = cushim_ptx_lexer(name, strlen(name), 0, NULL).token;
    return token.kind == PTX_NAME && token.length == strlen(name);
}

static const char *linkage_of(const lister *state, const char *name)
{
    size_t index = cushim_names_find(&state->names, name);
    unsigned binding = index == CUSHIM_NO_SUCH_NAME ? 0 : cubin_symbol(state->cubin, index).binding;
    return binding == ELF_BINDING_GLOBAL ? ".visible " : binding == ELF_BINDING_WEAK ? ".weak " : "";
}

static void list_variable(const lister *state, const cushim_code_global *global)
{
    cushim_text_print(state->text, "%s%s%s .align %" PRIu32 " .b8 %s[%" PRIu64 "]", linkage_of(state, global->name),
                      global->constant ? ".const" : ".global", global->managed ? " .attribute(.managed)" : "",
                      global->alignment, global->name, global->size);
    for (size_t i = 0; i < global->initial_size; i++)
        cushim_text_print(state->text, "%s%u", i ? "," : " = {", global->initial[i]);
    cushim_text_print(state->text, "%s;\n", global->initial_size ? "}" : "");
}

static void list_shape(link_text *text, const char *directive, const uint32_t shape[3])
{
    if (shape[0])
        cushim_text_print(text, " %s %" PRIu32 ", %" PRIu32 ", %" PRIu32, directive, shape[0], shape[1], shape[2]);
}

static void list_kernel(const lister *state, const cushim_code_kernel *kernel)
{
    link_text *text = state->text;
    cushim_text_print(text, "%s.entry %s(", linkage_of(state, kernel->name), kernel->name);
    for (size_t i = 0; i < kernel->param_count; i++) {
        uint32_t offset = kernel->params[i].offset;
        cushim_text_print(text, "%s.param .align %" PRIu32 " .b8 $param%zu[%" PRIu32 "]", i ? ", " : "",
                          offset ? offset & -offset : 1, i, kernel->params[i].size);
    }
    cushim_text_print(text, ")%s%s", kernel->explicit_cluster ? " .explicitcluster" : "",
                      kernel->blocks_are_clusters ? " .blocksareclusters" : "");
    list_shape(text, ".reqnctapercluster", kernel->required_cluster);
    if (kernel->required_threads[0])
        list_shape(text, ".reqntid", kernel->required_threads);
    else
        list_shape(text, ".maxntid", kernel->max_threads);
    cushim_text_print(text, " { .shared .b8 $shared[%" PRIu32 "]; .local .b8 $local[%" PRIu32 "]; " BODY,
                      kernel->shared_bytes, kernel->local_bytes);
}

static void list_other_symbol(const lister *state, const elf_symbol *symbol, const char *name)
{
    bool is_function = symbol->type == ELF_SYMBOL_FUNCTION;
    if (symbol->section != ELF_INDEX_UNDEFINED) {
        if (is_function && symbol->binding && !(symbol->flags & CUBIN_SYMBOL_KERNEL) &&
            !cushim_link_has_own_version(name))
            cushim_text_print(state->text, "%s.func %s { " BODY, linkage_of(state, name), name);
    } else if (symbol->binding == ELF_BINDING_GLOBAL && is_function) {
        cushim_text_print(state->text, ".extern .func %s;\n", name);
    } else if (symbol->binding == ELF_BINDING_GLOBAL &&
               symbol->flags & (SYMBOL_IN_GLOBAL_MEMORY | SYMBOL_IN_CONSTANT_MEMORY)) {
        cushim_text_print(state->text, ".extern %s .b8 %s[];\n",
                          symbol->flags & SYMBOL_IN_CONSTANT_MEMORY ? ".const" : ".global", name);
    }
}

static void list_all(lister *state, const cushim_code_facts *facts)
{
    const cubin_file *cubin = state->cubin;
    cushim_text_print(state->text, ".version 8.1 .target sm_50 .address_size 64\n");
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        cushim_names_add(&state->names, cubin_symbol_name(cubin, &symbol));
    }
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        const char *name = cubin_symbol_name(cubin, &symbol);
        if (is_ptx_name(name) && cushim_names_find(&state->names, name) == i)
            list_other_symbol(state, &symbol, name);
    }
    for (size_t i = 0; i < facts->global_count; i++) {
        if (facts->globals[i].size && is_ptx_name(facts->globals[i].name))
            list_variable(state, &facts->globals[i]);
    }
    for (size_t i = 0; i < facts->kernel_count; i++) {
        if (is_ptx_name(facts->kernels[i].name))
            list_kernel(state, &facts->kernels[i]);
    }
}

/* Symbols may share the bytes of their names, so a small cubin could take very long to list. */
static bool can_afford_names(const cubin_file *cubin, cushim_code_error *error)
{
    code_budget budget = budget_for(cubin->size, error);
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        if (!cushim_code_spend(&budget, strlen(cubin_symbol_name(cubin, &symbol))))
            return false;
    }
    return true;
}

bool cushim_cubin_list_as_ptx(const cubin_file *cubin, link_text *text, cushim_code_error *error)
{
    cushim_code_facts facts;
    lister state = {.cubin = cubin, .text = text};
    *text = (link_text){0};
    if (!can_afford_names(cubin, error) || !cushim_cubin_read(cubin->data, cubin->size, &facts, error))
        return false;
    text->failed = !cushim_names_reserve(&state.names, cubin->symbol_count);
    if (!text->failed)
        list_all(&state, &facts);
    cushim_names_free(&state.names);
    cushim_code_facts_free(&facts);
    return cushim_text_finish(text, error);
}
