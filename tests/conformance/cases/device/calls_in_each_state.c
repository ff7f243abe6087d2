/* Each group of everyday calls, made in each state of the driver or the context that changes their answers. */
#include "../../everyday_calls.h"

static struct props props;

static void before_initialisation(calls *group)
{
    props.descriptor = -1;
    group(&props);
}

static void ordinarily(calls *group)
{
    make_props(&props);
    group(&props);
}

static void with_no_context(calls *group)
{
    make_props(&props);
    MUST(cuCtxSetCurrent(NULL));
    props.no_context = true;
    group(&props);
    props.no_context = false;
    MUST(cuCtxSetCurrent(props.context));
}

static void in_another_context(calls *group)
{
    static CUcontext other;
    make_props(&props);
    if (other)
        MUST(cuCtxPushCurrent(other));
    else
        other = new_context();
    group(&props);
    MUST(cuCtxPopCurrent(NULL));
}

static void destroy(void *context)
{
    MUST(cuCtxDestroy(context));
}

static void in_a_destroyed_context(calls *group)
{
    make_props(&props);
    on_thread(destroy, new_context());
    group(&props);
    MUST(cuCtxSetCurrent(NULL));
}

static void run_group(void *group)
{
    (*(calls **)group)(&props);
}

static void in_a_forked_child(calls *group)
{
    make_props(&props);
    in_forked_child(run_group, &group);
}

static void after_a_fault(calls *group)
{
    make_props(&props);
    provoke_fault(NULL);
    SEE(cuCtxSynchronize());
    group(&props);
}

EVERY_GROUP(CASE_BARE, before_initialisation)
EVERY_GROUP(CASE, ordinarily)
EVERY_GROUP(CASE, with_no_context)
EVERY_GROUP(CASE, in_another_context)
EVERY_GROUP(CASE, in_a_destroyed_context)
/* If a child uses its parent's streams, the driver crashes or hangs, so the groups that use them are left out. */
GROUPS_WITHOUT_HANDLES(CASE, in_a_forked_child)
EVERY_GROUP(CASE_ALONE, after_a_fault)
