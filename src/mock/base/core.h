/*
 * What every part of the mock shares: its state, its objects, devices and contexts.
 *
 * One lock guards all of it, and an entry point's implementation runs with the lock held. Only a wait drops it, after
 * which any object that the caller does not hold may be gone.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/chain.h"
#include "base/index.h"
#include "implemented.h"
#include "mock/base/entries.h"
#include "mock/control/settings.h"
#include "os/compiler.h"

#define REQUIRE(condition, otherwise) \
    do {                              \
        if (!(condition))             \
            return (otherwise);       \
    } while (0)
#define ARGUMENT(condition) REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)
#define HANDLE(condition) REQUIRE(condition, CUDA_ERROR_INVALID_HANDLE)
#define DEVICE(ordinal) REQUIRE(cushim_mock_device(ordinal), CUDA_ERROR_INVALID_DEVICE)
#define ALLOCATED(condition) REQUIRE(condition, CUDA_ERROR_OUT_OF_MEMORY)
#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline bool is_zero(const void *bytes, size_t size)
{
    const unsigned char *first = bytes;
    return !first[0] && memcmp(first, first + 1, size - 1) == 0;
}
#define ALL_ZERO(array) is_zero(array, sizeof(array))

/* Whether size bytes from offset lie within limit, whatever overflows. */
static inline bool fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

/* ---- Objects ---- */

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
    struct context *context; /* destroys the object along with itself; or NULL */
    void (*destroy)(void *); /* releases the contents and frees the object */
    bool internal;           /* something else destroys it, so it is no leak of its own */
    size_t bytes;            /* the rest is for the leak report */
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
/* Deletes what a context owns; NULL deletes every object that is not internal. */
void cushim_mock_delete_owned(const struct context *context);
size_t cushim_mock_count_leaks(void);
char *cushim_mock_describe_leaks(void);
/* Credits the object to the call in progress. */
void cushim_mock_stamp(struct object *object);

/* A growable array of pointers. Zero is an empty one. */
struct list {
    void **items;
    size_t count, capacity;
};

bool cushim_mock_list_add(struct list *list, void *item);
bool cushim_mock_list_has(const struct list *list, const void *item);
bool cushim_mock_list_add_all(struct list *list, const struct list *other);
void cushim_mock_list_erase(struct list *list, size_t index);
bool cushim_mock_list_remove(struct list *list, const void *item);
void cushim_mock_list_clear(struct list *list);

/* Makes an object internal to the list's owner. On failure it is deleted; NULL is a lack of memory. */
CUresult cushim_mock_add_part(struct list *parts, void *part);
void cushim_mock_delete_parts(struct list *parts);

/* ---- Devices and contexts ---- */

enum {
    GPU_ARCH = 90,
    PROCESSOR_COUNT = 132,
    SMALLEST_PARTITION = 8,
    GREATEST_PRIORITY = -5,
    LIMIT_COUNT = CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1,
    USUAL_STACK_DEPTH = 64
};

struct device {
    int ordinal;
    int physical; /* its number before CUDA_VISIBLE_DEVICES */
    size_t used;
    CUresult fault; /* after one, the process gets no new context on this GPU */
    struct context *primary;
    unsigned primary_references, primary_flags;
    struct pool *default_pool, *current_pool;
};

/* A place in a stream, which it keeps allocated. It has passed once that many pieces of work are done. */
struct point {
    struct stream *stream;
    uint64_t position;
};

struct pinned_block {
    size_t users;
    unsigned flags;
};

/* It stays allocated until the reset, since other threads may still have it current. */
struct context {
    struct object object;
    struct device *device;
    bool active;
    unsigned flags, attachments;
    uint64_t id;
    CUresult fault; /* once set, nearly every call gives it */
    size_t limits[LIMIT_COUNT];
    CUfunc_cache cache_config;
    /* One is cached, the other write-combined. */
    struct pinned_block pinned_blocks[2];
    struct list peers; /* contexts whose memory this one can reach */
    struct point gate; /* that all its work waits for */
    struct stream *legacy_stream;
    struct cushim_index default_streams; /* by thread: that one, and one for each thread that has asked */
    struct chain busy_streams;
    struct chain unordered_streams; /* blocking ones with work that the legacy stream does not wait for yet */
    unsigned green_processors;      /* 0 unless it is a green context, which uses few of these fields */
};

/* NULL where the ordinal is out of range. */
struct device *cushim_mock_device(int ordinal);
struct device *cushim_mock_physical_device(int physical);
int cushim_mock_device_attribute(const struct device *device, int attribute);
CUresult cushim_mock_discover_devices(void);
/* Whether the driver can be used: initialised, and neither forked nor shut down. */
CUresult cushim_mock_ready(void);
/* For a call that needs no context, but fails if this thread's has been destroyed. */
CUresult cushim_mock_current_if_any(void);
/* This thread's context, if it is alive. For a green one, this and the next two give its primary context. */
CUresult cushim_mock_current_alive(struct context **context);
/* This thread's context, if it is alive and has not faulted. */
CUresult cushim_mock_current(struct context **context);
/* The same for a context that the caller names. */
CUresult cushim_mock_context(CUcontext handle, struct context **context);
void cushim_mock_free_contexts(void);
/* NULL unless this thread's context is a green one. */
struct context *cushim_mock_current_green(void);
/* NULL stands for any context that is not green. */
unsigned cushim_mock_processors_of(const struct context *context);
/* How many clusters of this many blocks fit on these processors, if each has room for @p blocks_each. */
size_t cushim_mock_clusters_at_once(size_t cluster_blocks, size_t blocks_each, size_t processors);

/* ---- State ---- */

enum phase {
    PHASE_LOADED,
    PHASE_RUINED, /* by a cuInit with too few descriptors */
    PHASE_READY,
    PHASE_FORKED,
    PHASE_EXITED
};

struct mock_state {
    enum phase phase;
    cushim_mock_config config; /* with the defaults filled in */
    char config_error[sizeof(((struct settings *)0)->error) + 32];
    struct device devices[CUSHIM_MOCK_MAX_DEVICES];
    int device_count;
    uint64_t calls, last_id;
    bool resetting, lacks_ipc;
};

struct thread_state {
    uint64_t epoch, id;
    const struct entry *entry; /* the call in progress */
    CUresult planned_result;   /* what that call is to give, whatever it does */
    bool in_callback, is_starved;
    bool caused_death;      /* the call in progress has ended a user object */
    struct point unsettled; /* where it has submitted work */
    int cancellation;       /* the thread's own state, while the mock has turned it off */
    CUstreamCaptureMode capture_mode;
    size_t depth;
    struct context *stack[USUAL_STACK_DEPTH];
    struct list deep_stack; /* the rest, on the heap only while it is needed */
    unsigned partings;      /* the rounds of destructors that its thread has been through */
};

extern struct mock_state cushim_mock_state;

void cushim_mock_prepare_callers(void);
/* Gives this thread a state of its own, if there is memory for one. */
void cushim_mock_welcome_caller(void);
struct thread_state *cushim_mock_caller(void);

/* Around each call of the mock. The first one reads CUSHIM_MOCK. The thread cannot be cancelled in between. */
void cushim_mock_lock(void);
void cushim_mock_unlock(void);
/* Around code that may call the mock itself, in the middle of a call. The second takes what the first gave. */
int cushim_mock_step_out(void);
void cushim_mock_step_in(int cancellation);
/* Drops the lock until something changes. */
void cushim_mock_wait(void);
/* The same until a time of cushim_mock_now. False once that has passed. */
bool cushim_mock_wait_until(uint64_t deadline);
void cushim_mock_notify(void);
uint64_t cushim_mock_now(void); /* nanoseconds */
#define MILLISECOND ((uint64_t)1000000)

/* Runs a function on a thread of its own, with the lock held. */
bool cushim_mock_spawn(void (*function)(void *), void *data);
/* Runs the user's function as the driver would: without the lock, and barred from the driver. */
void cushim_mock_call_back(void (*function)(void *), void *data);
void cushim_mock_join_threads(bool all);
void cushim_mock_forget_threads(void);
void cushim_mock_shut_down_at_exit(void);

/* ---- Counting, failing, tracing and logging calls ---- */

void cushim_mock_plan_failure(const char *name, unsigned nth, int result);
bool cushim_mock_open_trace(const char *path);
CUSHIM_PRINTF(1) void cushim_mock_trace(const char *format, ...);
void cushim_mock_reset_calls(void);

const char *cushim_mock_result_name(CUresult result); /* NULL for an unknown one */
/* Adds a line to the driver's error log, and returns the result. */
CUSHIM_PRINTF(2) CUresult cushim_mock_log(CUresult result, const char *format, ...);
void cushim_mock_reset_log(void);
