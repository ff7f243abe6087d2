/* A misfit is an undamaged driver library that cannot drive this host's GPU, such as a container's compat driver. Once
 * loaded it cannot be unloaded, and everyone in the process who asks for the driver by name gets it. So the search
 * skips a misfit that its file name gives away (os/driver_files.h). This file remembers the misfits that only cuInit
 * reveals. */
#pragma once

#include "os/library.h"

/* Whether cuInit's result shows the library to be a misfit. If so, it is remembered. */
bool cushim_misfit_note(void *library, int init_result);
bool cushim_misfit_is_known(const void *library);

/* If the attempt's library is a known misfit, takes it out of the attempt and sets the reason. */
bool cushim_misfit_refuse_known(struct cushim_attempt *attempt);
