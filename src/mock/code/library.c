#include "mock/code/library.h"

#include <stdlib.h>
#include <string.h>

#include "mock/memory/heap.h"
#include "mock/queue/queue.h"

struct library {
    struct object object;
    char *image;
    size_t size;
    CUresult verdict; /* loading is lazy, so a bad image fails only when it is used */
    cushim_code_facts facts;
    struct list kernels;
    struct cushim_names kernel_names;
    struct list modules; /* as handles, since a module is destroyed with its context */
};

struct kernel {
    struct object object;
    struct library *library;
    size_t index;
};

static void destroy_library(void *pointer)
{
    struct library *library = pointer;
    cushim_mock_delete_parts(&library->kernels);
    for (size_t i = 0; i < library->modules.count; i++)
        cushim_mock_delete(cushim_mock_find(KIND_MODULE, library->modules.items[i]));
    cushim_mock_list_clear(&library->modules);
    cushim_names_free(&library->kernel_names);
    cushim_code_facts_free(&library->facts);
    free(library->image);
    free(library);
}

static CUresult fill_library(struct library *library, const void *image, size_t size, struct jit_options jit)
{
    library->verdict = cushim_mock_compile(image, size, jit, &library->facts);
    REQUIRE(library->verdict != CUDA_ERROR_INVALID_VALUE && library->verdict != CUDA_ERROR_OUT_OF_MEMORY,
            library->verdict);
    ALLOCATED(library->image = calloc(size + 1, 1));
    memcpy(library->image, image, size);
    library->size = size;
    ALLOCATED(cushim_mock_name_kernels(&library->kernel_names, &library->facts));
    for (size_t i = 0; i < library->facts.kernel_count; i++) {
        struct kernel *kernel = cushim_mock_new(KIND_KERNEL, sizeof *kernel, NULL, free);
        TRY(cushim_mock_add_part(&library->kernels, kernel));
        kernel->library = library;
        kernel->index = i;
    }
    return CUDA_SUCCESS;
}

static CUresult load(CUlibrary *handle, const void *image, size_t size, struct jit_options jit)
{
    struct library *library = cushim_mock_new(KIND_LIBRARY, sizeof *library, NULL, destroy_library);
    ALLOCATED(library);
    CUresult result = fill_library(library, image, size, jit);
    if (result == CUDA_SUCCESS)
        *handle = library->object.handle;
    else
        cushim_mock_delete(library);
    return result;
}

CUresult cushim_mock_cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options,
                                       void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values,
                                       unsigned count)
{
    size_t size;
    ARGUMENT(handle && image && (!count || (options && values)));
    image = cushim_mock_unwrap_image(image, &size);
    return load(handle, image, size, (struct jit_options){jit_count, jit_options, jit_values});
}

CUresult cushim_mock_cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options,
                                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                                           void **values, unsigned count)
{
    char *bytes;
    size_t size;
    ARGUMENT(handle && (!count || (options && values)));
    TRY(cushim_mock_read_file(path, &bytes, &size));
    CUresult result = load(handle, bytes, size, (struct jit_options){jit_count, jit_options, jit_values});
    free(bytes);
    return result;
}

static CUresult find_library(CUlibrary handle, struct library **library)
{
    HANDLE(*library = cushim_mock_find(KIND_LIBRARY, handle));
    return (*library)->verdict;
}

CUresult cushim_mock_cuLibraryUnload(CUlibrary handle)
{
    struct library *library;
    HANDLE(library = cushim_mock_find(KIND_LIBRARY, handle));
    for (size_t i = 0; library && i < library->modules.count; i++) {
        const struct module *module = cushim_mock_find(KIND_MODULE, library->modules.items[i]);
        if (module)
            cushim_mock_finish_context(module->object.context);
        library = cushim_mock_find(KIND_LIBRARY, handle);
    }
    cushim_mock_delete(library);
    return CUDA_SUCCESS;
}

static CUresult module_in(struct context *context, struct library *library, struct module **module)
{
    for (size_t i = 0; i < library->modules.count; i++) {
        *module = cushim_mock_find(KIND_MODULE, library->modules.items[i]);
        if (*module && (*module)->object.context == context)
            return CUDA_SUCCESS;
    }
    TRY(cushim_mock_load_module(context, library->image, library->size, (struct jit_options){0}, module));
    (*module)->library = library->object.handle;
    if (cushim_mock_list_add(&library->modules, (*module)->object.handle))
        return CUDA_SUCCESS;
    cushim_mock_delete(*module);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cushim_mock_function_in(struct context *context, CUfunction handle, struct function **function)
{
    const struct kernel *kernel = cushim_mock_find(KIND_KERNEL, handle);
    if (!kernel)
        return cushim_mock_function(handle, function);
    struct module *module;
    TRY(module_in(context, kernel->library, &module));
    *function = module->functions.items[kernel->index];
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLibraryGetModule(CUmodule *result, CUlibrary handle)
{
    struct library *library;
    struct context *context;
    struct module *module;
    ARGUMENT(result);
    TRY(find_library(handle, &library));
    TRY(cushim_mock_current(&context));
    TRY(module_in(context, library, &module));
    *result = module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    CUmodule module;
    TRY(cushim_mock_cuLibraryGetModule(&module, library));
    return cushim_mock_cuModuleGetGlobal_v2(address, size, module, name);
}

CUresult cushim_mock_cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    CUdeviceptr found;
    TRY(cushim_mock_cuLibraryGetGlobal(&found, NULL, library, name));
    REQUIRE(cushim_mock_host_can_see(found), CUDA_ERROR_NOT_FOUND);
    return cushim_mock_cuLibraryGetGlobal(address, size, library, name);
}

CUresult cushim_mock_cuLibraryGetKernel(CUkernel *kernel, CUlibrary handle, const char *name)
{
    struct library *library;
    ARGUMENT(kernel && name);
    TRY(find_library(handle, &library));
    size_t position = cushim_names_find(&library->kernel_names, name);
    if (position == CUSHIM_NO_SUCH_NAME)
        return CUDA_ERROR_NOT_FOUND;
    *kernel = ((struct object *)library->kernels.items[position])->handle;
    return CUDA_SUCCESS;
}

static CUresult find_kernel(CUkernel handle, struct kernel **kernel)
{
    HANDLE(*kernel = cushim_mock_find(KIND_KERNEL, handle));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuKernelGetFunction(CUfunction *result, CUkernel handle)
{
    struct kernel *kernel;
    struct context *context;
    struct function *function;
    ARGUMENT(result);
    TRY(find_kernel(handle, &kernel));
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_function_in(context, (CUfunction)handle, &function));
    *result = function->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device)
{
    CUfunction function;
    DEVICE(device);
    TRY(cushim_mock_cuKernelGetFunction(&function, kernel));
    return cushim_mock_cuFuncGetAttribute(value, attribute, function);
}

CUresult cushim_mock_cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device)
{
    CUfunction function;
    DEVICE(device);
    TRY(cushim_mock_cuKernelGetFunction(&function, kernel));
    return cushim_mock_cuFuncSetAttribute(function, attribute, value);
}

CUresult cushim_mock_cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device)
{
    CUfunction function;
    DEVICE(device);
    TRY(cushim_mock_cuKernelGetFunction(&function, kernel));
    return cushim_mock_cuFuncSetCacheConfig(function, config);
}

#if CUDA_VERSION >= 12040
CUresult cushim_mock_cuLibraryGetKernelCount(unsigned *count, CUlibrary handle)
{
    struct library *library;
    ARGUMENT(count);
    TRY(find_library(handle, &library));
    *count = (unsigned)library->kernels.count;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary handle)
{
    struct library *library;
    ARGUMENT(kernels);
    TRY(find_library(handle, &library));
    for (size_t i = 0; i < smaller(count, library->kernels.count); i++)
        kernels[i] = ((struct object *)library->kernels.items[i])->handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuKernelGetName(const char **name, CUkernel handle)
{
    struct kernel *kernel;
    ARGUMENT(name);
    TRY(find_kernel(handle, &kernel));
    *name = kernel->library->facts.kernels[kernel->index].name;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    struct kernel *kernel;
    TRY(find_kernel(handle, &kernel));
    return cushim_mock_describe_param(&kernel->library->facts.kernels[kernel->index], index, offset, size);
}
#endif

#if CUDA_VERSION >= 12050
CUresult cushim_mock_cuKernelGetLibrary(CUlibrary *library, CUkernel handle)
{
    struct kernel *kernel;
    ARGUMENT(library);
    TRY(find_kernel(handle, &kernel));
    *library = kernel->library->object.handle;
    return CUDA_SUCCESS;
}
#endif
