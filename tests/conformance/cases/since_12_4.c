/* Entry points that need the headers of 12.4: locations, parameter tables and lists of functions. */
#include "../scene.h"

#if CUDA_VERSION >= 12040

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

static void see_parameters(CUfunction function)
{
    size_t offset, size;
    for (size_t i = 0; i < 16 && SEE(cuFuncGetParamInfo(function, i, &offset, &size)) == CUDA_SUCCESS; i++)
        note(":%zu+%zu", offset, size);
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

CASE(parameter_layout)
{
    see_parameters(kernel("noop"));
    see_parameters(kernel("fill"));
    see_parameters(kernel("mixed"));
}

CASE(parameter_layout_in_a_cubin)
{
    CUmodule module;
    CUfunction unpack;
    MUST(cuModuleLoad(&module, FIXTURE_FOLDER "/sm_90.cubin"));
    MUST(cuModuleGetFunction(&unpack, module, "unpack"));
    see_parameters(unpack);
}

CASE(parameter_query_with_null_arguments)
{
    CUfunction fill = kernel("fill");
    see_parameters(NULL);
    GET(size_t, cuFuncGetParamInfo(fill, 1, &out, NULL));
    GET(size_t, cuFuncGetParamInfo(fill, 1, NULL, &out));
    SEE(cuFuncGetParamInfo(fill, SIZE_MAX, OUT(size_t), OUT(size_t)));
}

CASE(function_knows_its_name)
{
    const char *name = "";
    SEE(cuFuncGetName(&name, kernel("fill")));
    note(":%s", name);
    SEE(cuFuncGetName(NULL, kernel("fill")));
    SEE(cuFuncGetName(&name, NULL));
}

CASE(listing_the_functions)
{
    CUmodule module = new_module();
    CUfunction functions[16];
    GET(unsigned, cuModuleGetFunctionCount(&out, module));
    SEE(cuModuleEnumerateFunctions(functions, 9, module));
    SEE(cuModuleEnumerateFunctions(functions, 16, module));
    SEE(cuModuleEnumerateFunctions(functions, 2, module));
    SEE(cuModuleEnumerateFunctions(functions, 0, module));
    SEE(cuModuleEnumerateFunctions(NULL, 9, module));
    SEE(cuModuleGetFunctionCount(NULL, module));
    SEE(cuModuleGetFunctionCount(OUT(unsigned), NULL));
}

CASE(found_function_is_loaded)
{
    CUfunction noop = kernel("noop");
    GET(CUfunctionLoadingState, cuFuncIsLoaded(&out, noop));
    SEE(cuFuncLoad(noop));
    SEE(cuFuncLoad(NULL));
}

CASE_ALONE(setting_the_flags_of_a_context)
{
    SEE(cuCtxSetFlags(CU_CTX_SCHED_YIELD));
    GET(unsigned, cuCtxGetFlags(&out));
    GET(unsigned, cuDevicePrimaryCtxGetState(0, &out, OUT(int)));
    SEE(cuCtxSetFlags(3));
    SEE(cuCtxSetFlags(BAD_FLAGS));
}

CASE(capturing_into_a_given_graph)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL);
    CUstream stream = new_stream();
    SEE(cuStreamBeginCaptureToGraph(stream, NULL, NULL, NULL, 0, RELAXED));
    SEE(cuStreamBeginCaptureToGraph(stream, graph, &first, NULL, 1, RELAXED));
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
    SAME(CUgraph, cuStreamEndCapture(stream, &out), graph);
    see_graph(graph);
}

CASE(pool_with_a_size_limit)
{
    CUmemPoolProps properties = pool_properties(0);
    CUmemoryPool pool;
    properties.maxSize = 64 * MIB;
    MUST(cuMemPoolCreate(&pool, &properties));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 65 * MIB, pool, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 64 * MIB, pool, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 1, pool, NULL));
}

#else
SKIP_THIS_FILE
#endif
