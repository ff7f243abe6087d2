#include "image/cubin_kernels.h"

#include <stdlib.h>

size_t cushim_cubin_section_of_symbol(const cubin_file *cubin, size_t index)
{
    if (index >= cubin->symbol_count)
        return 0;
    size_t section = cubin_symbol(cubin, index).section;
    if (section == ELF_INDEX_ELSEWHERE && index < cubin->wide_indexes.size / 4)
        section = load32(cubin->data + cubin->wide_indexes.offset + 4 * index);
    else if (section >= ELF_INDEX_FIRST_RESERVED)
        return 0;
    return section < cubin->section_count ? section : 0;
}

static bool read_names(const cubin_file *cubin, code_budget *budget, cubin_kernels *found)
{
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        size_t section = cushim_cubin_section_of_symbol(cubin, i);
        if (section == 0 || symbol.type != ELF_SYMBOL_FUNCTION || !(symbol.flags & CUBIN_SYMBOL_KERNEL))
            continue;
        const char *name = cubin_symbol_name(cubin, &symbol);
        if (!add_signature(&found->signatures, name, strlen(name), budget))
            return false;
        found->numbers[section] = found->signatures.count;
    }
    return true;
}

/* The records come in any order, and each gives its parameter's position. */
static bool read_params(const cubin_file *cubin, const elf_section *section, size_t count,
                        cushim_code_signature *kernel, cushim_code_error *error)
{
    free(kernel->param_sizes);
    kernel->param_sizes = calloc(count, sizeof *kernel->param_sizes);
    if (!kernel->param_sizes)
        return FAIL_NO_MEMORY(error);
    kernel->param_count = count;

    cubin_record record;
    for (size_t cursor = 0; cushim_cubin_next_record(cubin, section, &cursor, &record);) {
        cubin_param param;
        if (!cubin_read_param(&record, &param))
            continue;
        if (param.position >= count || kernel->param_sizes[param.position] != 0)
            return FAIL(error, DAMAGED,
                        "the cubin is damaged: kernel \"%.80s\" has %zu parameters, but a surplus one numbered %zu",
                        kernel->name, count, (size_t)param.position);
        kernel->param_sizes[param.position] = param.size;
    }
    return true;
}

static bool read_info(const cubin_file *cubin, size_t index, code_budget *budget, cubin_kernels *found)
{
    elf_section section = cushim_cubin_section(cubin, index);
    if (section.type != CUBIN_SECTION_INFO)
        return true;
    /* If every section covered the same bytes, reading them all would take quadratic time. */
    if (!cushim_code_spend(budget, section.size))
        return false;
    size_t cursor = 0, params = 0;
    for (cubin_record record; cushim_cubin_next_record(cubin, &section, &cursor, &record);)
        params += cubin_read_param(&record, &(cubin_param){0});
    if (cursor != section.size)
        return FAIL(budget->error, DAMAGED, "the cubin is damaged: the record at offset %zu leaves section %zu", cursor,
                    index);
    size_t number = cubin_kernel_number(found, section.info);
    return number == 0 || params == 0 ||
           read_params(cubin, &section, params, &found->signatures.kernels[number - 1], budget->error);
}

bool cushim_cubin_find_kernels(const cubin_file *cubin, code_budget *budget, cubin_kernels *found)
{
    *found = (cubin_kernels){.numbers = calloc(cubin->section_count, sizeof *found->numbers),
                             .section_count = cubin->section_count};
    if (!found->numbers)
        return FAIL_NO_MEMORY(budget->error);
    bool read = read_names(cubin, budget, found);
    for (size_t i = 0; read && i < cubin->section_count; i++)
        read = read_info(cubin, i, budget, found);
    return read;
}
