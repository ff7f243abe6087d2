#include "api/drain.h"

#include "api/checked.h"

/* cuMemFree waits just as cuCtxSynchronize does, but leaves a capture on another thread intact. */
cushim_status cushim_drain(const char *call)
{
    CUdeviceptr scrap;
    if (CU(cuMemAlloc_v2)(&scrap, 1) == CUDA_SUCCESS)
        return CUSHIM_CALL_FREE(call, cuMemFree_v2, scrap);
    /* The GPU is full, as it often is when something is freed. */
    void *pinned_scrap;
    if (CU(cuMemHostAlloc)(&pinned_scrap, 1, 0) == CUDA_SUCCESS)
        return CUSHIM_CALL_FREE(call, cuMemFreeHost, pinned_scrap);
    return cushim_checked(call, "cuCtxSynchronize", cushim_unless_shut_down(CU(cuCtxSynchronize)()));
}
