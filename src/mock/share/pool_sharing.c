/* Sharing a memory pool, and memory from it, with another process. */
#include "mock/base/labelled_file.h"
#include "mock/memory/pool.h"
#include "mock/share/export.h"
#include "mock/share/import.h"

CUresult cushim_mock_cuMemPoolExportToShareableHandle(void *shareable, CUmemoryPool handle,
                                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    struct pool *pool;
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(shareable && pool->exportable && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0);
    int fd = cushim_mock_create_descriptor(DESCRIPTOR_POOL, 0, pool->device->physical);
    REQUIRE(fd >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    *(int *)shareable = fd;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *shareable,
                                                        CUmemAllocationHandleType type, unsigned long long flags)
{
    struct label label;
    struct pool *pool;
    ARGUMENT(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0);
    ARGUMENT(cushim_mock_read_label((int)(intptr_t)shareable, &label) && label.kind == DESCRIPTOR_POOL);
    REQUIRE(cushim_mock_physical_device((int)label.device), CUDA_ERROR_INVALID_DEVICE);
    TRY(cushim_mock_new_pool(cushim_mock_physical_device((int)label.device), &pool));
    pool->imported = true;
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(data && memory && cushim_mock_is_exportable_pool(memory->source));
    return cushim_mock_export_memory(memory, data->reserved);
}

CUresult cushim_mock_cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool handle, CUmemPoolPtrExportData *data)
{
    struct pool *pool;
    struct context *context;
    struct memory *memory;
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(address && data && pool->imported);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_import_memory(data->reserved, context, &memory));
    memory->source = handle;
    *address = memory->start;
    return CUDA_SUCCESS;
}
