/*
 * Readers of GPU code images: PTX, cubin and fatbin.
 *
 * Each takes a pointer and a size, needs no alignment and no terminator, never reads past the size and runs in linear
 * time. None calls the driver or keeps any state, so all are safe from any thread. One that returns false has filled
 * in its error, zeroed its outputs and left nothing allocated.
 */
#ifndef CUSHIM_IMAGE_CODE_H
#define CUSHIM_IMAGE_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Larger input is refused unread. So is a fatbin entry that would decompress to more. */
#define CUSHIM_CODE_MAX_SIZE ((size_t)INT32_MAX)

typedef enum {
    CUSHIM_CODE_OK,
    CUSHIM_CODE_NOT_AN_IMAGE, /**< empty, or some other kind of file */
    CUSHIM_CODE_TOO_LARGE,
    CUSHIM_CODE_TRUNCATED,
    CUSHIM_CODE_DAMAGED,    /**< a table, section or entry contradicts the rest */
    CUSHIM_CODE_STRAY_BYTE, /**< PTX holds a byte that the JIT refuses */
    CUSHIM_CODE_SYNTAX,     /**< PTX is malformed */
    CUSHIM_CODE_UNREADABLE, /**< a fatbin entry that only the driver can decompress */
    CUSHIM_CODE_NO_MEMORY
} cushim_code_fault;

typedef struct {
    cushim_code_fault fault;
    bool unrecognised; /**< it is no image that these readers know, nor any other kind of file that they know */
    size_t line;       /**< of PTX, from 1; else 0 */
    char text[256];    /**< the cause with its numbers (the line too), then the cure; lower case, ASCII, no full stop */
} cushim_code_error;

/* ---- What an input is ---- */

typedef enum {
    CUSHIM_CODE_OTHER,
    CUSHIM_CODE_PTX, /**< text that starts with a directive, after any byte-order mark and comments; UTF-16 too */
    CUSHIM_CODE_CUBIN,
    CUSHIM_CODE_FATBIN,
    CUSHIM_CODE_WRAPPER /**< the struct that nvcc puts in a host program, which points to a fatbin */
} cushim_code_kind;

/** Judges by the start alone. For CUSHIM_CODE_OTHER, @p error (or NULL) says what the input seems to be instead. */
cushim_code_kind cushim_code_identify(const void *data, size_t size, cushim_code_error *error);

/**
 * The size of an image that comes with none, as cuModuleLoadData's does.
 *
 * For a cubin, fatbin or wrapper it is what the header claims, and for anything else the length up to the first NUL.
 * This one trusts its caller, as the driver does: it reads the header and a cubin's section table.
 */
size_t cushim_code_claimed_size(const void *data);

/** The fatbin that a CUSHIM_CODE_WRAPPER points to. The pointer is only as good as the wrapper. */
const void *cushim_code_unwrap(const void *wrapper);

/* ---- Making an image safe to hand to the driver ---- */

typedef struct {
    cushim_code_kind kind;
    const void *data; /**< the caller's own bytes where they would do, else a copy */
    size_t size;      /**< without PTX's terminator */
    void *owned;      /**< the copy, or NULL: pass it to free() */
} cushim_code_image;

/**
 * Identify, validate and clean an image: all that a load needs before it calls the driver.
 *
 * Cubins and fatbins must lie within @p size with all their tables and entries, and come out 8-byte aligned. PTX must
 * not be cut short, ends at its first NUL, and comes out as terminated ASCII with its line numbers kept. Clean PTX
 * whose NUL is within @p size is not copied. PTX syntax is left to the JIT. A wrapper is refused, since its pointer
 * cannot be checked.
 */
bool cushim_code_prepare(const void *data, size_t size, cushim_code_image *image, cushim_code_error *error);

/** An aligned copy with zeros after it, of kind CUSHIM_CODE_OTHER: the driver reads what it does not know as text. */
bool cushim_code_prepare_unrecognised(const void *data, size_t size, cushim_code_image *image,
                                      cushim_code_error *error);

/* ---- What an image holds ---- */

/** What code was built for. Architectures are numbered 90 for sm_90; PTX versions 87 for 8.7. */
typedef struct {
    unsigned arch;
    char suffix;           /**< 'a' for sm_90a, 'f' for sm_100f, else 0 */
    unsigned ptx_version;  /**< 0 for a cubin */
    unsigned address_bits; /**< 0 where PTX does not say */
} cushim_code_target;

/** From PTX, offsets follow each parameter's alignment. Past 16 bytes of it, a cubin's depend on the GPU. */
typedef struct {
    uint32_t offset, size;
} cushim_code_param;

typedef struct {
    char *name;
    cushim_code_param *params;
    size_t param_count;
    uint32_t param_bytes;         /**< the end of the last parameter */
    uint32_t shared_bytes;        /**< static, with the module-scope variables that it or its callees use */
    uint32_t local_bytes;         /**< for PTX, what the kernel itself declares */
    uint32_t registers;           /**< 0 for PTX */
    uint32_t max_threads[3];      /**< .maxntid; these three are all 0 when absent, else none is */
    uint32_t required_threads[3]; /**< .reqntid */
    uint32_t required_cluster[3]; /**< .reqnctapercluster */
    bool explicit_cluster;
    bool blocks_are_clusters; /**< its grid counts clusters */
    bool uses_undefined;      /**< of an unlinked cubin: its code names a symbol that the cubin does not define */
    bool uses_variables;      /**< likewise, a variable that the cubin does define */
} cushim_code_kernel;

/** Eight bytes of a PTX variable that the loader sets to an address. */
typedef struct {
    char *target;
    uint64_t offset, addend;
} cushim_code_reference;

typedef struct {
    char *name;
    uint64_t size;
    uint32_t alignment;
    bool constant, managed;
    unsigned char *initial; /**< its first initial_size bytes; the rest is zero, and so is any address in it */
    size_t initial_size;
    cushim_code_reference *references;
    size_t reference_count;
} cushim_code_global;

/** Owns all that it points to, so the image may be freed. In the image's order. */
typedef struct {
    cushim_code_target target;
    cushim_code_kernel *kernels;
    size_t kernel_count;
    cushim_code_global *globals;
    size_t global_count;
    cushim_code_global *externals; /**< PTX variables that are declared .extern, which may be defined as well */
    size_t external_count;
} cushim_code_facts;

/** Validate a cubin and read its tables. */
bool cushim_cubin_read(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error);

/** Frees the contents and zeroes the struct. */
void cushim_code_facts_free(cushim_code_facts *facts);

/** Just the header of PTX or of a cubin: quick, and works on PTX too new to read. False if there is none. */
bool cushim_code_read_target(const void *data, size_t size, cushim_code_target *target);

/** Whether a GPU of architecture @p gpu_arch runs this cubin, or can compile this PTX. */
bool cushim_code_runs_on(cushim_code_kind kind, const cushim_code_target *target, unsigned gpu_arch);

/** The oldest driver, 11000 or later, that reads this PTX version (12080 for 87); 0 if it is newer than all known. */
int cushim_ptx_driver_needed(unsigned ptx_version);

/** The newest PTX version that a driver is known to read (84 for 12040); 0 before 11000. */
unsigned cushim_ptx_newest_version(int driver_version);

/* ---- Fatbins ---- */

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

/**
 * An entry's PTX or cubin, decompressed if need be. It is not terminated.
 *
 * If @p zstd is NULL, an entry that is compressed with zstd gives CUSHIM_CODE_UNREADABLE.
 */
bool cushim_fatbin_unpack(const cushim_fatbin_entry *entry, cushim_code_decoder *zstd, cushim_code_image *image,
                          cushim_code_error *error);

#endif
