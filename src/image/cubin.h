/* A cubin is a 64-bit little-endian ELF file. NVIDIA's additions are undocumented, and follow ptxas's output. */
#pragma once

#include "image/elf.h"
#include "image/error.h"

enum {
    CUBIN_SECTION_INFO = ELF_SECTION_FIRST_VENDOR_TYPE,
    CUBIN_SECTION_GLOBAL_INIT = ELF_SECTION_FIRST_VENDOR_TYPE + 0x08,
    CUBIN_SECTION_COMPAT = ELF_SECTION_FIRST_VENDOR_TYPE + 0x86
};

/** A validated cubin: its sections, their names, and the names of its symbols are all safe to read. */
typedef struct {
    const unsigned char *data;
    size_t size;
    elf_header header;
    size_t section_count, symbol_count;
    elf_section section_names, symbols, symbol_names, wide_indexes; /**< each is zeroed if the cubin lacks it */
} cubin_file;

/** One attribute in an .nv.info or .nv.compat section. */
typedef struct {
    unsigned attribute;
    const unsigned char *value;
    size_t size;
} cubin_record;

bool cushim_cubin_open(const void *data, size_t size, cubin_file *cubin, cushim_code_error *error);
cushim_code_target cushim_cubin_target(const cubin_file *cubin);
elf_section cushim_cubin_section(const cubin_file *cubin, size_t index);

/** Where the header says that the tables of sections and segments end. The cubin need not be validated yet. */
uint64_t cushim_cubin_end_of_tables(const cubin_file *cubin, uint64_t *section_count);

/**
 * The next record, starting from a *cursor of 0.
 *
 * Returns false at the end of the section, where *cursor equals the section's size, and at a record that overruns it.
 */
bool cushim_cubin_next_record(const cubin_file *cubin, const elf_section *section, size_t *cursor,
                              cubin_record *record);

static inline elf_symbol cubin_symbol(const cubin_file *cubin, size_t index)
{
    return elf_symbol_at(cubin->data + cubin->symbols.offset + index * ELF_SYMBOL_SIZE);
}

static inline const char *cubin_symbol_name(const cubin_file *cubin, const elf_symbol *symbol)
{
    return (const char *)cubin->data + cubin->symbol_names.offset + symbol->name;
}

static inline const char *cubin_section_name(const cubin_file *cubin, const elf_section *section)
{
    return (const char *)cubin->data + cubin->section_names.offset + section->name;
}

static inline bool cubin_section_has_bytes(const elf_section *section)
{
    /* In a relocatable cubin, sections of zero-filled memory have types of NVIDIA's own, not ELF_SECTION_ZEROS. */
    if (section->type >= ELF_SECTION_FIRST_VENDOR_TYPE && (section->flags & ELF_FLAG_WRITABLE))
        return section->type == CUBIN_SECTION_GLOBAL_INIT;
    return section->type != ELF_SECTION_ZEROS && section->type != ELF_SECTION_UNUSED;
}
