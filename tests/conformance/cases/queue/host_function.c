/* Host functions and stream callbacks. */
#include "../../scene.h"

#include <pthread.h>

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

static void note_thread(void *caller)
{
    VALUE(pthread_equal(pthread_self(), *(pthread_t *)caller) != 0);
}

static void add_one_to_each(void *bytes)
{
    for (int i = 0; i < 4; i++)
        ((char *)bytes)[i]++;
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

CASE(host_function_runs_on_another_thread)
{
    pthread_t caller = pthread_self();
    MUST(cuLaunchHostFunc(NULL, note_thread, &caller));
    MUST(cuStreamSynchronize(NULL));
}

CASE(host_function_runs_unasked)
{
    atomic_int *calls = new_counter();
    SEE(cuLaunchHostFunc(new_stream(), count_call, calls));
    VALUE(settled(calls, 1));
}

CASE(host_function_sits_between_two_copies)
{
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory = device_pattern(4);
    char *host = pinned(4);
    MUST(cuMemcpyDtoHAsync(host, memory, 4, stream));
    MUST(cuLaunchHostFunc(stream, add_one_to_each, host));
    MUST(cuMemcpyHtoDAsync(memory, host, 4, stream));
    SEE(cuStreamSynchronize(stream));
    see_bytes(memory, 4);
}

CASE(callback_gets_its_stream_and_status)
{
    CUstream streams[] = {new_stream(), NULL, CU_STREAM_PER_THREAD};
    for (size_t i = 0; i < COUNT(streams); i++) {
        MUST(cuStreamAddCallback(streams[i], see_callback, streams[i], 0));
        MUST(cuStreamSynchronize(streams[i]));
    }
}

CASE(callbacks_run_once)
{
    atomic_int *counter = new_counter();
    SEE(cuStreamAddCallback(NULL, count_callback, counter, 0));
    SEE(cuStreamAddCallback(NULL, count_callback, counter, 1));
    SEE(cuLaunchHostFunc(CU_STREAM_PER_THREAD, count_call, counter));
    MUST(cuCtxSynchronize());
    VALUE(*counter);
}

CASE(null_host_function)
{
    SEE(cuLaunchHostFunc(NULL, NULL, NULL));
    SEE(cuStreamAddCallback(NULL, NULL, NULL, 0));
    SEE(cuStreamAddCallback(NULL, see_callback, NULL, 1));
}

CASE(null_callbacks)
{
    SEE(cuStreamAddCallback(new_stream(), NULL, NULL, 0));
    SEE(cuStreamDestroy(CU_STREAM_PER_THREAD));
    SEE(cuStreamDestroy(NULL));
}

CASE_ALONE(host_function_may_not_call_the_driver)
{
    CUstream stream = new_stream();
    MUST(cuLaunchHostFunc(stream, call_the_driver, NULL));
    MUST(cuStreamSynchronize(stream));
}
