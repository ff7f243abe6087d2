/* Throwing away all that the mock holds, and starting again with a configuration. */
#pragma once

#include <cushim/mock.h>

/* Takes the lock for a call from outside the mock. The first call applies CUSHIM_MOCK. */
void cushim_mock_configure_and_lock(void);

/* Both need the lock, and take NULL for the defaults. A fault in the configuration is kept, for cuInit to report. */
void cushim_mock_apply_config(const cushim_mock_config *wanted);
bool cushim_mock_apply_settings(const char *text);
