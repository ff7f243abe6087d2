/* Ways to add to a capture and to note its state. */
#ifndef CONFORMANCE_SCENE_CAPTURE_H
#define CONFORMANCE_SCENE_CAPTURE_H

#include "../../scene.h"

static inline void see_status(CUstream stream)
{
    GET(CUstreamCaptureStatus, cuStreamIsCapturing(stream, &out));
}

static inline void see_frontier(CUstream stream)
{
    GET(size_t, cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *), &out));
}

static inline void add_work(CUstream stream)
{
    MUST(cuLaunchHostFunc(stream, count_call, new_counter()));
}

static inline void add_host_work(void *stream)
{
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
}

static inline CUstream fork_from(CUstream origin)
{
    CUstream branch = nonblocking_stream();
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    return branch;
}

#endif
