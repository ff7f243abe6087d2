/* The private structs behind modules and kernels. */
#pragma once

#include <stdlib.h>

#include <cushim/module.h>

#include "api/core/device.h"
#include "base/names.h"
#include "image/signatures.h"
#include "os/lock.h"

struct cushim_module {
    CUmodule native;
    cushim_device *device;
    cushim_references references; /* one for the user, and one for each buffer from cushim_module_global */
    /* The signatures are read from the image only if the driver cannot list kernels and parameters itself. */
    bool has_signatures;
    cushim_code_signatures signatures;
    cushim_mutex lock;
    struct cushim_names kernel_names; /* from the signatures, or else from the driver after a failed lookup */
    struct cushim_index kernels;      /* the kernels that have been looked up, by name */
};

/* A launch reads this struct with no lock, so each field that can change is one atomic word. */
struct cushim_kernel {
    char *name;
    struct cushim_link by_name;
    CUfunction native;
    cushim_device *device;
    bool knows_params;
    size_t param_count;
    size_t *param_sizes;
    atomic_uint shared_allowed; /* a launch with up to this much dynamic shared memory needs no opt-in */
    atomic_ullong last_fit;     /* the result of the last cooperative check: see fit_key in launch_limits.c */
    atomic_int required_row;    /* see launch_cover.c */
};

enum {
    CUSHIM_JIT_LOG_OPTIONS = 2
};

/* The options that ask the driver's compiler or linker for its errors, and the room for those. */
struct cushim_jit_log {
    CUjit_option options[CUSHIM_JIT_LOG_OPTIONS];
    void *values[CUSHIM_JIT_LOG_OPTIONS];
    char text[3072 + 256];
};

static inline void cushim_jit_log_start(struct cushim_jit_log *log)
{
    /* The driver overruns the size that it is given for the info log, so leave spare room in the error log too. */
    *log = (struct cushim_jit_log){{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
                                   .values = {log->text, (void *)(sizeof log->text - 256)}};
}

/* Makes a module of the bytes. @p path, if not NULL, is where they came from, for messages. */
cushim_status cushim_module_from_image(const char *call, cushim_device *device, const void *data, size_t size,
                                       const char *path, cushim_module **module);

/* Drops a reference, and unloads the module with the last one. */
cushim_status cushim_module_drop(const char *call, cushim_module *module);

static inline void cushim_kernel_free(cushim_kernel *kernel)
{
    free(kernel->name);
    free(kernel->param_sizes);
    free(kernel);
}

/* The architecture of a GPU as images number it, or 0 if the driver does not say. */
static inline unsigned cushim_gpu_arch(CUdevice gpu)
{
    int major = cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, -1);
    int minor = cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, -1);
    return major < 0 || minor < 0 ? 0 : (unsigned)(major * 10 + minor);
}

/* Reports why cushim refused an image. @p path may be NULL. */
cushim_status cushim_module_fail_image(const char *call, const char *path, const cushim_code_error *error);

/* Reports why the driver refused an image. @p log is the JIT's error log. */
cushim_status cushim_module_fail_load(const char *call, const cushim_device *device, const cushim_code_image *image,
                                      const char *entry_point, CUresult result, char *log);

/* Reports that the driver has no kernel of this name. The module must be locked, and its context current. */
cushim_status cushim_module_fail_no_kernel(const char *call, cushim_module *module, const char *name);

/* Adds advice on linking to the message. Call this if the driver refuses a kernel that the module does have. */
void cushim_module_blame_linking(void);
