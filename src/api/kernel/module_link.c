/* Linking several parts into one module. */
#include <stdio.h>

#include "api/core/scope.h"
#include "api/kernel/module.h"
#include "image/linkable/linkable.h"

/* The driver keeps pointers into this until the link is destroyed. */
struct link {
    CUlinkState native;
    struct cushim_jit_log log;
};

static CUjitInputType input_type(cushim_linkable_kind kind, const cushim_code_image *image)
{
    if (kind != CUSHIM_LINKABLE_IMAGE)
        return kind == CUSHIM_LINKABLE_OBJECT ? CU_JIT_INPUT_OBJECT : CU_JIT_INPUT_LIBRARY;
    return image->kind == CUSHIM_CODE_PTX     ? CU_JIT_INPUT_PTX
           : image->kind == CUSHIM_CODE_CUBIN ? CU_JIT_INPUT_CUBIN
                                              : CU_JIT_INPUT_FATBINARY;
}

static cushim_status add_part(const char *call, const cushim_device *device, struct link *link, const cushim_code *part,
                              const char *name)
{
    if (!part->data)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "%s: its data is NULL", name);
    cushim_linkable_kind kind;
    cushim_code_image image;
    cushim_code_error error = {0};
    if (!cushim_linkable_prepare(part->data, part->size, &kind, &image, &error))
        return cushim_module_fail_image(call, name, &error);
    size_t size = image.size + (image.kind == CUSHIM_CODE_PTX);
    CUresult result =
        CU(cuLinkAddData_v2)(link->native, input_type(kind, &image), (void *)image.data, size, name, 0, NULL, NULL);
    cushim_status status = CUSHIM_OK;
    if (result != CUDA_SUCCESS) {
        status = cushim_module_fail_load(call, device, &image, "cuLinkAddData_v2", result, link->log.text);
        cushim_fail_append(" (linking %s)", name);
    }
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        cushim_fail_append(". The linker takes only code that was compiled with -rdc=true, and is not yet linked");
    free(image.owned);
    return status;
}

static cushim_status link_and_load(const char *call, cushim_device *device, struct link *link, const cushim_code *parts,
                                   size_t count, cushim_module **module)
{
    for (size_t i = 0; i < count; i++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "parts[%zu]", i);
        cushim_status status = add_part(call, device, link, &parts[i], parts[i].name ? parts[i].name : numbered);
        if (status != CUSHIM_OK)
            return status;
    }
    void *linked = NULL;
    size_t size = 0;
    CUresult result = CU(cuLinkComplete)(link->native, &linked, &size);
    if (result != CUDA_SUCCESS)
        return cushim_module_fail_load(call, device, &(cushim_code_image){0}, "cuLinkComplete", result, link->log.text);
    return cushim_module_from_image(call, device, linked, size, NULL, module);
}

cushim_status cushim_module_link(cushim_device *device, const cushim_code *parts, size_t count, cushim_module **module)
{
    if (!module)
        return cushim_fail_null(__func__, "the output");
    *module = NULL;
    if (!device || (!parts && count != 0))
        return cushim_fail_null(__func__, device ? "the list of parts" : "the device");
    if (count == 0)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the count of parts is 0: give at least 1");

    struct link link;
    cushim_jit_log_start(&link.log);
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuLinkCreate_v2, CUSHIM_JIT_LOG_OPTIONS, link.log.options, link.log.values,
                             &link.native);
    if (status == CUSHIM_OK) {
        status = link_and_load(__func__, device, &link, parts, count, module);
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(__func__, cuLinkDestroy, link.native));
    }
    cushim_leave(&scope);
    if (status != CUSHIM_OK && *module) {
        status = cushim_last_failure(status, cushim_module_drop(__func__, *module));
        *module = NULL;
    }
    return status;
}
