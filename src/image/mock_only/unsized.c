#include "image/mock_only/unsized.h"

#include "image/cubin.h"
#include "image/fatbin_layout.h"
#include "os/text.h"

static uint64_t claimed_size_of_cubin(const unsigned char *data)
{
    if (data[ELF_CLASS_AT] != ELF_CLASS_64)
        return ELF_32_HEADER_SIZE;
    cubin_file cubin = {.data = data, .size = CUSHIM_CODE_MAX_SIZE, .header = elf_header_at(data)};
    if (cubin.header.machine != ELF_MACHINE_CUDA || cubin.header.section_size != ELF_SECTION_SIZE)
        return ELF_HEADER_SIZE;

    uint64_t count;
    uint64_t end = cushim_cubin_end_of_tables(&cubin, &count);
    for (size_t i = 0; i < count && end <= CUSHIM_CODE_MAX_SIZE; i++) {
        elf_section section = cushim_cubin_section(&cubin, i);
        if (cubin_section_has_bytes(&section) && section.size > 0)
            end = max64(end, add_saturating(section.offset, section.size));
    }
    return end;
}

size_t cushim_code_claimed_size(const void *data)
{
    /* No magic number holds a zero byte, so this never looks past the end of a short string. */
    const unsigned char *bytes = data;
    if (strnlen(data, 4) == 4) {
        if (load32(bytes) == WRAPPER_MAGIC)
            return sizeof(fatbin_wrapper);
        if (load32(bytes) == FATBIN_MAGIC)
            return (size_t)add_saturating(load16(bytes + FATBIN_OWN_SIZE), load64(bytes + FATBIN_ENTRIES_SIZE));
        if (has_prefix(bytes, 4, ELF_MAGIC))
            return (size_t)claimed_size_of_cubin(bytes);
    }
    return strlen(data);
}

const void *cushim_code_unwrap(const void *wrapper)
{
    fatbin_wrapper fields;
    memcpy(&fields, wrapper, sizeof fields);
    return fields.fatbin;
}
