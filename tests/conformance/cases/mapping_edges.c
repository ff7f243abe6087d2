/* Virtual and external memory at their edges. */
#include "../scene.h"

static CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC image_of(size_t side, unsigned levels)
{
    return (CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC){
        .arrayDesc = {side, side, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, CUDA_ARRAY3D_SURFACE_LDST}, .numLevels = levels};
}

static CUexternalMemory external(void)
{
    return import_external(export_physical(new_physical(GRANULE)), GRANULE);
}

/* A mapping with unmapped addresses of the same reservation on either side. */
static CUdeviceptr island(physical_memory memory)
{
    CUdeviceptr address = reserve(3 * GRANULE) + GRANULE;
    MUST(cuMemMap(address, GRANULE, 0, memory, 0));
    MUST(set_access(address, GRANULE, READ_WRITE));
    return address;
}

CASE(copy_runs_off_a_mapping)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemcpyHtoD(address + GRANULE - 1, "ab", 2));
    SEE(cuMemcpyHtoD(address - 1, "ab", 2));
    SEE(cuMemcpyDtoH(OUT(int), address + GRANULE - 1, 2));
}

CASE(ranges_of_a_mapping_inside_a_reservation)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SAME(CUdeviceptr, cuMemGetAddressRange(&out, NULL, address + 5), address);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address), address - GRANULE);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, address), address);
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, address));
}

CASE(unmapping_from_before_the_mapping)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemUnmap(address - GRANULE, 2 * GRANULE));
    SEE(cuMemsetD8(address, 0, 1));
}

CASE(unmapping_from_an_odd_address)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemUnmap(address + 1, GRANULE));
    SEE(cuMemUnmap(address, GRANULE + 1));
    SEE(cuMemUnmap(address, GRANULE - 1));
}

CASE(mapping_that_overlaps_another)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemMap(address - GRANULE, 2 * GRANULE, 0, new_physical(2 * GRANULE), 0));
}

CASE(mapping_again_forgets_the_access)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = island(memory);
    MUST(cuMemUnmap(address, GRANULE));
    SEE(cuMemMap(address, GRANULE, 0, memory, 0));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), address));
}

CASE(access_belongs_to_the_mapping)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr writable = map(memory, GRANULE), readable = map(memory, GRANULE);
    MUST(set_access(readable, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    SEE(cuMemsetD8(writable, 2, 8));
    see_bytes(readable, 8);
    SEE(cuMemcpyDtoD(readable, device(8), 8));
    SEE(cuMemcpyDtoD(device(8), readable, 8));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, readable));
}

CASE(access_described_twice)
{
    CUdeviceptr address = mapped(GRANULE);
    CUmemAccessDesc both[] = {{{.type = CU_MEM_LOCATION_TYPE_DEVICE}, READ_WRITE},
                              {{.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_READ}};
    SEE(cuMemSetAccess(address, GRANULE, both, 2));
    GET(unsigned long long, cuMemGetAccess(&out, &both[0].location, address));
}

CASE(kernel_writes_across_two_mappings)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    MUST(cuMemMap(address + GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(set_access(address + GRANULE, GRANULE, READ_WRITE));
    SEE(apply(kernel("fill"), address + GRANULE - 8, 0x03030303, 4, NULL));
    see_bytes(address + GRANULE - 8, 16);
}

CASE(reserving_at_a_freed_address)
{
    CUdeviceptr address = reserve(64 * MIB);
    MUST(cuMemAddressFree(address, 64 * MIB));
    SAME(CUdeviceptr, cuMemAddressReserve(&out, 64 * MIB, 0, address, 0), address);
}

CASE(reserving_with_flags_or_a_page_aligned_address)
{
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, 1));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, reserve(GRANULE) + PAGE, 0));
}

CASE(reserving_more_than_the_device_has)
{
    CUdeviceptr address = 0;
    size_t size = MIB * MIB;
    SEE(cuMemAddressReserve(&address, size, 0, 0, 0));
    SEE(cuMemMap(address + size - GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    SEE(cuMemUnmap(address + size - GRANULE, GRANULE));
    SEE(cuMemAddressFree(address, size));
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

CASE(external_buffer_freed_in_order)
{
    CUdeviceptr address;
    MUST(map_external(&address, external(), 0, PAGE));
    SEE(cuMemFree(address + 1));
    SEE(cuMemFreeAsync(address, NULL));
    SEE(cuCtxSynchronize());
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
