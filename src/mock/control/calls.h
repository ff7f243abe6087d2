/* What happens around every call: counting, planned failures, the trace, and the checks that all calls share. */
#pragma once

#include "mock/base/entries.h"

/* Takes the lock and counts the call. If it gives false, the implementation is not to run and the result is set. */
bool cushim_mock_enter(int entry, CUresult *result);
/* Traces the call and drops the lock. Returns what the caller is to see. */
CUresult cushim_mock_leave(CUresult result);
