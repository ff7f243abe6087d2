/* How a test names a driver call: with or without its endings. The command checks its settings with this too. */
#pragma once

#include "mock/control/settings.h"

/* NULL and "" match every call. @p base is the exact name without its endings. */
bool cushim_mock_name_matches(const char *name, const char *exact, const char *base);
bool cushim_mock_is_call_name(const char *name);

/* If a planned failure names no driver call, this sets the error and gives false. */
bool cushim_mock_check_call_names(struct settings *settings);
