/* For the mock: images that come as a bare pointer, as cuModuleLoadData's do. */
#pragma once

#include "image/code.h"

/**
 * The size of an image that comes with none, as cuModuleLoadData's does.
 *
 * For a cubin, fatbin or wrapper it is what the header claims, and for anything else the length up to the first NUL.
 * This one trusts its caller, as the driver does: it reads the header and a cubin's section table.
 */
size_t cushim_code_claimed_size(const void *data);

/** The fatbin that a CUSHIM_CODE_WRAPPER points to. The pointer is only as good as the wrapper. */
const void *cushim_code_unwrap(const void *wrapper);
