/* Finding a cubin's kernels and their parameters. */
#pragma once

#include "image/cubin.h"
#include "image/signatures_builder.h"

enum {
    CUBIN_SYMBOL_KERNEL = 0x10, /* a flag of a function's symbol */
    CUBIN_INFO_PARAM = 0x17,
    CUBIN_INFO_WIDE_PARAM = 0x45 /* in a kernel with over 4 KiB of parameters */
};

typedef struct {
    cushim_code_signatures signatures;
    size_t *numbers; /**< one for each section: see cubin_kernel_number */
    size_t section_count;
} cubin_kernels;

typedef struct {
    uint32_t position, offset, size;
} cubin_param;

/** Also checks the records of every .nv.info section. Even on failure, free @p found's signatures and numbers. */
bool cushim_cubin_find_kernels(const cubin_file *cubin, code_budget *budget, cubin_kernels *found);

/** The index of the section that defines a symbol. 0 if none does, or if there is no such symbol. */
size_t cushim_cubin_section_of_symbol(const cubin_file *cubin, size_t index);

/** If the section is a kernel's code, 1 + the kernel's index; else 0. */
static inline size_t cubin_kernel_number(const cubin_kernels *found, size_t section)
{
    return section < found->section_count ? found->numbers[section] : 0;
}

/** False if the record does not describe a parameter. */
static inline bool cubin_read_param(const cubin_record *record, cubin_param *param)
{
    bool wide = record->attribute == CUBIN_INFO_WIDE_PARAM;
    if ((!wide && record->attribute != CUBIN_INFO_PARAM) || record->size < 12)
        return false;
    const unsigned char *at = record->value;
    *param = (cubin_param){load16(at + 4), load16(at + 6), wide ? load16(at + 8) : load32(at + 8) >> 18};
    return true;
}
