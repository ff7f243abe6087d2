/* Prefetch and advice by location, and the kernel queries of the same drivers. */
#include "../scene.h"

#if CUDA_VERSION >= 12040
#define AT(kind, number) ((CUmemLocation){.type = CU_MEM_LOCATION_TYPE_##kind, .id = (number)})
#define RANGE(name, address) GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_##name, address, PAGE))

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

CASE(layout_of_parameters)
{
    CUfunction function = kernel("mixed");
    GET(size_t, cuFuncGetParamInfo(function, 3, &out, NULL));
    GET(size_t, cuFuncGetParamInfo(function, 2, OUT(size_t), &out));
    SEE(cuFuncGetParamInfo(function, 0, NULL, OUT(size_t)));
    SEE(cuFuncGetParamInfo(kernel("noop"), 0, OUT(size_t), OUT(size_t)));
}

CASE(listing_too_few_functions)
{
    CUmodule module = new_module();
    CUfunction functions[2];
    GET(unsigned, cuModuleGetFunctionCount(&out, module));
    SEE(cuModuleEnumerateFunctions(functions, 2, module));
    SEE(cuFuncGetName(NULL, kernel("noop")));
}

#else
SKIP_THIS_FILE
#endif
