/* A fatbin is a short header and a run of entries. NVIDIA does not document it: this layout is as nvcc writes it. */
#pragma once

#include <stdint.h>

#define FATBIN_MAGIC 0xba55ed50u
#define FATBIN_HEADER_SIZE 16u
#define WRAPPER_MAGIC 0x466243b1u

/* Offsets in the fatbin's header, and in an entry's. */
enum {
    FATBIN_OWN_SIZE = 6,
    FATBIN_ENTRIES_SIZE = 8,

    ENTRY_KIND = 0,
    ENTRY_OWN_SIZE = 4,
    ENTRY_PADDED_SIZE = 8,
    ENTRY_PACKED_SIZE = 16,
    ENTRY_MINOR_VERSION = 24,
    ENTRY_MAJOR_VERSION = 26,
    ENTRY_ARCH = 28,
    ENTRY_NAME_OFFSET = 32,
    ENTRY_NAME_SIZE = 36,
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_SIZE = 56,
    ENTRY_HEADER_SIZE = 64
};

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,

    FLAG_64_BIT = 0x1,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAGS_COMPRESSION = 0xf000,
    FLAG_ARCH_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000
};

/* What nvcc puts in a host program to point to a fatbin. */
typedef struct {
    uint32_t magic, version;
    const void *fatbin, *extra;
} fatbin_wrapper;
