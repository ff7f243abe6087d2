/* Bodies: the host functions that stand in for kernels, found by the kernel's name. */
#pragma once

#include <cushim/mock.h>

#include "base/index.h"

typedef void body_function(const cushim_mock_launch *, void *data);

/* There is one for each name that has been registered or launched. It lasts until the reset. */
struct body {
    struct cushim_link by_name;
    body_function *function; /* or NULL */
    void *data;
    size_t launches;
    bool looked_up;     /* the name has been looked up in the library of bodies, or need not be */
    bool was_explained; /* the user has been told why a kernel of this name cannot run */
    char name[];
};

/* Adds the body if it is new. NULL when out of memory. */
struct body *cushim_mock_body_named(const char *name);
/* False when out of memory. */
bool cushim_mock_set_body(const char *name, body_function *function, void *data);
/* Whether the body has a function, or might get one from the library. */
bool cushim_mock_may_have_function(const struct body *body);
/* Counts a launch. At the first it looks for the function in the library, and drops the lock meanwhile. */
void cushim_mock_begin_body(struct body *body);
/* Given NULL, it counts the launches of all kernels. */
size_t cushim_mock_count_launches(const char *name);
void cushim_mock_reset_bodies(void);

/* The library that the "kernels" setting names. */
void cushim_mock_name_body_library(const char *path);
/* Drops the lock meanwhile. A failure becomes the configuration's error. */
bool cushim_mock_load_body_library(void);
