/* The calls that create, describe and destroy contexts. */
#pragma once

#include "mock/device/context.h"

/* What the end of a context needs from the queues, which stand above this folder. */
struct context_ending {
    CUresult (*finish_work)(struct context *);
    void (*empty)(struct context *); /* drops the work that is left, and deletes all that the context owns */
};

/* Call this once, before any context exists. */
void cushim_mock_set_context_ending(struct context_ending ending);

/* For a reset. The first ends every context, and the second frees them once nothing refers to them. */
void cushim_mock_end_contexts(void);
void cushim_mock_free_contexts(void);
