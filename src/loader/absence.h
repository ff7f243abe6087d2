/* Remembering that a search found no driver, and why. */
#pragma once

#include "loader/report.h"
#include "os/clock.h"

/* A failure to start is believed for this long. Its cause may pass, but asking in a loop must stay cheap. */
#define CUSHIM_FAILURE_HOLDS_NS CUSHIM_SECOND_NS

/* Call this inside the fork guard. Of a shortage it keeps only the words. */
void cushim_absence_remember(const struct cushim_report *report);
void cushim_absence_forget(void);

/* False once that time has passed, or the host is seen to have loaded a driver. */
bool cushim_absence_still_holds(void);

/* The reason, which stays as it is until the second call. */
const char *cushim_absence_begin_reading(void);
void cushim_absence_end_reading(void);
