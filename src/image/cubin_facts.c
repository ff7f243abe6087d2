/* Reads kernels and variables from a cubin's symbols and .nv.info records. */
#include "image/cubin.h"

#include <stdlib.h>

enum {
    INFO_MAX_THREADS = 0x05,
    INFO_REQUIRED_THREADS = 0x10,
    INFO_FRAME_SIZE = 0x11,
    INFO_PARAM = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_REQUIRED_CLUSTER = 0x3d,
    INFO_EXPLICIT_CLUSTER = 0x3e,
    INFO_BLOCKS_ARE_CLUSTERS = 0x5b,
    INFO_WIDE_PARAM = 0x45, /* in a kernel with over 4 KiB of parameters */

    SYMBOL_MANAGED = 0x04,
    SYMBOL_KERNEL = 0x10,
    SYMBOL_TYPE_VARIABLE = 13, /* in relocatable cubins */

    /* From sm_90 on, a linked kernel's shared section starts with memory that the system keeps for itself. */
    RESERVED_SHARED_BYTES = 1024
};

typedef struct {
    cubin_file cubin;
    facts_builder builder;
    Elf64_Shdr wide_indexes; /* the sections of symbols, where 16 bits cannot hold them */
    size_t *kernel_numbers;  /* for each section, 1 + the index of the kernel whose code it is; else 0 */
} cubin_reader;

static bool section_is(const cubin_file *cubin, const Elf64_Shdr *section, const char *prefix)
{
    const char *name = (const char *)cubin->data + cubin->section_names.sh_offset + section->sh_name;
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* 0 for a symbol that no section defines. */
static size_t section_of_symbol(const cubin_reader *reader, size_t index)
{
    const cubin_file *cubin = &reader->cubin;
    if (index >= cubin->symbol_count)
        return 0;
    size_t section = cubin_symbol(cubin, index).st_shndx;
    if (section == SHN_XINDEX && index < reader->wide_indexes.sh_size / 4)
        section = load32(cubin->data + reader->wide_indexes.sh_offset + 4 * index);
    else if (section >= SHN_LORESERVE)
        return 0;
    return section < cubin->section_count ? section : 0;
}

static cushim_code_kernel *kernel_in_section(const cubin_reader *reader, size_t section)
{
    if (section >= reader->cubin.section_count || !reader->kernel_numbers[section])
        return NULL;
    return &reader->builder.facts->kernels[reader->kernel_numbers[section] - 1];
}

static bool add_variable(cubin_reader *reader, const char *name, const Elf64_Sym *symbol, const Elf64_Shdr *section)
{
    /* The other constant banks hold parameters and the compiler's own tables. */
    bool constant = section_is(&reader->cubin, section, ".nv.constant3");
    if (!constant && !section_is(&reader->cubin, section, ".nv.global"))
        return true;
    bool initialised = cubin_section_has_bytes(section) && symbol->st_size > 0;
    if (initialised && !lies_within(symbol->st_value, symbol->st_size, section->sh_size))
        return FAIL(reader->builder.error, DAMAGED, "the cubin is damaged: variable \"%.80s\" leaves its section",
                    name);

    cushim_code_global *global = cushim_code_add_global(&reader->builder, name, strlen(name));
    if (!global)
        return false;
    global->size = symbol->st_size;
    global->constant = constant;
    global->managed = symbol->st_other & SYMBOL_MANAGED;
    /* A symbol records no alignment, so give the largest that its place has. */
    uint32_t place = (uint32_t)(symbol->st_value | section->sh_addralign);
    global->alignment = place ? place & -place : 1;
    if (!initialised)
        return true;

    if (!cushim_code_spend(&reader->builder, symbol->st_size))
        return false;
    global->initial_size = (size_t)symbol->st_size;
    global->initial = malloc(global->initial_size);
    if (!global->initial)
        return FAIL_NO_MEMORY(reader->builder.error);
    memcpy(global->initial, reader->cubin.data + section->sh_offset + symbol->st_value, global->initial_size);
    return true;
}

static bool read_symbols(cubin_reader *reader)
{
    const cubin_file *cubin = &reader->cubin;
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        size_t index = section_of_symbol(reader, i);
        if (index == 0)
            continue;
        Elf64_Sym symbol = cubin_symbol(cubin, i);
        Elf64_Shdr section = cubin_section(cubin, index);
        const char *name = (const char *)cubin->data + cubin->symbol_names.sh_offset + symbol.st_name;
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC && (symbol.st_other & SYMBOL_KERNEL)) {
            cushim_code_kernel *kernel = cushim_code_add_kernel(&reader->builder, name, strlen(name));
            if (!kernel)
                return false;
            kernel->registers = section.sh_info >> 24; /* where there is no INFO_REGISTERS */
            reader->kernel_numbers[index] = reader->builder.facts->kernel_count;
        } else if ((type == STT_OBJECT || type == SYMBOL_TYPE_VARIABLE) &&
                   !add_variable(reader, name, &symbol, &section)) {
            return false;
        }
    }
    return true;
}

static bool is_param(const cubin_record *record)
{
    return (record->attribute == INFO_PARAM || record->attribute == INFO_WIDE_PARAM) && record->size >= 12;
}

/* The records come in any order, each with its position. */
static bool read_params(cubin_reader *reader, const Elf64_Shdr *section, cushim_code_kernel *kernel, size_t count)
{
    free(kernel->params);
    kernel->params = calloc(count, sizeof *kernel->params);
    if (!kernel->params)
        return FAIL_NO_MEMORY(reader->builder.error);
    kernel->param_count = count;

    cubin_record record;
    for (size_t cursor = 0; cushim_cubin_next_record(&reader->cubin, section, &cursor, &record);) {
        if (!is_param(&record))
            continue;
        size_t position = load16(record.value + 4);
        if (position >= count || kernel->params[position].size != 0)
            return FAIL(reader->builder.error, DAMAGED,
                        "the cubin is damaged: kernel \"%.80s\" has %zu parameters, but a surplus one numbered %zu",
                        kernel->name, count, position);
        cushim_code_param *param = &kernel->params[position];
        param->offset = load16(record.value + 6);
        param->size = record.attribute == INFO_PARAM ? load32(record.value + 8) >> 18 : load16(record.value + 8);
        if (param->offset + param->size > kernel->param_bytes)
            kernel->param_bytes = param->offset + param->size;
    }
    return true;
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
    if (record->attribute == INFO_MAX_THREADS)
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

/* The module's own section holds pairs of a symbol and a value. */
static void apply_to_symbol(const cubin_reader *reader, const cubin_record *record)
{
    if (record->size < 8)
        return;
    cushim_code_kernel *kernel = kernel_in_section(reader, section_of_symbol(reader, load32(record->value)));
    if (!kernel || !(cubin_symbol(&reader->cubin, load32(record->value)).st_other & SYMBOL_KERNEL))
        return; /* a function that shares the kernel's section */
    if (record->attribute == INFO_REGISTERS)
        kernel->registers = load32(record->value + 4);
    else if (record->attribute == INFO_FRAME_SIZE)
        kernel->local_bytes = load32(record->value + 4);
}

static bool read_info(cubin_reader *reader, size_t index, const Elf64_Shdr *section)
{
    /* Sections could all overlap, and so take quadratic time. */
    if (!cushim_code_spend(&reader->builder, section->sh_size))
        return false;
    cushim_code_kernel *kernel = kernel_in_section(reader, section->sh_info);
    size_t cursor = 0, params = 0;
    for (cubin_record record; cushim_cubin_next_record(&reader->cubin, section, &cursor, &record);) {
        params += is_param(&record);
        if (kernel)
            apply_to_kernel(kernel, &record);
        else
            apply_to_symbol(reader, &record);
    }
    if (cursor != section->sh_size)
        return FAIL(reader->builder.error, DAMAGED, "the cubin is damaged: the record at offset %zu leaves section %zu",
                    cursor, index);
    return !kernel || params == 0 || read_params(reader, section, kernel, params);
}

static void read_shared_size(const cubin_reader *reader, const Elf64_Shdr *section)
{
    cushim_code_kernel *kernel = kernel_in_section(reader, section->sh_info);
    if (!kernel)
        return;
    uint64_t size = section->sh_size;
    if (reader->builder.facts->target.arch >= 90 && reader->cubin.header.e_type != ET_REL &&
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
static bool read_relocations(cubin_reader *reader, const Elf64_Shdr *section)
{
    const cubin_file *cubin = &reader->cubin;
    cushim_code_kernel *kernel = kernel_in_section(reader, section->sh_info);
    size_t stride = section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    if (kernel && !cushim_code_spend(&reader->builder, section->sh_size))
        return false;
    for (size_t i = 0; kernel && i < section->sh_size / stride; i++) {
        uint64_t index =
            ELF64_R_SYM(load64(cubin->data + section->sh_offset + i * stride + offsetof(Elf64_Rel, r_info)));
        if (index == 0 || index >= cubin->symbol_count)
            continue;
        Elf64_Sym symbol = cubin_symbol(cubin, (size_t)index);
        const char *name = (const char *)cubin->data + cubin->symbol_names.sh_offset + symbol.st_name;
        if (symbol.st_shndx != SHN_UNDEF)
            kernel->uses_variables |= ELF64_ST_TYPE(symbol.st_info) == SYMBOL_TYPE_VARIABLE;
        else if (ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
            kernel->uses_undefined |= !is_defined_by_the_driver(name);
    }
    return true;
}

static bool read_tables(cubin_reader *reader)
{
    const cubin_file *cubin = &reader->cubin;
    for (size_t i = 0; i < cubin->section_count; i++) {
        if (cubin_section(cubin, i).sh_type == SHT_SYMTAB_SHNDX)
            reader->wide_indexes = cubin_section(cubin, i);
    }
    if (!read_symbols(reader))
        return false;
    for (size_t i = 0; i < cubin->section_count; i++) {
        Elf64_Shdr section = cubin_section(cubin, i);
        if (section_is(cubin, &section, ".nv.shared."))
            read_shared_size(reader, &section);
        else if (section.sh_type == CUBIN_SECTION_INFO && !read_info(reader, i, &section))
            return false;
        bool relocates = section.sh_type == SHT_REL || section.sh_type == SHT_RELA;
        if (relocates && cubin->header.e_type == ET_REL && !read_relocations(reader, &section))
            return false;
    }
    return true;
}

bool cushim_cubin_read(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    cubin_reader reader = {.builder = cushim_code_begin_facts(facts, size, error)};
    if (!cushim_cubin_open(data, size, &reader.cubin, error))
        return false;
    reader.kernel_numbers = calloc(reader.cubin.section_count, sizeof *reader.kernel_numbers);
    if (!reader.kernel_numbers)
        return FAIL_NO_MEMORY(error);
    facts->target = cushim_cubin_target(&reader.cubin);
    bool read = read_tables(&reader);
    free(reader.kernel_numbers);
    if (!read)
        cushim_code_facts_free(facts);
    return read;
}
