/* Waiting for a context's queued work, before freeing something that the driver would free while the work still uses
 * it. */
#pragma once

#include <cushim/status.h>

#include "base/cuda_all.h"

/* For use inside cushim_enter_to_free. */
cushim_status cushim_drain(const char *call);

/* The same, leaving the message alone. It names the call that gave the result. */
CUresult cushim_drain_quietly(const char **entry_point);
