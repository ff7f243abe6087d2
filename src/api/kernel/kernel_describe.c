/* A kernel's facts. */
#include "api/core/scope.h"
#include "api/kernel/launch.h"

static cushim_status ask(const char *call, const cushim_kernel *kernel, cushim_kernel_info *info)
{
    const struct {
        CUfunction_attribute attribute;
        unsigned *answer;
    } questions[] = {
        {CU_FUNC_ATTRIBUTE_NUM_REGS, &info->registers},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &info->local_bytes},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &info->shared_bytes},
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_threads},
    };
    int value = 0;
    cushim_status status = cushim_gpu_most_shared(call, kernel->device->gpu, &value);
    unsigned most_shared = (unsigned)value;
    for (size_t i = 0; status == CUSHIM_OK && i < sizeof questions / sizeof *questions; i++) {
        status = CUSHIM_CALL(call, cuFuncGetAttribute, &value, questions[i].attribute, kernel->native);
        *questions[i].answer = (unsigned)value;
    }
    info->max_shared_bytes = most_shared - info->shared_bytes;
    cushim_dim cluster = status == CUSHIM_OK ? cushim_kernel_fixed_cluster(kernel) : (cushim_dim){0};
    info->cluster = cluster.x ? cluster : (cushim_dim){0};
    return status;
}

cushim_status cushim_kernel_describe(cushim_kernel *kernel, cushim_kernel_info *info)
{
    static const size_t no_params[1];
    if (!info)
        return cushim_fail_null(__func__, "the output");
    *info = (cushim_kernel_info){0};
    if (!kernel)
        return cushim_fail_null(__func__, "the kernel");
    cushim_kernel_info found = {0};
    if (kernel->knows_params) {
        found.param_count = kernel->param_count;
        found.param_sizes = kernel->param_count ? kernel->param_sizes : no_params;
    }
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, kernel->device, &scope);
    if (status == CUSHIM_OK)
        status = ask(__func__, kernel, &found);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        *info = found;
    return status;
}
