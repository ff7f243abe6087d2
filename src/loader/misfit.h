/* A misfit is a sound libcuda.so.1 that cannot drive this host's GPU, such as a container's compat driver. Once loaded
 * it cannot be unloaded, and answers to the name for the whole process, so it is best known beforehand. */
#pragma once

#include "loader/library.h"

#define CUSHIM_WSL_FOLDER "/usr/lib/wsl/lib"

/* Whether the release in the file's name shows it to be one. If so, the attempt has the reason. */
bool cushim_misfit_refuse_unloaded(const char *path, struct cushim_attempt *attempt);

/* Whether the release in the file's name is the kernel module's own. */
bool cushim_misfit_is_ruled_out(const char *path);

/* Whether cuInit's result shows the library to be one. If so, it is known from then on. */
bool cushim_misfit_note(void *library, int init_result);
bool cushim_misfit_is_known(const void *library);

/* If the attempt's library is known to be one, takes it out of the attempt and gives the reason. */
bool cushim_misfit_refuse_known(struct cushim_attempt *attempt);
