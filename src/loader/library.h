/* Opening one candidate for the driver, and finding symbols in it. Call these inside the fork guard. */
#pragma once

#include <cushim/driver.h>

struct cushim_attempt {
    void *library;    /* NULL: refused */
    bool missing;     /* there is no such file */
    bool dangerous;   /* the linker might crash or hang on it */
    bool shortage;    /* memory or descriptors were short, so a later try may succeed */
    size_t size;      /* of the file */
    char reason[320]; /* continues a sentence that starts with the path */
};

/* Starts an attempt, and says whether the file is safe to load. */
bool cushim_library_check(const char *path, struct cushim_attempt *attempt);

/* For a file that passed the check, by its absolute path. Given a bare name and a zeroed attempt, it leaves the search
 * to the linker. */
void cushim_library_load(const char *path, struct cushim_attempt *attempt);

/* For a library that is already loaded, whose file may since have been replaced. */
void cushim_library_adopt(const char *path, struct cushim_attempt *attempt);

/* Sets the reason to a text and, as far as it fits, a detail, which may be NULL. */
void cushim_attempt_explain(struct cushim_attempt *attempt, const char *reason, const char *detail);

/* Whether cuInit has succeeded in it. */
bool cushim_library_is_initialised(void *library);

cushim_function cushim_library_symbol(void *library, const char *name, bool may_be_wrapped);
const char *cushim_library_path(void *library);

/* Whether a path names the file that a library, which may be NULL, was loaded from. */
bool cushim_library_is_at(void *library, const char *path);
