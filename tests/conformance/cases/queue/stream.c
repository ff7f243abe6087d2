/* Creating, describing, querying and destroying streams. */
#include "../../scene.h"

static void see_description(CUstream stream)
{
    GET(unsigned, cuStreamGetFlags(stream, &out));
    GET(int, cuStreamGetPriority(stream, &out));
    SAME(CUcontext, cuStreamGetCtx(stream, &out), current_context());
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamQuery(stream));
}

static unsigned long long stream_id(CUstream stream)
{
    unsigned long long id;
    MUST(cuStreamGetId(stream, &id));
    return id;
}

static void see_priority(int priority)
{
    CUstream stream;
    MUST(cuStreamCreateWithPriority(&stream, 0, priority));
    GET(int, cuStreamGetPriority(stream, &out));
}

CASE(creating_with_each_flag)
{
    for (unsigned flags = 0; flags <= 2; flags++) {
        CUstream stream;
        if (SEE(cuStreamCreate(&stream, flags)) == CUDA_SUCCESS) {
            see_description(stream);
            SEE(cuStreamDestroy(stream));
        }
    }
    SEE(cuStreamCreate(OUT(CUstream), BAD_FLAGS));
    SEE(cuStreamCreateWithPriority(OUT(CUstream), BAD_FLAGS, 0));
}

CASE(stream_flags_that_are_wrong)
{
    SEE(cuStreamCreate(OUT(CUstream), 2));
    SEE(cuStreamCreateWithPriority(OUT(CUstream), 4, 0));
    SEE(cuStreamCreateWithPriority(NULL, 0, 0));
}

CASE(priorities_are_clamped)
{
    static const int priorities[] = {INT_MIN, -6, -5, -1, 0, 1, 100};
    for (size_t i = 0; i < COUNT(priorities); i++) {
        CUstream stream;
        MUST(cuStreamCreateWithPriority(&stream, 0, priorities[i]));
        GET(int, cuStreamGetPriority(stream, &out));
    }
}

CASE(priorities_inside_and_outside_the_range)
{
    see_priority(3);
    see_priority(-2);
    see_priority(-1000);
}

CASE(null_outputs)
{
    CUstream stream = new_stream();
    SEE(cuStreamCreate(NULL, 0));
    SEE(cuStreamCreateWithPriority(NULL, 0, 0));
    SEE(cuStreamGetFlags(stream, NULL));
    SEE(cuStreamGetPriority(stream, NULL));
    SEE(cuStreamGetCtx(stream, NULL));
    SEE(cuStreamGetId(stream, NULL));
}

CASE(stream_queries_into_null)
{
    CUstream stream = new_stream();
    SEE(cuStreamGetFlags(stream, NULL));
    SEE(cuStreamGetPriority(stream, NULL));
    SEE(cuStreamGetCtx(stream, NULL));
    SEE(cuStreamIsCapturing(stream, NULL));
}

CASE(describing_the_default_streams)
{
    see_description(NULL);
    see_description(CU_STREAM_LEGACY);
    see_description(CU_STREAM_PER_THREAD);
}

CASE(properties_of_the_built_in_streams)
{
    GET(unsigned, cuStreamGetFlags(CU_STREAM_PER_THREAD, &out));
    GET(unsigned, cuStreamGetFlags(CU_STREAM_LEGACY, &out));
    GET(int, cuStreamGetPriority(NULL, &out));
    SAME(CUcontext, cuStreamGetCtx(CU_STREAM_PER_THREAD, &out), current_context());
}

CASE(identifiers)
{
    VALUE(stream_id(new_stream()) == stream_id(new_stream()));
    VALUE(stream_id(NULL) == stream_id(CU_STREAM_LEGACY));
    VALUE(stream_id(NULL) == stream_id(CU_STREAM_PER_THREAD));
}

CASE(ids_of_the_built_in_streams)
{
    unsigned long long id;
    SEE(cuStreamGetId(NULL, &id));
    SAME(unsigned long long, cuStreamGetId(CU_STREAM_LEGACY, &out), id);
    SAME(unsigned long long, cuStreamGetId(CU_STREAM_PER_THREAD, &out), id);
}

CASE(attributes_are_kept_and_copied)
{
    CUstream first = new_stream(), second = new_stream();
    CUstreamAttrValue value = {0};
    SEE(cuStreamGetAttribute(first, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    VALUE(value.syncPolicy);
    value.syncPolicy = CU_SYNC_POLICY_YIELD;
    SEE(cuStreamSetAttribute(first, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    SEE(cuStreamCopyAttributes(second, first));
    SEE(cuStreamGetAttribute(second, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    VALUE(value.syncPolicy);
    SEE(cuStreamGetAttribute(first, BAD_ENUM, &value));
    SEE(cuStreamSetAttribute(first, BAD_ENUM, &value));
}

CASE(stream_attributes_are_copied)
{
    CUstream from = new_stream(), to = new_stream();
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_YIELD};
    SEE(cuStreamSetAttribute(from, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    SEE(cuStreamCopyAttributes(to, from));
    value.syncPolicy = 0;
    SEE(cuStreamGetAttribute(to, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    VALUE(value.syncPolicy);
    SEE(cuStreamGetAttribute(to, 99, &value));
}

CASE(stream_attribute_values)
{
    CUstream stream = new_stream();
    CUstreamAttrValue value = {.syncPolicy = BAD_ENUM};
    SEE(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    value.priority = -100;
    SEE(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    GET(int, cuStreamGetPriority(stream, &out));
    SEE(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, &value));
    SEE(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
}

CASE(query_while_work_is_pending)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    SEE(cuStreamQuery(stream));
    SEE(cuStreamQuery(NULL));
    SEE(cuStreamQuery(new_stream()));
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamQuery(stream));
}

CASE(query_while_the_legacy_stream_is_busy)
{
    CUstream blocking = new_stream(), apart = nonblocking_stream();
    atomic_int *gate = hold(NULL);
    SEE(cuStreamQuery(NULL));
    SEE(cuStreamQuery(blocking));
    SEE(cuStreamQuery(apart));
    let_go(gate);
}

CASE(busy_stream_and_the_default_one)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    SEE(cuStreamQuery(stream));
    SEE(cuStreamQuery(NULL));
    SEE(cuStreamQuery(CU_STREAM_PER_THREAD));
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
}

CASE(polling_reaches_completion)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(8);
    char *host = pinned(8);
    MUST(cuMemsetD8Async(memory, 2, 8, stream));
    MUST(cuMemcpyDtoHAsync(host, memory, 8, stream));
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        usleep(100);
    see_host_bytes(host, 8);
}

CASE(quick_work_is_done_after_a_pause)
{
    CUdeviceptr memory = device(8);
    CUstream stream = nonblocking_stream();
    MUST(cuMemsetD8Async(memory, 1, 8, stream));
    usleep(700000);
    SEE(cuStreamQuery(stream));
}

CASE(destroying_the_default_streams)
{
    SEE(cuStreamDestroy(NULL));
    SEE(cuStreamDestroy(CU_STREAM_LEGACY));
    SEE(cuStreamDestroy(CU_STREAM_PER_THREAD));
}

CASE(destroying_lets_pending_work_finish)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(stream);
    MUST(cuMemsetD8Async(memory, 1, 4, stream));
    SEE(cuStreamDestroy(stream));
    let_go(gate);
    SEE(cuCtxSynchronize());
    see_bytes(memory, 4);
}

CASE(destroying_a_busy_stream)
{
    CUstream stream = nonblocking_stream();
    atomic_int *gate = hold(stream);
    CUevent event = recorded_event(stream);
    SEE(cuStreamDestroy(stream));
    SEE(cuEventQuery(event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
}

#if CUDA_VERSION >= 13000
CASE(device_and_context_of_a_stream)
{
    CUstream stream = new_stream();
    GET(CUdevice, cuStreamGetDevice(stream, &out));
    GET(CUdevice, cuStreamGetDevice(NULL, &out));
    SEE(cuStreamGetDevice(stream, NULL));
    SAME(CUgreenCtx, cuStreamGetCtx_v2(stream, OUT(CUcontext), &out), NULL);
}
#else
SKIP_CASE(device_and_context_of_a_stream)
#endif
