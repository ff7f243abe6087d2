/* Saying why a module did not load, or lacks a kernel. */
#include <stdlib.h>

#include "api/kernel/module.h"
#include "image/fatbin.h"
#include "os/text.h"

enum {
    MOST_SEARCHED = 1000, /* names to search for a mangled one, so that many failed lookups are not quadratic */
    MOST_LISTED = 40
};

/* Finds the target of the PTX that the driver tried to compile. False if it compiled none. */
static bool find_ptx_target(const cushim_code_image *image, unsigned gpu_arch, cushim_code_target *target)
{
    if (image->kind != CUSHIM_CODE_FATBIN)
        return image->kind == CUSHIM_CODE_PTX && cushim_code_read_target(image->data, image->size, target);
    cushim_fatbin_entry entry;
    if (!cushim_fatbin_choose(image->data, image->size, gpu_arch, &entry))
        return false;
    *target = entry.target;
    return entry.kind == CUSHIM_CODE_PTX;
}

static bool blame_version(const char *call, const cushim_device *device, const cushim_code_image *image,
                          CUresult result)
{
    cushim_code_target target;
    unsigned newest = cushim_ptx_newest_version(device->driver_version);
    if (!find_ptx_target(image, cushim_gpu_arch(device->gpu), &target) || newest == 0 || target.ptx_version <= newest)
        return false;
    int major = device->driver_version / 1000, minor = device->driver_version % 1000 / 10;
    cushim_fail(call, (int)result,
                "this PTX is version %u.%u and driver %d.%d reads up to %u.%u: compile it with CUDA %d.%d or older, or "
                "update the driver",
                target.ptx_version / 10, target.ptx_version % 10, major, minor, newest / 10, newest % 10, major, minor);
    return true;
}

static void append_target(const char *before, cushim_code_kind kind, const cushim_code_target *target)
{
    cushim_fail_append("%s%s for sm_%u%.1s", before, kind == CUSHIM_CODE_PTX ? "PTX" : "a cubin", target->arch,
                       &target->suffix);
}

static void append_fatbin_targets(const cushim_code_image *image)
{
    size_t cursor = 0, listed = 0;
    cushim_fatbin_entry entry;
    while (listed < MOST_LISTED && cushim_fatbin_next(image->data, image->size, &cursor, &entry)) {
        if (entry.kind != CUSHIM_CODE_OTHER)
            append_target(listed++ ? ", " : "", entry.kind, &entry.target);
    }
    if (listed == 0)
        cushim_fail_append("neither PTX nor a cubin");
}

static bool blame_architecture(const char *call, const cushim_device *device, const cushim_code_image *image,
                               CUresult result)
{
    unsigned arch = cushim_gpu_arch(device->gpu);
    cushim_fatbin_entry entry;
    cushim_code_target target;
    bool fatbin = image->kind == CUSHIM_CODE_FATBIN;
    bool misfit = fatbin ? !cushim_fatbin_choose(image->data, image->size, arch, &entry)
                         : cushim_code_read_target(image->data, image->size, &target) &&
                               !cushim_code_runs_on(image->kind, &target, arch);
    if (arch == 0 || !misfit)
        return false;
    cushim_fail(call, (int)result, "the module has no code for the architecture of GPU %d, which is sm_%u; it has ",
                device->gpu, arch);
    if (fatbin)
        append_fatbin_targets(image);
    else
        append_target("", image->kind, &target);
    cushim_fail_append(": compile it with -arch=sm_%u", arch);
    return true;
}

static void append_log(char *log)
{
    const char *before = ": the compiler says: ";
    char *rest = NULL;
    for (char *line = strtok_r(log, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        cushim_fail_append("%s%s", before, line);
        before = "; ";
    }
}

cushim_status cushim_module_fail_load(const char *call, const cushim_device *device, const cushim_code_image *image,
                                      const char *entry_point, CUresult result, char *log)
{
    /* If the JIT wrote a log, leave out the driver's log, which wrongly blames missing code for the GPU. */
    cushim_status status =
        *log ? cushim_fail_driver(call, entry_point, (int)result) : cushim_fail_call(call, entry_point, result);
    /* Drivers before 11.1 report PTX that is too new as invalid. */
    bool maybe_too_new = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
                         (result == CUDA_ERROR_INVALID_PTX && device->driver_version < 11010);
    bool maybe_misfit = result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_PTX ||
                        result == CUDA_ERROR_INVALID_SOURCE;
    if ((maybe_too_new && blame_version(call, device, image, result)) ||
        (maybe_misfit && blame_architecture(call, device, image, result)))
        return status;
    append_log(log);
    return status;
}

/* False if the driver cannot list the kernels. The driver owns the names, which last as long as the module. */
static bool ask_for_kernel_names(cushim_module *module)
{
    unsigned count = 0;
    if (CU(cuModuleGetFunctionCount)(&count, module->native) != CUDA_SUCCESS)
        return false;
    if (count == 0)
        return true;
    CUfunction *functions = calloc(count, sizeof *functions);
    bool whole = functions && cushim_names_reserve(&module->kernel_names, count) &&
                 CU(cuModuleEnumerateFunctions)(functions, count, module->native) == CUDA_SUCCESS;
    for (unsigned i = 0; whole && i < count; i++) {
        const char *name = NULL;
        whole = CU(cuFuncGetName)(&name, functions[i]) == CUDA_SUCCESS && name;
        if (whole)
            cushim_names_add(&module->kernel_names, name);
    }
    free(functions);
    if (!whole)
        cushim_names_free(&module->kernel_names);
    return whole;
}

static bool has_mangled_form(const struct cushim_names *names, const char *wanted)
{
    for (size_t i = 0; *wanted && i < names->count && i < MOST_SEARCHED; i++)
        if (strncmp(names->texts[i], "_Z", 2) == 0 && strstr(names->texts[i], wanted))
            return true;
    return false;
}

void cushim_module_blame_linking(void)
{
    cushim_fail_append(
        ": code that was compiled with -rdc must be linked before it is loaded: give it, with all that it "
        "refers to, to cushim_module_link or nvcc -dlink");
}

cushim_status cushim_module_fail_no_kernel(const char *call, cushim_module *module, const char *name)
{
    const struct cushim_names *names = &module->kernel_names;
    bool knows_names = module->has_signatures || names->count > 0 || ask_for_kernel_names(module);
    if (cushim_names_find(names, name) != CUSHIM_NO_SUCH_NAME) {
        cushim_fail(call, CUDA_ERROR_NOT_FOUND,
                    "kernel \"%.1000s\" is in the module, but uses a function or variable that is not", name);
        cushim_module_blame_linking();
        return CUDA_ERROR_NOT_FOUND;
    }
    cushim_fail(call, CUDA_ERROR_NOT_FOUND, "the module has no kernel \"%.1000s\"", name);
    for (size_t i = 0; i < names->count && i < MOST_LISTED; i++)
        cushim_fail_append("%s\"%s\"", i ? ", " : ": it has ", names->texts[i]);
    if (names->count > MOST_LISTED)
        cushim_fail_append(" and %zu more", names->count - MOST_LISTED);
    if (knows_names && names->count == 0)
        cushim_fail_append(": it has no kernels at all: declare the function __global__");
    else if (has_mangled_form(names, name))
        cushim_fail_append(": C++ has mangled the name, so pass the mangled one, or declare the kernel extern \"C\"");
    else
        cushim_fail_append(": check the name");
    return CUDA_ERROR_NOT_FOUND;
}
