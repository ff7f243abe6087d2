#include "mock/code/module.h"

#include <stdlib.h>
#include <string.h>

#include "mock/base/state.h"
#include "mock/code/function.h"
#include "mock/device/capture_rules.h"
#include "mock/queue/queue.h"

void cushim_mock_release_module(struct module *module)
{
    if (--module->references)
        return;
    cushim_ptx_close(module->program);
    cushim_code_facts_free(&module->facts);
    free(module);
}

static void destroy_module(void *pointer)
{
    struct module *module = pointer;
    cushim_mock_delete_parts(&module->functions);
    cushim_mock_delete_parts(&module->globals);
    cushim_names_free(&module->function_names);
    cushim_names_free(&module->global_names);
    cushim_mock_release_module(module);
}

ptx_program *cushim_mock_program_of(struct module *module)
{
    if (!module->program)
        module->program = cushim_ptx_open(module->facts.ptx, module->facts.ptx_size);
    return module->program;
}

static const cushim_code_global *global_facts(const struct module *module, size_t index)
{
    size_t defined = module->facts.global_count;
    return index < defined ? &module->facts.globals[index] : &module->facts.externals[index - defined];
}

struct memory *cushim_mock_find_global(const struct module *module, const char *name)
{
    size_t position = cushim_names_find(&module->global_names, name);
    return position != CUSHIM_NO_SUCH_NAME ? module->globals.items[position] : NULL;
}

bool cushim_mock_name_kernels(struct cushim_names *names, const cushim_code_facts *facts)
{
    if (!cushim_names_reserve(names, facts->kernel_count))
        return false;
    for (size_t i = 0; i < facts->kernel_count; i++)
        cushim_names_add(names, facts->kernels[i].name);
    return true;
}

static CUresult initialise(struct module *module, const cushim_code_global *global, const struct memory *memory)
{
    /* A slot in a shared block may hold old bytes. A variable with a block to itself has fresh, zeroed pages. */
    if (memory->region->slot_count > 1)
        memset((void *)memory->start, 0, memory->size);
    if (global->initial_size)
        memcpy((void *)memory->start, global->initial, smaller(global->initial_size, memory->size));
    for (size_t i = 0; i < global->reference_count; i++) {
        const cushim_code_reference *reference = &global->references[i];
        const struct memory *target = cushim_mock_find_global(module, reference->target);
        uint64_t address = target ? target->start + reference->addend : 0;
        if (!target && module->facts.ptx && cushim_mock_state.executes) {
            ALLOCATED(cushim_mock_program_of(module));
            address = cushim_ptx_function_address(module->program, reference->target);
        }
        if (fits(reference->offset, sizeof address, memory->size))
            memcpy((void *)(memory->start + reference->offset), &address, sizeof address);
    }
    return CUDA_SUCCESS;
}

static CUresult add_contents(struct module *module)
{
    struct context *context = module->object.context;
    const cushim_code_facts *facts = &module->facts;
    ALLOCATED(cushim_mock_name_kernels(&module->function_names, facts) &&
              cushim_names_reserve(&module->global_names, facts->global_count + facts->external_count));
    for (size_t i = 0; i < facts->global_count; i++)
        module->constant_bytes += facts->globals[i].constant ? (int)smaller(facts->globals[i].size, 64 * KIB) : 0;
    for (size_t i = 0; i < facts->kernel_count; i++) {
        module->is_incomplete |= facts->kernels[i].uses_undefined;
        REQUIRE(facts->kernels[i].shared_bytes <= MAX_SHARED_BYTES, CUDA_ERROR_INVALID_PTX);
        TRY(cushim_mock_add_part(&module->functions, cushim_mock_new_function(module, &facts->kernels[i])));
    }
    /* With nothing to link to, the JIT gives an external variable a place of its own. */
    for (size_t i = 0; i < facts->global_count + facts->external_count; i++) {
        const cushim_code_global *global = global_facts(module, i);
        struct memory *memory;
        REQUIRE(global->size || i >= facts->global_count, CUDA_ERROR_INVALID_PTX);
        TRY(cushim_mock_allocate(global->managed ? MEMORY_MANAGED : MEMORY_GLOBAL, global->size, context->device,
                                 context, &memory));
        TRY(cushim_mock_add_part(&module->globals, memory));
        memory->variable = global->name;
        memory->is_constant = global->constant;
        cushim_names_add(&module->global_names, global->name);
    }
    for (size_t i = 0; i < module->globals.count; i++)
        TRY(initialise(module, global_facts(module, i), module->globals.items[i]));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_load_module(struct context *context, const void *image, size_t size, struct jit_options jit,
                                 struct module **module)
{
    ALLOCATED(*module = cushim_mock_new(KIND_MODULE, sizeof **module, context, destroy_module));
    (*module)->references = 1;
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
    *function = NULL;
    size_t position = cushim_names_find(&module->function_names, name);
    REQUIRE(position != CUSHIM_NO_SUCH_NAME && !module->facts.kernels[position].uses_undefined, CUDA_ERROR_NOT_FOUND);
    /* An image that cannot be linked gets no place for its variables. */
    REQUIRE(!module->is_incomplete || !module->facts.kernels[position].uses_variables, CUDA_ERROR_INVALID_IMAGE);
    *function = ((struct object *)module->functions.items[position])->handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    struct module *module;
    CUfunction function;
    ARGUMENT((address || size) && name && name[0]);
    TRY(find_module(handle, &module));
    const struct memory *memory = cushim_mock_find_global(module, name);
    ARGUMENT(memory || cushim_mock_cuModuleGetFunction(&function, handle, name) != CUDA_SUCCESS);
    REQUIRE(memory, CUDA_ERROR_NOT_FOUND);
    if (address)
        *address = memory->start;
    if (size)
        *size = memory->size;
    return CUDA_SUCCESS;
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
