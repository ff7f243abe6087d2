#include "image/linkable/containers.h"

#include "image/elf.h"
#include "image/fatbin_layout.h"

#define ARCHIVE_MAGIC "!<arch>\n"
#define FATBIN_SECTION "__nv_relfatbin"

enum {
    FATBIN_ALIGNMENT = 8,
    MEMBER_HEADER_SIZE = 60,
    MEMBER_SIZE_AT = 48,
    MEMBER_SIZE_DIGITS = 10
};

/* Takes as much as there is. */
static byte_range take(byte_range *from, uint64_t size)
{
    byte_range taken = {from->data, size < from->size ? (size_t)size : from->size};
    *from = (byte_range){from->data + taken.size, from->size - taken.size};
    return taken;
}

static byte_range within(byte_range whole, uint64_t offset, uint64_t size)
{
    take(&whole, offset);
    return take(&whole, size);
}

static elf_section section_of(byte_range table, size_t index)
{
    return index < table.size / ELF_SECTION_SIZE ? elf_section_at(table.data + index * ELF_SECTION_SIZE)
                                                 : (elf_section){0};
}

/* The table runs to the end of the file, and the two numbers have not been checked against it. */
typedef struct {
    byte_range table;
    uint64_t count, names_index;
} section_list;

static section_list sections_of(byte_range object)
{
    if (object.size < ELF_HEADER_SIZE || !has_prefix(object.data, object.size, ELF_MAGIC))
        return (section_list){{object.data, 0}, 0, 0};
    elf_header header = elf_header_at(object.data);
    byte_range table = within(object, header.sections_at, UINT64_MAX);
    /* Numbers that are too large for the header are in section 0. */
    elf_section first = section_of(table, 0);
    return (section_list){table, header.section_count ? header.section_count : first.size,
                          header.names_section == ELF_INDEX_ELSEWHERE ? first.link : header.names_section};
}

bool cushim_object_is_whole(byte_range object)
{
    section_list list = sections_of(object);
    if (list.names_index >= list.count || list.count > list.table.size / ELF_SECTION_SIZE)
        return false;
    elf_header header = elf_header_at(object.data);
    elf_section names = section_of(list.table, list.names_index);
    bool whole =
        header.file_class == ELF_CLASS_64 && header.section_size == ELF_SECTION_SIZE && names.type == ELF_SECTION_NAMES;
    for (size_t i = 1; whole && i < list.count; i++) {
        elf_section section = section_of(list.table, i);
        whole = section.name < names.size &&
                (section.type == ELF_SECTION_ZEROS || lies_within(section.offset, section.size, object.size));
    }
    return whole;
}

byte_range cushim_object_fatbins(byte_range object)
{
    section_list list = sections_of(object);
    elf_section names = section_of(list.table, list.names_index);
    for (size_t i = 0; i < list.count && i < list.table.size / ELF_SECTION_SIZE; i++) {
        elf_section section = section_of(list.table, i);
        byte_range name = within(within(object, names.offset, names.size), section.name, sizeof FATBIN_SECTION);
        if (name.size == sizeof FATBIN_SECTION && memcmp(name.data, FATBIN_SECTION, name.size) == 0)
            return within(object, section.offset, section.size);
    }
    return (byte_range){object.data, 0};
}

bool cushim_take_fatbin(byte_range *section, byte_range *fatbin)
{
    if (section->size < FATBIN_HEADER_SIZE || load32(section->data) != FATBIN_MAGIC)
        return false;
    uint64_t size =
        add_saturating(load16(section->data + FATBIN_OWN_SIZE), load64(section->data + FATBIN_ENTRIES_SIZE));
    *fatbin = take(section, max64(size, FATBIN_HEADER_SIZE));
    take(section, round_up(fatbin->size, FATBIN_ALIGNMENT) - fatbin->size);
    return true;
}

bool cushim_open_archive(byte_range *archive)
{
    byte_range magic = take(archive, strlen(ARCHIVE_MAGIC));
    return has_prefix(magic.data, magic.size, ARCHIVE_MAGIC);
}

bool cushim_take_member(byte_range *archive, byte_range *member)
{
    if (archive->size < MEMBER_HEADER_SIZE)
        return false;
    const unsigned char *digits = archive->data + MEMBER_SIZE_AT;
    uint64_t size = 0;
    for (size_t i = 0; i < MEMBER_SIZE_DIGITS && digits[i] >= '0' && digits[i] <= '9'; i++)
        size = 10 * size + (digits[i] - '0');
    if (size > archive->size - MEMBER_HEADER_SIZE)
        return false;
    take(archive, MEMBER_HEADER_SIZE);
    *member = take(archive, size);
    take(archive, size % 2);
    return true;
}
