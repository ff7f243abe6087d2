#include "api/core/drain.h"

#include "api/core/checked.h"

/* Waits by freeing a scrap of memory. cuMemFree waits just as cuCtxSynchronize does, but leaves a capture on another
 * thread intact. */
CUresult cushim_drain_quietly(const char **entry_point)
{
    CUdeviceptr scrap;
    *entry_point = "cuMemFree_v2";
    if (CU(cuMemAlloc_v2)(&scrap, 1) == CUDA_SUCCESS)
        return CU(cuMemFree_v2)(scrap);
    /* The GPU is full, as it often is when something is freed. */
    void *pinned_scrap;
    *entry_point = "cuMemFreeHost";
    if (CU(cuMemHostAlloc)(&pinned_scrap, 1, 0) == CUDA_SUCCESS)
        return CU(cuMemFreeHost)(pinned_scrap);
    *entry_point = "cuCtxSynchronize";
    return CU(cuCtxSynchronize)();
}

cushim_status cushim_drain(const char *call)
{
    const char *entry_point;
    CUresult result = cushim_drain_quietly(&entry_point);
    return cushim_checked(call, entry_point, cushim_unless_shut_down(result));
}
