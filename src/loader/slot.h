/* One slot of the function table. Slots are separate objects so that a program links only those that it calls. */
#pragma once

#include <stdatomic.h>

#include <cushim/driver.h>

#include "base/cuda_all.h"
#include "os/compiler.h"

/* CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, which the oldest headers lack. */
#define CUSHIM_RESULT_NEWER_DRIVER ((CUresult)36)

enum cushim_slot_state {
    CUSHIM_SLOT_UNBOUND,
    CUSHIM_SLOT_BOUND,
    CUSHIM_SLOT_MISSING
};

struct cushim_slot {
    _Atomic(cushim_function) function; /* first_call until bound, so a call never needs a test */
    cushim_function first_call;
    const char *name;
    struct cushim_slot *next_used;
    atomic_int state;
    atomic_bool listed;
};

/* Resolves the slot, loading the driver if need be. NULL where there is no driver, or it lacks the symbol. */
cushim_function cushim_slot_bind(struct cushim_slot *slot);

#define CUSHIM_SLOT_FUNCTION(name) \
    ((CUSHIM_TYPEOF(name) *)atomic_load_explicit(&cushim_slot_##name.function, memory_order_acquire))

/* NOLINTBEGIN(bugprone-macro-parentheses): parameters and arguments bring their own */
#define CUSHIM_DEFINE_SLOT(entry, parameters, arguments, refusal)                                            \
    extern CUSHIM_HIDDEN struct cushim_slot cushim_slot_##entry;                                             \
    static CUresult first_call_##entry parameters                                                            \
    {                                                                                                        \
        CUSHIM_TYPEOF(entry) *cushim_bound = (CUSHIM_TYPEOF(entry) *)cushim_slot_bind(&cushim_slot_##entry); \
        return cushim_bound ? cushim_bound arguments : refusal;                                              \
    }                                                                                                        \
    struct cushim_slot cushim_slot_##entry = {.function = (cushim_function)first_call_##entry,               \
                                              .first_call = (cushim_function)first_call_##entry,             \
                                              .name = #entry};
/* NOLINTEND(bugprone-macro-parentheses) */
