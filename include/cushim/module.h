/** @file GPU code: PTX, cubins and fatbins. */
#ifndef CUSHIM_MODULE_H
#define CUSHIM_MODULE_H

#include "buffer.h"

CUSHIM_BEGIN_DECLS

struct CUfunc_st;
struct CUmod_st;

/** Code loaded on one device, which it keeps alive. */
typedef struct cushim_module cushim_module;

/** A kernel of a module. It needs no destroy, and must not be used after cushim_module_destroy(). */
typedef struct cushim_kernel cushim_kernel;

/**
 * Load PTX, a cubin or a fatbin. Nothing past @p size is read, and the image may be freed on return.
 *
 * PTX needs no terminating NUL, and may have a byte-order mark, CRLF line ends and any text in its comments. Anything
 * after a NUL is ignored. If cushim does not know the image's format, it lets the driver judge it. If the driver
 * refuses PTX, a cubin or a fatbin, the status is the driver's and the message has the compiler's log.
 *
 * @retval CUSHIM_ERROR_ARGUMENT  the image is empty, cut short, damaged or something else, such as CUDA C source
 */
CUSHIM_API cushim_status cushim_module_load(cushim_device *device, const void *image, size_t size,
                                            cushim_module **module);

/**
 * As cushim_module_load(), from a file or a pipe.
 *
 * @retval CUSHIM_ERROR_SYSTEM    the file cannot be read
 * @retval CUSHIM_ERROR_ARGUMENT  it is a folder or a device, or holds no image
 */
CUSHIM_API cushim_status cushim_module_load_file(cushim_device *device, const char *path, cushim_module **module);

/**
 * Find a kernel. The same name always gives the same pointer.
 *
 * @param name  as the image has it: mangled, unless the kernel is extern "C"
 * @retval CUDA_ERROR_NOT_FOUND  the message lists the kernels that the module has, or says that the image is not linked
 */
CUSHIM_API cushim_status cushim_module_kernel(cushim_module *module, const char *name, cushim_kernel **kernel);

/**
 * Make a buffer of a __device__, __constant__ or __managed__ variable. It keeps the module loaded until it is
 * destroyed.
 *
 * @retval CUDA_ERROR_NOT_FOUND  the module has no such variable
 */
CUSHIM_API cushim_status cushim_module_global(cushim_module *module, const char *name, cushim_buffer **buffer);

/** The CUmodule, for raw calls. */
CUSHIM_API struct CUmod_st *cushim_module_native(const cushim_module *module);

/** The CUfunction, for raw calls. */
CUSHIM_API struct CUfunc_st *cushim_kernel_native(const cushim_kernel *kernel);

/** Destroy a module and its kernels. The code is unloaded once the buffers of its variables are gone too. */
CUSHIM_API cushim_status cushim_module_destroy(cushim_module *module);

CUSHIM_END_DECLS

#endif
