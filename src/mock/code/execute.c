#include "mock/code/execute.h"

#include <stdio.h>
#include <stdlib.h>

#include "mock/base/log.h"
#include "mock/base/state.h"
#include "mock/code/capacity.h"

bool cushim_mock_may_execute(const struct function *function)
{
    return cushim_mock_state.executes && function->module->facts.ptx && !function->cannot_run;
}

static uint64_t locate(void *module, const char *name)
{
    const struct memory *memory = cushim_mock_find_global(module, name);
    return memory ? memory->start : 0;
}

static const ptx_kernel *prepare(const struct function *function, ptx_report *report)
{
    struct module *module = function->module;
    const char *name = function->facts->name;
    if (!module->facts.ptx) {
        report->verdict = PTX_CANNOT_RUN;
        snprintf(report->text, sizeof report->text,
                 "kernel %.1000s cannot run, because its image has machine code but no PTX", name);
        return NULL;
    }
    ptx_program *program = cushim_mock_program_of(module);
    if (!program) {
        report->verdict = PTX_NO_MEMORY;
        snprintf(report->text, sizeof report->text, "the host has no memory to decode kernel %.1000s", name);
        return NULL;
    }
    return cushim_ptx_prepare(program, name, locate, module, !cushim_mock_state.may_use_avx2, report);
}

static CUresult refuse(struct function *function, ptx_report *report)
{
    if (report->verdict != PTX_CANNOT_RUN)
        return cushim_mock_report(report);
    const char *cure =
        function->module->facts.ptx
            ? "give it a body with cushim_mock_kernel or kernels="
            : "compile it with -ptx, -lineinfo or -gencode arch=compute_XX,code=compute_XX, or give it a "
              "body with cushim_mock_kernel or kernels=";
    size_t length = smaller(strlen(report->text), sizeof report->text - 256);
    snprintf(report->text + length, sizeof report->text - length, ". It %s: %s",
             cushim_mock_state.strict ? "fails, since the mock is strict" : "does nothing", cure);
    if (cushim_mock_state.strict)
        return cushim_mock_report(report);
    function->cannot_run = true;
    if (!function->body->was_explained)
        cushim_mock_report(report);
    function->body->was_explained = true;
    return CUDA_SUCCESS;
}

static uint32_t resident_blocks(const struct function *function, const struct launch *launch)
{
    if (launch->cluster.x)
        return (uint32_t)(cushim_mock_resident_clusters(function, launch) * volume(launch->cluster));
    return (uint32_t)cushim_mock_blocks_per_processor(function, volume(launch->block), launch->shared_bytes) *
           launch->processors;
}

static ptx_launch launch_for_engine(const struct function *function, const struct work *work)
{
    const struct launch *launch = work->details;
    cushim_dim grid = grid_in_blocks(launch), block = launch->block, cluster = launch->cluster;
    uint32_t resident = resident_blocks(function, launch);
    return (ptx_launch){.grid = {grid.x, grid.y, grid.z},
                        .block = {block.x, block.y, block.z},
                        .cluster = {cluster.x, cluster.y, cluster.z},
                        .dynamic_shared_bytes = launch->shared_bytes,
                        .processors = launch->processors,
                        .resident_blocks = resident ? resident : 1,
                        .serial = cushim_mock_count_launches(NULL),
                        .cooperative = launch->cooperative,
                        .strict = cushim_mock_state.strict,
                        .params = work->payload,
                        .param_bytes = work->payload_size};
}

/* Moves the arguments from where a cubin has them to where its PTX does. The caller frees the result. */
static void *rearrange_arguments(const cushim_code_kernel *facts, ptx_launch *launch)
{
    size_t last = facts->param_count - 1, size = (size_t)facts->ptx_offsets[last] + facts->params[last].size;
    unsigned char *moved = calloc(size + 1, 1);
    for (size_t i = 0; moved && i <= last; i++)
        memcpy(moved + facts->ptx_offsets[i], (const unsigned char *)launch->params + facts->params[i].offset,
               facts->params[i].size);
    launch->params = moved;
    launch->param_bytes = size;
    return moved;
}

CUresult cushim_mock_execute(const struct stream *stream, struct function *function, const struct work *work, bool *ran)
{
    *ran = false;
    if (!cushim_mock_state.executes || function->cannot_run)
        return CUDA_SUCCESS;
    if (!function->decoded) {
        ptx_report report;
        function->decoded = prepare(function, &report);
        if (!function->decoded)
            return refuse(function, &report);
    }
    *ran = true;
    const struct launch *launch = work->details;
    ptx_launch for_engine = launch_for_engine(function, work);
    void *moved = NULL;
    ALLOCATED(!function->facts->ptx_offsets || (moved = rearrange_arguments(function->facts, &for_engine)));
    struct module *module = function->module;
    module->references++;
    CUresult fault = cushim_mock_run_ptx(stream, function->facts->name, function->decoded, &for_engine, &launch->stale);
    cushim_mock_release_module(module);
    free(moved);
    return fault;
}
