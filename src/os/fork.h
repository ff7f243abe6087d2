/* Keeps fork and the dynamic linker apart: a child forked during a load inherits the linker half updated. */
#pragma once

#include <stdbool.h>

/* While any thread is between these two calls, a fork on another thread waits, for a bounded time. If cushim is in a
 * library that can be unloaded, the fork does not wait. The calls nest, and the thread cannot be cancelled between. */
int cushim_fork_guard_enter(void);
void cushim_fork_guard_leave(int guard);

/* Whether this process was forked during a load. If so, it must not load a library. */
bool cushim_fork_split_a_load(void);

/* Registers the guard's handlers where that is safe, and makes cushim_generation cheap. Entering the guard does this.
 */
void cushim_fork_watch(void);

/* For the mock alone, which is never unloaded. */
bool cushim_fork_add_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
