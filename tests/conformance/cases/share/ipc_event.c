/* Events shared between processes by a CUipcEventHandle. */
#include "scene_ipc.h"

static void export_idle_event(void)
{
    send_event();
    await_turn();
}

static void export_pending_event(void)
{
    CUdeviceptr memory = device(4);
    CUstream stream = new_stream();
    atomic_int *flag = (void *)pinned(4);
    send_memory(memory);
    CUevent event = send_event();
    MUST(cuStreamWaitValue32(stream, ADDRESS(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    MUST(cuMemsetD8Async(memory, 6, 4, stream));
    MUST(cuEventRecord(event, stream));
    give_turn();
    await_turn();
    atomic_store(flag, 1);
    MUST(cuStreamSynchronize(stream));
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

CASE(exporting_each_kind_of_event)
{
    static const unsigned flags[] = {0, CU_EVENT_DISABLE_TIMING, IPC_EVENT, IPC_EVENT | CU_EVENT_BLOCKING_SYNC};
    for (size_t i = 0; i < COUNT(flags); i++)
        SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), new_event(flags[i])));
    SEE(cuIpcGetEventHandle(NULL, new_event(IPC_EVENT)));
    SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), NULL));
}

CASE(shared_event_at_home)
{
    CUevent event = new_event(IPC_EVENT | CU_EVENT_BLOCKING_SYNC);
    SEE(cuIpcGetEventHandle(NULL, event));
    SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), NULL));
    SEE(cuEventRecord(event, NULL));
    SEE(cuEventSynchronize(event));
    SEE(cuEventElapsedTime(OUT(float), event, event));
}

CASE(opening_an_event_in_the_exporter)
{
    CUipcEventHandle handle;
    MUST(cuIpcGetEventHandle(&handle, new_event(IPC_EVENT)));
    SEE(cuIpcOpenEventHandle(OUT(CUevent), handle));
    SEE(cuIpcOpenEventHandle(NULL, handle));
}

CASE(opening_an_event_handle_of_nothing)
{
    CUipcEventHandle handle = {0};
    SEE(cuIpcOpenEventHandle(OUT(CUevent), handle));
}

CASE_BARE(using_an_imported_event)
{
    start_peer(export_idle_event);
    CUipcEventHandle handle = receive_event();
    CUevent event = open_event(handle);
    SEE(cuEventQuery(event));
    SEE(cuStreamWaitEvent(NULL, event, 0));
    SEE(cuEventRecord(event, NULL));
    SEE(cuEventSynchronize(event));
    SEE(cuEventElapsedTime(OUT(float), event, event));
    SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), event));
    SAME(CUevent, cuIpcOpenEventHandle(&out, handle), event);
    SEE(cuEventDestroy(event));
}

static void use_sent_event(void)
{
    CUipcEventHandle handle;
    CUevent event;
    receive_bytes(&handle, sizeof handle);
    MUST(cuIpcOpenEventHandle(&event, handle));
    SEE(cuEventQuery(event));
    SEE(cuStreamWaitEvent(NULL, event, 0));
    SEE(cuEventRecord(event, NULL));
    SEE(cuEventSynchronize(event));
    SEE(cuEventDestroy(event));
}

CASE_BARE(importer_uses_an_unrecorded_event)
{
    CUipcEventHandle handle;
    start_peer(use_sent_event);
    MUST(cuIpcGetEventHandle(&handle, new_event(IPC_EVENT)));
    send_bytes(&handle, sizeof handle);
    join_peer();
}

CASE_BARE(event_orders_two_processes)
{
    start_peer(export_pending_event);
    CUdeviceptr memory = open_memory(receive_memory());
    CUevent event = open_event(receive_event());
    await_turn();
    SEE(cuEventQuery(event));
    see_bytes(memory, 4);
    SEE(cuStreamWaitEvent(NULL, event, 0));
    give_turn();
    see_bytes(memory, 4);
    SEE(cuEventQuery(event));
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

CASE_BARE(pending_event_of_a_killed_exporter)
{
    start_peer(export_pending_event);
    receive_memory();
    CUevent event = open_event(receive_event());
    await_turn();
    kill_peer();
    SEE(cuEventQuery(event));
    SEE(cuEventDestroy(event));
}

CASE_BARE(idle_event_of_a_killed_exporter)
{
    start_peer(export_idle_event);
    CUevent event = open_event(receive_event());
    kill_peer();
    SEE(cuEventQuery(event));
    SEE(cuEventSynchronize(event));
    SEE(cuEventDestroy(event));
}

CASE_BARE(opening_an_event_after_the_exporter_is_killed)
{
    start_peer(export_idle_event);
    CUipcEventHandle handle = receive_event();
    kill_peer();
    SEE(cuIpcOpenEventHandle(OUT(CUevent), handle));
}

CASE_BARE(handles_of_the_wrong_sort)
{
    start_peer(export_pending_event);
    CUipcEventHandle really_memory = receive_event();
    CUipcMemHandle really_an_event = receive_memory();
    SEE(cuIpcOpenEventHandle(OUT(CUevent), really_memory));
    SEE(cuIpcOpenMemHandle(OUT(CUdeviceptr), really_an_event, LAZY_PEER));
    await_turn();
    give_turn();
}
