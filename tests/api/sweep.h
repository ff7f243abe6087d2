/* Running a scenario once for each point at which it can fail. */
#pragma once

#include "api/fixture.h"

/*
 * Opens what it needs, stops at the first failure, destroys all that it made, and gives that failure. It asserts that
 * each result which it did get is right. On the mock the rig is closed meanwhile.
 */
typedef cushim_status sweep_scenario(void *data);

/* For a scenario with a local `status`: a step that is taken while all is well, and one that is always taken. */
#define STEP(call) (status = status != CUSHIM_OK ? status : (call))
#define CLEAN_UP(call) (status = sweep_first_failure(status, call))

static inline cushim_status sweep_first_failure(cushim_status earlier, cushim_status later)
{
    return earlier != CUSHIM_OK ? earlier : later;
}

/* Something that can be made to fail. */
struct fault_source {
    const char *name;
    void (*plan)(unsigned nth); /* from 1 */
    bool (*finish)(void);       /* cancels the plan, and says whether the fault happened */
};

/* Fails the first point, then the second, until a run meets no fault. None may leak or leave the thread changed. */
void sweep_with(const struct fault_source *source, sweep_scenario *scenario, void *data);

/* With every source of faults. On a real GPU it runs the scenario once, which must succeed. */
void sweep(sweep_scenario *scenario, void *data);
