/* All that the mock must know of a module's kernels and variables. The library uses image/signatures.h instead. */
#pragma once

#include "image/code.h"

/** In PTX, an offset follows from the alignment. In a cubin, if that is over 16 bytes, it depends on the GPU too. */
typedef struct {
    uint32_t offset, size;
} cushim_code_param;

typedef struct {
    char *name;
    cushim_code_param *params;
    size_t param_count;
    uint32_t *ptx_offsets;        /**< where the PTX of a cubin has each parameter, if that differs; else NULL */
    uint32_t param_bytes;         /**< the end of the last parameter */
    uint32_t shared_bytes;        /**< static, with the module-scope variables that it or its callees use */
    uint32_t local_bytes;         /**< for PTX, what the kernel itself declares */
    uint32_t registers;           /**< 0 for PTX */
    uint32_t max_threads[3];      /**< .maxntid. Each shape is all 0 if absent, and else has no 0 in it */
    uint32_t required_threads[3]; /**< .reqntid */
    uint32_t required_cluster[3]; /**< .reqnctapercluster */
    bool explicit_cluster;
    bool blocks_are_clusters; /**< its grid counts clusters */
    bool uses_undefined;      /**< the cubin is unlinked, and this kernel names a symbol that it lacks */
    bool uses_variables;      /**< the cubin is unlinked, and this kernel names one of its variables */
} cushim_code_kernel;

/** Eight bytes of a PTX variable that the loader sets to an address. */
typedef struct {
    char *target;
    uint64_t offset, addend;
} cushim_code_reference;

typedef struct {
    char *name;
    uint64_t size;
    uint32_t alignment;
    bool constant, managed;
    unsigned char *initial; /**< its first initial_size bytes; the rest is zero, and so is any address in it */
    size_t initial_size;
    cushim_code_reference *references;
    size_t reference_count;
} cushim_code_global;

/** The lists are in the image's order. This owns all that it points to, so the image may be freed. */
typedef struct {
    cushim_code_target target;
    cushim_code_kernel *kernels;
    size_t kernel_count;
    cushim_code_global *globals;
    size_t global_count;
    cushim_code_global *externals; /**< PTX variables that are declared .extern, which may be defined as well */
    size_t external_count;
    char *ptx; /**< for the engine: terminated text that cushim_ptx_read accepts. NULL for machine code alone */
    size_t ptx_size;
} cushim_code_facts;

/** Validate a cubin and read its tables. */
bool cushim_cubin_read(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error);

/** Frees the contents and zeroes the struct. */
void cushim_code_facts_free(cushim_code_facts *facts);
