/* Setting this thread's message. `call` is the public function that the user called. */
#pragma once

#include <cushim/status.h>

#include "os/compiler.h"

/* Sets the message to "call: ...", and returns status. No argument may point into the message. */
CUSHIM_PRINTF(3)
CUSHIM_COLD cushim_status cushim_fail(const char *call, cushim_status status, const char *format, ...);

/* Adds to the message. What does not fit is cut. */
CUSHIM_PRINTF(1) void cushim_fail_append(const char *format, ...);

/* For a driver call that failed: names it and its code, adds a hint, and returns the status that the code stands for
 * (itself, or CUSHIM_ERROR_DRIVER_TOO_OLD). */
CUSHIM_COLD cushim_status cushim_fail_driver(const char *call, const char *entry_point, int result);

/* The same with the caller's own hint, which may be NULL. */
CUSHIM_COLD cushim_status cushim_fail_with_hint(const char *call, const char *entry_point, int result,
                                                const char *hint);

/* Sets the message for a forked child, and returns CUSHIM_ERROR_FORKED. */
CUSHIM_COLD cushim_status cushim_fail_forked(const char *call);
