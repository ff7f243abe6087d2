/* The functions that the driver provides to kernels. */
#pragma once

#include "ptx/machine/state.h"

enum {
    MAX_RUNTIME_ARGUMENTS = 5
};

typedef struct {
    ptx_rows *rows;
    const ptx_instruction *instruction;
    unsigned lane;
    bool is_last; /**< of the lanes that make this call together */
    uint64_t arguments[MAX_RUNTIME_ARGUMENTS];
} ptx_runtime_call;

typedef uint64_t ptx_runtime_function(const ptx_runtime_call *call);

/** NULL if the driver has no function of this name, or the engine lacks it. */
ptx_runtime_function *cushim_ptx_runtime_function(const ptx_token *name);
