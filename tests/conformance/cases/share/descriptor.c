/* Physical memory exported and imported as a file descriptor. */
#include "scene_descriptor.h"

#include <fcntl.h>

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

CASE(exporting_a_retained_handle)
{
    physical_memory memory = new_physical(GRANULE), again;
    CUdeviceptr address = map(memory, GRANULE);
    MUST(cuMemRelease(memory));
    MUST(cuMemRetainAllocationHandle(&again, POINTER(address)));
    SEE(cuMemExportToShareableHandle(OUT(int), again, POSIX_FD, 0));
    SEE(cuMemRelease(again));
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

CASE(importing_a_duplicate_of_the_descriptor)
{
    physical_memory memory;
    int descriptor = export_physical(new_physical(GRANULE)), copy = dup(descriptor);
    close(descriptor);
    MUST(import_physical(&memory, copy));
    close(copy);
    SEE(cuMemsetD8(map(memory, GRANULE), 0, GRANULE));
    SEE(cuMemRelease(memory));
}

CASE(importing_a_bad_descriptor)
{
    SEE(import_physical(OUT(physical_memory), -1));
    SEE(import_physical(OUT(physical_memory), 1000));
    SEE(import_physical(OUT(physical_memory), not_gpu_memory()));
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

CASE(importing_a_pipe)
{
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC description = external_description(ends[1], PAGE);
    SEE(import_physical(OUT(physical_memory), ends[0]));
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
    VALUE(is_open(ends[0]));
    VALUE(is_open(ends[1]));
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
