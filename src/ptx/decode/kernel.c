/* Decoding a kernel: the functions that it can reach, and the layout of its shared memory. */
#include "ptx/decode/builder.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SHARED_BYTES = 1 << SHARED_TAG_SHIFT,
    LEAST_DYNAMIC_ALIGNMENT = 16
};

/* Each step that can give up runs under this. */
static bool attempt(ptx_builder *builder, void (*step)(ptx_builder *, ptx_function *), ptx_function *function)
{
    if (setjmp(builder->failed)) {
        cushim_ptx_free_unfinished(&builder->current);
        return false;
    }
    step(builder, function);
    cushim_ptx_free_unfinished(&builder->current);
    return true;
}

static void begin(ptx_builder *builder, ptx_function *unused)
{
    (void)unused;
    ptx_kernel *kernel = builder->kernel;
    const ptx_node *node = cushim_ptx_find_node(builder->request->module, kernel->name);
    if (!node || !node->kernel)
        cushim_ptx_give_up(builder, "the image's PTX does not have it");
    kernel->name = cushim_ptx_keep(builder, kernel->name, strlen(kernel->name) + 1);
    cushim_ptx_constant(builder, CONSTANT_LITERAL, OPERAND_PREDICATE, 0, 1);
    cushim_ptx_function_of(builder, node);
    for (int tag = 0; tag < TAG_FIRST_VARIABLE; tag++)
        *APPEND(builder, builder->shared) = (ptx_shared_variable){0};
}

/* A pointer may come from another kernel, so any function whose address the module takes can be called through one. */
static void add_pointed_to(ptx_builder *builder, ptx_function *unused)
{
    (void)unused;
    ptx_kernel *kernel = builder->kernel;
    const ptx_outline *outline = kernel->outline;
    kernel->pointed_to = cushim_ptx_take_from(builder, &kernel->pool, outline->node_count * sizeof(ptx_function *));
    for (const ptx_node *node = outline->nodes; node < outline->nodes + outline->node_count; node++) {
        if (node->is_function && node->is_pointed_to && !node->kernel)
            kernel->pointed_to[node - outline->nodes] = cushim_ptx_function_of(builder, node);
    }
}

static void excuse(ptx_builder *builder, ptx_function *function)
{
    const char *reason = strstr(builder->report->text, "cannot run: ");
    reason = reason ? reason + strlen("cannot run: ") : "";
    function->why_not = cushim_ptx_keep(builder, reason, strlen(reason) + 1);
    *builder->report = (ptx_report){0};
}

/* The order that the JIT gives them, which link.c has too. */
static int compare_placement(const void *left, const void *right)
{
    const ptx_shared_variable *a = *(ptx_shared_variable *const *)left, *b = *(ptx_shared_variable *const *)right;
    if (a->visible != b->visible)
        return a->visible ? -1 : 1;
    return (a->name.text > b->name.text) - (a->name.text < b->name.text);
}

static bool names_shared_memory(const ptx_builder *builder)
{
    for (size_t i = 0; i < builder->constants.count; i++) {
        if (builder->constants.items[i].kind == CONSTANT_SHARED)
            return true;
    }
    return false;
}

static void lay_out_shared_memory(ptx_builder *builder)
{
    ptx_kernel *kernel = builder->kernel;
    size_t count = kernel->shared_count = builder->shared.count;
    kernel->shared = cushim_ptx_take_from(builder, &kernel->pool, count * sizeof *kernel->shared);
    ptx_shared_variable **sorted = cushim_ptx_take_from(builder, &builder->current.scratch, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &builder->shared.items[i];
    qsort(sorted + TAG_FIRST_VARIABLE, count - TAG_FIRST_VARIABLE, sizeof *sorted, compare_placement);

    uint64_t end = RESERVED_SHARED_BYTES;
    for (size_t i = TAG_FIRST_VARIABLE; i < count && end <= MAX_SHARED_BYTES; i++) {
        uint64_t offset = round_up(end, sorted[i]->alignment);
        kernel->shared[sorted[i] - builder->shared.items] =
            (ptx_extent){sorted[i]->name, (uint32_t)offset, (uint32_t)sorted[i]->size};
        end = offset + sorted[i]->size;
    }
    end = round_up(round_up(end, LEAST_DYNAMIC_ALIGNMENT), kernel->outline->dynamic_alignment);
    if (end > MAX_SHARED_BYTES)
        cushim_ptx_give_up(builder, "the functions that it might call have too much shared memory");
    kernel->shared[TAG_RESERVED].size = RESERVED_SHARED_BYTES;
    /* Halide declares no variable, and counts its dynamic memory from address 0. A GPU allows that. */
    kernel->shared[TAG_UNKNOWN].offset = names_shared_memory(builder) ? RESERVED_SHARED_BYTES : 0;
    kernel->shared[TAG_DYNAMIC].offset = (uint32_t)end;
}

#define KEEP_LIST(builder, list) cushim_ptx_keep(builder, (list).items, (list).count * sizeof *(list).items)

static void finish(ptx_builder *builder, ptx_function *unused)
{
    (void)unused;
    ptx_kernel *kernel = builder->kernel;
    lay_out_shared_memory(builder);
    kernel->functions = KEEP_LIST(builder, builder->functions);
    kernel->function_count = builder->functions.count;
    kernel->constants = KEEP_LIST(builder, builder->constants);
    kernel->constant_count = builder->constants.count;
    kernel->sites = KEEP_LIST(builder, builder->sites);
    kernel->params = KEEP_LIST(builder, builder->params);
    kernel->param_count = builder->params.count;
}

static bool build(ptx_builder *builder)
{
    if (!attempt(builder, begin, NULL))
        return false;
    size_t next = 0;
    for (; next < builder->functions.count; next++) {
        if (!attempt(builder, cushim_ptx_decode_function, builder->functions.items[next]))
            return false;
    }
    if (builder->calls_through_pointers && !attempt(builder, add_pointed_to, NULL))
        return false;
    /* These may never be called, so one that cannot be decoded is no reason not to run. */
    for (; next < builder->functions.count; next++) {
        ptx_function *function = builder->functions.items[next];
        if (!attempt(builder, cushim_ptx_decode_function, function) &&
            (builder->report->verdict == PTX_NO_MEMORY || !attempt(builder, excuse, function)))
            return false;
    }
    return attempt(builder, finish, NULL);
}

ptx_kernel *cushim_ptx_decode_kernel(const ptx_request *request, const char *name, ptx_report *report)
{
    ptx_builder *builder = calloc(1, sizeof *builder);
    ptx_kernel *kernel = calloc(1, sizeof *kernel);
    *report = (ptx_report){0};
    if (!builder || !kernel) {
        report->verdict = PTX_NO_MEMORY;
        snprintf(report->text, sizeof report->text, "kernel %.400s cannot run: there is not enough memory", name);
        free(builder);
        free(kernel);
        return NULL;
    }
    *kernel = (ptx_kernel){.name = name, .outline = &request->module->outline};
    builder->request = request;
    builder->kernel = kernel;
    builder->report = report;
    bool built = build(builder);

    void *arrays[] = {builder->functions.items, builder->constants.items, builder->sites.items, builder->params.items,
                      builder->shared.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    cushim_ptx_map_free(&builder->constant_rows);
    cushim_ptx_map_free(&builder->node_places);
    cushim_ptx_map_free(&builder->outermost);
    cushim_ptx_map_free(&builder->innermost);
    cushim_ptx_map_free(&builder->origins);
    free(builder);
    if (!built)
        cushim_ptx_free_kernel(kernel);
    return built ? kernel : NULL;
}

void cushim_ptx_free_kernel(ptx_kernel *kernel)
{
    cushim_ptx_pool_free(&kernel->pool);
    free(kernel);
}
