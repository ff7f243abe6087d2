/* Prefetch and advice that take a CUmemLocation. */
#include "../../scene.h"

#if CUDA_VERSION >= 12040

#define AT(kind, number) ((CUmemLocation){.type = CU_MEM_LOCATION_TYPE_##kind, .id = (number)})
#define RANGE(name, address) GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_##name, address, PAGE))

static const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE}, host = {.type = CU_MEM_LOCATION_TYPE_HOST};

static void see_range(CUmem_range_attribute attribute, CUdeviceptr memory)
{
    GET(int, cuMemRangeGetAttribute(&out, sizeof out, attribute, memory, PAGE));
}

static void see_location(CUmemLocationType type, int id)
{
    CUdeviceptr memory = managed(PAGE);
    CUmemLocation location = {.type = type, .id = id};
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, location, 0, NULL));
    MUST(cuCtxSynchronize());
    see_range(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, memory);
    see_range(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE, memory);
    see_range(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID, memory);
    for (int advice = 1; advice <= 6; advice++) {
        SEE(cuMemAdvise_v2(memory, PAGE, (CUmem_advise)advice, location));
        if (advice != CU_MEM_ADVISE_SET_PREFERRED_LOCATION)
            continue;
        see_range(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, memory);
        see_range(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE, memory);
        see_range(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID, memory);
    }
}

static void see_both(CUdeviceptr memory, size_t size)
{
    SEE(cuMemPrefetchAsync_v2(memory, size, gpu, 0, NULL));
    SEE(cuMemAdvise_v2(memory, size, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host));
}

CASE(location_on_the_device)
{
    see_location(CU_MEM_LOCATION_TYPE_DEVICE, 0);
}

CASE(location_on_a_missing_device)
{
    see_location(CU_MEM_LOCATION_TYPE_DEVICE, 1);
}

CASE(location_on_a_negative_device)
{
    see_location(CU_MEM_LOCATION_TYPE_DEVICE, -1);
}

CASE(location_on_the_host)
{
    see_location(CU_MEM_LOCATION_TYPE_HOST, 5);
}

CASE(location_on_a_numa_node)
{
    see_location(CU_MEM_LOCATION_TYPE_HOST_NUMA, 0);
}

CASE(location_on_a_missing_numa_node)
{
    see_location(CU_MEM_LOCATION_TYPE_HOST_NUMA, 999);
}

CASE(location_on_the_current_numa_node)
{
    see_location(CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, 0);
}

CASE(location_of_no_type)
{
    see_location(CU_MEM_LOCATION_TYPE_INVALID, 0);
}

CASE(location_of_an_unknown_type)
{
    see_location(BAD_ENUM, 0);
}

CASE(prefetch_with_flags)
{
    SEE(cuMemPrefetchAsync_v2(managed(PAGE), PAGE, gpu, 1, NULL));
}

CASE(location_calls_on_a_bad_range)
{
    see_both(managed(PAGE), 0);
    see_both(0, PAGE);
    see_both(managed(MIB), MIB + 1);
    see_both(device(PAGE), PAGE);
    see_both(ADDRESS(pinned(PAGE)), PAGE);
}

CASE(location_calls_with_no_context)
{
    CUdeviceptr memory = managed(PAGE);
    CUcontext context = current_context();
    MUST(cuCtxSetCurrent(NULL));
    see_both(memory, PAGE);
    MUST(cuCtxSetCurrent(context));
}

CASE(prefetch_to_the_host_ignores_the_id)
{
    CUdeviceptr memory = managed(2 * MIB);
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, AT(HOST, 42), 0, NULL));
    MUST(cuCtxSynchronize());
    RANGE(LAST_PREFETCH_LOCATION_TYPE, memory);
    RANGE(LAST_PREFETCH_LOCATION, memory);
}

CASE(prefetch_to_nowhere)
{
    CUdeviceptr memory = managed(PAGE);
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, AT(INVALID, 0), 0, NULL));
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, AT(DEVICE, -1), 0, NULL));
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, AT(DEVICE, 0), 1, NULL));
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, AT(HOST_NUMA, 999), 0, NULL));
}

CASE(preferring_a_device)
{
    CUdeviceptr memory = managed(2 * MIB);
    RANGE(PREFERRED_LOCATION_TYPE, memory);
    SEE(cuMemAdvise_v2(memory, PAGE, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, AT(DEVICE, 0)));
    RANGE(PREFERRED_LOCATION_TYPE, memory);
    RANGE(PREFERRED_LOCATION_ID, memory);
}

CASE(advice_for_nowhere)
{
    CUdeviceptr memory = managed(PAGE);
    SEE(cuMemAdvise_v2(memory, PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, AT(INVALID, 0)));
    SEE(cuMemAdvise_v2(memory, PAGE, CU_MEM_ADVISE_SET_ACCESSED_BY, AT(HOST_NUMA, 0)));
    SEE(cuMemAdvise_v2(memory, PAGE, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, AT(DEVICE, 8)));
    SEE(cuMemAdvise_v2(memory, PAGE, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, AT(INVALID, 0)));
}

#else
SKIP_THIS_FILE
#endif
