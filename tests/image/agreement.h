/* Compares what the library reads of an image with what the mock reads. The tests and the fuzzer share this. */
#pragma once

#include <string.h>

#include "image/mock_only/facts.h"
#include "image/signatures.h"

static inline bool signatures_match_facts(const cushim_code_signatures *signatures, const cushim_code_facts *facts)
{
    bool same = signatures->count == facts->kernel_count;
    for (size_t i = 0; same && i < signatures->count; i++) {
        const cushim_code_signature *signature = &signatures->kernels[i];
        const cushim_code_kernel *kernel = &facts->kernels[i];
        same = strcmp(signature->name, kernel->name) == 0 && signature->param_count == kernel->param_count;
        for (size_t j = 0; same && j < kernel->param_count; j++)
            same = signature->param_sizes[j] == kernel->params[j].size;
    }
    return same;
}
