/* A misfit is an undamaged driver library that cannot drive this host's GPU, such as a container's compat driver. It
 * cannot be unloaded, and everyone in the process who asks for the driver by name gets it. So the search avoids one
 * that os/driver_files.h can tell by its file, and remembers here those that only cuInit shows. */
#pragma once

#include "os/library.h"

/* Whether cuInit's result shows the library to be one. If so, it is known from then on. */
bool cushim_misfit_note(void *library, int init_result);
bool cushim_misfit_is_known(const void *library);

/* If the attempt's library is known to be one, takes it out of the attempt and gives the reason. */
bool cushim_misfit_refuse_known(struct cushim_attempt *attempt);
