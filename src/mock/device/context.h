/* Contexts, and finding the one that a call is to use. */
#pragma once

#include "base/index.h"
#include "mock/base/object.h"
#include "mock/device/device.h"

enum {
    LIMIT_COUNT = CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1
};

struct pinned_block {
    size_t users;
    unsigned flags;
};

/* A context that has been destroyed stays allocated until the reset, since other threads may still have it current. */
struct context {
    struct object object;
    struct device *device;
    bool active;
    unsigned flags, attachments;
    uint64_t id;
    CUresult fault; /* once this is set, nearly every call gives it */
    size_t limits[LIMIT_COUNT];
    CUfunc_cache cache_config;
    struct list peers;         /* the contexts whose memory this one can reach */
    unsigned green_processors; /* 0 unless it is a green context, which uses few of these fields */

    /* Kept by queue/. */
    struct stream *gate; /* all later work waits for this stream's, unless it is NULL; it holds a reference */
    struct stream *legacy_stream;
    struct cushim_index default_streams; /* by thread id, where 0 is the legacy stream */
    struct chain busy_streams;
    struct chain unordered_streams; /* blocking streams with work that the legacy stream does not wait for yet */

    /* Kept by memory/. The first is for cached memory, the second for write-combined. */
    struct pinned_block pinned_blocks[2];

    /* Kept by run/. */
    bool has_kernel_heap; /* a kernel has called malloc, so the heap's size is fixed */
    size_t kernel_heap_used;
};

/* This thread's stack. The top is NULL if the stack is empty, and may be a green or a destroyed context. */
struct context *cushim_mock_top_context(void);
CUresult cushim_mock_push_context(struct context *context);
void cushim_mock_pop_context(void);

/* These four fail unless the context is alive, and all but the first also if it has faulted. For a green context, they
 * give its GPU's primary context. */
CUresult cushim_mock_current_alive(struct context **context);
CUresult cushim_mock_current(struct context **context);
CUresult cushim_mock_context(CUcontext handle, struct context **context);
CUresult cushim_mock_named_or_current(CUcontext handle, struct context **context);

/* For a call that needs no context, but fails if this thread's has been destroyed. */
CUresult cushim_mock_current_if_any(void);
/* NULL unless this thread's context is a green one. */
struct context *cushim_mock_current_green(void);
/* NULL stands for any context that is not green. */
unsigned cushim_mock_processors_of(const struct context *context);
