/* Telling the user that a command line is wrong. Each prints where help is, and gives EXIT_USAGE. */
#pragma once

#include "os/compiler.h"
#include "os/options.h"

/* @p command is "cushim doctor", say. */
CUSHIM_PRINTF(2) int usage_error(const char *command, const char *format, ...);

/* For a result of cushim_options_next that is no option's key. */
int option_error(const char *command, int refusal, const struct cushim_options *options);

/* Reads the value of --timeout, and gives 0 if it is right. */
int read_timeout(const char *command, const char *value, double *seconds);
