/* Remembering that a search found no driver, and why. */
#pragma once

#include "loader/report.h"
#include "os/clock.h"

/* How long a failure to start is remembered. Its cause may pass, but asking in a loop must stay cheap. */
#define CUSHIM_FAILURE_HOLDS_NS CUSHIM_SECOND_NS

/* Call this inside the fork guard. If the search failed for lack of memory or descriptors, only the reason is kept, and
 * the next call searches again. */
void cushim_absence_remember(const struct cushim_report *report);
void cushim_absence_forget(void);

/* False once CUSHIM_FAILURE_HOLDS_NS has passed, or the host is seen to have loaded a driver. */
bool cushim_absence_still_holds(void);

/* Gives the reason, which stays unchanged until cushim_absence_end_reading. */
const char *cushim_absence_begin_reading(void);
void cushim_absence_end_reading(void);
