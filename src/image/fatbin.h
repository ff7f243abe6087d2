/* The entries of a fatbin: listing them, choosing one for a GPU, and decompressing it. */
#pragma once

#include "image/code.h"

typedef enum {
    CUSHIM_FATBIN_PLAIN,
    CUSHIM_FATBIN_LZ4,
    CUSHIM_FATBIN_ZSTD,
    CUSHIM_FATBIN_UNKNOWN_COMPRESSION
} cushim_fatbin_compression;

typedef struct {
    cushim_code_kind kind; /**< PTX, CUBIN, or OTHER for such as link-time IR */
    cushim_code_target target;
    cushim_fatbin_compression compression;
    const void *data; /**< inside the fatbin, as stored */
    size_t size;
    uint64_t unpacked_size;
} cushim_fatbin_entry;

/** Whether the fatbin, its entries and the tables of its uncompressed cubins all lie within @p size. */
bool cushim_fatbin_validate(const void *data, size_t size, cushim_code_error *error);

/** The next entry, starting from a *cursor of 0. False at the end, or at damage. */
bool cushim_fatbin_next(const void *data, size_t size, size_t *cursor, cushim_fatbin_entry *entry);

/** The entry for a GPU: the newest cubin that it runs, else the newest PTX that it can compile. False if none. */
bool cushim_fatbin_choose(const void *data, size_t size, unsigned gpu_arch, cushim_fatbin_entry *entry);

/** Decompresses @p in. It gives CUSHIM_CODE_DAMAGED unless the result has exactly @p out_size bytes. */
typedef cushim_code_fault cushim_code_decoder(const unsigned char *in, size_t in_size, unsigned char *out,
                                              size_t out_size);

/** Decompresses one block in LZ4's block format. */
cushim_code_decoder cushim_lz4_decode;

/**
 * An entry's PTX or cubin, decompressed if need be. It is not terminated.
 *
 * If @p zstd is NULL, an entry that is compressed with zstd gives CUSHIM_CODE_NO_DECODER.
 */
bool cushim_fatbin_unpack(const cushim_fatbin_entry *entry, cushim_code_decoder *zstd, cushim_code_image *image,
                          cushim_code_error *error);
