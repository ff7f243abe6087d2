/* What the rest of the API needs to know about the driver. */
#pragma once

#include <cushim/status.h>

#include "os/compiler.h"
#include "os/generation.h"

/* Loads and initialises the driver. A success is remembered for good, and a failure for a second. A failure sets the
 * message. */
cushim_status cushim_driver_start(const char *call);

/* The generation that initialised the driver; 0 until then. */
extern CUSHIM_HIDDEN atomic_uint cushim_driver_started_at;

static inline bool cushim_driver_forked(void)
{
    unsigned started_at = atomic_load_explicit(&cushim_driver_started_at, memory_order_relaxed);
    return started_at != 0 && started_at != cushim_generation();
}

/* The driver cannot be changed while it is held. Each open device holds it once. */
void cushim_driver_hold(void);
void cushim_driver_release(void);
bool cushim_driver_is_held(void);

/* Call the first after the overrides change, and the second after the driver changes. */
void cushim_driver_forget_answers(void);
void cushim_driver_forget(void);
