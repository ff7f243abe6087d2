/* The PTX that ptxas leaves in a cubin that is built with -lineinfo or -G. */
#pragma once

#include "image/cubin.h"
#include "link/text.h"

/**
 * Gives that PTX, with its line information put back. If nvlink made the cubin of several, their PTX is linked.
 *
 * The result has not been checked. If the cubin has none, or the parts do not link, the text stays empty. This fails
 * only for lack of memory.
 */
bool cushim_cubin_embedded_ptx(const cubin_file *cubin, link_text *text, cushim_code_error *error);
