/* Running something once for each call to libc that can fail in it. */
#pragma once

#include "api/sweep.h"
#include "faults.h"

struct libc_fault {
    enum fault_kind kind;
    unsigned nth;
};

/* Runs @p scenario with the fault, and gives its status. @p failed is the function that failed, or NULL. */
cushim_status run_with_fault(struct libc_fault fault, sweep_scenario *scenario, void *data, const char **failed);

/*
 * Calls @p trial, which calls run_with_fault, for each fault that the scenario can meet. Each trial has a process of
 * its own, so that what cushim does only once is failed too.
 */
void for_each_libc_fault(void (*trial)(struct libc_fault));

void assert_blames_the_system(cushim_status status);
