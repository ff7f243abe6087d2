/* Shared libraries. In libcushim, call these inside the fork guard. None leaves an error for the host to find. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An attempt to load one file. */
struct cushim_attempt {
    void *library;    /* NULL: refused */
    bool missing;     /* there is no such file */
    bool dangerous;   /* the linker might crash or hang on it */
    bool shortage;    /* memory or descriptors were short, so a later try may succeed */
    size_t size;      /* of the file */
    char reason[320]; /* continues a sentence that starts with the path */
};

/* Sets the reason to a text and, as far as it fits, a detail, which may be NULL. */
void cushim_attempt_explain(struct cushim_attempt *attempt, const char *reason, const char *detail);

/* Starts an attempt, and says whether the file is safe to load. */
bool cushim_library_check(const char *path, struct cushim_attempt *attempt);

enum cushim_library_mode {
    CUSHIM_LIBRARY_BIND_NOW,
    CUSHIM_LIBRARY_BIND_LATER,    /* if nothing defines one of its imports, calling that ends the process */
    CUSHIM_LIBRARY_ALREADY_LOADED /* no file is opened */
};

/* Sets the library or the reason of an attempt that is checked or zeroed. The linker searches for a bare name. */
bool cushim_library_open(const char *path, enum cushim_library_mode mode, struct cushim_attempt *attempt);
void cushim_library_close(void *library);

const char *cushim_library_path(void *library);

/* Whether a path names the file that a library, which may be NULL, was loaded from. */
bool cushim_library_is_at(void *library, const char *path);

/* Cast it to the function's real type. */
typedef void (*cushim_library_code)(void);

/* Looks in the library and in those that it needs. With a NULL library, it looks in the process's global scope. */
cushim_library_code cushim_library_symbol(void *library, const char *name);

/* The same, but NULL for a symbol that is not code. */
cushim_library_code cushim_library_function(void *library, const char *name);

/* The same as cushim_library_symbol, but only if this very library defines the name. */
cushim_library_code cushim_library_own_symbol(void *library, const char *name);

/* The driver's symbol, or a wrapper of it that a tool has preloaded. */
cushim_library_code cushim_library_wrapped_symbol(void *driver, const char *name);

enum cushim_keeping {
    CUSHIM_KEPT,
    CUSHIM_NOTHING_TO_KEEP, /* the code is in no library: it was made at run time */
    CUSHIM_NOT_KEPT
};

/* Keeps the library that holds this function loaded for good, and gives its path. */
enum cushim_keeping cushim_library_keep_loaded(cushim_library_code function, const char **path);
