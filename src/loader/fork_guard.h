/* Keeps fork and the dynamic linker apart: a child forked during a dlopen inherits the linker half updated. */
#pragma once

#include <stdbool.h>

/* While any thread is between these two, a fork on another thread waits, for a bounded time. In a library that can be
 * unloaded it does not wait. They nest, and the thread cannot be cancelled in between. */
int cushim_fork_guard_enter(void);
void cushim_fork_guard_leave(int guard);

/* Sleeps for 0.2 ms. Like fork and the driver's calls, which wait this way, it is not a cancellation point. */
void cushim_pause(void);

/* Whether this process is a child whose fork did not wait. It must not load a library. */
bool cushim_fork_split_a_load(void);

/* Registers the fork handlers where that is safe, and makes cushim_generation cheap. Entering the guard does this. */
void cushim_fork_watch(void);
