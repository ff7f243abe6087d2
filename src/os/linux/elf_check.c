#include "os/linux/elf_check.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "os/compiler.h"

/* The linker's name for the header of the object that this code is in. */
extern CUSHIM_HIDDEN const ElfW(Ehdr) __ehdr_start;

static const char empty[] = "is empty";
static const char not_elf[] = "is not an ELF library";
static const char foreign[] = "is for another architecture";
static const char truncated[] = "is truncated";
static const char bad_segments[] = "has damaged program headers";
static const char bad_dynamic[] = "has a damaged dynamic section";

/* Entries read at a time: the first call may come on a small stack. */
enum {
    DYNAMIC_BATCH = 16
};

struct segments {
    ElfW(Phdr) at[CUSHIM_ELF_MOST_SEGMENTS];
    size_t count;
};

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static bool read_whole(int file, void *target, size_t length, uint64_t offset)
{
    return pread(file, target, length, (off_t)offset) == (ssize_t)length;
}

static const char *header_fault(const ElfW(Ehdr) * header, uint64_t size)
{
    if (memcmp(header->e_ident, ELFMAG, size < SELFMAG ? size : SELFMAG) != 0)
        return not_elf;
    if (size < sizeof(Elf32_Ehdr))
        return truncated;
    if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] || header->e_machine != __ehdr_start.e_machine)
        return foreign;
    if (size < sizeof *header)
        return truncated;
    if (header->e_type != ET_DYN)
        return "is not a shared library";
    if (header->e_phentsize != sizeof(ElfW(Phdr)) || header->e_phnum > CUSHIM_ELF_MOST_SEGMENTS)
        return bad_segments;
    return fits(header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr)), size) ? NULL : truncated;
}

/* The loaded segment that holds a range of addresses and has these permissions. */
static const ElfW(Phdr) * holder(const struct segments *all, uint64_t address, uint64_t length, unsigned permissions)
{
    for (const ElfW(Phdr) *load = all->at; load < all->at + all->count; load++)
        if (load->p_type == PT_LOAD && (load->p_flags & permissions) == permissions && address >= load->p_vaddr &&
            fits(address - load->p_vaddr, length, load->p_memsz))
            return load;
    return NULL;
}

static const char *loads_fault(const struct segments *all, uint64_t size)
{
    uint64_t memory_end = 0, file_end = 0;
    for (const ElfW(Phdr) *load = all->at; load < all->at + all->count; load++) {
        if (load->p_type != PT_LOAD)
            continue;
        if (!fits(load->p_offset, load->p_filesz, size))
            return truncated;
        /* Only writable memory has a zero-filled tail; in code or constants it would stand for lost bytes. */
        bool sizes_agree = load->p_flags & PF_W ? load->p_filesz <= load->p_memsz : load->p_filesz == load->p_memsz;
        if (!sizes_agree || load->p_vaddr < memory_end || (load->p_filesz && load->p_offset < file_end) ||
            !fits(load->p_vaddr, load->p_memsz, UINT64_MAX))
            return bad_segments;
        memory_end = load->p_vaddr + load->p_memsz;
        file_end = load->p_filesz ? load->p_offset + load->p_filesz : file_end;
    }
    return NULL;
}

/* The linker reads these through memory, so each must be where the loaded segments put its bytes. */
static bool is_mapped_as_stated(const struct segments *all, const ElfW(Phdr) * part)
{
    const ElfW(Phdr) *load = holder(all, part->p_vaddr, part->p_filesz, PF_R | (part->p_flags & PF_W));
    return load && part->p_vaddr - load->p_vaddr == part->p_offset - load->p_offset &&
           fits(part->p_offset - load->p_offset, part->p_filesz, load->p_filesz);
}

static bool is_sound(const struct segments *all, const ElfW(Phdr) * part)
{
    switch (part->p_type) {
    case PT_DYNAMIC:
    case PT_PHDR:
    case PT_GNU_PROPERTY:
        return is_mapped_as_stated(all, part) && part->p_memsz == part->p_filesz;
    case PT_TLS:
        return part->p_filesz <= part->p_memsz && (!part->p_filesz || is_mapped_as_stated(all, part));
    case PT_GNU_RELRO: {
        /* Some linkers round its end up to a page. */
        const ElfW(Phdr) *load = holder(all, part->p_vaddr, 0, PF_W);
        return load && part->p_memsz <= load->p_memsz + load->p_align;
    }
    default:
        return true;
    }
}

static bool points_into_the_file(const struct segments *all, const ElfW(Dyn) * entry)
{
    switch (entry->d_tag) {
    case DT_INIT:
    case DT_FINI:
        return holder(all, entry->d_un.d_ptr, 1, PF_X);
    case DT_PLTGOT:
        return holder(all, entry->d_un.d_ptr, 1, PF_W);
    case DT_STRTAB:
    case DT_SYMTAB:
    case DT_HASH:
    case DT_GNU_HASH:
    case DT_REL:
    case DT_RELA:
    case DT_JMPREL:
    case DT_VERSYM:
    case DT_VERNEED:
    case DT_VERDEF:
    case DT_INIT_ARRAY:
    case DT_FINI_ARRAY:
        return holder(all, entry->d_un.d_ptr, 0, PF_R);
    default:
        return true;
    }
}

/* If a copy was interrupted after its space was reserved, the file has its full size but ends in zeros. */
static const char *dynamic_fault(int file, const struct segments *all, const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) batch[DYNAMIC_BATCH];
    if (!dynamic || dynamic->p_filesz > CUSHIM_ELF_MOST_DYNAMIC_ENTRIES * sizeof *batch)
        return bad_dynamic;
    bool has_strings = false, has_symbols = false;
    for (size_t i = 0; i < dynamic->p_filesz / sizeof *batch; i++) {
        const ElfW(Dyn) *entry = &batch[i % DYNAMIC_BATCH];
        size_t done = i * sizeof *batch, left = dynamic->p_filesz - done;
        if (entry == batch &&
            !read_whole(file, batch, left < sizeof batch ? left : sizeof batch, dynamic->p_offset + done))
            break;
        if (!points_into_the_file(all, entry))
            break;
        if (entry->d_tag == DT_NULL)
            return has_strings && has_symbols ? NULL : bad_dynamic;
        has_strings |= entry->d_tag == DT_STRTAB;
        has_symbols |= entry->d_tag == DT_SYMTAB;
    }
    return bad_dynamic;
}

const char *cushim_elf_fault(int file, uint64_t size)
{
    if (size == 0)
        return empty;
    ElfW(Ehdr) header = {0};
    if (!read_whole(file, &header, size < sizeof header ? size : sizeof header, 0))
        return "cannot be read";
    const char *fault = header_fault(&header, size);
    if (fault)
        return fault;

    struct segments all;
    all.count = header.e_phnum;
    if (!read_whole(file, all.at, all.count * sizeof *all.at, header.e_phoff))
        return "cannot be read";
    fault = loads_fault(&all, size);
    if (fault)
        return fault;

    const ElfW(Phdr) *dynamic = NULL;
    for (const ElfW(Phdr) *part = all.at; part < all.at + all.count; part++) {
        if (!is_sound(&all, part))
            return bad_segments;
        if (part->p_type == PT_DYNAMIC)
            dynamic = part;
    }
    return dynamic_fault(file, &all, dynamic);
}

bool cushim_elf_fault_is_harmless(const char *fault)
{
    return fault == empty || fault == not_elf || fault == foreign;
}
