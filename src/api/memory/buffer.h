/* What a buffer is, and how another file makes one of its own kind. */
#pragma once

#include <cushim/buffer.h>

#include "api/core/device.h"
#include "api/core/export_place.h"
#include "api/memory/visitors.h"

enum cushim_buffer_origin {
    CUSHIM_BUFFER_DEVICE,
    CUSHIM_BUFFER_MANAGED,
    CUSHIM_BUFFER_PINNED,
    CUSHIM_BUFFER_REGISTERED,
    CUSHIM_BUFFER_SHAREABLE,
    CUSHIM_BUFFER_POOLED,
    CUSHIM_BUFFER_WRAPPED,
    CUSHIM_BUFFER_GLOBAL,
    CUSHIM_BUFFER_IMPORTED,
    CUSHIM_BUFFER_EXTERNAL,
    CUSHIM_BUFFER_IMAGE /* it has no address, and the user never sees it: see api/texture/image.h */
};

/* Each step is given the root buffer, once it and all its slices are destroyed. Any may be NULL. */
struct cushim_buffer_class {
    enum cushim_buffer_origin origin;
    /* Frees the driver's objects. It is skipped if cushim_enter_to_free gives false. */
    cushim_status (*release)(const char *call, cushim_buffer *root);
    /* Frees what the host holds: memory, descriptors, references to other objects. It runs after release, even if that
     * was skipped. */
    cushim_status (*dispose)(const char *call, cushim_buffer *root);
    /* Runs in place of release if the context was reset, for memory that does not belong to a context. */
    cushim_status (*after_reset)(const char *call, cushim_buffer *root);
};

/* A slice has its root's fields, but for the range. Only the last four fields change after it is made. */
struct cushim_buffer {
    cushim_address address;
    size_t size;
    void *host;
    bool managed, read_only;
    cushim_device *device;
    const struct cushim_buffer_class *class;
    void *data; /* the class's own */

    cushim_buffer *root; /* itself, unless it is a slice */
    size_t offset;       /* from the root's address */
    cushim_references references;
    atomic_bool free_must_wait;          /* in a root: part of it was destroyed with no word of the work that uses it */
    struct cushim_export_place exported; /* used only in a root */
    cushim_visitors visitors;            /* used only in a root */
};

/* Makes a root from the first group of fields of @p draft, and retains its device. It takes the memory over even when
 * it fails: the class's steps have then run. */
cushim_status cushim_buffer_adopt(const char *call, cushim_buffer *draft, cushim_buffer **buffer);

/* Runs the class's steps, for a draft that will not become a buffer. */
cushim_status cushim_buffer_give_back(const char *call, cushim_buffer *root);

/* Keeps the memory alive. Gives the root, which is what to drop later. */
cushim_buffer *cushim_buffer_retain_root(const cushim_buffer *buffer);
cushim_status cushim_buffer_drop(const char *call, cushim_buffer *buffer);

/* The two halves of a drop. If the first gives true, the memory has no user left: give its root to the second. The
 * first changes *status only when it fails. */
bool cushim_buffer_let_go(const char *call, cushim_buffer *buffer, cushim_status *status);
cushim_status cushim_buffer_end(const char *call, cushim_buffer *root);

/* Refuses NULL, and a range that leaves the buffer. @p role names the buffer in the message: "the buffer". */
cushim_status cushim_buffer_check_range(const char *call, const char *role, const cushim_buffer *buffer, size_t offset,
                                        size_t size);

/* Call this before a context's work uses the buffer. If that is not the buffer's own context, the free will wait for
 * its work too. */
cushim_status cushim_buffer_note_use(const char *call, const cushim_buffer *buffer, CUcontext context);

/* The same for the context of a stream. The driver accepts work on a stream of any context; a default stream belongs to
 * @p entered. */
cushim_status cushim_buffer_note_stream(const char *call, const cushim_buffer *buffer, const cushim_device *entered,
                                        cushim_stream stream);

cushim_status cushim_buffer_fail_empty(const char *call);

/* Refuses a size that no allocation can have. */
cushim_status cushim_buffer_check_size(const char *call, size_t size);

/* After a failed allocation: adds to the message how much the GPU has free. */
void cushim_buffer_explain_full(const cushim_device *device, size_t size);
