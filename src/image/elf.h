/* The parts of the 64-bit little-endian ELF format that cubins use. */
#pragma once

#include "image/bytes.h"

#define ELF_MAGIC "\177ELF"

/* The size of each structure in a file, and the offsets of the fields that are read on their own. */
enum {
    ELF_HEADER_SIZE = 64,
    ELF_32_HEADER_SIZE = 52,
    ELF_SECTION_SIZE = 64,
    ELF_SEGMENT_SIZE = 56,
    ELF_SYMBOL_SIZE = 24,
    ELF_RELOCATION_SIZE = 16,
    ELF_RELOCATION_WITH_ADDEND_SIZE = 24,

    ELF_CLASS_AT = 4,
    ELF_TYPE_AT = 16,
    ELF_MACHINE_AT = 18,
    ELF_RELOCATION_SYMBOL_AT = 12
};

/* Values in the header. */
enum {
    ELF_CLASS_32 = 1,
    ELF_CLASS_64 = 2,
    ELF_LITTLE_ENDIAN = 1,
    ELF_TYPE_RELOCATABLE = 1,
    ELF_MACHINE_CUDA = 190,
    ELF_MACHINE_AMD_GPU = 224
};

/* The types of section, and the one flag that matters here. */
enum {
    ELF_SECTION_UNUSED = 0,
    ELF_SECTION_SYMBOLS = 2,
    ELF_SECTION_NAMES = 3,
    ELF_SECTION_RELOCATIONS_WITH_ADDENDS = 4,
    ELF_SECTION_ZEROS = 8, /* takes no room in the file */
    ELF_SECTION_RELOCATIONS = 9,
    ELF_SECTION_WIDE_INDEXES = 18, /* 32 bits for each symbol: the index of its section */
    ELF_SECTION_FIRST_VENDOR_TYPE = 0x70000000,

    ELF_FLAG_WRITABLE = 0x1
};

/* Section indexes that name no section. */
enum {
    ELF_INDEX_UNDEFINED = 0,
    ELF_INDEX_FIRST_RESERVED = 0xff00,
    ELF_INDEX_ELSEWHERE = 0xffff /* the real index needs more than 16 bits, and is stored in another place */
};

enum {
    ELF_SYMBOL_OBJECT = 1,
    ELF_SYMBOL_FUNCTION = 2,
    ELF_BINDING_GLOBAL = 1,
    ELF_BINDING_WEAK = 2
};

typedef struct {
    uint8_t file_class, byte_order, abi_version;
    uint16_t type, machine;
    uint64_t segments_at, sections_at;
    uint32_t flags;
    uint16_t segment_size, segment_count, section_size, section_count;
    uint16_t names_section; /**< the index of the section that holds the sections' names */
} elf_header;

typedef struct {
    uint32_t name, type;
    uint64_t flags, offset, size;
    uint32_t link, info; /**< usually the indexes of related sections */
    uint64_t alignment, item_size;
} elf_section;

typedef struct {
    uint64_t offset, size; /**< in the file */
} elf_segment;

typedef struct {
    uint32_t name;
    uint8_t type, binding, flags;
    uint16_t section;
    uint64_t value, size;
} elf_symbol;

static inline elf_header elf_header_at(const unsigned char *at)
{
    return (elf_header){
        .file_class = at[ELF_CLASS_AT],
        .byte_order = at[5],
        .abi_version = at[8],
        .type = load16(at + ELF_TYPE_AT),
        .machine = load16(at + ELF_MACHINE_AT),
        .segments_at = load64(at + 32),
        .sections_at = load64(at + 40),
        .flags = load32(at + 48),
        .segment_size = load16(at + 54),
        .segment_count = load16(at + 56),
        .section_size = load16(at + 58),
        .section_count = load16(at + 60),
        .names_section = load16(at + 62),
    };
}

static inline elf_section elf_section_at(const unsigned char *at)
{
    return (elf_section){
        .name = load32(at),
        .type = load32(at + 4),
        .flags = load64(at + 8),
        .offset = load64(at + 24),
        .size = load64(at + 32),
        .link = load32(at + 40),
        .info = load32(at + 44),
        .alignment = load64(at + 48),
        .item_size = load64(at + 56),
    };
}

/** The size of each item, or 0 if this is not a section of relocations. */
static inline size_t elf_relocation_size(const elf_section *section)
{
    if (section->type == ELF_SECTION_RELOCATIONS_WITH_ADDENDS)
        return ELF_RELOCATION_WITH_ADDEND_SIZE;
    return section->type == ELF_SECTION_RELOCATIONS ? ELF_RELOCATION_SIZE : 0;
}

static inline elf_segment elf_segment_at(const unsigned char *at)
{
    return (elf_segment){.offset = load64(at + 8), .size = load64(at + 32)};
}

static inline elf_symbol elf_symbol_at(const unsigned char *at)
{
    return (elf_symbol){
        .name = load32(at),
        .type = at[4] & 0xf,
        .binding = at[4] >> 4,
        .flags = at[5],
        .section = load16(at + 6),
        .value = load64(at + 8),
        .size = load64(at + 16),
    };
}
