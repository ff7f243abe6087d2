/* The engine, as the mock sees it: a module's PTX goes in, and its kernels run. */
#pragma once

#include "ptx/machine/host.h"

typedef struct ptx_program ptx_program;
typedef struct ptx_kernel ptx_kernel;

/** Gives the address of the .global or .const variable that has this name in the facts of the PTX, or 0. */
typedef uint64_t ptx_locate(void *data, const char *name);

/**
 * Notes where each function and variable is. @p text must be what cushim_ptx_read accepts, and must outlive the
 * program. NULL when out of memory.
 */
ptx_program *cushim_ptx_open(const char *text, size_t size);
/** Frees its kernels too. NULL is allowed. */
void cushim_ptx_close(ptx_program *program);

/** What a pointer to this function holds, for a variable's initialiser. 0 if there is no such function. */
uint64_t cushim_ptx_function_address(const ptx_program *program, const char *name);

/**
 * Decodes a kernel and all that it calls. The program owns the result. Calls on one program must not overlap.
 *
 * @param baseline  use no AVX2, even if this processor has it. The results are the same.
 * @return NULL, with PTX_CANNOT_RUN or PTX_NO_MEMORY in @p report
 */
const ptx_kernel *cushim_ptx_prepare(ptx_program *program, const char *name, ptx_locate *locate, void *data,
                                     bool baseline, ptx_report *report);

/** Runs a launch to its end or its first fault. Any number of threads may run one kernel at once. */
void cushim_ptx_run(const ptx_kernel *kernel, const ptx_launch *launch, const ptx_host *host, ptx_report *report);
