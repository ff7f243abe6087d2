#include "api/kernel/module.h"

#include <stdlib.h>

#include "api/core/scope.h"
#include "image/fatbin.h"

/* Drivers report parameters from 12.4 on. Only those drivers read zstd, so cushim needs no decoder for it. */
static bool driver_knows_parameters(const cushim_device *device)
{
    return CU_HAS(cuFuncGetParamInfo) && (device->driver_version == 0 || device->driver_version >= 12040);
}

/* If cushim cannot read the image, the driver may still load it. Its kernels' arguments then go unchecked. */
static cushim_status learn_signatures(const char *call, const cushim_code_image *image, cushim_module *module)
{
    cushim_code_error error = {0};
    cushim_fatbin_entry entry;
    cushim_code_image unpacked;
    if (image->kind != CUSHIM_CODE_FATBIN) {
        module->has_signatures = cushim_code_read_signatures(image, &module->signatures, &error);
    } else if (cushim_fatbin_choose(image->data, image->size, cushim_gpu_arch(module->device->gpu), &entry) &&
               cushim_fatbin_unpack(&entry, NULL, &unpacked, &error)) {
        module->has_signatures = cushim_code_read_signatures(&unpacked, &module->signatures, &error);
        free(unpacked.owned);
    }
    if (error.fault == CUSHIM_CODE_NO_MEMORY || !cushim_names_reserve(&module->kernel_names, module->signatures.count))
        return cushim_fail_memory(call);
    for (size_t i = 0; i < module->signatures.count; i++)
        cushim_names_add(&module->kernel_names, module->signatures.kernels[i].name);
    return CUSHIM_OK;
}

static void forget_signatures(cushim_module *module)
{
    cushim_names_free(&module->kernel_names);
    cushim_code_signatures_free(&module->signatures);
}

static cushim_status load_native(const char *call, const cushim_code_image *image, cushim_module *module)
{
    struct cushim_jit_log log;
    cushim_jit_log_start(&log);
    bool with_log = CU_HAS(cuModuleLoadDataEx) || !CU_HAS(cuModuleLoadData);
    CUresult result =
        with_log ? CU(cuModuleLoadDataEx)(&module->native, image->data, CUSHIM_JIT_LOG_OPTIONS, log.options, log.values)
                 : CU(cuModuleLoadData)(&module->native, image->data);
    if (result == CUDA_SUCCESS)
        return CUSHIM_OK;
    return cushim_module_fail_load(call, module->device, image, with_log ? "cuModuleLoadDataEx" : "cuModuleLoadData",
                                   result, log.text);
}

static cushim_status load(const char *call, cushim_device *device, const cushim_code_image *image, cushim_module **made)
{
    cushim_module *module = malloc(sizeof *module);
    if (!module)
        return cushim_fail_memory(call);
    *module = (cushim_module){.device = device, .references = 1};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status == CUSHIM_OK && image->kind != CUSHIM_CODE_OTHER && !driver_knows_parameters(device))
        status = learn_signatures(call, image, module);
    if (status == CUSHIM_OK)
        status = load_native(call, image, module);
    cushim_leave(&scope);
    if (status != CUSHIM_OK) {
        forget_signatures(module);
        free(module);
        return status;
    }
    cushim_device_retain(device);
    *made = module;
    return CUSHIM_OK;
}

cushim_status cushim_module_fail_image(const char *call, const char *path, const cushim_code_error *error)
{
    return cushim_fail(call, error->fault == CUSHIM_CODE_NO_MEMORY ? CUSHIM_ERROR_SYSTEM : CUSHIM_ERROR_ARGUMENT,
                       "%s%s%s", path ? path : "", path ? ": " : "", error->text);
}

cushim_status cushim_module_from_image(const char *call, cushim_device *device, const void *data, size_t size,
                                       const char *path, cushim_module **module)
{
    cushim_code_image image;
    cushim_code_error error = {0};
    /* If cushim does not recognise the input, let the driver try it: it may be a newer kind of image. */
    if (!cushim_code_prepare(data, size, &image, &error) &&
        !(error.unrecognised && cushim_code_prepare_unrecognised(data, size, &image, &error)))
        return cushim_module_fail_image(call, path, &error);
    cushim_status status = load(call, device, &image, module);
    free(image.owned);
    if (image.kind == CUSHIM_CODE_OTHER &&
        (status == CUDA_ERROR_INVALID_IMAGE || status == CUDA_ERROR_INVALID_PTX || status == CUDA_ERROR_INVALID_SOURCE))
        return cushim_module_fail_image(call, path, &error);
    if (status != CUSHIM_OK && path)
        cushim_fail_append(" (loading %s)", path);
    return status;
}

cushim_status cushim_module_load(cushim_device *device, const void *image, size_t size, cushim_module **module)
{
    if (!module)
        return cushim_fail_null(__func__, "the output");
    *module = NULL;
    if (!device || !image)
        return cushim_fail_null(__func__, device ? "the image" : "the device");
    cushim_status status = cushim_check_not_forked(__func__);
    return status == CUSHIM_OK ? cushim_module_from_image(__func__, device, image, size, NULL, module) : status;
}

static void free_linked_kernel(struct cushim_link *link)
{
    cushim_kernel_free(CUSHIM_ITEM(link, cushim_kernel, by_name));
}

cushim_status cushim_module_drop(const char *call, cushim_module *module)
{
    if (!cushim_references_drop(&module->references))
        return cushim_check_not_forked(call);
    struct cushim_scope scope;
    cushim_status status;
    if (cushim_enter_to_free(call, module->device, &scope, &status))
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuModuleUnload, module->native));
    cushim_leave(&scope);
    status = cushim_last_failure(status, cushim_device_drop(call, module->device));
    cushim_index_clear(&module->kernels, free_linked_kernel);
    forget_signatures(module);
    cushim_mutex_destroy(&module->lock);
    free(module);
    return status;
}

struct CUmod_st *cushim_module_native(const cushim_module *module)
{
    return module ? module->native : NULL;
}

cushim_status cushim_module_destroy(cushim_module *module)
{
    return module ? cushim_module_drop(__func__, module) : CUSHIM_OK;
}
