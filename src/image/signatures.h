/* The names of an image's kernels and the sizes of their parameters, which drivers before 12.4 cannot report. */
#pragma once

#include "image/code.h"

typedef struct {
    char *name;
    uint32_t *param_sizes;
    size_t param_count;
} cushim_code_signature;

/** The kernels are in the image's order. This owns all that it points to, so the image may be freed. */
typedef struct {
    cushim_code_signature *kernels;
    size_t count;
} cushim_code_signatures;

/**
 * Reads PTX or a cubin. For a fatbin, unpack an entry first.
 *
 * A wrong size would make cushim refuse a good launch, so this fails if it is unsure of any kernel. Success does not
 * mean that the driver will load the image: the bodies of PTX functions are not read.
 */
bool cushim_code_read_signatures(const cushim_code_image *image, cushim_code_signatures *signatures,
                                 cushim_code_error *error);

/** Frees the contents and zeroes the struct. */
void cushim_code_signatures_free(cushim_code_signatures *signatures);
