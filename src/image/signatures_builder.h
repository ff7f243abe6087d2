/* Gathering signatures, for the readers of PTX and of cubins. */
#pragma once

#include "image/budget.h"
#include "image/signatures.h"

/** Returns a new kernel with no parameters, or NULL on failure. The next addition may move it. */
static inline cushim_code_signature *add_signature(cushim_code_signatures *signatures, const char *name, size_t length,
                                                   code_budget *budget)
{
    cushim_code_signature *kernels =
        cushim_code_grow(signatures->kernels, signatures->count, sizeof *kernels, budget->error);
    if (!kernels)
        return NULL;
    signatures->kernels = kernels;
    kernels[signatures->count] = (cushim_code_signature){.name = cushim_code_copy_name(budget, name, length)};
    return kernels[signatures->count].name ? &kernels[signatures->count++] : NULL;
}
