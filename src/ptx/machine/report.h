/* Writing the report that ends a launch. */
#pragma once

#include "ptx/machine/state.h"

/** Each of these adds to the report. */
void cushim_ptx_say(ptx_machine *machine, const char *format, ...) CUSHIM_PRINTF(2);
void cushim_ptx_say_thread(ptx_machine *machine, uint32_t block_serial, unsigned thread);
/** A line for the site, and one for each call that led to @p frame, which may be NULL. */
void cushim_ptx_say_site(ptx_machine *machine, uint32_t site, const ptx_frame *frame);

/**
 * The report of an unwritten read is held while the launch goes on, since the write may be about to come, and then the
 * true fault is a race. Only a race replaces it: whatever else goes wrong may be due to the value that was read.
 */
static inline bool has_held_report(const ptx_machine *machine)
{
    return machine->report->verdict == PTX_UNWRITTEN;
}

_Noreturn void cushim_ptx_stop(ptx_machine *machine, ptx_verdict verdict);

/** Zeroed memory that lasts as long as the launch. If there is none, the launch ends. */
void *cushim_ptx_allocate(ptx_machine *machine, size_t size);
_Noreturn void cushim_ptx_stop_for_memory(ptx_machine *machine);

/** Writes "file:line" or "line 7 of the PTX". */
void cushim_ptx_name_site(const ptx_outline *outline, const ptx_site *site, char *text, size_t size);

/** For a site in a library, gives the innermost call that the user wrote, if any, and moves @p frame out to it. */
static inline uint32_t users_site(const ptx_machine *machine, uint32_t site, const ptx_frame **frame)
{
    const ptx_site *sites = machine->kernel->sites;
    if (sites[site].origin != SITE_LIBRARYS)
        return site;
    for (const ptx_frame *inner = *frame; inner && inner->call; inner = inner->caller) {
        if (sites[inner->call->site].origin != SITE_LIBRARYS) {
            *frame = inner->caller;
            return inner->call->site;
        }
    }
    return site;
}
