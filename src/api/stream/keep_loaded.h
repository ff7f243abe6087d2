/* Keeping a callback's code in memory for as long as the driver might run it. */
#pragma once

#include <cushim/status.h>

/* Makes the library that holds @p function outlast any dlclose. The driver gets the function itself, so none of
 * cushim's own code has to stay. */
cushim_status cushim_keep_loaded(const char *call, void (*function)(void *));
