/* Memory that travels as a file descriptor: shareable allocations, external memory and semaphores. */
#include "../scene.h"

#include <fcntl.h>

static int exported(void)
{
    return export_physical(new_physical(GRANULE));
}

static int not_gpu_memory(void)
{
    return open("/dev/null", O_RDWR | O_CLOEXEC);
}

static void see_import(CUDA_EXTERNAL_MEMORY_HANDLE_DESC description)
{
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
    VALUE(is_open(description.handle.fd));
}

static void see_semaphore_import(CUexternalSemaphoreHandleType type, int descriptor, unsigned flags)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = type, .handle.fd = descriptor, .flags = flags};
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    VALUE(is_open(descriptor));
}

static CUdeviceptr external_buffer(CUexternalMemory memory, size_t offset, size_t size)
{
    CUdeviceptr address;
    MUST(map_external(&address, memory, offset, size));
    return address;
}

static void share_sevens(void)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    MUST(cuMemsetD8(address, 7, GRANULE));
    MUST(cuCtxSynchronize());
    send_descriptor(export_physical(memory));
    await_turn();
    see_bytes(address, 8);
}

static void see_shared(int descriptor)
{
    physical_memory memory;
    if (SEE(import_physical(&memory, descriptor)) != CUDA_SUCCESS)
        return;
    CUdeviceptr address = map(memory, GRANULE);
    see_bytes(address, GRANULE);
    SEE(cuMemsetD8(address, 9, 4));
    SEE(cuCtxSynchronize());
}

CASE(each_export_is_a_new_descriptor)
{
    physical_memory memory = new_physical(GRANULE);
    int first = export_physical(memory), second = export_physical(memory);
    VALUE(first == second);
    VALUE(fcntl(first, F_GETFD));
    SEE(cuMemRelease(memory));
    VALUE(is_open(first));
}

CASE(exporting_memory_made_without_a_handle_type)
{
    physical_memory memory;
    CUmemAllocationProp properties = physical_properties(0);
    MUST(cuMemCreate(&memory, GRANULE, &properties, 0));
    SEE(cuMemExportToShareableHandle(OUT(int), memory, POSIX_FD, 0));
}

CASE(exporting_with_bad_arguments)
{
    physical_memory memory = new_physical(GRANULE);
    SEE(cuMemExportToShareableHandle(NULL, memory, POSIX_FD, 0));
    SEE(cuMemExportToShareableHandle(OUT(size_t), 0, POSIX_FD, 0));
    SEE(cuMemExportToShareableHandle(OUT(size_t), memory, POSIX_FD, 1));
    SEE(cuMemExportToShareableHandle(OUT(size_t), memory, CU_MEM_HANDLE_TYPE_NONE, 0));
    SEE(cuMemExportToShareableHandle(OUT(size_t), memory, CU_MEM_HANDLE_TYPE_WIN32, 0));
}

CASE(importing_into_the_exporter)
{
    physical_memory memory = new_physical(GRANULE), again = 0;
    int descriptor = export_physical(memory);
    MUST(cuMemsetD8(map(memory, GRANULE), 3, 8));
    SEE(import_physical(&again, descriptor));
    VALUE(again == memory);
    VALUE(is_open(descriptor));
    see_bytes(map(again, GRANULE), 8);
    SAME(physical_memory, import_physical(&out, descriptor), again);
}

CASE(descriptor_keeps_the_memory_alive)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    int descriptor = export_physical(memory);
    MUST(cuMemsetD8(address, 3, GRANULE));
    MUST(cuCtxSynchronize());
    MUST(cuMemUnmap(address, GRANULE));
    MUST(cuMemRelease(memory));
    see_shared(descriptor);
}

CASE(importing_a_bad_descriptor)
{
    SEE(import_physical(OUT(physical_memory), -1));
    SEE(import_physical(OUT(physical_memory), 1000));
    SEE(import_physical(OUT(physical_memory), not_gpu_memory()));
}

CASE(importing_with_bad_arguments)
{
    SEE(import_physical(NULL, exported()));
    SEE(cuMemImportFromShareableHandle(OUT(physical_memory), POINTER(exported()), CU_MEM_HANDLE_TYPE_NONE));
    SEE(cuMemImportFromShareableHandle(OUT(physical_memory), POINTER(exported()), CU_MEM_HANDLE_TYPE_WIN32));
}

CASE(imported_handle_describes_itself)
{
    physical_memory memory;
    CUmemAllocationProp p = {0};
    MUST(import_physical(&memory, exported()));
    SEE(cuMemGetAllocationPropertiesFromHandle(&p, memory));
    VALUE(p.type);
    VALUE(p.requestedHandleTypes);
    VALUE(p.location.type);
    SEE(cuMemExportToShareableHandle(OUT(int), memory, POSIX_FD, 0));
    SEE(cuMemMap(reserve(2 * GRANULE), 2 * GRANULE, 0, memory, 0));
}

CASE_BARE(two_processes_see_each_others_writes)
{
    start_peer(share_sevens);
    see_shared(receive_descriptor());
    give_turn();
    join_peer();
}

CASE_BARE(importing_after_the_exporter_is_killed)
{
    start_peer(share_sevens);
    int descriptor = receive_descriptor();
    kill_peer();
    see_shared(descriptor);
}

CASE_BARE(external_memory_from_another_process)
{
    start_peer(share_sevens);
    CUdeviceptr address = external_buffer(import_external(receive_descriptor(), GRANULE), 0, GRANULE);
    see_bytes(address, GRANULE);
    SEE(cuMemsetD8(address, 2, 4));
    SEE(cuCtxSynchronize());
    give_turn();
    join_peer();
    see_bytes(address, 8);
}

CASE(external_import_takes_the_descriptor)
{
    see_import(external_description(exported(), GRANULE));
}

CASE(external_import_with_null_arguments)
{
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC description = external_description(exported(), GRANULE);
    SEE(cuImportExternalMemory(NULL, &description));
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), NULL));
    SEE(cuDestroyExternalMemory(NULL));
}

CASE(external_import_of_each_size)
{
    static const size_t sizes[] = {0, 1, PAGE, GRANULE + 1, 2 * GRANULE};
    for (size_t i = 0; i < COUNT(sizes); i++)
        see_import(external_description(exported(), sizes[i]));
}

CASE(external_import_of_a_bad_descriptor)
{
    see_import(external_description(-1, GRANULE));
    see_import(external_description(1000, GRANULE));
    see_import(external_description(not_gpu_memory(), GRANULE));
}

CASE(external_import_of_each_type)
{
    static const int types[] = {0, 2, 3, 4, 5, 6, 7, BAD_ENUM};
    for (size_t i = 0; i < COUNT(types); i++) {
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC description = external_description(exported(), GRANULE);
        description.type = (CUexternalMemoryHandleType)types[i];
        see_import(description);
    }
}

CASE(external_import_flags)
{
    for (unsigned flags = 1; flags <= 3; flags++) {
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC description = external_description(exported(), GRANULE);
        description.flags = flags % 3;
        description.reserved[0] = flags / 3;
        see_import(description);
    }
}

CASE(external_buffer_at_an_offset)
{
    physical_memory memory = new_physical(GRANULE);
    MUST(cuMemcpyHtoD(map(memory, GRANULE), pattern(2 * PAGE), 2 * PAGE));
    CUdeviceptr address = external_buffer(import_external(export_physical(memory), GRANULE), PAGE, 100);
    see_bytes(address, 4);
    GET(size_t, cuMemGetAddressRange(NULL, &out, address));
    SEE(cuMemsetD8(address, 0, 101));
}

CASE(external_buffer_out_of_bounds)
{
    CUexternalMemory memory = import_external(exported(), GRANULE);
    SEE(map_external(OUT(CUdeviceptr), memory, 0, 0));
    SEE(map_external(OUT(CUdeviceptr), memory, 0, GRANULE + 1));
    SEE(map_external(OUT(CUdeviceptr), memory, GRANULE, 1));
    SEE(map_external(OUT(CUdeviceptr), memory, PAGE, GRANULE));
}

CASE(external_buffer_at_an_odd_offset)
{
    CUexternalMemory memory = import_external(exported(), GRANULE);
    for (size_t offset = 1; offset <= PAGE; offset *= 8)
        SEE(map_external(OUT(CUdeviceptr), memory, offset, 16));
}

CASE(external_buffer_with_bad_arguments)
{
    CUexternalMemory memory = import_external(exported(), GRANULE);
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC range = {.size = PAGE, .flags = 1};
    SEE(map_external(NULL, memory, 0, PAGE));
    SEE(map_external(OUT(CUdeviceptr), NULL, 0, PAGE));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory, NULL));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory, &range));
}

CASE(external_buffer_mapped_twice)
{
    CUexternalMemory memory = import_external(exported(), GRANULE);
    CUdeviceptr first = external_buffer(memory, 0, PAGE), second = external_buffer(memory, 0, PAGE);
    VALUE(first == second);
    SEE(cuMemsetD8(first, 4, 8));
    SEE(cuMemFree(first));
    see_bytes(second, 8);
    SEE(cuMemFree(second));
    SEE(cuMemFree(second));
}

CASE(external_buffer_outlives_its_memory_object)
{
    CUexternalMemory memory = import_external(exported(), GRANULE);
    CUdeviceptr address = external_buffer(memory, 0, GRANULE);
    SEE(cuDestroyExternalMemory(memory));
    SEE(cuMemsetD8(address, 4, 8));
    see_bytes(address, 8);
    SEE(cuMemFree(address));
}

CASE(external_buffer_attributes)
{
    CUdeviceptr address = external_buffer(import_external(exported(), GRANULE), 0, GRANULE);
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, address), current_context());
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), address));
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(address)));
    SEE(cuMemUnmap(address, GRANULE));
}

CASE(semaphore_import_with_null_arguments)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD};
    description.handle.fd = -1;
    SEE(cuImportExternalSemaphore(NULL, &description));
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
}

CASE(binary_semaphore_from_a_bad_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, -1, 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, not_gpu_memory(), 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, not_gpu_memory(), 1);
}

CASE(timeline_semaphore_from_a_bad_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, -1, 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, not_gpu_memory(), 0);
}

CASE(semaphore_from_a_memory_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, exported(), 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, exported(), 0);
}

CASE(semaphore_of_each_foreign_type)
{
    static const int types[] = {0, 2, 3, 4, 5, 7, 8, 10, BAD_ENUM};
    for (size_t i = 0; i < COUNT(types); i++)
        see_semaphore_import((CUexternalSemaphoreHandleType)types[i], not_gpu_memory(), 0);
}

CASE(signalling_and_awaiting_no_semaphore)
{
    CUexternalSemaphore none = NULL;
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal = {0};
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait = {0};
    for (unsigned count = 0; count <= 1; count++) {
        SEE(cuSignalExternalSemaphoresAsync(NULL, NULL, count, NULL));
        SEE(cuWaitExternalSemaphoresAsync(NULL, NULL, count, NULL));
    }
    SEE(cuSignalExternalSemaphoresAsync(&none, &signal, 0, NULL));
    SEE(cuWaitExternalSemaphoresAsync(&none, &wait, 1, NULL));
}
