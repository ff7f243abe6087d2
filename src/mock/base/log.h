/* The driver's error log, which keeps the last hundred lines. */
#pragma once

#include "mock/base/check.h"
#include "os/compiler.h"

/* Adds a line, and returns @p result. */
CUSHIM_PRINTF(2) CUresult cushim_mock_log(CUresult result, const char *format, ...);
void cushim_mock_reset_log(void);
