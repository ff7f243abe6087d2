#pragma once

#include <stddef.h>

/* What follows the prefix, or NULL if the text does not start with it. An auditor has no libc to ask. */
static inline const char *after(const char *prefix, const char *text)
{
    while (*prefix && *prefix == *text)
        prefix++, text++;
    return *prefix ? NULL : text;
}
