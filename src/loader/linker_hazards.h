/* The dynamic linker raises SIGBUS on a truncated library, and hangs on a FIFO. */
#pragma once

#include <stdbool.h>

/* Whether such a file may lie in the way of a dlopen of the driver by its bare name. */
bool cushim_linker_could_crash(void);
