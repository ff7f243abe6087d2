/* The primary context: its reference count, its flags and its reset. */
#include "scene_context.h"

CASE_INITIALISED(retaining_does_not_make_it_current)
{
    see_state();
    CUcontext context = NULL;
    SEE(cuDevicePrimaryCtxRetain(&context, 0));
    see_state();
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
    SAME(CUcontext, cuDevicePrimaryCtxRetain(&out, 0), context);
}

CASE(retaining_again)
{
    SAME(CUcontext, cuDevicePrimaryCtxRetain(&out, 0), current_context());
    SEE(cuDevicePrimaryCtxRelease(0));
    GET(int, cuDevicePrimaryCtxGetState(0, OUT(unsigned), &out));
}

CASE_INITIALISED(releasing_or_resetting_before_retaining)
{
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuDevicePrimaryCtxReset(0));
    see_state();
}

CASE(missing_device)
{
    SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), 1));
    SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), -1));
    SEE(cuDevicePrimaryCtxRelease(1));
    SEE(cuDevicePrimaryCtxReset(1));
    SEE(cuDevicePrimaryCtxSetFlags(1, 0));
    SEE(cuDevicePrimaryCtxGetState(1, OUT(unsigned), OUT(int)));
}

CASE(primary_of_a_missing_device)
{
    SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), -1));
    SEE(cuDevicePrimaryCtxRelease(4));
    SEE(cuDevicePrimaryCtxSetFlags(4, 0));
    SEE(cuDevicePrimaryCtxReset(4));
}

CASE(null_outputs)
{
    SEE(cuDevicePrimaryCtxRetain(NULL, 0));
    SEE(cuDevicePrimaryCtxGetState(0, NULL, OUT(int)));
    SEE(cuDevicePrimaryCtxGetState(0, OUT(unsigned), NULL));
}

CASE_ALONE(releases_are_counted)
{
    open_primary();
    SEE(cuDevicePrimaryCtxRelease(0));
    see_state();
    see_use();
    SEE(cuDevicePrimaryCtxRelease(0));
    see_state();
    see_use();
    SEE(cuDevicePrimaryCtxRelease(0));
}

CASE_ALONE(retaining_again_after_the_last_release)
{
    CUcontext context = current_context();
    CUdeviceptr memory = device(64);
    MUST(cuDevicePrimaryCtxRelease(0));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
    SEE(cuMemFree(memory));
    SAME(CUcontext, cuDevicePrimaryCtxRetain(&out, 0), context);
    SEE(cuMemFree(memory));
    see_use();
}

CASE_ALONE(work_after_the_last_release)
{
    CUdeviceptr memory = device(8);
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuMemFree(memory));
    SEE(cuMemGetInfo(OUT(size_t), OUT(size_t)));
    SEE(cuCtxGetDevice(OUT(CUdevice)));
    SEE(cuStreamQuery(NULL));
}

CASE_ALONE(reset_keeps_the_count)
{
    CUcontext context = current_context();
    SEE(cuDevicePrimaryCtxReset(0));
    see_state();
    see_use();
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
    SEE(cuDevicePrimaryCtxReset(0));
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuDevicePrimaryCtxRelease(0));
}

CASE_ALONE(retaining_after_a_reset)
{
    CUcontext context = current_context();
    MUST(cuDevicePrimaryCtxReset(0));
    SAME(CUcontext, cuDevicePrimaryCtxRetain(&out, 0), context);
    see_use();
    SEE(cuDevicePrimaryCtxRelease(0));
    see_state();
    SEE(cuDevicePrimaryCtxRelease(0));
    see_state();
}

CASE_ALONE(making_a_released_one_current)
{
    CUcontext context = current_context();
    MUST(cuCtxSetCurrent(NULL));
    MUST(cuDevicePrimaryCtxRelease(0));
    SEE(cuCtxSetCurrent(context));
    see_state();
    see_use();
    SEE(cuCtxPushCurrent(context));
    SAME(CUcontext, cuCtxPopCurrent(&out), context);
    SEE(cuCtxGetApiVersion(context, OUT(unsigned)));
}

CASE_ALONE(destroying_it_as_a_created_one)
{
    SEE(cuCtxDestroy(current_context()));
    see_state();
    see_use();
}

CASE_INITIALISED(flags_before_it_is_active)
{
    for (unsigned flags = 0; flags <= 8; flags++) {
        SEE(cuDevicePrimaryCtxSetFlags(0, flags));
        see_state();
    }
    for (unsigned flags = 16; flags <= 512; flags *= 2)
        if (flags != 32 && flags != 64) {
            SEE(cuDevicePrimaryCtxSetFlags(0, flags));
            see_state();
        }
}

CASE_INITIALISED(primary_flags_before_use)
{
    SEE(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    GET(unsigned, cuDevicePrimaryCtxGetState(0, &out, OUT(int)));
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuDevicePrimaryCtxReset(0));
}

CASE_INITIALISED(flags_reach_the_context)
{
    SEE(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    open_primary();
    GET(unsigned, cuCtxGetFlags(&out));
    see_state();
    MUST(cuDevicePrimaryCtxRelease(0));
    see_state();
}

CASE_ALONE(flags_while_it_is_active)
{
    GET(unsigned, cuCtxGetFlags(&out));
    SEE(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    see_state();
    GET(unsigned, cuCtxGetFlags(&out));
    SEE(cuDevicePrimaryCtxSetFlags(0, BAD_FLAGS));
    MUST(cuDevicePrimaryCtxReset(0));
    see_state();
}

CASE_ALONE(reset_frees_every_kind_of_memory)
{
    CUdeviceptr kinds[] = {device(64),  ADDRESS(pinned(64)), ADDRESS(registered(PAGE)),
                           managed(64), mapped(GRANULE),     pooled(64, NULL)};
    MUST(cuDevicePrimaryCtxReset(0));
    for (size_t i = 0; i < COUNT(kinds); i++)
        GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, kinds[i]));
}

CASE_ALONE(reset_leaves_created_contexts)
{
    new_context();
    CUdeviceptr memory = device_pattern(8);
    SEE(cuDevicePrimaryCtxReset(0));
    see_bytes(memory, 8);
}
