#include "ptx/engine/engine.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/float_environment.h"
#include "ptx/decode/module.h"
#include "ptx/ops/families.h"

typedef struct owned {
    ptx_kernel *kernel;
    struct owned *next;
} owned;

struct ptx_program {
    ptx_module module;
    owned *kernels;
};

ptx_program *cushim_ptx_open(const char *text, size_t size)
{
    ptx_program *program = calloc(1, sizeof *program);
    if (program && cushim_ptx_index_module(&program->module, text, size))
        return program;
    cushim_ptx_close(program);
    return NULL;
}

void cushim_ptx_close(ptx_program *program)
{
    if (!program)
        return;
    for (const owned *entry = program->kernels; entry; entry = entry->next)
        cushim_ptx_free_kernel(entry->kernel);
    cushim_ptx_free_module(&program->module);
    free(program);
}

uint64_t cushim_ptx_function_address(const ptx_program *program, const char *name)
{
    const ptx_node *node = cushim_ptx_find_node(&program->module, name);
    return node && node->is_function ? function_address(&program->module, node) : 0;
}

const ptx_kernel *cushim_ptx_prepare(ptx_program *program, const char *name, ptx_locate *locate, void *data,
                                     bool baseline, ptx_report *report)
{
    owned *entry = cushim_ptx_pool_take(&program->module.pool, sizeof *entry);
    if (!entry) {
        report->verdict = PTX_NO_MEMORY;
        snprintf(report->text, sizeof report->text, "kernel %.400s cannot run: there is not enough memory", name);
        return NULL;
    }
    ptx_request request = {&program->module, cushim_ptx_families, locate, data, !baseline && cushim_has_wide_vectors()};
    struct cushim_float_environment hosts;
    cushim_float_environment_reset(&hosts);
    *entry = (owned){cushim_ptx_decode_kernel(&request, name, report), program->kernels};
    cushim_float_environment_restore(&hosts);
    if (entry->kernel)
        program->kernels = entry;
    return entry->kernel;
}
