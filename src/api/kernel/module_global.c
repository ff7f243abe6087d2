/* A module's variables, as buffers. Each keeps its module loaded. */
#include "api/core/scope.h"
#include "api/kernel/module.h"
#include "api/memory/buffer.h"

static cushim_status dispose_of_global(const char *call, cushim_buffer *root)
{
    return cushim_module_drop(call, root->data);
}

static cushim_status ask_whether_managed(const char *call, cushim_buffer *draft)
{
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    unsigned managed = 0;
    void *answer = &managed;
    cushim_status status = CUSHIM_CALL_OPTIONAL(call, cuPointerGetAttributes, 1, &question, &answer, draft->address);
    draft->managed = managed != 0;
    draft->host = managed ? (void *)(uintptr_t)draft->address : NULL;
    return status;
}

cushim_status cushim_module_global(cushim_module *module, const char *name, cushim_buffer **buffer)
{
    static const struct cushim_buffer_class global = {CUSHIM_BUFFER_GLOBAL, .dispose = dispose_of_global};
    if (!buffer)
        return cushim_fail_null(__func__, "the output");
    *buffer = NULL;
    if (!module || !name)
        return cushim_fail_null(__func__, module ? "the name" : "the module");

    cushim_buffer draft = {.device = module->device, .class = &global, .data = module};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, module->device, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuModuleGetGlobal_v2, &draft.address, &draft.size, module->native, name);
    if (status == CUDA_ERROR_NOT_FOUND || (status == CUDA_ERROR_INVALID_VALUE && !*name))
        status =
            cushim_fail(__func__, CUDA_ERROR_NOT_FOUND,
                        "the module has no variable \"%s\": give its name as the image has it, mangled if it is in a "
                        "namespace, and check that the compiler did not drop it as unused",
                        name);
    if (status == CUSHIM_OK)
        status = ask_whether_managed(__func__, &draft);
    cushim_leave(&scope);
    if (status != CUSHIM_OK)
        return status;
    cushim_references_add(&module->references);
    return cushim_buffer_adopt(__func__, &draft, buffer);
}
