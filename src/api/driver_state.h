/* What the rest of the API needs to know about the driver. */
#pragma once

#include <cushim/status.h>

#include "loader/fork_guard.h"

/* Loads and initialises the driver, and remembers the answer. A failure sets the message each time. */
cushim_status cushim_driver_start(const char *call);

/* One more than cushim_fork_count was when the driver was initialised; 0 until then. */
extern __attribute__((visibility("hidden"))) atomic_uint cushim_driver_started_at;

/* Makes no system call, so every call can afford it. */
static inline bool cushim_driver_forked(void)
{
    unsigned started_at = atomic_load_explicit(&cushim_driver_started_at, memory_order_relaxed);
    return started_at != 0 && started_at != atomic_load_explicit(&cushim_fork_count, memory_order_relaxed) + 1;
}

/* The driver cannot be changed while it is held. Each open device holds it once. */
void cushim_driver_hold(void);
void cushim_driver_release(void);
bool cushim_driver_is_held(void);

/* After the overrides change, and after the driver itself does. */
void cushim_driver_forget_answers(void);
void cushim_driver_forget(void);
