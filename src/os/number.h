/* Reading numbers in the same way whatever locale the host program has set. */
#pragma once

#include <stdbool.h>

/* As strtod in the "C" locale, where the decimal mark is a point. False if there is not enough memory. */
bool cushim_read_double(const char *text, char **end, double *value);
