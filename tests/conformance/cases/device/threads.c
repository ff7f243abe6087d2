/* Calls from other threads, most of which have no current context. */
#include "scene_context.h"

#include <pthread.h>

static void borrow(void *context)
{
    SEE(cuCtxPushCurrent(context));
    see_current(context);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
}

static void free_there(void *memory)
{
    SEE(cuMemFree(ADDRESS(memory)));
}

static void pop_there(void *unused)
{
    (void)unused;
    SEE(cuCtxPopCurrent(NULL));
    SEE(cuCtxSynchronize());
}

static void describe_there(void *memory)
{
    GET(int, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, ADDRESS(memory)));
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, ADDRESS(memory)), NULL);
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_SIZE, ADDRESS(memory)));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, ADDRESS(memory)));
}

static void capture_there(void *stream)
{
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_capture_end(stream);
    SEE(cuThreadExchangeStreamCaptureMode(OUT(CUstreamCaptureMode)));
    SEE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, GLOBAL));
}

static void free_nothing_there(void *unused)
{
    (void)unused;
    SEE(cuMemFree(NOWHERE));
    SEE(cuMemFreeHost(pageable(8)));
    SEE(cuMemHostUnregister(pageable(8)));
    SEE(cuStreamDestroy(NULL));
    SEE(cuModuleUnload(NULL));
    SEE(cuModuleGetFunction(OUT(CUfunction), NULL, "k"));
    SEE(launch(NULL, 1, 1, 0, NULL, NULL));
}

static void *churn(void *context)
{
    CUdeviceptr memory;
    uintptr_t good = 0;
    MUST(cuCtxSetCurrent(context));
    for (unsigned i = 0; i < 20; i++) {
        unsigned word = UINT_MAX;
        MUST(cuMemAlloc(&memory, 4));
        MUST(cuMemsetD32(memory, i, 1));
        MUST(cuMemcpyDtoH(&word, memory, 4));
        MUST(cuMemFree(memory));
        good += word == i;
    }
    return POINTER(good);
}

CASE(a_new_thread_has_no_context)
{
    on_thread(see_current, current_context());
    on_thread(borrow, current_context());
    on_thread(see_current, current_context());
}

CASE(popping_on_another_thread)
{
    on_thread(pop_there, NULL);
    SEE(cuCtxSynchronize());
}

CASE(four_threads_share_a_context)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        if (pthread_create(&threads[i], NULL, churn, current_context()) != 0)
            abort();
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *good = NULL;
        pthread_join(threads[i], &good);
        VALUE((uintptr_t)good);
    }
}

CASE(freeing_on_a_thread_with_no_context)
{
    CUdeviceptr memory = device(8);
    on_thread(free_there, POINTER(memory));
    SEE(cuMemFree(memory));
}

CASE(describing_on_a_thread_with_no_context)
{
    on_thread(describe_there, POINTER(device(100)));
    on_thread(describe_there, pinned(100));
}

static void ask_without_a_context(void *memory)
{
    SAME(CUcontext, cuCtxGetCurrent(&out), NULL);
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ADDRESS(memory)));
    SEE(cuMemGetAddressRange(OUT(CUdeviceptr), OUT(size_t), ADDRESS(memory)));
    SEE(cuMemcpyDtoH(OUT(int), ADDRESS(memory), 4));
}

CASE(new_thread_with_device_memory)
{
    on_thread(ask_without_a_context, POINTER(device(16)));
}

static void use_pinned_without_a_context(void *memory)
{
    SEE(cuMemHostGetFlags(OUT(unsigned), memory));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 0));
    SEE(cuMemFreeHost(memory));
}

CASE(new_thread_with_pinned_memory)
{
    on_thread(use_pinned_without_a_context, pinned(16));
}

CASE(capturing_on_a_thread_with_no_context)
{
    on_thread(capture_there, new_stream());
}

CASE(bad_handles_on_a_thread_with_no_context)
{
    on_thread(free_nothing_there, NULL);
}

static void call_the_driver(void *results)
{
    CUresult *result = results;
    result[0] = cuMemAlloc(OUT(CUdeviceptr), 8);
    result[1] = cuDeviceGetCount(OUT(int));
    result[2] = cuEventCreate(OUT(CUevent), 0);
}

CASE(calls_from_a_host_function)
{
    CUresult results[3];
    MUST(cuLaunchHostFunc(NULL, call_the_driver, results));
    MUST(cuCtxSynchronize());
    VALUE(results[0]);
    VALUE(results[1]);
    VALUE(results[2]);
}
