/* The file that gets a line for each call and each kernel, if the settings name one. */
#pragma once

#include <stdbool.h>

#include "os/compiler.h"

/* On failure it sets errno. */
bool cushim_mock_open_trace(const char *path);
void cushim_mock_close_trace(void);
bool cushim_mock_is_tracing(void);
CUSHIM_PRINTF(1) void cushim_mock_trace(const char *format, ...);
