#include "image/mock_only/facts_builder.h"

#include <stdlib.h>

facts_builder cushim_code_begin_facts(cushim_code_facts *facts, size_t image_size, cushim_code_error *error)
{
    *facts = (cushim_code_facts){0};
    return (facts_builder){facts, budget_for(image_size, error)};
}

cushim_code_kernel *cushim_code_add_kernel(facts_builder *builder, const char *name, size_t length)
{
    cushim_code_facts *facts = builder->facts;
    cushim_code_kernel *kernels =
        cushim_code_grow(facts->kernels, facts->kernel_count, sizeof *kernels, builder->budget.error);
    if (!kernels)
        return NULL;
    facts->kernels = kernels;
    kernels[facts->kernel_count] = (cushim_code_kernel){.name = cushim_code_copy_name(&builder->budget, name, length)};
    return kernels[facts->kernel_count].name ? &kernels[facts->kernel_count++] : NULL;
}

static cushim_code_global *add_variable(facts_builder *builder, cushim_code_global **list, size_t *count,
                                        const char *name, size_t length)
{
    cushim_code_global *grown = cushim_code_grow(*list, *count, sizeof *grown, builder->budget.error);
    if (!grown)
        return NULL;
    *list = grown;
    grown[*count] = (cushim_code_global){.name = cushim_code_copy_name(&builder->budget, name, length)};
    return grown[*count].name ? &grown[(*count)++] : NULL;
}

cushim_code_global *cushim_code_add_global(facts_builder *builder, const char *name, size_t length)
{
    return add_variable(builder, &builder->facts->globals, &builder->facts->global_count, name, length);
}

cushim_code_global *cushim_code_add_external(facts_builder *builder, const char *name, size_t length)
{
    return add_variable(builder, &builder->facts->externals, &builder->facts->external_count, name, length);
}

bool cushim_code_add_reference(facts_builder *builder, cushim_code_global *global, const char *target, size_t length,
                               uint64_t addend)
{
    cushim_code_reference *references =
        cushim_code_grow(global->references, global->reference_count, sizeof *references, builder->budget.error);
    if (!references)
        return false;
    global->references = references;
    char *name = cushim_code_copy_name(&builder->budget, target, length);
    if (name)
        references[global->reference_count++] = (cushim_code_reference){name, global->initial_size, addend};
    return name != NULL;
}

void cushim_code_free_global(cushim_code_global *global)
{
    for (size_t i = 0; i < global->reference_count; i++)
        free(global->references[i].target);
    free(global->references);
    free(global->name);
    free(global->initial);
}

void cushim_code_facts_free(cushim_code_facts *facts)
{
    for (size_t i = 0; i < facts->kernel_count; i++) {
        free(facts->kernels[i].name);
        free(facts->kernels[i].params);
        free(facts->kernels[i].ptx_offsets);
    }
    for (size_t i = 0; i < facts->global_count; i++)
        cushim_code_free_global(&facts->globals[i]);
    free(facts->kernels);
    for (size_t i = 0; i < facts->external_count; i++)
        cushim_code_free_global(&facts->externals[i]);
    free(facts->globals);
    free(facts->externals);
    free(facts->ptx);
    *facts = (cushim_code_facts){0};
}
