/* Modules: the kernels and variables of one image, in one context. */
#pragma once

#include "base/names.h"
#include "mock/code/compile.h"
#include "mock/memory/heap.h"
#include "ptx/engine/engine.h"

struct module {
    struct object object;
    cushim_code_facts facts;
    CUlibrary library;              /* if the module is a library's copy for this context; otherwise NULL */
    struct list functions, globals; /* in the order of the facts */
    struct cushim_names function_names, global_names;
    int constant_bytes;
    bool is_incomplete;   /* a kernel uses a symbol that the image does not define */
    ptx_program *program; /* NULL until it is needed */
    unsigned references; /* its handle has one, and so has each running kernel, which needs the facts and the program */
};

CUresult cushim_mock_load_module(struct context *context, const void *image, size_t size, struct jit_options jit,
                                 struct module **module);

void cushim_mock_release_module(struct module *module);

/* For a module that has PTX. NULL when out of memory. */
ptx_program *cushim_mock_program_of(struct module *module);
/* NULL if the module has no such variable. */
struct memory *cushim_mock_find_global(const struct module *module, const char *name);

/* Fills an empty index with the names of the kernels. False when out of memory. */
bool cushim_mock_name_kernels(struct cushim_names *names, const cushim_code_facts *facts);
