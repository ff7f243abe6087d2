/*
 * Readers of GPU code images: PTX, cubin and fatbin.
 *
 * Each takes a pointer and a size, needs no alignment and no terminator, never reads past the size and runs in linear
 * time. None calls the driver or keeps any state, so all are safe from any thread. A reader that returns false has
 * filled in its error, zeroed its outputs and left nothing allocated.
 */
#pragma once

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
    CUSHIM_CODE_UNREADABLE, /**< only the driver can read it, as with an unknown kind of compression */
    CUSHIM_CODE_NO_DECODER, /**< a fatbin entry that needs zstd, where the caller gave no decoder */
    CUSHIM_CODE_NO_MEMORY
} cushim_code_fault;

typedef struct {
    cushim_code_fault fault;
    bool unrecognised; /**< the input is neither an image nor any other known kind of file */
    size_t line;       /**< the line of PTX at fault, from 1; 0 if there is none */
    char text[256];    /**< the line, the cause and the cure, in lower-case ASCII with no full stop */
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

/* ---- Making an image safe to hand to the driver ---- */

typedef struct {
    cushim_code_kind kind;
    const void *data; /**< the caller's bytes if the driver can take them as they are, else a copy */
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

/** Makes an aligned copy, of kind CUSHIM_CODE_OTHER. Zeros follow it, since the driver reads unknown input as text. */
bool cushim_code_prepare_unrecognised(const void *data, size_t size, cushim_code_image *image,
                                      cushim_code_error *error);

/* ---- Which GPUs and drivers can take an image ---- */

/** What code was built for. Architectures are numbered 90 for sm_90; PTX versions 87 for 8.7. */
typedef struct {
    unsigned arch;
    char suffix;           /**< 'a' for sm_90a, 'f' for sm_100f, else 0 */
    unsigned ptx_version;  /**< 0 for a cubin */
    unsigned address_bits; /**< 0 where PTX does not say */
} cushim_code_target;

/** Reads only the header of PTX or a cubin, so it works on PTX too new to parse. False if there is no header. */
bool cushim_code_read_target(const void *data, size_t size, cushim_code_target *target);

/** Whether a GPU of architecture @p gpu_arch runs this cubin, or can compile this PTX. */
bool cushim_code_runs_on(cushim_code_kind kind, const cushim_code_target *target, unsigned gpu_arch);

/** The oldest driver, 11000 or later, that reads this PTX version (12080 for 87); 0 if it is newer than all known. */
int cushim_ptx_driver_needed(unsigned ptx_version);

/** The newest PTX version that a driver is known to read (84 for 12040); 0 before 11000. */
unsigned cushim_ptx_newest_version(int driver_version);
