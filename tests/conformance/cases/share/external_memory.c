/* External memory, and the buffers and images mapped from it. */
#include "scene_descriptor.h"

static void see_import(CUDA_EXTERNAL_MEMORY_HANDLE_DESC description)
{
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), &description));
    VALUE(is_open(description.handle.fd));
}

static CUdeviceptr external_buffer(CUexternalMemory memory, size_t offset, size_t size)
{
    CUdeviceptr address;
    MUST(map_external(&address, memory, offset, size));
    return address;
}

static CUexternalMemory external(void)
{
    return import_external(export_physical(new_physical(GRANULE)), GRANULE);
}

static CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC image_of(size_t side, unsigned levels)
{
    return (CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC){
        .arrayDesc = {side, side, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, CUDA_ARRAY3D_SURFACE_LDST}, .numLevels = levels};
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

CASE(null_external_objects)
{
    SEE(cuDestroyExternalMemory(NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), NULL));
    SEE(cuImportExternalMemory(OUT(CUexternalMemory), NULL));
}

CASE(external_calls_with_null)
{
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC range = {.size = 8};
    SEE(cuDestroyExternalMemory(NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), NULL, &range));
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

CASE(external_buffer_past_the_declared_size)
{
    CUexternalMemory memory = import_external(export_physical(new_physical(GRANULE)), PAGE);
    SEE(map_external(OUT(CUdeviceptr), memory, 0, PAGE));
    SEE(map_external(OUT(CUdeviceptr), memory, 0, 2 * PAGE));
}

CASE(external_buffer_past_the_real_size)
{
    CUexternalMemory memory = import_external(export_physical(new_physical(GRANULE)), 2 * GRANULE);
    SEE(map_external(OUT(CUdeviceptr), memory, 0, GRANULE));
    SEE(map_external(OUT(CUdeviceptr), memory, 0, 2 * GRANULE));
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

CASE(external_buffer_mistakes)
{
    CUexternalMemory memory = external();
    SEE(map_external(NULL, memory, 0, 8));
    SEE(map_external(OUT(CUdeviceptr), memory, GRANULE, 1));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory,
                                        &(CUDA_EXTERNAL_MEMORY_BUFFER_DESC){.size = 8, .flags = 1}));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), memory, NULL));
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

CASE(external_buffer_freed_in_order)
{
    CUdeviceptr address;
    MUST(map_external(&address, external(), 0, PAGE));
    SEE(cuMemFree(address + 1));
    SEE(cuMemFreeAsync(address, NULL));
    SEE(cuCtxSynchronize());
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

CASE(external_buffer_is_device_memory)
{
    CUdeviceptr address;
    SEE(map_external(&address, external(), PAGE, PAGE));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SEE(cuMemsetD8(address, 1, PAGE));
    SEE(cuIpcGetMemHandle(OUT(CUipcMemHandle), address));
    SEE(cuMemFree(address));
}

CASE(external_image_and_its_levels)
{
    CUmipmappedArray image;
    CUarray level;
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description = image_of(64, 2);
    MUST(cuExternalMemoryGetMappedMipmappedArray(&image, external(), &description));
    MUST(cuMipmappedArrayGetLevel(&level, image, 1));
    SEE(cuArray3DGetDescriptor(&shape, level));
    VALUE(shape.Width);
    VALUE(shape.NumChannels);
    SEE(cuMipmappedArrayGetLevel(&level, image, 2));
    SEE(cuMipmappedArrayDestroy(image));
}

CASE(surface_of_an_external_image)
{
    CUmipmappedArray image;
    CUsurfObject surface = 0;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description = image_of(64, 1);
    MUST(cuExternalMemoryGetMappedMipmappedArray(&image, external(), &description));
    MUST(cuMipmappedArrayGetLevel(&resource.res.array.hArray, image, 0));
    SEE(cuSurfObjectCreate(&surface, &resource));
    SEE(cuSurfObjectDestroy(surface));
}
