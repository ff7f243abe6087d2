/* What modules and kernels are. */
#pragma once

#include <cushim/module.h>

#include "api/core/device.h"
#include "base/names.h"
#include "image/signatures.h"
#include "os/lock.h"

struct cushim_module {
    CUmodule native;
    cushim_device *device;
    cushim_references references; /* the user's, and one for each buffer of a variable */
    /* Read from the image only where the driver cannot list kernels and parameters itself. */
    bool has_signatures;
    cushim_code_signatures signatures;
    cushim_mutex lock;
    struct cushim_names kernel_names; /* from the signatures, or else from the driver once a name has been missed */
    struct cushim_index kernels;      /* those asked for so far, by name */
};

/* A launch reads it with no lock, so whatever changes is one atomic word. */
struct cushim_kernel {
    char *name;
    struct cushim_link by_name;
    CUfunction native;
    cushim_device *device;
    bool knows_params;
    size_t param_count;
    size_t *param_sizes;
    atomic_uint shared_allowed; /* dynamic shared memory that is known to need nothing more */
    atomic_ullong last_fit;     /* the last cooperative launch that was checked: see launch_limits.c */
};

/* Makes a module of the bytes. @p path, if not NULL, is where they came from, for messages. */
cushim_status cushim_module_from_image(const char *call, cushim_device *device, const void *data, size_t size,
                                       const char *path, cushim_module **module);

void cushim_module_free_kernels(cushim_module *module);

/* The architecture of a GPU as images number it, or 0 if the driver does not say. */
static inline unsigned cushim_gpu_arch(CUdevice gpu)
{
    int major = cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, -1);
    int minor = cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, -1);
    return major < 0 || minor < 0 ? 0 : (unsigned)(major * 10 + minor);
}

/* For an image that the driver refused. @p log is the compiler's. */
cushim_status cushim_module_fail_load(const char *call, const cushim_device *device, const cushim_code_image *image,
                                      const char *entry_point, CUresult result, char *log);

/* For a name that the driver does not find. The module must be locked, and its context current. */
cushim_status cushim_module_fail_no_kernel(const char *call, cushim_module *module, const char *name);

/* After the driver has refused a kernel that the module has. */
void cushim_module_blame_linking(void);
