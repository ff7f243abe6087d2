/* Keeps fork and the dynamic linker apart: a child forked during a dlopen inherits the linker half updated. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* A fork on another thread waits, for a bounded time, while any thread is between these two. They nest.
 * The thread cannot be cancelled in between, or every later fork would wait for it. */
int cushim_fork_guard_enter(void);
void cushim_fork_guard_leave(int guard);

/* Sleeps for 0.2 ms. Like fork and the driver's calls, which wait this way, it is not a cancellation point. */
void cushim_pause(void);

/* Whether this process is a child whose fork could not wait. It must not load a library. */
bool cushim_fork_split_a_load(void);

/* Grows in the child at each fork after the first cushim_fork_watch, which entering implies. */
extern __attribute__((visibility("hidden"))) atomic_uint cushim_fork_count;
/* False if there was no memory for the handlers. The next call tries again. */
bool cushim_fork_watch(void);
