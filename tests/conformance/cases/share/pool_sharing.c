/* Memory pools shared between processes. */
#include "../../scene.h"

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
