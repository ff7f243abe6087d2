/* Reserving addresses, making physical memory and mapping one to the other. */
#include "../scene.h"

static const CUmemLocation this_device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};

static void see_access(CUdeviceptr address)
{
    GET(unsigned long long, cuMemGetAccess(&out, &this_device, address));
}

static void see_use(CUdeviceptr address)
{
    SEE(cuMemcpyDtoH(OUT(int), address, 4));
    SEE(cuMemcpyHtoD(address, "abcd", 4));
    SEE(cuMemsetD8(address, 0, 4));
    SEE(cuCtxSynchronize());
}

static CUdeviceptr two_mappings(void)
{
    CUdeviceptr address = reserve(3 * GRANULE);
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(cuMemMap(address + GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    return address;
}

CASE(granularity)
{
    CUmemAllocationProp properties = physical_properties(0);
    for (int option = 0; option <= 2; option++)
        GET(size_t, cuMemGetAllocationGranularity(&out, &properties, (CUmemAllocationGranularity_flags)option));
    SEE(cuMemGetAllocationGranularity(NULL, &properties, 0));
    SEE(cuMemGetAllocationGranularity(OUT(size_t), NULL, 0));
}

CASE(bad_properties)
{
    CUmemAllocationProp good = physical_properties(0), bad[] = {good, good, good, good, good, good};
    bad[0].type = 0;
    bad[1].location.type = 0;
    bad[2].location.id = 1;
    bad[3].location.id = -1;
    bad[4].requestedHandleTypes = CU_MEM_HANDLE_TYPE_WIN32;
    bad[5].win32HandleMetaData = &good;
    for (size_t i = 0; i < COUNT(bad); i++) {
        GET(size_t, cuMemGetAllocationGranularity(&out, &bad[i], 0));
        SEE(cuMemCreate(OUT(physical_memory), GRANULE, &bad[i], 0));
    }
}

CASE(reserving_each_size)
{
    static const size_t sizes[] = {0, 1, PAGE, 64 * KIB, MIB, GRANULE, 3 * MIB, 1024 * MIB, TOO_MUCH};
    for (size_t i = 0; i < COUNT(sizes); i++)
        SEE(cuMemAddressReserve(OUT(CUdeviceptr), sizes[i], 0, 0, 0));
}

CASE(reserving_with_an_alignment)
{
    static const size_t alignments[] = {1, 3, PAGE, GRANULE, 3 * GRANULE, 128 * MIB};
    for (size_t i = 0; i < COUNT(alignments); i++) {
        CUdeviceptr address;
        if (SEE(cuMemAddressReserve(&address, GRANULE, alignments[i], 0, 0)) == CUDA_SUCCESS)
            VALUE(address % alignments[i] + address % GRANULE);
    }
}

CASE(reserving_with_bad_arguments)
{
    SEE(cuMemAddressReserve(NULL, GRANULE, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, BAD_FLAGS));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 1, 0));
}

CASE(reserving_at_a_taken_address)
{
    CUdeviceptr taken = reserve(GRANULE);
    SAME(CUdeviceptr, cuMemAddressReserve(&out, GRANULE, 0, taken, 0), taken);
}

CASE(freeing_a_reservation_wrongly)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemAddressFree(address + GRANULE, GRANULE));
    SEE(cuMemAddressFree(address, 4 * GRANULE));
    SEE(cuMemAddressFree(address, 0));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
}

CASE(freeing_what_was_never_reserved)
{
    SEE(cuMemAddressFree(0, GRANULE));
    SEE(cuMemAddressFree(0, 0));
    SEE(cuMemAddressFree(device(GRANULE), GRANULE));
}

CASE(freeing_a_reservation_that_is_mapped)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemAddressFree(address, GRANULE));
}

CASE(creating_each_size)
{
    static const size_t sizes[] = {0, PAGE, MIB, GRANULE, 3 * MIB, TOO_MUCH};
    CUmemAllocationProp properties = physical_properties(0);
    for (size_t i = 0; i < COUNT(sizes); i++)
        SEE(cuMemCreate(OUT(physical_memory), sizes[i], &properties, 0));
}

CASE(creating_with_bad_arguments)
{
    CUmemAllocationProp properties = physical_properties(0);
    SEE(cuMemCreate(NULL, GRANULE, &properties, 0));
    SEE(cuMemCreate(OUT(physical_memory), GRANULE, NULL, 0));
    SEE(cuMemCreate(OUT(physical_memory), GRANULE, &properties, BAD_FLAGS));
    SEE(cuMemRelease(0));
}

CASE(properties_of_a_handle)
{
    CUmemAllocationProp p = {0};
    SEE(cuMemGetAllocationPropertiesFromHandle(&p, new_physical(GRANULE)));
    VALUE(p.type);
    VALUE(p.requestedHandleTypes);
    VALUE(p.location.type);
    VALUE(p.location.id);
    SEE(cuMemGetAllocationPropertiesFromHandle(NULL, new_physical(GRANULE)));
    SEE(cuMemGetAllocationPropertiesFromHandle(&p, 0));
}

CASE(two_views_of_one_allocation)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr first = map(memory, GRANULE), second = map(memory, GRANULE);
    SEE(cuMemsetD8(first, 7, 8));
    see_bytes(second, 8);
}

CASE(mapping_outlives_the_handle)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    SEE(cuMemRelease(memory));
    see_use(address);
    SEE(cuMemUnmap(address, GRANULE));
}

CASE(content_outlives_the_mapping)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    MUST(cuMemsetD8(address, 7, 8));
    MUST(cuCtxSynchronize());
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemsetD8(address, 0, 8));
    see_bytes(map(memory, GRANULE), 8);
}

CASE(mapping_with_bad_arguments)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    physical_memory memory = new_physical(GRANULE);
    SEE(cuMemMap(0, GRANULE, 0, memory, 0));
    SEE(cuMemMap(address, 0, 0, memory, 0));
    SEE(cuMemMap(address, PAGE, 0, memory, 0));
    SEE(cuMemMap(address + PAGE, GRANULE, 0, memory, 0));
    SEE(cuMemMap(address, GRANULE, 0, 0, 0));
    SEE(cuMemMap(address, GRANULE, 0, memory, 1));
}

CASE(mapping_more_than_there_is)
{
    SEE(cuMemMap(reserve(2 * GRANULE), 2 * GRANULE, 0, new_physical(GRANULE), 0));
}

CASE(mapping_a_part)
{
    physical_memory memory = new_physical(2 * GRANULE);
    SEE(cuMemMap(reserve(GRANULE), GRANULE, 0, memory, 0));
    SEE(cuMemMap(reserve(GRANULE), GRANULE, GRANULE, memory, 0));
    SEE(cuMemMap(reserve(GRANULE), GRANULE, PAGE, memory, 0));
}

CASE(mapping_over_other_memory)
{
    SEE(cuMemMap(mapped(GRANULE), GRANULE, 0, new_physical(GRANULE), 0));
    SEE(cuMemMap(device(GRANULE), GRANULE, 0, new_physical(GRANULE), 0));
}

CASE(copy_across_two_mappings)
{
    CUdeviceptr address = two_mappings();
    SEE(set_access(address, 2 * GRANULE, READ_WRITE));
    SEE(cuMemcpyHtoD(address + GRANULE - 4, pattern(8), 8));
    see_bytes(address + GRANULE - 4, 8);
    SEE(cuMemsetD8(address, 0, 2 * GRANULE));
    SEE(cuMemsetD8(address, 0, 2 * GRANULE + 1));
    GET(size_t, cuMemGetAddressRange(NULL, &out, address + GRANULE));
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address + GRANULE));
}

CASE(unmapping_two_at_once)
{
    CUdeviceptr address = two_mappings();
    SEE(cuMemUnmap(address, 2 * GRANULE));
    SEE(cuMemUnmap(address, 2 * GRANULE));
}

CASE(unmapping_over_a_hole)
{
    CUdeviceptr address = two_mappings();
    SEE(cuMemUnmap(address, 3 * GRANULE));
    SEE(cuMemAddressFree(address, 3 * GRANULE));
}

CASE(unmapping_a_part)
{
    CUdeviceptr address = mapped(2 * GRANULE);
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemUnmap(address + GRANULE, GRANULE));
    SEE(cuMemUnmap(address, PAGE));
    SEE(cuMemUnmap(address, 0));
    see_use(address);
}

CASE(unmapping_what_is_not_mapped)
{
    SEE(cuMemUnmap(0, GRANULE));
    SEE(cuMemUnmap(reserve(GRANULE), GRANULE));
    SEE(cuMemUnmap(device(GRANULE), GRANULE));
}

CASE_ALONE(new_mapping_has_no_access)
{
    CUdeviceptr address = two_mappings();
    see_access(address);
    see_use(address);
}

CASE_ALONE(read_only_mapping)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(set_access(address, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    see_access(address + 5);
    see_use(address);
}

CASE(access_taken_away_and_given_back)
{
    CUdeviceptr address = mapped(GRANULE);
    see_access(address);
    SEE(set_access(address, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_NONE));
    see_access(address);
    SEE(set_access(address, GRANULE, READ_WRITE));
    see_bytes(address, 8);
}

CASE(access_for_the_wrong_range)
{
    CUdeviceptr address = mapped(2 * GRANULE);
    SEE(set_access(address, GRANULE, READ_WRITE));
    SEE(set_access(address + GRANULE, GRANULE, READ_WRITE));
    SEE(set_access(address, PAGE, READ_WRITE));
    SEE(set_access(address, 0, READ_WRITE));
    SEE(set_access(two_mappings(), 3 * GRANULE, READ_WRITE));
    SEE(set_access(reserve(GRANULE), GRANULE, READ_WRITE));
    SEE(set_access(device(GRANULE), GRANULE, READ_WRITE));
}

CASE(access_with_a_bad_description)
{
    CUdeviceptr address = mapped(GRANULE);
    CUmemAccessDesc access = {this_device, READ_WRITE};
    SEE(set_access(address, GRANULE, 2));
    SEE(cuMemSetAccess(address, GRANULE, NULL, 1));
    SEE(cuMemSetAccess(address, GRANULE, &access, 0));
    access.location.id = 1;
    SEE(cuMemSetAccess(address, GRANULE, &access, 1));
    access.location = (CUmemLocation){0};
    SEE(cuMemSetAccess(address, GRANULE, &access, 1));
}

CASE(access_query_with_bad_arguments)
{
    CUdeviceptr address = mapped(GRANULE);
    see_access(reserve(GRANULE));
    see_access(device(8));
    see_access(0);
    SEE(cuMemGetAccess(NULL, &this_device, address));
    SEE(cuMemGetAccess(OUT(unsigned long long), NULL, address));
    SEE(cuMemGetAccess(OUT(unsigned long long), &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1},
                       address));
}

CASE(retaining_the_handle_of_an_address)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = map(memory, GRANULE);
    SAME(physical_memory, cuMemRetainAllocationHandle(&out, POINTER(address + 100)), memory);
    SEE(cuMemRelease(memory));
    SEE(cuMemRelease(memory));
    SAME(physical_memory, cuMemRetainAllocationHandle(&out, POINTER(address)), memory);
}

CASE(retaining_the_handle_of_other_memory)
{
    CUdeviceptr kinds[] = {device(8), reserve(GRANULE), pooled(8, NULL), 0};
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(kinds[i])));
    SEE(cuMemRetainAllocationHandle(NULL, POINTER(mapped(GRANULE))));
}
