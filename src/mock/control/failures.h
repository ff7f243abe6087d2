/* Failures that a test has planned. */
#pragma once

#include "mock/base/entries.h"

/* The nth call from now that matches the name is to give @p result. If @p nth is 0, every plan is dropped. */
void cushim_mock_plan_failure(const char *name, unsigned nth, int result);
/* Counts a call against each plan. If one is due, this gives true and sets the result. */
bool cushim_mock_is_due_to_fail(const struct entry *entry, CUresult *result);
bool cushim_mock_newest_failure_happened(void);
