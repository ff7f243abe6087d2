/* Memory and events shared between processes by their 64-byte handles. */
#include "../scene.h"

static CUipcMemHandle handle_of(CUdeviceptr memory)
{
    CUipcMemHandle handle = {0};
    MUST(cuIpcGetMemHandle(&handle, memory));
    return handle;
}

static void send_memory(CUdeviceptr memory)
{
    CUipcMemHandle handle = handle_of(memory);
    send_bytes(&handle, sizeof handle);
}

static CUipcMemHandle receive_memory(void)
{
    CUipcMemHandle handle;
    receive_bytes(&handle, sizeof handle);
    return handle;
}

static CUdeviceptr open_memory(CUipcMemHandle handle)
{
    CUdeviceptr memory;
    MUST(cuIpcOpenMemHandle(&memory, handle, LAZY_PEER));
    return memory;
}

static void see_open(CUipcMemHandle handle)
{
    CUdeviceptr memory;
    if (SEE(cuIpcOpenMemHandle(&memory, handle, LAZY_PEER)) == CUDA_SUCCESS)
        see_bytes(memory, 4);
}

static CUevent send_event(void)
{
    CUevent event = new_event(IPC_EVENT);
    CUipcEventHandle handle = {0};
    MUST(cuIpcGetEventHandle(&handle, event));
    send_bytes(&handle, sizeof handle);
    return event;
}

static CUipcEventHandle receive_event(void)
{
    CUipcEventHandle handle;
    receive_bytes(&handle, sizeof handle);
    return handle;
}

static CUevent open_event(CUipcEventHandle handle)
{
    CUevent event;
    MUST(cuIpcOpenEventHandle(&event, handle));
    return event;
}

static void export_from_the_middle(void)
{
    CUdeviceptr memory = device_pattern(1000);
    send_memory(memory + 100);
    await_turn();
    see_bytes(memory, 4);
}

static void export_two(void)
{
    send_memory(device_pattern(1000));
    send_memory(device(1000));
    await_turn();
}

static void export_then_free(void)
{
    CUdeviceptr memory = device_pattern(GRANULE);
    send_memory(memory);
    await_turn();
    SEE(cuMemFree(memory));
    give_turn();
    await_turn();
}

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

CASE(exporting_each_kind)
{
    CUdeviceptr kinds[] = {device(8),       managed(8),      ADDRESS(pinned(8)),   ADDRESS(registered(8)),
                           pooled(8, NULL), mapped(GRANULE), ADDRESS(pageable(8)), 0};
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), kinds[i]));
}

CASE(exporting_with_bad_arguments)
{
    CUdeviceptr memory = device(1000);
    SEE(cuIpcGetMemHandle(NULL, memory));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory + 1000));
    MUST(cuMemFree(memory));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory));
}

CASE(one_allocation_has_one_handle)
{
    CUdeviceptr memory = device(1000);
    CUipcMemHandle first = handle_of(memory), again = handle_of(memory), middle = handle_of(memory + 8),
                   other = handle_of(device(1000));
    VALUE(memcmp(&first, &again, sizeof first) == 0);
    VALUE(memcmp(&first, &middle, sizeof first) == 0);
    VALUE(memcmp(&first, &other, sizeof first) == 0);
    MUST(cuMemFree(memory));
    other = handle_of(device(1000));
    VALUE(memcmp(&first, &other, sizeof first) == 0);
}

CASE(opening_in_the_exporter)
{
    see_open(handle_of(device(8)));
}

CASE(opening_a_handle_of_nothing)
{
    CUipcMemHandle handle = {0};
    see_open(handle);
    memset(&handle, 0xff, sizeof handle);
    see_open(handle);
}

CASE(closing_what_was_never_opened)
{
    SEE(cuIpcCloseMemHandle(0));
    SEE(cuIpcCloseMemHandle(NOWHERE));
    SEE(cuIpcCloseMemHandle(device(8)));
}

CASE_BARE(writes_travel_both_ways)
{
    start_peer(export_from_the_middle);
    CUdeviceptr memory = open_memory(receive_memory());
    see_bytes(memory, 4);
    SEE(cuMemsetD8(memory, 9, 2));
    SEE(apply(kernel("increase"), memory, 1, 1, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuIpcCloseMemHandle(memory));
    give_turn();
    join_peer();
}

CASE_BARE(opens_are_counted)
{
    start_peer(export_two);
    CUipcMemHandle handle = receive_memory();
    CUdeviceptr memory = open_memory(handle);
    SAME(CUdeviceptr, cuIpcOpenMemHandle(&out, handle, LAZY_PEER), memory);
    for (int i = 0; i < 3; i++) {
        SEE(cuIpcCloseMemHandle(memory));
        see_bytes(memory, 4);
    }
    see_open(handle);
}

CASE_BARE(opening_with_bad_arguments)
{
    start_peer(export_two);
    CUipcMemHandle handle = receive_memory();
    SEE(cuIpcOpenMemHandle(NULL, handle, LAZY_PEER));
    SEE(cuIpcOpenMemHandle(OUT(CUdeviceptr), handle, 2));
    SEE(cuIpcOpenMemHandle(OUT(CUdeviceptr), handle, 0));
    MUST(cuCtxSetCurrent(NULL));
    see_open(handle);
}

CASE_BARE(describing_imported_memory)
{
    start_peer(export_two);
    CUdeviceptr memory = open_memory(receive_memory());
    GET(size_t, cuMemGetAddressRange(NULL, &out, memory));
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_SIZE, memory));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    SEE(cuMemsetD8(memory, 0, 1000));
    SEE(cuMemsetD8(memory, 0, 1001));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory));
}

CASE_BARE(releasing_imported_memory_wrongly)
{
    start_peer(export_two);
    CUdeviceptr first = open_memory(receive_memory()), second = open_memory(receive_memory());
    SEE(cuIpcCloseMemHandle(first + 8));
    SEE(cuIpcCloseMemHandle(first));
    SEE(cuMemFree(second));
    SEE(cuIpcCloseMemHandle(second));
}

CASE_BARE(two_imports_close_separately)
{
    start_peer(export_two);
    CUdeviceptr first = open_memory(receive_memory()), second = open_memory(receive_memory());
    VALUE(first == second);
    SEE(cuIpcCloseMemHandle(second));
    see_bytes(first, 4);
    see_bytes(second, 4);
}

CASE_BARE(opening_after_the_exporter_freed)
{
    start_peer(export_then_free);
    CUipcMemHandle handle = receive_memory();
    give_turn();
    await_turn();
    see_open(handle);
}

CASE_BARE(closing_after_the_exporter_freed)
{
    start_peer(export_then_free);
    CUdeviceptr memory = open_memory(receive_memory());
    give_turn();
    await_turn();
    see_bytes(memory, 4);
    SEE(cuIpcCloseMemHandle(memory));
}

CASE_BARE(opening_after_the_exporter_is_killed)
{
    start_peer(export_then_free);
    CUipcMemHandle handle = receive_memory();
    kill_peer();
    see_open(handle);
    SEE(cuCtxSynchronize());
}

CASE_BARE(import_outlives_a_killed_exporter)
{
    start_peer(export_then_free);
    CUipcMemHandle handle = receive_memory();
    CUdeviceptr memory = open_memory(handle);
    kill_peer();
    see_bytes(memory, 4);
    see_open(handle);
    SEE(cuIpcCloseMemHandle(memory));
}

CASE(exporting_each_kind_of_event)
{
    static const unsigned flags[] = {0, CU_EVENT_DISABLE_TIMING, IPC_EVENT, IPC_EVENT | CU_EVENT_BLOCKING_SYNC};
    for (size_t i = 0; i < COUNT(flags); i++)
        SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), new_event(flags[i])));
    SEE(cuIpcGetEventHandle(NULL, new_event(IPC_EVENT)));
    SEE(cuIpcGetEventHandle(OUT(CUipcEventHandle), NULL));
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

static void export_neighbours_and_a_stranger(void)
{
    send_memory(device(1000));
    send_memory(device(1000));
    send_memory(device(2 * GRANULE));
    send_event();
    await_turn();
}

CASE_BARE(a_block_opens_in_only_one_context)
{
    start_peer(export_neighbours_and_a_stranger);
    CUipcMemHandle first = receive_memory(), neighbour = receive_memory(), stranger = receive_memory();
    CUipcEventHandle event = receive_event();
    CUcontext primary = current_context();
    CUdeviceptr opened = open_memory(first);
    open_event(event);
    CUcontext second = new_context();
    see_open(first);
    see_open(neighbour);
    see_open(stranger);
    SEE(cuIpcOpenEventHandle(OUT(CUevent), event));
    MUST(cuCtxSetCurrent(primary));
    MUST(cuIpcCloseMemHandle(opened));
    MUST(cuCtxSetCurrent(second));
    see_open(first);
    give_turn();
    join_peer();
}
