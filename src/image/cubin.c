/* Checks that a cubin lies within its bytes, and reads its header. */
#include "image/cubin.h"

#include <inttypes.h>

#define DAMAGED(error, format, ...) FAIL(error, DAMAGED, "the cubin is damaged: " format, __VA_ARGS__)

enum {
    FIRST_ABI_WITH_NEW_FLAGS = 8,
    OLD_FLAG_ARCH_SPECIFIC = 0x800,
    NEW_FLAG_ARCH_SPECIFIC = 0x8,
    COMPAT_ARCH_SPECIFIC = 0x09,
    RECORD_HEADER_SIZE = 4,
    RECORD_WITH_PAYLOAD = 4
};

static uint64_t max64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t end_of_tables(const Elf64_Ehdr *header, uint64_t section_count)
{
    uint64_t sections = section_count > UINT32_MAX ? UINT64_MAX : section_count * sizeof(Elf64_Shdr);
    uint64_t segments = header->e_phnum ? add_saturating(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) : 0;
    return max64(sizeof *header, max64(add_saturating(header->e_shoff, sections), segments));
}

/* A count too large for the header is kept in section 0. */
static uint64_t count_sections(const cubin_file *cubin)
{
    if (cubin->header.e_shnum != 0 || cubin->header.e_shoff == 0)
        return cubin->header.e_shnum;
    return lies_within(cubin->header.e_shoff, sizeof(Elf64_Shdr), cubin->size) ? cubin_section(cubin, 0).sh_size : 1;
}

uint64_t cushim_cubin_claimed_size(const unsigned char *data)
{
    if (data[EI_CLASS] != ELFCLASS64)
        return sizeof(Elf32_Ehdr);
    cubin_file cubin = {.data = data, .size = CUSHIM_CODE_MAX_SIZE};
    memcpy(&cubin.header, data, sizeof cubin.header);
    if (cubin.header.e_machine != CUBIN_MACHINE || cubin.header.e_shentsize != sizeof(Elf64_Shdr))
        return sizeof cubin.header;

    uint64_t count = count_sections(&cubin);
    uint64_t end = end_of_tables(&cubin.header, count);
    for (size_t i = 0; i < count && end <= CUSHIM_CODE_MAX_SIZE; i++) {
        Elf64_Shdr section = cubin_section(&cubin, i);
        if (cubin_section_has_bytes(&section) && section.sh_size > 0)
            end = max64(end, add_saturating(section.sh_offset, section.sh_size));
    }
    return end;
}

static bool check_header(cubin_file *cubin, cushim_code_error *error)
{
    Elf64_Ehdr *header = &cubin->header;
    if (cubin->size < sizeof *header)
        return FAIL(error, TRUNCATED, "the cubin is truncated: it has %zu bytes, and its header alone takes %zu",
                    cubin->size, sizeof *header);
    memcpy(header, cubin->data, sizeof *header);
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return FAIL(error, NOT_AN_IMAGE, "the cubin is for 32-bit hosts: compile it with nvcc -m64");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return DAMAGED(error, "its class is %u and its byte order %u", header->e_ident[EI_CLASS],
                       header->e_ident[EI_DATA]);
    if (header->e_shentsize != sizeof(Elf64_Shdr) || (header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)))
        return DAMAGED(error, "its section and segment headers take %u and %u bytes, not 64 and 56",
                       header->e_shentsize, header->e_phentsize);

    uint64_t count = count_sections(cubin);
    uint64_t end = end_of_tables(header, count);
    if (end > cubin->size)
        return FAIL(error, TRUNCATED, "the cubin is truncated: it has %zu bytes, and its header says %" PRIu64,
                    cubin->size, end);
    if (count == 0 || header->e_shoff < sizeof *header)
        return DAMAGED(error, "it has %" PRIu64 " sections at offset %" PRIu64, count, header->e_shoff);
    cubin->section_count = (size_t)count;
    return true;
}

static bool check_extent(const cubin_file *cubin, const char *what, size_t index, uint64_t offset, uint64_t length,
                         cushim_code_error *error)
{
    return length == 0 || lies_within(offset, length, cubin->size) ||
           DAMAGED(error, "%s %zu has %" PRIu64 " bytes at offset %" PRIu64 ", in an image of %zu", what, index, length,
                   offset, cubin->size);
}

static bool open_strings(const cubin_file *cubin, size_t index, Elf64_Shdr *strings, cushim_code_error *error)
{
    if (index >= cubin->section_count)
        return DAMAGED(error, "it keeps names in section %zu, but has only %zu", index, cubin->section_count);
    *strings = cubin_section(cubin, index);
    if (!check_extent(cubin, "section", index, strings->sh_offset, strings->sh_size, error))
        return false;
    if (strings->sh_type != SHT_STRTAB || !strings->sh_size || cubin->data[strings->sh_offset + strings->sh_size - 1])
        return DAMAGED(error, "section %zu is not a table of terminated names", index);
    return true;
}

static bool check_sections(cubin_file *cubin, cushim_code_error *error)
{
    size_t names = cubin->header.e_shstrndx == SHN_XINDEX ? cubin_section(cubin, 0).sh_link : cubin->header.e_shstrndx;
    if (!open_strings(cubin, names, &cubin->section_names, error))
        return false;
    for (size_t i = 0; i < cubin->section_count; i++) {
        Elf64_Shdr section = cubin_section(cubin, i);
        if (cubin_section_has_bytes(&section) &&
            !check_extent(cubin, "section", i, section.sh_offset, section.sh_size, error))
            return false;
        if (section.sh_name >= cubin->section_names.sh_size)
            return DAMAGED(error, "the name of section %zu lies outside the table of names", i);
        if (section.sh_link >= cubin->section_count)
            return DAMAGED(error, "section %zu refers to section %u, but it has only %zu", i, section.sh_link,
                           cubin->section_count);
        if (section.sh_type == SHT_SYMTAB)
            cubin->symbols = section;
    }
    return true;
}

static bool check_segments(const cubin_file *cubin, cushim_code_error *error)
{
    for (size_t i = 0; i < cubin->header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, cubin->data + cubin->header.e_phoff + i * sizeof segment, sizeof segment);
        if (!check_extent(cubin, "segment", i, segment.p_offset, segment.p_filesz, error))
            return false;
    }
    return true;
}

static bool check_symbols(cubin_file *cubin, cushim_code_error *error)
{
    if (cubin->symbols.sh_type != SHT_SYMTAB)
        return true;
    if (cubin->symbols.sh_entsize != sizeof(Elf64_Sym))
        return DAMAGED(error, "its symbols take %" PRIu64 " bytes each, not 24", cubin->symbols.sh_entsize);
    if (!open_strings(cubin, cubin->symbols.sh_link, &cubin->symbol_names, error))
        return false;
    cubin->symbol_count = (size_t)(cubin->symbols.sh_size / sizeof(Elf64_Sym));
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        Elf64_Sym symbol = cubin_symbol(cubin, i);
        if (symbol.st_name >= cubin->symbol_names.sh_size)
            return DAMAGED(error, "the name of symbol %zu lies outside the table of names", i);
        if (symbol.st_shndx >= cubin->section_count && symbol.st_shndx < SHN_LORESERVE)
            return DAMAGED(error, "symbol %zu is in section %u, but it has only %zu", i, symbol.st_shndx,
                           cubin->section_count);
    }
    return true;
}

bool cushim_cubin_open(const void *data, size_t size, cubin_file *cubin, cushim_code_error *error)
{
    *cubin = (cubin_file){.data = data, .size = size};
    if (!cushim_code_check_size(size, error))
        return false;
    if (!has_prefix(data, size, ELFMAG) || cushim_code_identify(data, size, NULL) != CUSHIM_CODE_CUBIN)
        return FAIL(error, NOT_AN_IMAGE, "the image is not a cubin");
    return check_header(cubin, error) && check_sections(cubin, error) && check_segments(cubin, error) &&
           check_symbols(cubin, error);
}

bool cushim_cubin_next_record(const cubin_file *cubin, const Elf64_Shdr *section, size_t *cursor, cubin_record *record)
{
    if (!cubin_section_has_bytes(section) || !lies_within(*cursor, RECORD_HEADER_SIZE, section->sh_size))
        return false;
    /* A format, an attribute, and 16 bits that are either the value or the size of a value that follows. */
    const unsigned char *at = cubin->data + section->sh_offset + *cursor;
    size_t payload = at[0] == RECORD_WITH_PAYLOAD ? load16(at + 2) : 0;
    if (!lies_within(*cursor + RECORD_HEADER_SIZE, payload, section->sh_size))
        return false;
    *record = payload ? (cubin_record){at[1], at + RECORD_HEADER_SIZE, payload} : (cubin_record){at[1], at + 2, 2};
    *cursor += RECORD_HEADER_SIZE + payload;
    return true;
}

/* CUDA 13 moved this out of the header's flags. */
static bool compat_says_arch_specific(const cubin_file *cubin)
{
    for (size_t i = 0; i < cubin->section_count; i++) {
        Elf64_Shdr section = cubin_section(cubin, i);
        if (section.sh_type != CUBIN_SECTION_COMPAT)
            continue;
        cubin_record record;
        for (size_t cursor = 0; cushim_cubin_next_record(cubin, &section, &cursor, &record);) {
            if (record.attribute == COMPAT_ARCH_SPECIFIC)
                return record.value[0] == 1;
        }
        break;
    }
    return false;
}

cushim_code_target cushim_cubin_target(const cubin_file *cubin)
{
    uint32_t flags = cubin->header.e_flags;
    bool new_layout = cubin->header.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_NEW_FLAGS;
    bool specific = new_layout ? (flags & NEW_FLAG_ARCH_SPECIFIC) || compat_says_arch_specific(cubin)
                               : (flags & OLD_FLAG_ARCH_SPECIFIC) != 0;
    return (cushim_code_target){
        .arch = (new_layout ? flags >> 8 : flags) & 0xff, .suffix = specific ? 'a' : '\0', .address_bits = 64};
}
