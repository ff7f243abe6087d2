#include "mock/code/function.h"

#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/code/capacity.h"

enum {
    ASSUMED_REGISTERS = 16 /* for a kernel in PTX, whose real count only a compiler could tell */
};

struct function *cushim_mock_new_function(struct module *module, const cushim_code_kernel *facts)
{
    struct function *function =
        cushim_mock_new(KIND_FUNCTION, sizeof *function + facts->param_bytes, module->object.context, free);
    if (!function)
        return NULL;
    function->module = module;
    function->facts = facts;
    function->block = (cushim_dim){1, 1, 1};
    function->arguments = (unsigned char *)(function + 1);
    int *attributes = function->attributes;
    int registers = facts->registers ? (int)smaller(facts->registers, 255) : ASSUMED_REGISTERS;
    attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = cushim_mock_most_threads(facts, registers);
    attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)facts->shared_bytes;
    attributes[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)facts->local_bytes;
    attributes[CU_FUNC_ATTRIBUTE_NUM_REGS] = registers;
    attributes[CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)module->facts.target.arch;
    attributes[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)cushim_mock_arch();
    attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] =
        (facts->shared_bytes > DEFAULT_SHARED_BYTES ? MAX_SHARED_BYTES : DEFAULT_SHARED_BYTES) -
        (int)facts->shared_bytes;
    attributes[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = CU_SHAREDMEM_CARVEOUT_DEFAULT;
    attributes[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = facts->explicit_cluster;
    for (int i = 0; i < 3; i++)
        attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i] = (int)facts->required_cluster[i];
    attributes[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = module->constant_bytes;
    return function;
}

CUresult cushim_mock_function(CUfunction handle, struct function **function)
{
    HANDLE(handle);
    TRY(cushim_mock_ready());
    HANDLE(*function = cushim_mock_find(KIND_FUNCTION, handle));
    return (*function)->object.context->fault;
}

CUresult cushim_mock_cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    struct function *function;
    ARGUMENT(value);
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT((unsigned)attribute < COUNT(function->attributes));
    *value = function->attributes[attribute];
    return CUDA_SUCCESS;
}

static bool can_set(const struct function *function, CUfunction_attribute attribute, int value)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return value >= 0 && value <= MAX_SHARED_BYTES - (int)function->facts->shared_bytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return value >= 0 && !function->facts->required_cluster[0];
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        return true;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    default:
        return false;
    }
}

CUresult cushim_mock_cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT(can_set(function, attribute, value));
    function->attributes[attribute] = value;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT((unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL);
    function->cache_config = config;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT((unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncGetModule(CUmodule *module, CUfunction handle)
{
    struct function *function;
    ARGUMENT(module && handle);
    TRY(cushim_mock_function(handle, &function));
    *module = function->module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncGetName(const char **name, CUfunction handle)
{
    struct function *function;
    ARGUMENT(name && handle);
    TRY(cushim_mock_function(handle, &function));
    *name = function->facts->name;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_describe_param(const cushim_code_kernel *facts, size_t index, size_t *offset, size_t *size)
{
    ARGUMENT(offset && index < facts->param_count);
    *offset = facts->params[index].offset;
    if (size)
        *size = facts->params[index].size;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    struct function *function;
    ARGUMENT(handle);
    TRY(cushim_mock_function(handle, &function));
    return cushim_mock_describe_param(function->facts, index, offset, size);
}

#if CUDA_VERSION >= 12040
CUresult cushim_mock_cuFuncLoad(CUfunction handle)
{
    struct function *function;
    return cushim_mock_function(handle, &function);
}

CUresult cushim_mock_cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle)
{
    ARGUMENT(state);
    TRY(cushim_mock_cuFuncLoad(handle));
    *state = CU_FUNCTION_LOADING_STATE_LOADED;
    return CUDA_SUCCESS;
}
#endif
