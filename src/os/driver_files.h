/* How NVIDIA's driver is installed on this system. */
#pragma once

#include "os/library.h"

#define CUSHIM_DRIVER_NAME "libcuda.so.1"
#define CUSHIM_SHORT_DRIVER_NAME "libcuda.so"

/* Folders that hold the driver although the linker may not know them. Packed end to end; an empty one ends them. */
extern const char cushim_driver_folders[];

/* Whether the release in the file's name shows that it cannot drive this host's GPU. If so, sets the reason. */
bool cushim_driver_file_is_unsuitable(const char *path, struct cushim_attempt *attempt);

/* Whether the release in the file's name is the kernel module's own. */
bool cushim_driver_file_matches_kernel(const char *path);

/* Whether the host is a guest, as under WSL, whose GPU only another driver than this one can reach. */
bool cushim_driver_is_for_another_platform(void *driver);

/* The driver opens its compilers by name, and crashes on those of another release. This loads the ones that lie beside
 * the driver, unless it would find those by itself. They stay loaded, so call it only for a driver that suits the GPU.
 */
void cushim_driver_pin_compilers(void *driver);
