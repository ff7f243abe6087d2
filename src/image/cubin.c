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

elf_section cushim_cubin_section(const cubin_file *cubin, size_t index)
{
    return elf_section_at(cubin->data + cubin->header.sections_at + index * ELF_SECTION_SIZE);
}

/* If the count is too large for the header's 16 bits, the header has 0 and the size of section 0 is the count. */
static uint64_t count_sections(const cubin_file *cubin)
{
    if (cubin->header.section_count != 0 || cubin->header.sections_at == 0)
        return cubin->header.section_count;
    return lies_within(cubin->header.sections_at, ELF_SECTION_SIZE, cubin->size) ? cushim_cubin_section(cubin, 0).size
                                                                                 : 1;
}

uint64_t cushim_cubin_end_of_tables(const cubin_file *cubin, uint64_t *section_count)
{
    const elf_header *header = &cubin->header;
    *section_count = count_sections(cubin);
    uint64_t section_bytes = *section_count > UINT32_MAX ? UINT64_MAX : *section_count * ELF_SECTION_SIZE;
    uint64_t segment_bytes = (uint64_t)header->segment_count * ELF_SEGMENT_SIZE;
    uint64_t segments_end = segment_bytes ? add_saturating(header->segments_at, segment_bytes) : 0;
    return max64(ELF_HEADER_SIZE, max64(add_saturating(header->sections_at, section_bytes), segments_end));
}

static bool check_header(cubin_file *cubin, cushim_code_error *error)
{
    elf_header *header = &cubin->header;
    if (cubin->size < ELF_HEADER_SIZE)
        return FAIL(error, TRUNCATED, "the cubin is truncated: it has %zu bytes, and its header alone takes %d",
                    cubin->size, ELF_HEADER_SIZE);
    *header = elf_header_at(cubin->data);
    if (header->file_class == ELF_CLASS_32)
        return FAIL(error, NOT_AN_IMAGE, "the cubin is for 32-bit hosts: compile it with nvcc -m64");
    if (header->file_class != ELF_CLASS_64 || header->byte_order != ELF_LITTLE_ENDIAN)
        return DAMAGED(error, "its class is %u and its byte order %u", header->file_class, header->byte_order);
    if (header->section_size != ELF_SECTION_SIZE || (header->segment_count && header->segment_size != ELF_SEGMENT_SIZE))
        return DAMAGED(error, "its section and segment headers take %u and %u bytes, not 64 and 56",
                       header->section_size, header->segment_size);

    uint64_t count;
    uint64_t end = cushim_cubin_end_of_tables(cubin, &count);
    if (end > cubin->size)
        return FAIL(error, TRUNCATED, "the cubin is truncated: it has %zu bytes, and its header says %" PRIu64,
                    cubin->size, end);
    if (count == 0 || header->sections_at < ELF_HEADER_SIZE)
        return DAMAGED(error, "it has %" PRIu64 " sections at offset %" PRIu64, count, header->sections_at);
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

static bool open_strings(const cubin_file *cubin, size_t index, elf_section *strings, cushim_code_error *error)
{
    if (index >= cubin->section_count)
        return DAMAGED(error, "it keeps names in section %zu, but has only %zu", index, cubin->section_count);
    *strings = cushim_cubin_section(cubin, index);
    if (!check_extent(cubin, "section", index, strings->offset, strings->size, error))
        return false;
    if (strings->type != ELF_SECTION_NAMES || !strings->size || cubin->data[strings->offset + strings->size - 1])
        return DAMAGED(error, "section %zu is not a table of terminated names", index);
    return true;
}

static bool check_sections(cubin_file *cubin, cushim_code_error *error)
{
    size_t names = cubin->header.names_section == ELF_INDEX_ELSEWHERE ? cushim_cubin_section(cubin, 0).link
                                                                      : cubin->header.names_section;
    if (!open_strings(cubin, names, &cubin->section_names, error))
        return false;
    for (size_t i = 0; i < cubin->section_count; i++) {
        elf_section section = cushim_cubin_section(cubin, i);
        if (cubin_section_has_bytes(&section) &&
            !check_extent(cubin, "section", i, section.offset, section.size, error))
            return false;
        if (section.name >= cubin->section_names.size)
            return DAMAGED(error, "the name of section %zu lies outside the table of names", i);
        if (section.link >= cubin->section_count)
            return DAMAGED(error, "section %zu refers to section %u, but it has only %zu", i, section.link,
                           cubin->section_count);
        if (section.type == ELF_SECTION_SYMBOLS)
            cubin->symbols = section;
        else if (section.type == ELF_SECTION_WIDE_INDEXES)
            cubin->wide_indexes = section;
    }
    return true;
}

static bool check_segments(const cubin_file *cubin, cushim_code_error *error)
{
    for (size_t i = 0; i < cubin->header.segment_count; i++) {
        elf_segment segment = elf_segment_at(cubin->data + cubin->header.segments_at + i * ELF_SEGMENT_SIZE);
        if (!check_extent(cubin, "segment", i, segment.offset, segment.size, error))
            return false;
    }
    return true;
}

static bool check_symbols(cubin_file *cubin, cushim_code_error *error)
{
    if (cubin->symbols.type != ELF_SECTION_SYMBOLS)
        return true;
    if (cubin->symbols.item_size != ELF_SYMBOL_SIZE)
        return DAMAGED(error, "its symbols take %" PRIu64 " bytes each, not 24", cubin->symbols.item_size);
    if (!open_strings(cubin, cubin->symbols.link, &cubin->symbol_names, error))
        return false;
    cubin->symbol_count = (size_t)(cubin->symbols.size / ELF_SYMBOL_SIZE);
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        elf_symbol symbol = cubin_symbol(cubin, i);
        if (symbol.name >= cubin->symbol_names.size)
            return DAMAGED(error, "the name of symbol %zu lies outside the table of names", i);
        if (symbol.section >= cubin->section_count && symbol.section < ELF_INDEX_FIRST_RESERVED)
            return DAMAGED(error, "symbol %zu is in section %u, but it has only %zu", i, symbol.section,
                           cubin->section_count);
    }
    return true;
}

bool cushim_cubin_open(const void *data, size_t size, cubin_file *cubin, cushim_code_error *error)
{
    *cubin = (cubin_file){.data = data, .size = size};
    if (!cushim_code_check_size(size, error))
        return false;
    if (!has_prefix(data, size, ELF_MAGIC) || cushim_code_identify(data, size, NULL) != CUSHIM_CODE_CUBIN)
        return FAIL(error, NOT_AN_IMAGE, "the image is not a cubin");
    return check_header(cubin, error) && check_sections(cubin, error) && check_segments(cubin, error) &&
           check_symbols(cubin, error);
}

bool cushim_cubin_next_record(const cubin_file *cubin, const elf_section *section, size_t *cursor, cubin_record *record)
{
    if (!cubin_section_has_bytes(section) || !lies_within(*cursor, RECORD_HEADER_SIZE, section->size))
        return false;
    /* A record starts with a format, an attribute, and 16 bits: its value, or the size of a value that follows. */
    const unsigned char *at = cubin->data + section->offset + *cursor;
    size_t payload = at[0] == RECORD_WITH_PAYLOAD ? load16(at + 2) : 0;
    if (!lies_within(*cursor + RECORD_HEADER_SIZE, payload, section->size))
        return false;
    *record = payload ? (cubin_record){at[1], at + RECORD_HEADER_SIZE, payload} : (cubin_record){at[1], at + 2, 2};
    *cursor += RECORD_HEADER_SIZE + payload;
    return true;
}

/* From CUDA 13 on, the 'a' of a target such as sm_90a is a record in .nv.compat, not a flag in the header. */
static bool compat_says_arch_specific(const cubin_file *cubin)
{
    for (size_t i = 0; i < cubin->section_count; i++) {
        elf_section section = cushim_cubin_section(cubin, i);
        if (section.type != CUBIN_SECTION_COMPAT)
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
    uint32_t flags = cubin->header.flags;
    bool new_layout = cubin->header.abi_version >= FIRST_ABI_WITH_NEW_FLAGS;
    bool specific = new_layout ? (flags & NEW_FLAG_ARCH_SPECIFIC) || compat_says_arch_specific(cubin)
                               : (flags & OLD_FLAG_ARCH_SPECIFIC) != 0;
    return (cushim_code_target){
        .arch = (new_layout ? flags >> 8 : flags) & 0xff, .suffix = specific ? 'a' : '\0', .address_bits = 64};
}
