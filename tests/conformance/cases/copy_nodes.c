/* Which ranges the driver takes for a copy. A node shows it without running anything. */
#include "../scene.h"

static CUresult add_copy_from(CUdeviceptr address, size_t size)
{
    CUDA_MEMCPY3D copy = copy_3d(0, address, size);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = pageable(1);
    return cuGraphAddMemcpyNode(OUT(CUgraphNode), new_graph(), NULL, 0, &copy, current_context());
}

static void map_at(CUdeviceptr address)
{
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(set_access(address, GRANULE, READ_WRITE));
}

CASE(a_reservation_counts_only_where_it_is_mapped)
{
    CUdeviceptr start = reserve(4 * GRANULE);
    SEE(add_copy_from(start, 1));
    map_at(start);
    map_at(start + GRANULE);
    map_at(start + 3 * GRANULE);
    SEE(add_copy_from(start, 2 * GRANULE));
    SEE(add_copy_from(start, 2 * GRANULE + 1));
    SEE(add_copy_from(start, 4 * GRANULE));
}

CASE(a_range_ends_with_its_allocation)
{
    CUdeviceptr first = device(512);
    device(512);
    SEE(add_copy_from(first, 512));
    SEE(add_copy_from(first, 513));
}

CASE_ALONE(memory_of_a_capture_has_no_attributes_until_it_is_launched)
{
    CUstream stream = capturing(RELAXED);
    CUdeviceptr memory;
    MUST(cuMemAllocAsync(&memory, 1000, stream));
    GET(unsigned,
        cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&out}, memory));
    SEE(cuMemGetAddressRange(OUT(CUdeviceptr), OUT(size_t), memory));
    SEE(add_copy_from(memory, 1000));
    SEE(add_copy_from(memory, 1001));
    run_graph(end_capture(stream));
    GET(size_t, cuMemGetAddressRange(OUT(CUdeviceptr), &out, memory));
}
