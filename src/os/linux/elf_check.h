/* Finds the damage that would make dlopen crash rather than fail. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A driver has about 10 program headers and 30 dynamic entries. A file with more than these is refused at once. */
enum {
    CUSHIM_ELF_MOST_SEGMENTS = 64,
    CUSHIM_ELF_MOST_DYNAMIC_ENTRIES = 256
};

/* NULL for a shared library that this process can map. Otherwise the end of a sentence that starts with its path. */
const char *cushim_elf_fault(int file, uint64_t size);

/* Whether the linker sees this fault itself, before it maps anything. */
bool cushim_elf_fault_is_harmless(const char *fault);
