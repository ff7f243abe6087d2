/* Streams, their order, and host functions. */
#include "../scene.h"

static void append_a(void *text)
{
    ((char *)text)[strlen(text)] = 'a';
}

static void append_b(void *text)
{
    ((char *)text)[strlen(text)] = 'b';
}

static void see_callback(CUstream stream, CUresult status, void *expected)
{
    VALUE(stream == expected);
    VALUE(status);
}

static void call_the_driver(void *unused)
{
    (void)unused;
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    SEE(cuStreamQuery(NULL));
    SEE(cuCtxGetCurrent(OUT(CUcontext)));
    SEE(cuDeviceGetCount(OUT(int)));
    SEE(cuEventCreate(OUT(CUevent), 0));
    SEE(cuDriverGetVersion(OUT(int)));
    SEE(cuInit(0));
}

static void see_description(CUstream stream)
{
    GET(unsigned, cuStreamGetFlags(stream, &out));
    GET(int, cuStreamGetPriority(stream, &out));
    SAME(CUcontext, cuStreamGetCtx(stream, &out), current_context());
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamQuery(stream));
}

/* Whether work on `second` waits for what is pending on `first`. */
static void see_whether_it_waits(CUstream first, CUstream second)
{
    char *host = pinned(4);
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(first);
    MUST(cuMemsetD8Async(memory, 1, 4, first));
    MUST(cuMemcpyDtoHAsync(host, memory, 4, second));
    let_go(gate);
    SEE(cuStreamSynchronize(second));
    see_host_bytes(host, 4);
}

static unsigned long long stream_id(CUstream stream)
{
    unsigned long long id;
    MUST(cuStreamGetId(stream, &id));
    return id;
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

CASE(priorities_are_clamped)
{
    static const int priorities[] = {INT_MIN, -6, -5, -1, 0, 1, 100};
    for (size_t i = 0; i < COUNT(priorities); i++) {
        CUstream stream;
        MUST(cuStreamCreateWithPriority(&stream, 0, priorities[i]));
        GET(int, cuStreamGetPriority(stream, &out));
    }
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

CASE(describing_the_default_streams)
{
    see_description(NULL);
    see_description(CU_STREAM_LEGACY);
    see_description(CU_STREAM_PER_THREAD);
}

CASE(destroying_the_default_streams)
{
    SEE(cuStreamDestroy(NULL));
    SEE(cuStreamDestroy(CU_STREAM_LEGACY));
    SEE(cuStreamDestroy(CU_STREAM_PER_THREAD));
}

CASE(identifiers)
{
    VALUE(stream_id(new_stream()) == stream_id(new_stream()));
    VALUE(stream_id(NULL) == stream_id(CU_STREAM_LEGACY));
    VALUE(stream_id(NULL) == stream_id(CU_STREAM_PER_THREAD));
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

CASE(legacy_stream_waits_for_a_blocking_one)
{
    see_whether_it_waits(new_stream(), NULL);
}

CASE(blocking_stream_waits_for_the_legacy_one)
{
    see_whether_it_waits(CU_STREAM_LEGACY, new_stream());
}

CASE(per_thread_stream_and_legacy_stream_wait_for_each_other)
{
    see_whether_it_waits(CU_STREAM_PER_THREAD, NULL);
    see_whether_it_waits(NULL, CU_STREAM_PER_THREAD);
}

CASE(legacy_stream_ignores_a_nonblocking_one)
{
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(stream);
    MUST(cuMemsetD8Async(memory, 1, 4, stream));
    SEE(cuStreamQuery(NULL));
    see_bytes(memory, 4);
    let_go(gate);
    SEE(cuCtxSynchronize());
    see_bytes(memory, 4);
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

CASE(host_functions_run_in_order)
{
    CUstream stream = new_stream();
    char text[8] = "";
    SEE(cuLaunchHostFunc(stream, append_a, text));
    SEE(cuLaunchHostFunc(stream, append_b, text));
    SEE(cuLaunchHostFunc(NULL, append_a, text));
    SEE(cuCtxSynchronize());
    note(" order=%s", text);
}

CASE(null_host_function)
{
    SEE(cuLaunchHostFunc(NULL, NULL, NULL));
    SEE(cuStreamAddCallback(NULL, NULL, NULL, 0));
    SEE(cuStreamAddCallback(NULL, see_callback, NULL, 1));
}

CASE(callback_gets_its_stream_and_status)
{
    CUstream streams[] = {new_stream(), NULL, CU_STREAM_PER_THREAD};
    for (size_t i = 0; i < COUNT(streams); i++) {
        MUST(cuStreamAddCallback(streams[i], see_callback, streams[i], 0));
        MUST(cuStreamSynchronize(streams[i]));
    }
}

CASE_ALONE(host_function_may_not_call_the_driver)
{
    CUstream stream = new_stream();
    MUST(cuLaunchHostFunc(stream, call_the_driver, NULL));
    MUST(cuStreamSynchronize(stream));
}

CASE(writing_values)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory, 0x01010101, 0));
    SEE(cuStreamWriteValue64(NULL, memory + 8, 0x0202020202020202, 0));
    see_bytes(memory, 16);
}

CASE(writing_values_with_bad_arguments)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory + 1, 1, 0));
    SEE(cuStreamWriteValue64(NULL, memory + 4, 1, 0));
    SEE(cuStreamWriteValue32(NULL, 0, 1, 0));
    SEE(cuStreamWriteValue32(NULL, memory, 1, BAD_FLAGS));
    SEE(cuStreamWaitValue32(NULL, memory + 1, 0, 0));
    SEE(cuStreamWaitValue32(NULL, 0, 0, 0));
}

CASE(waiting_for_a_value_from_the_host)
{
    CUstream stream = nonblocking_stream();
    atomic_int *flag = (void *)pinned(4);
    SEE(cuStreamWaitValue32(stream, ADDRESS(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamQuery(stream));
    atomic_store(flag, 1);
    SEE(cuStreamSynchronize(stream));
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
