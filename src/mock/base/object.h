/* Objects, and the handles by which the user knows them. */
#pragma once

#include "mock/base/check.h"
#include "mock/base/list.h"

enum kind {
    KIND_CONTEXT = 1,
    KIND_STREAM,
    KIND_EVENT,
    KIND_MEMORY,
    KIND_RESERVATION,
    KIND_PHYSICAL,
    KIND_POOL,
    KIND_MODULE,
    KIND_FUNCTION,
    KIND_LIBRARY,
    KIND_KERNEL,
    KIND_LINK,
    KIND_GRAPH,
    KIND_NODE,
    KIND_EXECUTABLE,
    KIND_USER_OBJECT,
    KIND_EXTERNAL,
    KIND_SEMAPHORE,
    KIND_ARRAY,
    KIND_MIPMAP,
    KIND_SURFACE,
    KIND_TEXTURE,
    KIND_COUNT
};

/* The first member of everything that has a handle. A handle is never reused, so a stale one is always caught. */
struct object {
    void *handle;
    struct context *context; /* whose end destroys the object, or NULL */
    void (*destroy)(void *); /* releases the contents and frees the object */
    bool internal;           /* the mock destroys it, not the user, so it is never reported as a leak */

    /* For the leak report. */
    bool is_never_a_leak; /* though it is not internal, and so ends with its context */
    size_t bytes;
    const char *made_by;
    uint64_t call;
};

void *cushim_mock_new(enum kind kind, size_t size, struct context *context, void (*destroy)(void *));
void *cushim_mock_find(enum kind kind, const void *handle);
/* Whether this is, or once was, a handle of the kind. */
bool cushim_mock_is_kind(enum kind kind, const void *handle);
/* The next object of a kind, from a cursor that starts at 0. Objects may be deleted on the way. */
void *cushim_mock_next(enum kind kind, size_t *cursor);
/* Takes the handle away and destroys the object. NULL is allowed. */
void cushim_mock_delete(void *object);
/* Deletes what a context owns, or given NULL what anyone owns. Contexts and internal objects are left. */
void cushim_mock_delete_owned(const struct context *context);

/* Adds an object to its owner's list and makes it internal. If @p part is NULL or cannot be added, the part is deleted
 * and the result is a lack of memory. */
CUresult cushim_mock_add_part(struct list *parts, void *part);
void cushim_mock_delete_parts(struct list *parts);

/* Records, for the leak report, that the call in progress made the object. */
void cushim_mock_stamp(struct object *object);
size_t cushim_mock_count_leaks(void);
/* One line for each leak. The caller frees the text, which is NULL when out of memory. */
char *cushim_mock_describe_leaks(void);
