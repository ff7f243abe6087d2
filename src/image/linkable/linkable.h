/* The inputs of the driver's linker: the images of image/code.h, and the host's files that hold fatbins. */
#pragma once

#include "image/code.h"

typedef enum {
    CUSHIM_LINKABLE_IMAGE,
    CUSHIM_LINKABLE_OBJECT,
    CUSHIM_LINKABLE_ARCHIVE
} cushim_linkable_kind;

/**
 * As cushim_code_prepare(), but it also takes an object file or an archive, whose image is of kind CUSHIM_CODE_OTHER.
 * Their members, sections and fatbins must lie within @p size.
 */
bool cushim_linkable_prepare(const void *data, size_t size, cushim_linkable_kind *kind, cushim_code_image *image,
                             cushim_code_error *error);
