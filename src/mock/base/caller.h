/* What the mock keeps for each thread that calls it. */
#pragma once

#include "mock/base/entries.h"
#include "mock/base/list.h"

enum {
    USUAL_STACK_DEPTH = 64
};

struct thread_state {
    uint64_t id;
    uint64_t epoch;    /* how many resets there had been at its last call */
    bool is_starved;   /* there was no memory for a state of the thread's own, so its driver calls fail */
    int cancellation;  /* the thread's own state, while the mock has turned it off */
    unsigned partings; /* how many rounds of destructors the thread has been through as it ends */
    CUstreamCaptureMode capture_mode;

    /* Of the call in progress. */
    const struct entry *entry;
    CUresult planned_result;  /* unless this is success, the call gives it, whatever it does */
    bool in_callback;         /* the thread is in the user's code, which may not call the driver */
    bool caused_death;        /* the call has released the last reference to a user object */
    struct stream *unsettled; /* to which the call has submitted work, or NULL; it holds a reference */

    /* The stack of contexts. What does not fit in the array goes on the heap. */
    size_t depth;
    struct context *stack[USUAL_STACK_DEPTH];
    struct list deep_stack;
};

/* Call this once, before any of the others. */
void cushim_mock_prepare_callers(void);
/* Gives this thread a state of its own, if there is memory for one. */
void cushim_mock_welcome_caller(void);
struct thread_state *cushim_mock_caller(void);

void cushim_mock_reset_callers(void);
/* At a thread's first call after a reset, this gives it a new id, no context and the default capture mode. */
void cushim_mock_refresh_caller(void);

/* Whether this thread may use the driver: it is initialised, neither forked nor shut down, and not in a callback. */
CUresult cushim_mock_ready(void);
