/* Handles and memory across threads, contexts and their end. */
#include "../scene.h"

#include <pthread.h>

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

static void export_pool_memory(void)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    CUdeviceptr memory;
    CUmemPoolPtrExportData data;
    int descriptor;
    MUST(cuMemPoolExportToShareableHandle(&descriptor, pool, POSIX_FD, 0));
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
    MUST(cuMemsetD8(memory, 5, 8));
    MUST(cuCtxSynchronize());
    MUST(cuMemPoolExportPointer(&data, memory));
    send_descriptor(descriptor);
    send_bytes(&data, sizeof data);
    await_turn();
}

static void export_and_watch(void)
{
    CUipcMemHandle memory;
    CUipcEventHandle signal;
    CUdeviceptr address = device(3 * MIB);
    CUevent event = new_event(IPC_EVENT);
    MUST(cuIpcGetMemHandle(&memory, address));
    MUST(cuIpcGetEventHandle(&signal, event));
    send_bytes(&memory, sizeof memory);
    send_bytes(&signal, sizeof signal);
    await_turn();
    SEE(cuEventSynchronize(event));
    see_bytes(address, 3 * MIB);
    SEE(cuIpcCloseMemHandle(address));
}

CASE(freeing_on_a_thread_with_no_context)
{
    CUdeviceptr memory = device(8);
    on_thread(free_there, POINTER(memory));
    SEE(cuMemFree(memory));
}

CASE(popping_on_another_thread)
{
    on_thread(pop_there, NULL);
    SEE(cuCtxSynchronize());
}

CASE(describing_on_a_thread_with_no_context)
{
    on_thread(describe_there, POINTER(device(100)));
    on_thread(describe_there, pinned(100));
}

CASE(capturing_on_a_thread_with_no_context)
{
    on_thread(capture_there, new_stream());
}

CASE(bad_handles_on_a_thread_with_no_context)
{
    on_thread(free_nothing_there, NULL);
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

CASE(what_outlives_a_created_context)
{
    CUcontext context = new_context();
    CUdeviceptr kinds[] = {ADDRESS(pinned(8)), ADDRESS(registered(8)), managed(8), pooled(8, NULL), mapped(GRANULE)};
    CUgraph graph = new_graph();
    empty_node(graph, NULL);
    MUST(cuCtxDestroy(context));
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuMemsetD8(kinds[i], 0, 8));
    SEE(cuMemHostRegister(POINTER(kinds[1]), 8, 0));
    SEE(cuMemFree(kinds[3]));
    see_graph(graph);
}

CASE(host_memory_serves_every_context)
{
    char *memory = registered(PAGE), *locked = pinned(8);
    CUcontext context = new_context();
    SEE(cuMemHostRegister(memory, PAGE, 0));
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory, 0), memory);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, ADDRESS(locked)), context);
    SEE(cuMemsetD8(ADDRESS(locked), 1, 8));
    SEE(cuCtxDestroy(context));
    see_host_bytes(locked, 8);
}

CASE(capture_and_a_second_context)
{
    CUstream stream = capturing(GLOBAL);
    CUcontext context;
    if (SEE(cuCtxCreate(&context, 0, 0)) == CUDA_SUCCESS) {
        SEE(cuCtxSynchronize());
        MUST(cuCtxPopCurrent(NULL));
    }
    see_capture_end(stream);
}

CASE_ALONE(fault_and_other_contexts)
{
    CUcontext faulty = new_context();
    provoke_fault(NULL);
    SEE(cuCtxSynchronize());
    SEE(cuCtxDestroy(faulty));
    SEE(cuCtxCreate(OUT(CUcontext), 0, 0));
}

CASE_BARE(pool_shared_with_another_process)
{
    CUmemoryPool pool;
    CUmemPoolPtrExportData data;
    CUdeviceptr memory;
    start_peer(export_pool_memory);
    int descriptor = receive_descriptor();
    receive_bytes(&data, sizeof data);
    MUST(cuMemPoolImportFromShareableHandle(&pool, POINTER(descriptor), POSIX_FD, 0));
    MUST(cuMemPoolImportPointer(&memory, pool, &data));
    see_bytes(memory, 8);
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, pool, NULL));
    SEE(cuMemFree(memory));
}

CASE_BARE(importer_signals_the_exporter)
{
    CUipcMemHandle memory;
    CUipcEventHandle signal;
    CUdeviceptr address;
    CUevent event;
    start_peer(export_and_watch);
    receive_bytes(&memory, sizeof memory);
    receive_bytes(&signal, sizeof signal);
    MUST(cuIpcOpenMemHandle(&address, memory, LAZY_PEER));
    MUST(cuIpcOpenEventHandle(&event, signal));
    CUstream stream = nonblocking_stream();
    SEE(cuMemsetD8Async(address + MIB, 4, 2 * MIB, stream));
    SEE(cuEventRecord(event, stream));
    SEE(cuMemPrefetchAsync(address, 8, 0, stream));
    give_turn();
    join_peer();
}
