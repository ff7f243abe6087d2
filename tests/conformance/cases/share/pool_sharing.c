/* Memory pools shared between processes. */
#include "scene_descriptor.h"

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

CASE(exporting_needs_a_handle_type)
{
    SEE(cuMemPoolExportToShareableHandle(OUT(int), default_pool(), POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), pooled(8, NULL)));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), device(8)));
    CUmemoryPool pool = new_pool(POSIX_FD);
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 1));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), from_pool(pool, 8)));
}

CASE(exporting_a_pool)
{
    SEE(cuMemPoolExportToShareableHandle(OUT(int), default_pool(), POSIX_FD, 0));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), new_pool(POSIX_FD), POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), pooled(8, NULL)));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), device(8)));
}

CASE(memory_of_an_exportable_pool)
{
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, 8, new_pool(POSIX_FD), NULL));
    unsigned long long types = 0;
    SEE(cuPointerGetAttribute(&types, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, memory));
    VALUE(types);
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), memory));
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

static int export_pool(CUmemoryPool pool)
{
    int descriptor;
    MUST(cuMemPoolExportToShareableHandle(&descriptor, pool, POSIX_FD, 0));
    return descriptor;
}

static CUmemoryPool import_pool(int descriptor)
{
    CUmemoryPool pool;
    MUST(cuMemPoolImportFromShareableHandle(&pool, POINTER(descriptor), POSIX_FD, 0));
    return pool;
}

static CUmemPoolPtrExportData data_of(CUdeviceptr memory)
{
    CUmemPoolPtrExportData data = {{0}};
    MUST(cuMemPoolExportPointer(&data, memory));
    return data;
}

static CUdeviceptr send_filled(CUmemoryPool pool, size_t size, unsigned char byte)
{
    CUdeviceptr memory = from_pool(pool, size);
    MUST(cuMemsetD8(memory, byte, size));
    MUST(cuCtxSynchronize());
    CUmemPoolPtrExportData data = data_of(memory);
    send_bytes(&data, sizeof data);
    return memory;
}

static CUmemoryPool send_pool(void)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    send_descriptor(export_pool(pool));
    return pool;
}

static CUmemPoolPtrExportData receive_data(void)
{
    CUmemPoolPtrExportData data;
    receive_bytes(&data, sizeof data);
    return data;
}

static CUdeviceptr import_memory(CUmemoryPool pool, CUmemPoolPtrExportData data)
{
    CUdeviceptr memory;
    MUST(cuMemPoolImportPointer(&memory, pool, &data));
    return memory;
}

static void see_import(CUmemoryPool pool, CUmemPoolPtrExportData data)
{
    CUdeviceptr memory;
    if (SEE(cuMemPoolImportPointer(&memory, pool, &data)) == CUDA_SUCCESS)
        see_bytes(memory, 8);
}

static void export_two(void)
{
    CUmemoryPool pool = send_pool();
    send_filled(pool, 1000, 5);
    send_filled(pool, 3 * MIB, 6);
    await_turn();
}

CASE_BARE(importing_a_pointer_twice)
{
    start_peer(export_two);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUmemPoolPtrExportData data = receive_data();
    CUdeviceptr first = import_memory(pool, data), second = 0;
    SEE(cuMemPoolImportPointer(&second, pool, &data));
    VALUE(first == second);
    SEE(cuMemFree(first));
    see_bytes(second, 8);
    SEE(cuMemFree(second));
    see_import(pool, data);
}

CASE_BARE(importing_a_pool_twice)
{
    start_peer(export_two);
    int descriptor = receive_descriptor();
    CUmemoryPool first = import_pool(descriptor), second = import_pool(descriptor);
    CUmemPoolPtrExportData data = receive_data();
    VALUE(first == second);
    VALUE(is_open(descriptor));
    close(descriptor);
    CUdeviceptr one = import_memory(first, data), other = import_memory(second, data);
    VALUE(one == other);
    SEE(cuMemFree(one));
    SEE(cuMemPoolDestroy(first));
    see_bytes(other, 8);
    see_import(second, receive_data());
}

CASE_BARE(imported_memory_describes_itself)
{
    start_peer(export_two);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUdeviceptr memory = import_memory(pool, receive_data());
    GET(size_t, cuMemGetAddressRange(NULL, &out, memory));
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, memory), pool);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    GET(unsigned long long, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, memory));
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 0));
    SEE(cuIpcCloseMemHandle(memory));
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE_BARE(imported_memory_outlives_its_pool_and_context)
{
    start_peer(export_two);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUcontext primary = current_context(), other = new_context();
    CUdeviceptr memory = import_memory(pool, receive_data());
    MUST(cuCtxDestroy(other));
    MUST(cuCtxSetCurrent(primary));
    see_bytes(memory, 8);
    SEE(cuMemPoolDestroy(pool));
    see_bytes(memory, 8);
    SEE(cuMemFree(memory));
}

CASE_BARE(importing_and_freeing_with_no_context)
{
    start_peer(export_two);
    MUST(cuCtxSetCurrent(NULL));
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUdeviceptr memory = import_memory(pool, receive_data());
    SEE(cuMemFree(memory));
    SEE(cuMemPoolDestroy(pool));
}

CASE_BARE(importing_from_a_pool_after_the_exporter_is_killed)
{
    start_peer(export_two);
    int descriptor = receive_descriptor();
    CUmemPoolPtrExportData small = receive_data(), large = receive_data();
    CUmemoryPool pool = import_pool(descriptor);
    CUdeviceptr memory = import_memory(pool, small);
    kill_peer();
    see_bytes(memory, 8);
    see_import(pool, large);
    see_import(import_pool(descriptor), large);
}

CASE_BARE(first_import_after_the_exporter_is_killed)
{
    start_peer(export_two);
    int descriptor = receive_descriptor();
    CUmemPoolPtrExportData small = receive_data();
    receive_data();
    kill_peer();
    see_import(import_pool(descriptor), small);
}

/* Frees its memory at the first turn, reuses the place at the second, and gives it back at the third. */
static void export_and_reuse(void)
{
    CUmemoryPool pool = send_pool();
    CUdeviceptr memory = send_filled(pool, 1000, 5);
    await_turn();
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuCtxSynchronize());
    give_turn();
    await_turn();
    memory = send_filled(pool, 2000, 6);
    await_turn();
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuCtxSynchronize());
    MUST(cuMemPoolTrimTo(pool, 0));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    give_turn();
    await_turn();
    MUST(cuMemPoolDestroy(pool));
    give_turn();
    await_turn();
}

static void take_turns(void)
{
    give_turn();
    await_turn();
}

CASE_BARE(importing_memory_that_was_freed)
{
    start_peer(export_and_reuse);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUmemPoolPtrExportData data = receive_data();
    take_turns();
    see_import(pool, data);
}

CASE_BARE(importing_memory_whose_place_was_reused)
{
    start_peer(export_and_reuse);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUmemPoolPtrExportData data = receive_data();
    take_turns();
    give_turn();
    receive_data();
    see_import(pool, data);
}

CASE_BARE(importing_memory_that_was_trimmed)
{
    start_peer(export_and_reuse);
    CUmemoryPool pool = import_pool(receive_descriptor());
    receive_data();
    take_turns();
    give_turn();
    CUmemPoolPtrExportData data = receive_data();
    take_turns();
    see_import(pool, data);
}

CASE_BARE(importing_after_the_pool_is_destroyed)
{
    start_peer(export_and_reuse);
    int descriptor = receive_descriptor();
    receive_data();
    take_turns();
    give_turn();
    CUmemPoolPtrExportData data = receive_data();
    take_turns();
    take_turns();
    see_import(import_pool(descriptor), data);
}

CASE_BARE(exporter_frees_and_reuses_under_an_import)
{
    start_peer(export_and_reuse);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUdeviceptr old = import_memory(pool, receive_data()), newer = 0;
    take_turns();
    see_bytes(old, 8);
    give_turn();
    CUmemPoolPtrExportData data = receive_data();
    see_bytes(old, 8);
    SEE(cuMemPoolImportPointer(&newer, pool, &data));
    VALUE(newer == old);
    see_bytes(newer, 2000);
    SEE(cuMemFree(old));
    see_bytes(newer, 2000);
    take_turns();
    see_bytes(newer, 8);
    take_turns();
    see_bytes(newer, 8);
    SEE(cuMemFree(newer));
}

static void export_two_pools(void)
{
    send_filled(send_pool(), 1000, 5);
    send_filled(send_pool(), 1000, 6);
    await_turn();
}

CASE_BARE(importing_through_the_wrong_pool)
{
    start_peer(export_two_pools);
    CUmemoryPool first = import_pool(receive_descriptor());
    receive_data();
    receive_descriptor();
    see_import(first, receive_data());
}

CASE_BARE(importing_zeros)
{
    start_peer(export_two);
    see_import(import_pool(receive_descriptor()), (CUmemPoolPtrExportData){{0}});
}

CASE_ALONE(importing_a_pool_into_the_exporter)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    CUdeviceptr memory = from_pool(pool, 8);
    MUST(cuMemsetD8(memory, 3, 8));
    MUST(cuCtxSynchronize());
    CUmemoryPool again = import_pool(export_pool(pool));
    see_import(again, data_of(memory));
}

CASE_ALONE(importing_the_wrong_descriptor_as_a_pool)
{
    SEE(cuMemPoolImportFromShareableHandle(OUT(CUmemoryPool), POINTER(not_gpu_memory()), POSIX_FD, 0));
    SEE(cuMemPoolImportFromShareableHandle(OUT(CUmemoryPool), POINTER(999), POSIX_FD, 0));
    SEE(cuMemPoolImportFromShareableHandle(OUT(CUmemoryPool), POINTER(exported()), POSIX_FD, 0));
    SEE(import_physical(OUT(physical_memory), export_pool(new_pool(POSIX_FD))));
}

CASE(exporting_a_pointer_before_its_pool)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    CUdeviceptr memory = from_pool(pool, 8);
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    close(export_pool(pool));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), from_pool(pool, 100 * MIB)));
}

CASE(exporting_a_pointer_twice_and_from_its_middle)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    close(export_pool(pool));
    CUdeviceptr memory = from_pool(pool, 1000);
    CUmemPoolPtrExportData first = data_of(memory), second = data_of(memory), middle = {{0}};
    VALUE(memcmp(&first, &second, sizeof first) == 0);
    SEE(cuMemPoolExportPointer(&middle, memory + 100));
    VALUE(memcmp(&first, &middle, sizeof first) == 0);
    GET(size_t, cuMemGetAddressRange(NULL, &out, memory + 100));
}

CASE_ALONE(exporting_memory_whose_pool_is_destroyed)
{
    CUmemoryPool pool = new_pool(POSIX_FD), found = NULL;
    CUdeviceptr memory = from_pool(pool, 8);
    MUST(cuMemPoolDestroy(pool));
    SEE(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, memory));
    VALUE(found == pool);
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), found, POSIX_FD, 0));
}

CASE_ALONE(capturing_an_allocation_from_an_exportable_pool)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    CUstream stream = capturing(RELAXED);
    CUdeviceptr memory = 0;
    SEE(cuMemAllocFromPoolAsync(&memory, 8, pool, stream));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE_BARE(importing_a_pool_during_a_strict_capture)
{
    start_peer(export_two);
    int descriptor = receive_descriptor();
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemPoolImportFromShareableHandle(OUT(CUmemoryPool), POINTER(descriptor), POSIX_FD, 0));
    see_capture_end(stream);
}

CASE_BARE(importing_a_pointer_during_a_strict_capture)
{
    start_peer(export_two);
    CUmemoryPool pool = import_pool(receive_descriptor());
    CUmemPoolPtrExportData data = receive_data();
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemPoolImportPointer(OUT(CUdeviceptr), pool, &data));
    see_capture_end(stream);
}

CASE_ALONE(exporting_during_a_strict_capture)
{
    CUmemoryPool pool = new_pool(POSIX_FD);
    close(export_pool(pool));
    CUdeviceptr memory = from_pool(pool, 8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), memory));
    see_capture_end(stream);
    stream = capturing(GLOBAL);
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 0));
    see_capture_end(stream);
}

CASE_BARE(closing_a_pool_that_is_open_twice_under_an_import)
{
    start_peer(export_two);
    int descriptor = receive_descriptor();
    CUmemoryPool pool = import_pool(descriptor);
    import_pool(descriptor);
    CUdeviceptr memory = import_memory(pool, receive_data());
    SEE(cuMemPoolDestroy(pool));
    SEE(cuMemPoolDestroy(pool));
    see_bytes(memory, 8);
    SEE(cuMemFree(memory));
    SEE(cuMemPoolDestroy(pool));
}
