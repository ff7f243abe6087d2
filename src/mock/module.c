#include "module.h"
#include "allocation.h"
#include "graph.h"

static void destroy_module(void *pointer)
{
    struct module *module = pointer;
    cushim_mock_delete_parts(&module->functions);
    cushim_mock_delete_parts(&module->globals);
    cushim_code_facts_free(&module->facts);
    free(module);
}

static CUresult add_contents(struct module *module)
{
    struct context *context = module->object.context;
    for (size_t i = 0; i < module->facts.kernel_count; i++) {
        const cushim_code_kernel *kernel = &module->facts.kernels[i];
        REQUIRE(kernel->shared_bytes <= MAX_SHARED_BYTES, CUDA_ERROR_INVALID_PTX);
        TRY(cushim_mock_add_part(&module->functions, cushim_mock_new_function(module, kernel)));
    }
    for (size_t i = 0; i < module->facts.global_count; i++) {
        const cushim_code_global *global = &module->facts.globals[i];
        struct memory *memory;
        TRY(cushim_mock_allocate(global->managed ? MEMORY_MANAGED : MEMORY_GLOBAL, global->size, context->device,
                                 context, &memory));
        TRY(cushim_mock_add_part(&module->globals, memory));
        /* A slot that was used before holds old bytes, while a block of its own is fresh. */
        if (memory->region->slot_count > 1)
            memset((void *)memory->start, 0, memory->size);
        if (global->initial_size)
            memcpy((void *)memory->start, global->initial, smaller(global->initial_size, memory->size));
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_load_module(struct context *context, const void *image, size_t size, struct jit_options jit,
                                 struct module **module)
{
    ALLOCATED(*module = cushim_mock_new(KIND_MODULE, sizeof **module, context, destroy_module));
    CUresult result = cushim_mock_compile(image, size, jit, &(*module)->facts);
    if (result == CUDA_SUCCESS)
        result = add_contents(*module);
    if (result != CUDA_SUCCESS)
        cushim_mock_delete(*module);
    return result;
}

CUresult cushim_mock_cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options,
                                        void **values)
{
    struct context *context;
    struct module *module;
    size_t size;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle && image);
    image = cushim_mock_unwrap_image(image, &size);
    TRY(cushim_mock_load_module(context, image, size, (struct jit_options){count, options, values}, &module));
    *handle = module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuModuleLoadData(CUmodule *handle, const void *image)
{
    return cushim_mock_cuModuleLoadDataEx(handle, image, 0, NULL, NULL);
}

CUresult cushim_mock_cuModuleLoadFatBinary(CUmodule *handle, const void *image)
{
    return cushim_mock_cuModuleLoadData(handle, image);
}

CUresult cushim_mock_cuModuleLoad(CUmodule *handle, const char *path)
{
    struct context *context;
    struct module *module;
    char *bytes;
    size_t size;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle);
    TRY(cushim_mock_read_file(path, &bytes, &size));
    CUresult result = cushim_mock_load_module(context, bytes, size, (struct jit_options){0}, &module);
    free(bytes);
    if (result == CUDA_SUCCESS)
        *handle = module->object.handle;
    return result;
}

static CUresult find_module(CUmodule handle, struct module **module)
{
    HANDLE(*module = cushim_mock_find(KIND_MODULE, handle));
    return (*module)->object.context->fault;
}

CUresult cushim_mock_cuModuleUnload(CUmodule handle)
{
    struct module *module;
    TRY(find_module(handle, &module));
    TRY(cushim_mock_refuse_unsafe_call());
    REQUIRE(!module->library, CUDA_ERROR_NOT_PERMITTED);
    TRY(cushim_mock_finish_context(module->object.context));
    cushim_mock_delete(cushim_mock_find(KIND_MODULE, handle));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    ARGUMENT(mode);
    *mode = cushim_mock_state.config.driver_version >= 12020 ? CU_MODULE_LAZY_LOADING : CU_MODULE_EAGER_LOADING;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name)
{
    struct module *module;
    ARGUMENT(function && name && name[0]);
    TRY(find_module(handle, &module));
    for (size_t i = 0; i < module->functions.count; i++) {
        if (strcmp(module->facts.kernels[i].name, name) == 0) {
            *function = ((struct object *)module->functions.items[i])->handle;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cushim_mock_cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    struct module *module;
    ARGUMENT((address || size) && name && name[0]);
    TRY(find_module(handle, &module));
    for (size_t i = 0; i < module->globals.count; i++) {
        const struct memory *memory = module->globals.items[i];
        if (strcmp(module->facts.globals[i].name, name) != 0)
            continue;
        if (address)
            *address = memory->start;
        if (size)
            *size = memory->size;
        return CUDA_SUCCESS;
    }
    CUfunction function;
    return cushim_mock_cuModuleGetFunction(&function, handle, name) == CUDA_SUCCESS ? CUDA_ERROR_INVALID_VALUE
                                                                                    : CUDA_ERROR_NOT_FOUND;
}

CUresult cushim_mock_cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    struct module *module;
    ARGUMENT(count);
    TRY(find_module(handle, &module));
    *count = (unsigned)module->functions.count;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule handle)
{
    struct module *module;
    ARGUMENT(functions);
    TRY(find_module(handle, &module));
    for (size_t i = 0; i < smaller(count, module->functions.count); i++)
        functions[i] = ((struct object *)module->functions.items[i])->handle;
    return CUDA_SUCCESS;
}
