/* Making libc fail for cushim alone. redirect_libc.py sends the library's calls to the stand-ins in faults.c. */
#pragma once

#include <stdbool.h>

enum fault_kind {
    FAULT_ONCE,         /* one call fails, as when memory or descriptors are short for a moment */
    FAULT_FROM_THEN,    /* so does every later call */
    FAULT_INTERRUPTION, /* one call that can block gives EINTR; no other call counts */
    FAULT_DEATH         /* the process is killed */
};

/* For the @p nth call, from 1, that cushim makes on this thread. 0 cancels. */
void plan_libc_fault(enum fault_kind kind, unsigned nth);

/* Lets other threads run at each such call of this one's, and so into the middle of cushim's work. */
void yield_in_libc(bool yields);

/* The function that failed first on this thread since the plan or the last question; NULL if none. */
const char *take_libc_fault(void);

/* The heap blocks and file mappings that cushim holds, on all threads. */
long library_blocks(void);
