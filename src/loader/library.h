/* Opening one candidate for the driver, and finding symbols in it. Call these inside the fork guard. */
#pragma once

#include <cushim/driver.h>

struct cushim_attempt {
    void *library;    /* NULL: refused */
    bool missing;     /* there is no such file */
    char reason[320]; /* continues a sentence that starts with the path */
};

/* path is absolute. */
void cushim_library_open(const char *path, struct cushim_attempt *attempt);

/* For a library that is already loaded, whose file may since have been replaced. */
void cushim_library_adopt(const char *path, struct cushim_attempt *attempt);

cushim_function cushim_library_symbol(void *library, const char *name, bool may_be_wrapped);
const char *cushim_library_path(void *library);

/* Whether a path names the file that a library, which may be NULL, was loaded from. */
bool cushim_library_is_at(void *library, const char *path);
