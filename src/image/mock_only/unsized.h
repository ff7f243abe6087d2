/* For the mock: images that come as a bare pointer, as cuModuleLoadData's do. */
#pragma once

#include "image/code.h"

/**
 * Works out an image's size from its bytes.
 *
 * For a cubin, fatbin or wrapper it is what the header claims, and for anything else the length up to the first NUL.
 * Like the driver, this reads the header and a cubin's section table with no bound to check them against.
 */
size_t cushim_code_claimed_size(const void *data);

/** The fatbin that a CUSHIM_CODE_WRAPPER points to. The pointer is not checked. */
const void *cushim_code_unwrap(const void *wrapper);
