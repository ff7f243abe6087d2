/* Catching a function's crash on a bad address. For the mock. The host's own handlers are back in place whenever no
 * trap is set. The caller holds one lock around all of these calls but cushim_trap_run. */
#pragma once

#include <stdbool.h>

struct cushim_trap;

/* Sets a trap for this thread. If too many are set it gives NULL, which the next two accept and which traps nothing. */
struct cushim_trap *cushim_trap_set(void);

/* False, with the address, if the function touched memory that it may not. */
bool cushim_trap_run(struct cushim_trap *trap, void (*function)(void *), void *data, void **address);

void cushim_trap_clear(struct cushim_trap *trap);

/* For traps that their threads will never clear: after a fork, or after a function has jumped out of its run. */
void cushim_trap_clear_all(void);

/* Call these around a change of mappings. A function that faults in between waits for the end and tries again. */
void cushim_trap_begin_remap(void);
void cushim_trap_end_remap(void);
