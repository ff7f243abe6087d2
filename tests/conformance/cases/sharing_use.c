/* Virtual memory, external memory and handles for other processes. */
#include "../scene.h"

#include <fcntl.h>

static void see_access(CUdeviceptr address)
{
    GET(unsigned long long, cuMemGetAccess(&out, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}, address));
}

static void see_creation(size_t size, CUmemAllocationProp properties, unsigned flags)
{
    SEE(cuMemCreate(OUT(physical_memory), size, &properties, flags));
}

static CUexternalMemory external(void)
{
    return import_external(export_physical(new_physical(GRANULE)), GRANULE);
}

CASE(granularity_options)
{
    CUmemAllocationProp properties = physical_properties(0);
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, 2));
    properties.location.id = 4;
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, 0));
}

CASE(physical_sizes)
{
    see_creation(0, physical_properties(0), 0);
    see_creation(3 * MIB, physical_properties(0), 0);
    see_creation((size_t)1 << 40, physical_properties(0), 0);
    see_creation(GRANULE, physical_properties(0), 1);
}

CASE(physical_properties_left_out)
{
    CUmemAllocationProp properties = physical_properties(0);
    properties.type = 0;
    see_creation(GRANULE, properties, 0);
    properties = physical_properties(0);
    properties.location.type = 0;
    see_creation(GRANULE, properties, 0);
    see_creation(GRANULE, physical_properties(CU_MEM_HANDLE_TYPE_WIN32), 0);
}

CASE(reservation_alignments)
{
    CUdeviceptr address;
    SEE(cuMemAddressReserve(&address, GRANULE, 64 * MIB, 0, 0));
    VALUE(address % (64 * MIB));
    SEE(cuMemAddressReserve(&address, GRANULE, 3 * MIB, 0, 0));
    SEE(cuMemAddressReserve(&address, GRANULE, 16, 0, 0));
}

CASE(reservation_sizes)
{
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), PAGE, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), 0, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, 1));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 123, 0));
}

CASE(reservation_at_a_taken_address)
{
    CUdeviceptr taken = reserve(GRANULE);
    SAME(CUdeviceptr, cuMemAddressReserve(&out, GRANULE, 0, taken, 0), taken);
    SEE(cuMemAddressFree(taken, GRANULE));
}

CASE(freeing_part_of_a_reservation)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemAddressFree(address + GRANULE, GRANULE));
    SEE(cuMemFree(address));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
}

CASE(tearing_down_in_the_wrong_order)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemAddressFree(address, GRANULE));
}

CASE(growing_a_buffer)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    SEE(set_access(address, 2 * GRANULE, READ_WRITE));
    MUST(cuMemMap(address + GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    SEE(set_access(address, 2 * GRANULE, READ_WRITE));
    SEE(cuMemcpyHtoD(address + GRANULE - 4, "abcdefg", 8));
    see_bytes(address + GRANULE - 4, 8);
    SEE(cuMemUnmap(address, 2 * GRANULE));
}

CASE(mapping_over_other_memory)
{
    physical_memory memory = new_physical(GRANULE);
    SEE(cuMemMap(mapped(GRANULE), GRANULE, 0, memory, 0));
    SEE(cuMemMap(device(GRANULE), GRANULE, 0, memory, 0));
    SEE(cuMemMap(0, GRANULE, 0, memory, 0));
}

CASE(mapping_with_bad_arguments)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemMap(address + PAGE, GRANULE, 0, memory, 0));
    SEE(cuMemMap(address, 0, 0, memory, 0));
    SEE(cuMemMap(address, GRANULE, 0, memory, 1));
    SEE(cuMemMap(address, GRANULE, 0, 0, 0));
}

CASE(mapping_before_access)
{
    CUdeviceptr address = reserve(GRANULE);
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    see_access(address);
    SEE(cuMemcpyDtoH(OUT(int), address, 4));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
}

CASE(access_is_lowered)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(set_access(address, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    see_access(address + 100);
    SEE(cuMemcpyDtoD(device(8), address, 8));
    SEE(cuMemcpyDtoD(address, device(8), 8));
    SEE(set_access(address, GRANULE, 2));
}

CASE(access_of_other_memory)
{
    see_access(device(GRANULE));
    see_access(reserve(GRANULE));
    SEE(set_access(device(GRANULE), GRANULE, READ_WRITE));
    SEE(cuMemUnmap(device(GRANULE), GRANULE));
}

CASE(access_of_part_of_a_mapping)
{
    CUdeviceptr address = mapped(2 * GRANULE);
    SEE(set_access(address, GRANULE, READ_WRITE));
    SEE(set_access(address, 0, READ_WRITE));
    SEE(cuMemSetAccess(address, 2 * GRANULE, NULL, 1));
    SEE(cuMemSetAccess(address, 2 * GRANULE, OUT(CUmemAccessDesc), 0));
}

CASE(released_memory_stays_mapped)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr first = map(memory, GRANULE), second = map(memory, GRANULE);
    SEE(cuMemRelease(memory));
    SEE(cuMemsetD8(first, 4, 8));
    see_bytes(second, 8);
    SAME(physical_memory, cuMemRetainAllocationHandle(&out, POINTER(second + 8)), memory);
}

CASE(handle_of_other_memory)
{
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(device(8))));
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(reserve(GRANULE))));
    SEE(cuMemRelease(0));
    SEE(cuMemFree(mapped(GRANULE)));
}

CASE(exporting_mistakes)
{
    physical_memory memory;
    CUmemAllocationProp properties = physical_properties(0);
    MUST(cuMemCreate(&memory, GRANULE, &properties, 0));
    SEE(cuMemExportToShareableHandle(OUT(int), memory, POSIX_FD, 0));
    memory = new_physical(GRANULE);
    SEE(cuMemExportToShareableHandle(OUT(int), memory, POSIX_FD, 1));
    SEE(cuMemExportToShareableHandle(OUT(size_t), memory, 0, 0));
    SEE(cuMemExportToShareableHandle(NULL, memory, POSIX_FD, 0));
}

CASE(descriptor_keeps_memory_alive)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    int descriptor = export_physical(memory);
    MUST(cuMemsetD8(address, 6, 8));
    MUST(cuCtxSynchronize());
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemRelease(memory));
    SEE(import_physical(&memory, descriptor));
    see_bytes(map(memory, GRANULE), 8);
}

CASE(properties_of_an_import)
{
    physical_memory memory;
    CUmemAllocationProp properties;
    MUST(import_physical(&memory, export_physical(new_physical(GRANULE))));
    SEE(cuMemGetAllocationPropertiesFromHandle(&properties, memory));
    VALUE(properties.type);
    VALUE(properties.requestedHandleTypes);
    VALUE(properties.location.type);
}

CASE(importing_the_wrong_descriptor)
{
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    SEE(import_physical(OUT(physical_memory), ends[0]));
    SEE(import_physical(OUT(physical_memory), -1));
    SEE(cuMemImportFromShareableHandle(OUT(physical_memory), POINTER(export_physical(new_physical(GRANULE))),
                                       CU_MEM_HANDLE_TYPE_WIN32));
}

CASE(external_types_of_other_systems)
{
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC description =
        external_description(export_physical(new_physical(GRANULE)), GRANULE);
    description.type = 0;
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
    description.type = 99;
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
    description = external_description(-1, GRANULE);
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
}

CASE(external_buffer_is_device_memory)
{
    CUdeviceptr address;
    SEE(map_external(&address, external(), PAGE, PAGE));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SEE(cuMemsetD8(address, 1, PAGE));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), address));
    SEE(cuMemFree(address));
}

CASE(external_buffer_after_its_memory)
{
    CUexternalMemory memory = external();
    CUdeviceptr address;
    MUST(map_external(&address, memory, 0, GRANULE));
    GET(size_t, cuMemGetAddressRange(NULL, &out, address));
    SEE(cuDestroyExternalMemory(memory));
    SEE(cuMemFree(address));
    SEE(cuMemFree(address));
}

CASE(external_buffer_mistakes)
{
    CUexternalMemory memory = external();
    SEE(map_external(NULL, memory, 0, 8));
    SEE(map_external(OUT(CUdeviceptr), memory, GRANULE, 1));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory,
                                        &(CUDA_EXTERNAL_MEMORY_BUFFER_DESC){.size = 8, .flags = 1}));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory, NULL));
}

CASE(null_external_objects)
{
    SEE(cuDestroyExternalMemory(NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), NULL));
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), NULL));
}

CASE(semaphore_from_a_bad_descriptor)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
                                                       .handle.fd = -1};
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    description.handle.fd = open("/dev/zero", O_RDONLY);
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    description.type = 0;
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
}

CASE(no_semaphores)
{
    SEE(cuSignalExternalSemaphoresAsync(NULL, NULL, 0, NULL));
    SEE(cuWaitExternalSemaphoresAsync(NULL, NULL, 0, NULL));
}

CASE(handles_of_unshareable_memory)
{
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), managed(8)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), pooled(8, NULL)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), mapped(GRANULE)));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), ADDRESS(registered(8))));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), 0));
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

CASE(closing_what_was_never_opened)
{
    SEE(cuIpcCloseMemHandle(device(8)));
    SEE(cuIpcCloseMemHandle(0));
    SEE(cuIpcCloseMemHandle(managed(8)));
    SEE(cuIpcCloseMemHandle(NOWHERE));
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

CASE(exporting_a_pool)
{
    SEE(cuMemPoolExportToShareableHandle(OUT(int), default_pool(), POSIX_FD, 0));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), new_pool(POSIX_FD), POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), pooled(8, NULL)));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), device(8)));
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
