/* Waiting for a context's queued work, before freeing what the driver would pull from under it. */
#pragma once

#include <cushim/status.h>

/* For use inside cushim_enter_to_free. */
cushim_status cushim_drain(const char *call);
