/* PTX that stands for a cubin of machine code alone, so that it can be linked like any other module. */
#pragma once

#include "image/cubin.h"
#include "link/text.h"

/** Declares the cubin's kernels, functions and variables. Each body is one instruction that nothing can run. */
bool cushim_cubin_list_as_ptx(const cubin_file *cubin, link_text *text, cushim_code_error *error);
