#include "image/signatures.h"

#include <stdlib.h>

#include "image/cubin_kernels.h"
#include "image/ptx.h"

static bool read_cubin(const cushim_code_image *image, code_budget *budget, cushim_code_signatures *signatures)
{
    cubin_file cubin;
    if (!cushim_cubin_open(image->data, image->size, &cubin, budget->error))
        return false;
    cubin_kernels found;
    bool read = cushim_cubin_find_kernels(&cubin, budget, &found);
    free(found.numbers);
    *signatures = found.signatures;
    return read;
}

bool cushim_code_read_signatures(const cushim_code_image *image, cushim_code_signatures *signatures,
                                 cushim_code_error *error)
{
    *signatures = (cushim_code_signatures){0};
    code_budget budget = budget_for(image->size, error);
    bool read = image->kind == CUSHIM_CODE_PTX ? cushim_ptx_find_kernels(image->data, image->size, &budget, signatures)
                                               : read_cubin(image, &budget, signatures);
    if (!read)
        cushim_code_signatures_free(signatures);
    return read;
}

void cushim_code_signatures_free(cushim_code_signatures *signatures)
{
    for (size_t i = 0; i < signatures->count; i++) {
        free(signatures->kernels[i].name);
        free(signatures->kernels[i].param_sizes);
    }
    free(signatures->kernels);
    *signatures = (cushim_code_signatures){0};
}
