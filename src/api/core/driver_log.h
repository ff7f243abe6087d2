/* The driver's own account of a failure, which drivers from 12.9 on keep. */
#pragma once

/* Passes over what has been logged so far. */
void cushim_driver_log_skip(void);

/* Adds to the message what the driver logged about this entry point's failure, if anything. */
void cushim_driver_log_append(const char *entry_point);
