/* Helpers are the driver's own threads. Each does one job and ends, so an idle mock has none. */
#pragma once

#include "mock/base/lock.h"

/* How long a caller that must not block still waits for a helper, so that quick work gives the same result each run. */
#define GRACE (50 * MILLISECOND)

/* Runs a function on a new helper, with the lock held. */
bool cushim_mock_spawn(void (*function)(void *), void *data);
/* Joins the helpers that have finished. With @p all, it waits until every one has. */
void cushim_mock_join_helpers(bool all);
/* For a forked child, in which they do not exist. */
void cushim_mock_forget_helpers(void);
