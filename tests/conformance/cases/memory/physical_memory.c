/* Creating physical memory with cuMemCreate, and its handles. */
#include "../../scene.h"

static void see_creation(size_t size, CUmemAllocationProp properties, unsigned flags)
{
    SEE(cuMemCreate(OUT(physical_memory), size, &properties, flags));
}

CASE(granularity)
{
    CUmemAllocationProp properties = physical_properties(0);
    for (int option = 0; option <= 2; option++)
        GET(size_t, cuMemGetAllocationGranularity(&out, &properties, (CUmemAllocationGranularity_flags)option));
    SEE(cuMemGetAllocationGranularity(NULL, &properties, 0));
    SEE(cuMemGetAllocationGranularity(OUT(size_t), NULL, 0));
}

CASE(granularity_options)
{
    CUmemAllocationProp properties = physical_properties(0);
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, 2));
    properties.location.id = 4;
    GET(size_t, cuMemGetAllocationGranularity(&out, &properties, 0));
}

CASE(granularity_of_bad_properties)
{
    CUmemAllocationProp good = physical_properties(0), bad[] = {good, good, good};
    bad[0].type = 0;
    bad[1].location.id = 99;
    bad[2].location.type = BAD_ENUM;
    for (size_t i = 0; i < COUNT(bad); i++) {
        SEE(cuMemGetAllocationGranularity(OUT(size_t), &bad[i], 0));
    }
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

CASE(physical_properties_left_out)
{
    CUmemAllocationProp properties = physical_properties(0);
    properties.type = 0;
    see_creation(GRANULE, properties, 0);
    properties = physical_properties(0);
    properties.location.type = 0;
    see_creation(GRANULE, properties, 0);
    see_creation(GRANULE, physical_properties(CU_MEM_HANDLE_TYPE_WIN32), 0);
}

CASE(creating_each_size)
{
    static const size_t sizes[] = {0, PAGE, MIB, GRANULE, 3 * MIB, TOO_MUCH};
    CUmemAllocationProp properties = physical_properties(0);
    for (size_t i = 0; i < COUNT(sizes); i++)
        SEE(cuMemCreate(OUT(physical_memory), sizes[i], &properties, 0));
}

CASE(physical_sizes)
{
    see_creation(0, physical_properties(0), 0);
    see_creation(3 * MIB, physical_properties(0), 0);
    see_creation((size_t)1 << 40, physical_properties(0), 0);
    see_creation(GRANULE, physical_properties(0), 1);
}

CASE(creating_with_bad_arguments)
{
    CUmemAllocationProp properties = physical_properties(0);
    SEE(cuMemCreate(NULL, GRANULE, &properties, 0));
    SEE(cuMemCreate(OUT(physical_memory), GRANULE, NULL, 0));
    SEE(cuMemCreate(OUT(physical_memory), GRANULE, &properties, BAD_FLAGS));
    SEE(cuMemRelease(0));
}

static void see_virtual_memory_at(CUmemLocationType place)
{
    CUmemAllocationProp properties = physical_properties(0);
    physical_memory memory;
    properties.location.type = place;
    MUST(cuMemCreate(&memory, GRANULE, &properties, 0));
    CUdeviceptr address = map(memory, GRANULE);
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    SEE(cuMemsetD8(address, 1, 8));
}

CASE(virtual_memory_on_the_host)
{
    see_virtual_memory_at(2);
}

CASE(virtual_memory_on_the_numa_node)
{
    see_virtual_memory_at(3);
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

CASE(handle_of_other_memory)
{
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(device(8))));
    SEE(cuMemRetainAllocationHandle(OUT(physical_memory), POINTER(reserve(GRANULE))));
    SEE(cuMemRelease(0));
    SEE(cuMemFree(mapped(GRANULE)));
}
