/* A cubin is a 64-bit little-endian ELF file. NVIDIA documents none of its additions: they are as ptxas writes them. */
#ifndef CUSHIM_IMAGE_CUBIN_H
#define CUSHIM_IMAGE_CUBIN_H

#include "image/internal.h"

#include <elf.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are copied straight into the structs of elf.h");

enum {
    CUBIN_MACHINE = 190,
    CUBIN_SECTION_INFO = SHT_LOPROC,
    CUBIN_SECTION_GLOBAL_INIT = SHT_LOPROC + 0x08,
    CUBIN_SECTION_COMPAT = SHT_LOPROC + 0x86
};

/** A validated cubin: its sections, their names, and the names of its symbols are all safe to read. */
typedef struct {
    const unsigned char *data;
    size_t size;
    Elf64_Ehdr header;
    size_t section_count, symbol_count;
    Elf64_Shdr section_names, symbols, symbol_names;
} cubin_file;

/** One attribute in an .nv.info or .nv.compat section. */
typedef struct {
    unsigned attribute;
    const unsigned char *value;
    size_t size;
} cubin_record;

bool cushim_cubin_open(const void *data, size_t size, cubin_file *cubin, cushim_code_error *error);
uint64_t cushim_cubin_claimed_size(const unsigned char *data);
cushim_code_target cushim_cubin_target(const cubin_file *cubin);

/** False at the end of the section, and at a record that leaves it; only the end leaves *cursor at its size. */
bool cushim_cubin_next_record(const cubin_file *cubin, const Elf64_Shdr *section, size_t *cursor, cubin_record *record);

static inline Elf64_Shdr cubin_section(const cubin_file *cubin, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, cubin->data + cubin->header.e_shoff + index * sizeof section, sizeof section);
    return section;
}

static inline Elf64_Sym cubin_symbol(const cubin_file *cubin, size_t index)
{
    Elf64_Sym symbol;
    memcpy(&symbol, cubin->data + cubin->symbols.sh_offset + index * sizeof symbol, sizeof symbol);
    return symbol;
}

static inline bool cubin_section_has_bytes(const Elf64_Shdr *section)
{
    /* Relocatable cubins give their zero-filled memory types of NVIDIA's own, in place of SHT_NOBITS. */
    if (section->sh_type >= SHT_LOPROC && (section->sh_flags & SHF_WRITE))
        return section->sh_type == CUBIN_SECTION_GLOBAL_INIT;
    return section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL;
}

#endif
