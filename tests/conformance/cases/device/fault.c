/* What calls answer after a kernel has faulted. */
#include "scene_context.h"

static void see_status(CUstream stream, CUresult status, void *unused)
{
    (void)stream;
    (void)unused;
    VALUE(status);
}

CASE_ALONE(fault_is_reported_by_the_stream_and_stays)
{
    CUstream stream = new_stream();
    provoke_fault(stream);
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuCtxSynchronize());
    SEE(cuDevicePrimaryCtxRelease(0));
}

CASE_ALONE(fault_is_reported_by_a_copy)
{
    CUdeviceptr memory = device(4);
    provoke_fault(NULL);
    see_bytes(memory, 4);
}

CASE_ALONE(kernel_writes_to_read_only_memory)
{
    CUdeviceptr memory = mapped(GRANULE);
    MUST(set_access(memory, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    SEE(apply(kernel("fill"), memory, 1, 1, NULL));
    SEE(cuCtxSynchronize());
}

CASE_ALONE(fault_is_seen_by_later_calls)
{
    CUevent event = new_event(0);
    char *host = pinned(8);
    provoke_fault(NULL);
    SEE(cuStreamSynchronize(NULL));
    SEE(cuEventQuery(event));
    SEE(cuMemFreeHost(host));
    SEE(cuCtxGetDevice(OUT(CUdevice)));
    SEE(cuDeviceTotalMem(OUT(size_t), 0));
}

CASE_ALONE(work_after_a_fault)
{
    CUstream stream = new_stream();
    CUfunction fill = kernel("fill");
    CUevent event = new_event(0);
    atomic_int *calls = new_counter(), *gate = hold(stream);
    MUST(apply(fill, NOWHERE, 1, 1, stream));
    MUST(cuLaunchHostFunc(stream, count_call, calls));
    MUST(cuStreamAddCallback(stream, see_status, NULL, 0));
    MUST(cuEventRecord(event, stream));
    let_go(gate);
    CUresult result = cuEventSynchronize(event);
    int ran = settled(calls, 1);
    VALUE(result);
    VALUE(ran);
}

CASE_ALONE(fault_and_other_contexts)
{
    CUcontext faulty = new_context();
    provoke_fault(NULL);
    SEE(cuCtxSynchronize());
    SEE(cuCtxDestroy(faulty));
    SEE(cuCtxCreate(OUT(CUcontext), 0, 0));
}

CASE_ALONE(reset_clears_a_fault)
{
    provoke_fault(NULL);
    SEE(cuCtxSynchronize());
    see_state();
    SEE(cuDevicePrimaryCtxReset(0));
    if (SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), 0)) == CUDA_SUCCESS)
        see_use();
}
