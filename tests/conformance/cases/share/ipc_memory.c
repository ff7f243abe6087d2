/* Memory shared between processes by a CUipcMemHandle. */
#include "scene_ipc.h"

static void see_open(CUipcMemHandle handle)
{
    CUdeviceptr memory;
    if (SEE(cuIpcOpenMemHandle(&memory, handle, LAZY_PEER)) == CUDA_SUCCESS)
        see_bytes(memory, 4);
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

CASE(exporting_each_kind)
{
    CUdeviceptr kinds[] = {device(8),       managed(8),      ADDRESS(pinned(8)),   ADDRESS(registered(8)),
                           pooled(8, NULL), mapped(GRANULE), ADDRESS(pageable(8)), 0};
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), kinds[i]));
}

CASE(handles_of_unshareable_memory)
{
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), managed(8)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), pooled(8, NULL)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), mapped(GRANULE)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), ADDRESS(registered(8))));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), 0));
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

CASE(opening_at_home)
{
    CUipcMemHandle handle;
    CUdeviceptr memory = device(8);
    SEE(cuIpcGetMemHandle(&handle, memory));
    SEE(cuIpcOpenMemHandle(OUT(CUdeviceptr), handle, 0));
    SEE(cuIpcOpenMemHandle(OUT(CUdeviceptr), handle, 2));
    SEE(cuIpcOpenMemHandle(NULL, handle, LAZY_PEER));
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

CASE(closing_other_kinds_of_memory)
{
    SEE(cuIpcCloseMemHandle(device(8)));
    SEE(cuIpcCloseMemHandle(0));
    SEE(cuIpcCloseMemHandle(managed(8)));
    SEE(cuIpcCloseMemHandle(NOWHERE));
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

static CUdeviceptr open_sent_memory(void)
{
    CUipcMemHandle handle;
    CUdeviceptr memory;
    receive_bytes(&handle, sizeof handle);
    MUST(cuIpcOpenMemHandle(&memory, handle, LAZY_PEER));
    return memory;
}

static CUdeviceptr lend_to(void (*peer)(void))
{
    CUipcMemHandle handle;
    start_peer(peer);
    CUdeviceptr memory = device_pattern(5000);
    MUST(cuIpcGetMemHandle(&handle, memory + 100));
    send_bytes(&handle, sizeof handle);
    join_peer();
    return memory;
}

static void write_and_close(void)
{
    CUdeviceptr memory = open_sent_memory();
    SEE(cuMemsetD8(memory, 9, 4));
    SEE(cuMemsetD8(memory, 9, 5001));
    MUST(cuCtxSynchronize());
    SEE(cuIpcCloseMemHandle(memory));
    SEE(cuIpcCloseMemHandle(memory));
}

CASE_BARE(importer_writes_and_closes)
{
    see_bytes(lend_to(write_and_close), 8);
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

static void ask_about_import(void)
{
    CUdeviceptr memory = open_sent_memory();
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, memory));
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_SIZE, memory));
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    SEE(cuMemPrefetchAsync(memory, 8, 0, NULL));
}

CASE_BARE(importer_asks_about_memory)
{
    lend_to(ask_about_import);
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

static void treat_as_own(void)
{
    CUdeviceptr memory = open_sent_memory();
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory));
    SEE(cuIpcCloseMemHandle(memory + 8));
    SEE(cuMemFree(memory));
}

CASE_BARE(importer_treats_memory_as_its_own)
{
    SEE(cuMemFree(lend_to(treat_as_own)));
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
