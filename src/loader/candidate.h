/* Loading a library that may be the driver. Call these inside the fork guard. */
#pragma once

#include "os/library.h"

/* Both set the attempt's reason, and its library only if that is a driver. */

/* For a file that passed cushim_library_check, by its absolute path. Given a bare name and a zeroed attempt, it leaves
 * the search to the linker. */
void cushim_candidate_load(const char *path, struct cushim_attempt *attempt);

/* For a library that is already loaded, whose file may since have been replaced. */
void cushim_candidate_adopt(const char *path, struct cushim_attempt *attempt);

/* Whether cuInit has succeeded in it. */
bool cushim_candidate_is_initialised(void *library);
