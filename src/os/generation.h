/* A generation is a number that changes in a forked child. It needs no fork handler, which a plugin cannot have, and
 * on most systems no system call. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "os/compiler.h"

/* Points at the generation, or at 0 when that has to be worked out. */
extern CUSHIM_HIDDEN _Atomic(atomic_uint *) cushim_generation_mark;
CUSHIM_COLD unsigned cushim_generation_work_out(void);

/* Never 0, and never what it was in a process that this one was forked from. */
static inline unsigned cushim_generation(void)
{
    atomic_uint *mark = atomic_load_explicit(&cushim_generation_mark, memory_order_acquire);
    unsigned generation = atomic_load_explicit(mark, memory_order_relaxed);
    return generation ? generation : cushim_generation_work_out();
}

/* For the fork guard. Before this call, each cushim_generation costs a system call. It still does afterwards if Linux
 * is older than 4.14 and there is no handler. @p has_handler: whether cushim_generation_end runs in every child. */
void cushim_generation_watch(bool has_handler);
void cushim_generation_end(void);
