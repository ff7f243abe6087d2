/* Ways to note the state of a context. */
#ifndef CONFORMANCE_SCENE_CONTEXT_H
#define CONFORMANCE_SCENE_CONTEXT_H

#include "../../scene.h"

static inline void see_current(void *expected)
{
    SAME(CUcontext, cuCtxGetCurrent(&out), expected);
}

static inline void see_state(void)
{
    unsigned flags = UNTOUCHED;
    int active = UNTOUCHED;
    SEE(cuDevicePrimaryCtxGetState(0, &flags, &active));
    note(":flags(%u),active(%d)", flags, active);
}

static inline void see_use(void)
{
    SEE(cuMemAlloc(OUT(CUdeviceptr), 16));
    SEE(cuCtxSynchronize());
    GET(CUdevice, cuCtxGetDevice(&out));
}

#endif
