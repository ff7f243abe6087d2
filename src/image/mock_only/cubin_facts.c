/* For the mock: reads a cubin's variables, and what its kernels need, from its symbols and .nv.info records. */
#include <stdlib.h>

#include "image/cubin_kernels.h"
#include "image/mock_only/facts_builder.h"

enum {
    INFO_MAX_THREADS = 0x05,
    INFO_REQUIRED_THREADS = 0x10,
    INFO_FRAME_SIZE = 0x11,
    INFO_REGISTERS = 0x2f,
    INFO_REQUIRED_CLUSTER = 0x3d,
    INFO_EXPLICIT_CLUSTER = 0x3e,
    INFO_BLOCKS_ARE_CLUSTERS = 0x5b,

    SYMBOL_MANAGED = 0x04,
    SYMBOL_TYPE_VARIABLE = 13, /* in relocatable cubins */

    /* From sm_90 on, a linked kernel's shared section starts with memory that the system keeps for itself. */
    RESERVED_SHARED_BYTES = 1024
};

typedef struct {
    cubin_file cubin;
    facts_builder builder;
    cubin_kernels found; /* in the same order as the kernels of the facts */
} cubin_reader;

static bool section_is(const cubin_file *cubin, const elf_section *section, const char *prefix)
{
    return strncmp(cubin_section_name(cubin, section), prefix, strlen(prefix)) == 0;
}

static cushim_code_kernel *kernel_in_section(const cubin_reader *reader, size_t section)
{
    size_t number = cubin_kernel_number(&reader->found, section);
    return number ? &reader->builder.facts->kernels[number - 1] : NULL;
}

static bool add_variable(cubin_reader *reader, const char *name, const elf_symbol *symbol, const elf_section *section)
{
    /* The other constant banks hold parameters and the compiler's own tables. */
    bool constant = section_is(&reader->cubin, section, ".nv.constant3");
    if (!constant && !section_is(&reader->cubin, section, ".nv.global"))
        return true;
    bool initialised = cubin_section_has_bytes(section) && symbol->size > 0;
    if (initialised && !lies_within(symbol->value, symbol->size, section->size))
        return FAIL(reader->builder.budget.error, DAMAGED,
                    "the cubin is damaged: variable \"%.80s\" leaves its section", name);

    cushim_code_global *global = cushim_code_add_global(&reader->builder, name, strlen(name));
    if (!global)
        return false;
    global->size = symbol->size;
    global->constant = constant;
    global->managed = symbol->flags & SYMBOL_MANAGED;
    /* A symbol records no alignment, so use the largest that both its offset and its section have. */
    uint32_t place = (uint32_t)(symbol->value | section->alignment);
    global->alignment = place ? place & -place : 1;
    if (!initialised)
        return true;

    if (!cushim_code_spend(&reader->builder.budget, symbol->size))
        return false;
    global->initial_size = (size_t)symbol->size;
    global->initial = malloc(global->initial_size);
    if (!global->initial)
        return FAIL_NO_MEMORY(reader->builder.budget.error);
    memcpy(global->initial, reader->cubin.data + section->offset + symbol->value, global->initial_size);
    return true;
}

static bool read_variables(cubin_reader *reader)
{
    const cubin_file *cubin = &reader->cubin;
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        size_t index = cushim_cubin_section_of_symbol(cubin, i);
        if (index == 0 || (symbol.type != ELF_SYMBOL_OBJECT && symbol.type != SYMBOL_TYPE_VARIABLE))
            continue;
        elf_section section = cushim_cubin_section(cubin, index);
        if (!add_variable(reader, cubin_symbol_name(cubin, &symbol), &symbol, &section))
            return false;
    }
    return true;
}

/* The parameters' offsets are filled in later, by place_param. */
static bool add_kernel(facts_builder *builder, const cushim_code_signature *signature)
{
    cushim_code_kernel *kernel = cushim_code_add_kernel(builder, signature->name, strlen(signature->name));
    if (!kernel || signature->param_count == 0)
        return kernel != NULL;
    kernel->params = calloc(signature->param_count, sizeof *kernel->params);
    if (!kernel->params)
        return FAIL_NO_MEMORY(builder->budget.error);
    kernel->param_count = signature->param_count;
    for (size_t i = 0; i < kernel->param_count; i++)
        kernel->params[i].size = signature->param_sizes[i];
    return true;
}

static void place_param(cushim_code_kernel *kernel, const cubin_param *found)
{
    if (found->position >= kernel->param_count)
        return;
    cushim_code_param *param = &kernel->params[found->position];
    param->offset = found->offset;
    if (param->offset + param->size > kernel->param_bytes)
        kernel->param_bytes = param->offset + param->size;
}

static void read_shape(uint32_t shape[3], const cubin_record *record)
{
    for (size_t i = 0; i < 3; i++) {
        uint32_t extent = record->size >= 4 * (i + 1) ? load32(record->value + 4 * i) : 0;
        shape[i] = extent ? extent : 1;
    }
}

static void apply_to_kernel(cushim_code_kernel *kernel, const cubin_record *record)
{
    cubin_param param;
    if (cubin_read_param(record, &param))
        place_param(kernel, &param);
    else if (record->attribute == INFO_MAX_THREADS)
        read_shape(kernel->max_threads, record);
    else if (record->attribute == INFO_REQUIRED_THREADS)
        read_shape(kernel->required_threads, record);
    else if (record->attribute == INFO_REQUIRED_CLUSTER)
        read_shape(kernel->required_cluster, record);
    else if (record->attribute == INFO_EXPLICIT_CLUSTER)
        kernel->explicit_cluster = true;
    else if (record->attribute == INFO_BLOCKS_ARE_CLUSTERS)
        kernel->blocks_are_clusters = true;
}

/* A record that belongs to the whole module holds a symbol's index and a value for that symbol. */
static void apply_to_symbol(const cubin_reader *reader, const cubin_record *record)
{
    if (record->size < 8)
        return;
    cushim_code_kernel *kernel =
        kernel_in_section(reader, cushim_cubin_section_of_symbol(&reader->cubin, load32(record->value)));
    if (!kernel || !(cubin_symbol(&reader->cubin, load32(record->value)).flags & CUBIN_SYMBOL_KERNEL))
        return; /* a function that shares the kernel's section */
    if (record->attribute == INFO_REGISTERS)
        kernel->registers = load32(record->value + 4);
    else if (record->attribute == INFO_FRAME_SIZE)
        kernel->local_bytes = load32(record->value + 4);
}

/* cushim_cubin_find_kernels has already checked these records, and charged them to the budget. */
static void read_info(cubin_reader *reader, const elf_section *section)
{
    cushim_code_kernel *kernel = kernel_in_section(reader, section->info);
    cubin_record record;
    for (size_t cursor = 0; cushim_cubin_next_record(&reader->cubin, section, &cursor, &record);) {
        if (kernel)
            apply_to_kernel(kernel, &record);
        else
            apply_to_symbol(reader, &record);
    }
}

static void read_shared_size(const cubin_reader *reader, const elf_section *section)
{
    cushim_code_kernel *kernel = kernel_in_section(reader, section->info);
    if (!kernel)
        return;
    uint64_t size = section->size;
    if (reader->builder.facts->target.arch >= 90 && reader->cubin.header.type != ELF_TYPE_RELOCATABLE &&
        size >= RESERVED_SHARED_BYTES)
        size -= RESERVED_SHARED_BYTES;
    kernel->shared_bytes = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

static bool is_defined_by_the_driver(const char *name)
{
    return !strcmp(name, "vprintf") || !strcmp(name, "malloc") || !strcmp(name, "free") ||
           !strncmp(name, "__assert", strlen("__assert")) || !strncmp(name, "__cuda_syscall", strlen("__cuda_syscall"));
}

/* Only the kernel's own code is looked at, not that of the functions which it calls. */
static bool read_relocations(cubin_reader *reader, const elf_section *section, size_t stride)
{
    const cubin_file *cubin = &reader->cubin;
    cushim_code_kernel *kernel = kernel_in_section(reader, section->info);
    if (kernel && !cushim_code_spend(&reader->builder.budget, section->size))
        return false;
    for (size_t i = 0; kernel && i < section->size / stride; i++) {
        size_t index = load32(cubin->data + section->offset + i * stride + ELF_RELOCATION_SYMBOL_AT);
        if (index == 0 || index >= cubin->symbol_count)
            continue;
        elf_symbol symbol = cubin_symbol(cubin, index);
        const char *name = cubin_symbol_name(cubin, &symbol);
        if (symbol.section != ELF_INDEX_UNDEFINED)
            kernel->uses_variables |= symbol.type == SYMBOL_TYPE_VARIABLE;
        else if (symbol.binding == ELF_BINDING_GLOBAL)
            kernel->uses_undefined |= !is_defined_by_the_driver(name);
    }
    return true;
}

static bool read_tables(cubin_reader *reader)
{
    const cubin_file *cubin = &reader->cubin;
    for (size_t i = 0; i < reader->found.signatures.count; i++) {
        if (!add_kernel(&reader->builder, &reader->found.signatures.kernels[i]))
            return false;
    }
    /* The top byte of a code section's info is the register count, unless an INFO_REGISTERS record gives another. */
    for (size_t i = 0; i < cubin->section_count; i++) {
        cushim_code_kernel *kernel = kernel_in_section(reader, i);
        if (kernel)
            kernel->registers = cushim_cubin_section(cubin, i).info >> 24;
    }
    for (size_t i = 0; i < cubin->section_count; i++) {
        elf_section section = cushim_cubin_section(cubin, i);
        if (section_is(cubin, &section, ".nv.shared."))
            read_shared_size(reader, &section);
        else if (section.type == CUBIN_SECTION_INFO)
            read_info(reader, &section);
        size_t stride = elf_relocation_size(&section);
        if (stride && cubin->header.type == ELF_TYPE_RELOCATABLE && !read_relocations(reader, &section, stride))
            return false;
    }
    return true;
}

bool cushim_cubin_read(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    cubin_reader reader = {.builder = cushim_code_begin_facts(facts, size, error)};
    if (!cushim_cubin_open(data, size, &reader.cubin, error))
        return false;
    facts->target = cushim_cubin_target(&reader.cubin);
    bool read = cushim_cubin_find_kernels(&reader.cubin, &reader.builder.budget, &reader.found) &&
                read_variables(&reader) && read_tables(&reader);
    free(reader.found.numbers);
    cushim_code_signatures_free(&reader.found.signatures);
    if (!read)
        cushim_code_facts_free(facts);
    return read;
}
