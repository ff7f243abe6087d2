#include "api/stream/recording.h"

#include <stdlib.h>

#include "api/core/driver_log.h"

enum {
    /* A patch takes time in proportion to all the objects, so a long run of changes drops the executable instead. */
    MOST_PATCHES_BETWEEN_LAUNCHES = 64
};

bool cushim_executable_patch(CUgraphExec executable, CUgraph native)
{
    CUresult result = CU(cuGraphExecUpdate_v2)(executable, native, &(CUgraphExecUpdateResultInfo){0});
    if (result == CUSHIM_RESULT_NEWER_DRIVER)
        result = CU(cuGraphExecUpdate)(executable, native, &(CUgraphNode){0}, &(CUgraphExecUpdateResult){0});
    if (result != CUDA_SUCCESS)
        cushim_driver_log_skip();
    return result == CUDA_SUCCESS;
}

/* A patch is preferred because the driver orders the launches of one executable, but not those of its successor. */
void cushim_recording_objects_changed(struct cushim_recording *recording)
{
    if (!recording->executable || (recording->changes_since_launch++ < MOST_PATCHES_BETWEEN_LAUNCHES &&
                                   cushim_executable_patch(recording->executable, recording->native)))
        return;
    CU(cuGraphExecDestroy)(recording->executable);
    recording->executable = NULL;
}

cushim_status cushim_recording_drop(const char *call, struct cushim_recording *recording,
                                    enum cushim_recording_remains remains)
{
    if (!cushim_references_drop(&recording->references))
        return CUSHIM_OK;
    cushim_status status = CUSHIM_OK;
    if (remains == CUSHIM_ALL_REMAINS) {
        if (recording->executable)
            status = CUSHIM_CALL_FREE(call, cuGraphExecDestroy, recording->executable);
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuGraphDestroy, recording->native));
    } else if (remains == CUSHIM_GRAPH_REMAINS) {
        CU(cuGraphDestroy)(recording->native);
    }
    cushim_mutex_destroy(&recording->lock);
    free(recording);
    return status;
}
