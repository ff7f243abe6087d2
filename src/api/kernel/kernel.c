/* Finding a kernel, and learning its parameters and attributes. */
#include <stdlib.h>

#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/kernel/launch.h"
#include "os/text.h"

static cushim_kernel *find_kernel(const cushim_module *module, const char *name, size_t hash)
{
    for (struct cushim_link *link = cushim_index_first(&module->kernels, hash); link; link = cushim_index_next(link)) {
        cushim_kernel *kernel = CUSHIM_ITEM(link, cushim_kernel, by_name);
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    }
    return NULL;
}

static cushim_status add_param(const char *call, cushim_kernel *kernel, size_t size)
{
    enum {
        STEP = 32
    };
    if (kernel->param_count % STEP == 0) {
        size_t *grown = realloc(kernel->param_sizes, (kernel->param_count + STEP) * sizeof *grown);
        if (!grown)
            return cushim_fail_memory(call);
        kernel->param_sizes = grown;
    }
    kernel->param_sizes[kernel->param_count++] = size;
    return CUSHIM_OK;
}

static cushim_status params_from_signatures(const char *call, const cushim_module *module, cushim_kernel *kernel)
{
    size_t position = cushim_names_find(&module->kernel_names, kernel->name);
    if (position == CUSHIM_NO_SUCH_NAME)
        return CUSHIM_OK;
    const cushim_code_signature *found = &module->signatures.kernels[position];
    kernel->knows_params = found->param_count <= CUSHIM_MOST_ARGUMENTS;
    cushim_status status = CUSHIM_OK;
    for (size_t i = 0; kernel->knows_params && status == CUSHIM_OK && i < found->param_count; i++)
        status = add_param(call, kernel, found->param_sizes[i]);
    return status;
}

static cushim_status params_from_driver(const char *call, cushim_kernel *kernel)
{
    while (kernel->param_count <= CUSHIM_MOST_ARGUMENTS) {
        size_t offset = 0, size = 0;
        CUresult result = CU(cuFuncGetParamInfo)(kernel->native, kernel->param_count, &offset, &size);
        /* The only way to learn the number of parameters is to ask for one too many. */
        if (result == CUDA_ERROR_INVALID_VALUE) {
            kernel->knows_params = true;
            cushim_driver_log_skip();
            return CUSHIM_OK;
        }
        if (result != CUDA_SUCCESS)
            return cushim_checked(call, "cuFuncGetParamInfo", cushim_unless_lacking(result));
        cushim_status status = add_param(call, kernel, size);
        if (status != CUSHIM_OK)
            return status;
    }
    return CUSHIM_OK;
}

static cushim_status make_kernel(const char *call, cushim_module *module, const char *name, cushim_kernel **made)
{
    CUfunction native = NULL;
    CUresult result = CU(cuModuleGetFunction)(&native, module->native, name);
    if (result == CUDA_ERROR_NOT_FOUND || (result == CUDA_ERROR_INVALID_VALUE && !*name))
        return cushim_module_fail_no_kernel(call, module, name);
    if (result != CUDA_SUCCESS) {
        cushim_status status = cushim_fail_call(call, "cuModuleGetFunction", result);
        if (result == CUDA_ERROR_INVALID_IMAGE)
            cushim_module_blame_linking();
        return status;
    }

    cushim_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return cushim_fail_memory(call);
    *kernel = (cushim_kernel){.name = strdup(name), .native = native, .device = module->device};
    cushim_status status = !kernel->name            ? cushim_fail_memory(call)
                           : module->has_signatures ? params_from_signatures(call, module, kernel)
                                                    : params_from_driver(call, kernel);
    if (status == CUSHIM_OK)
        *made = kernel;
    else
        cushim_kernel_free(kernel);
    return status;
}

cushim_status cushim_module_kernel(cushim_module *module, const char *name, cushim_kernel **kernel)
{
    if (!kernel)
        return cushim_fail_null(__func__, "the output");
    *kernel = NULL;
    if (!module || !name)
        return cushim_fail_null(__func__, module ? "the name" : "the module");
    /* The scope is relaxed because, with lazy loading, this call may put the kernel's code on the GPU. */
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, module->device, &scope);
    if (status != CUSHIM_OK)
        return status;
    cushim_mutex_lock(&module->lock);
    size_t hash = cushim_hash_bytes(name, strlen(name));
    *kernel = find_kernel(module, name, hash);
    if (!*kernel && (status = make_kernel(__func__, module, name, kernel)) == CUSHIM_OK)
        cushim_index_add(&module->kernels, &(*kernel)->by_name, hash);
    cushim_mutex_unlock(&module->lock);
    cushim_leave(&scope);
    return status;
}

unsigned cushim_kernel_attribute(const cushim_kernel *kernel, CUfunction_attribute attribute)
{
    int value = 0;
    return CU(cuFuncGetAttribute)(&value, attribute, kernel->native) == CUDA_SUCCESS ? (unsigned)value : 0;
}

cushim_dim cushim_kernel_fixed_cluster(const cushim_kernel *kernel)
{
    if (!CU_HAS(cuOccupancyMaxActiveClusters))
        return (cushim_dim){0};
    return cushim_dim_whole((cushim_dim){cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                                         cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                                         cushim_kernel_attribute(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)});
}

/* No attribute shows .blocksareclusters. But only with it does the driver accept a grid of 1 for a larger cluster. */
bool cushim_kernel_counts_clusters(const cushim_kernel *kernel, const cushim_launch_config *config)
{
    if (cushim_dim_volume(cushim_kernel_fixed_cluster(kernel)) <= 1)
        return false;
    cushim_dim block = cushim_dim_whole(config->block);
    CUlaunchConfig one = {
        .gridDimX = 1, .gridDimY = 1, .gridDimZ = 1, .blockDimX = block.x, .blockDimY = block.y, .blockDimZ = block.z};
    if (CU(cuOccupancyMaxActiveClusters)(&(int){0}, kernel->native, &one) == CUDA_SUCCESS)
        return true;
    cushim_driver_log_skip();
    return false;
}

struct CUfunc_st *cushim_kernel_native(const cushim_kernel *kernel)
{
    return kernel ? kernel->native : NULL;
}
