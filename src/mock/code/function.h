/* Functions: a module's kernels, with their attributes and parameters. */
#pragma once

#include <cushim/dim.h>

#include "mock/code/module.h"

struct function {
    struct object object;
    struct module *module;
    const cushim_code_kernel *facts;
    CUfunc_cache cache_config;
    struct body *body;         /* NULL until its first launch */
    const ptx_kernel *decoded; /* NULL until its PTX first runs */
    bool cannot_run;           /* its PTX is missing, or has been found to be beyond the engine */
    /* For the old launch calls. As in the driver, any other launch also leaves its own values here. */
    cushim_dim block;
    unsigned shared_bytes, argument_bytes;
    unsigned char *arguments; /* room for all of the kernel's parameters */
    int attributes[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1];
};

struct function *cushim_mock_new_function(struct module *module, const cushim_code_kernel *facts);
CUresult cushim_mock_function(CUfunction handle, struct function **function);
CUresult cushim_mock_describe_param(const cushim_code_kernel *facts, size_t index, size_t *offset, size_t *size);
