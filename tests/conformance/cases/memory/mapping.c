/* Mapping physical memory to reserved addresses, and setting access to it. */
#include "../../scene.h"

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

/* A mapping with unmapped addresses of the same reservation on either side. */
static CUdeviceptr island(physical_memory memory)
{
    CUdeviceptr address = reserve(3 * GRANULE) + GRANULE;
    MUST(cuMemMap(address, GRANULE, 0, memory, 0));
    MUST(set_access(address, GRANULE, READ_WRITE));
    return address;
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

CASE(released_memory_stays_mapped)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr first = map(memory, GRANULE), second = map(memory, GRANULE);
    SEE(cuMemRelease(memory));
    SEE(cuMemsetD8(first, 4, 8));
    see_bytes(second, 8);
    SAME(physical_memory, cuMemRetainAllocationHandle(&out, POINTER(second + 8)), memory);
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

CASE(mapping_with_a_bad_address_size_flag_or_handle)
{
    physical_memory memory = new_physical(GRANULE);
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemMap(address + PAGE, GRANULE, 0, memory, 0));
    SEE(cuMemMap(address, 0, 0, memory, 0));
    SEE(cuMemMap(address, GRANULE, 0, memory, 1));
    SEE(cuMemMap(address, GRANULE, 0, 0, 0));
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

CASE(mapping_one_handle_over_other_memory)
{
    physical_memory memory = new_physical(GRANULE);
    SEE(cuMemMap(mapped(GRANULE), GRANULE, 0, memory, 0));
    SEE(cuMemMap(device(GRANULE), GRANULE, 0, memory, 0));
    SEE(cuMemMap(0, GRANULE, 0, memory, 0));
}

CASE(mapping_that_overlaps_another)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemMap(address - GRANULE, 2 * GRANULE, 0, new_physical(2 * GRANULE), 0));
}

CASE(ranges_of_a_mapping_inside_a_reservation)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SAME(CUdeviceptr, cuMemGetAddressRange(&out, NULL, address + 5), address);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address), address - GRANULE);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, address), address);
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, address));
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

CASE(kernel_writes_across_two_mappings)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    MUST(cuMemMap(address + GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(set_access(address + GRANULE, GRANULE, READ_WRITE));
    SEE(apply(kernel("fill"), address + GRANULE - 8, 0x03030303, 4, NULL));
    see_bytes(address + GRANULE - 8, 16);
}

CASE(copy_runs_off_a_mapping)
{
    CUdeviceptr address = island(new_physical(GRANULE));
    SEE(cuMemcpyHtoD(address + GRANULE - 1, "ab", 2));
    SEE(cuMemcpyHtoD(address - 1, "ab", 2));
    SEE(cuMemcpyDtoH(OUT(int), address + GRANULE - 1, 2));
}

CASE(copy_into_a_reservation)
{
    CUdeviceptr address = reserve(GRANULE);
    SEE(cuMemcpyHtoD(address, "a", 1));
    SEE(cuMemcpyDtoD(device(8), address, 1));
    SEE(cuMemsetD8(address, 0, 1));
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

CASE_ALONE(new_mapping_has_no_access)
{
    CUdeviceptr address = two_mappings();
    see_access(address);
    see_use(address);
}

CASE(mapping_before_access)
{
    CUdeviceptr address = reserve(GRANULE);
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    see_access(address);
    SEE(cuMemcpyDtoH(OUT(int), address, 4));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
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

CASE_ALONE(read_only_mapping)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(set_access(address, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    see_access(address + 5);
    see_use(address);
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

CASE(access_taken_away_and_given_back)
{
    CUdeviceptr address = mapped(GRANULE);
    see_access(address);
    SEE(set_access(address, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_NONE));
    see_access(address);
    SEE(set_access(address, GRANULE, READ_WRITE));
    see_bytes(address, 8);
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

CASE(access_of_part_of_a_mapping)
{
    CUdeviceptr address = mapped(2 * GRANULE);
    SEE(set_access(address, GRANULE, READ_WRITE));
    SEE(set_access(address, 0, READ_WRITE));
    SEE(cuMemSetAccess(address, 2 * GRANULE, NULL, 1));
    SEE(cuMemSetAccess(address, 2 * GRANULE, OUT(CUmemAccessDesc), 0));
}

CASE(access_of_other_memory)
{
    see_access(device(GRANULE));
    see_access(reserve(GRANULE));
    SEE(set_access(device(GRANULE), GRANULE, READ_WRITE));
    SEE(cuMemUnmap(device(GRANULE), GRANULE));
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

CASE(each_mapping_has_its_own_buffer_id)
{
    unsigned long long ids[3] = {0};
    CUdeviceptr address = mapped(2 * GRANULE);
    MUST(cuPointerGetAttribute(&ids[0], CU_POINTER_ATTRIBUTE_BUFFER_ID, address));
    MUST(cuPointerGetAttribute(&ids[1], CU_POINTER_ATTRIBUTE_BUFFER_ID, address + GRANULE));
    MUST(cuMemUnmap(address, 2 * GRANULE));
    MUST(cuMemMap(address, 2 * GRANULE, 0, new_physical(2 * GRANULE), 0));
    MUST(cuPointerGetAttribute(&ids[2], CU_POINTER_ATTRIBUTE_BUFFER_ID, address));
    VALUE(ids[0] != 0 && ids[0] == ids[1]);
    VALUE(ids[0] == ids[2]);
}

CASE(each_of_two_adjacent_mappings_describes_itself)
{
    unsigned long long ids[2] = {0};
    CUdeviceptr address = reserve(3 * GRANULE);
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(cuMemMap(address + GRANULE, 2 * GRANULE, 0, new_physical(2 * GRANULE), 0));
    MUST(set_access(address, 3 * GRANULE, READ_WRITE));
    CUdeviceptr inside = address + 2 * GRANULE + 8;
    MUST(cuPointerGetAttribute(&ids[0], CU_POINTER_ATTRIBUTE_BUFFER_ID, address));
    MUST(cuPointerGetAttribute(&ids[1], CU_POINTER_ATTRIBUTE_BUFFER_ID, inside));
    VALUE(ids[0] == ids[1]);
    SAME(CUdeviceptr, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, inside), address + GRANULE);
    GET(size_t, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MAPPING_SIZE, inside));
    GET(size_t, cuMemGetAddressRange(NULL, &out, inside));
    GET(unsigned long long, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, inside));
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(inside)));
}
