/* Rarer calls and mistakes, from every area. */
#include "../scene.h"

CASE(stream_attribute_values)
{
    CUstream stream = new_stream();
    CUstreamAttrValue value = {.syncPolicy = BAD_ENUM};
    SEE(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    value.priority = -100;
    SEE(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    GET(int, cuStreamGetPriority(stream, &out));
    SEE(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, &value));
    SEE(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
}

CASE(outputs_of_failed_allocations)
{
    CUdeviceptr memory = UNTOUCHED;
    size_t pitch = UNTOUCHED;
    SEE(cuMemAllocPitch(&memory, &pitch, 8, 8, 3));
    VALUE(memory);
    VALUE(pitch);
    memory = UNTOUCHED;
    SEE(cuMemAllocManaged(&memory, 8, 0));
    VALUE(memory);
    memory = UNTOUCHED;
    SEE(cuMemAllocAsync(&memory, TOO_MUCH, NULL));
    VALUE(memory);
    memory = UNTOUCHED;
    SEE(cuMemAddressReserve(&memory, 1, 0, 0, 0));
    VALUE(memory);
}

CASE(outputs_of_failed_lookups)
{
    CUmodule module = new_module();
    CUfunction function = POINTER(UNTOUCHED);
    CUstream stream = POINTER(UNTOUCHED);
    CUevent event = POINTER(UNTOUCHED);
    SEE(cuModuleGetFunction(&function, module, "absent"));
    VALUE(ADDRESS(function));
    SEE(cuModuleLoadData(&module, "junk"));
    VALUE(module == NULL);
    SEE(cuStreamCreate(&stream, BAD_FLAGS));
    VALUE(ADDRESS(stream));
    SEE(cuEventCreate(&event, BAD_FLAGS));
    VALUE(ADDRESS(event));
}

CASE_ALONE(free_memory_follows_allocations)
{
    size_t before, during, after;
    /* Other processes take and free the same GPU's memory, so only a round that ends where it began counts. */
    int tries = 0;
    do {
        CUdeviceptr memory;
        MUST(cuMemGetInfo(&before, OUT(size_t)));
        MUST(cuMemAlloc(&memory, 64 * MIB));
        physical_memory physical = new_physical(GRANULE);
        MUST(cuMemGetInfo(&during, OUT(size_t)));
        MUST(cuMemFree(memory));
        MUST(cuMemRelease(physical));
        MUST(cuMemGetInfo(&after, OUT(size_t)));
    } while (after != before && ++tries < 100);
    VALUE(during < before);
    VALUE(after > during);
}

static void see_pool_at(CUmemLocationType place)
{
    CUmemPoolProps properties = pool_properties(0);
    CUmemoryPool pool;
    CUdeviceptr memory;
    properties.location.type = place;
    MUST(cuMemPoolCreate(&pool, &properties));
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
}

CASE(pool_on_the_host)
{
    see_pool_at(2);
}

CASE(pool_on_the_numa_node)
{
    see_pool_at(3);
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

CASE(pool_calls_about_a_missing_device)
{
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 99}, .flags = READ_WRITE};
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), 99));
    SEE(cuDeviceGetMemPool(OUT(CUmemoryPool), 99));
    SEE(cuDeviceSetMemPool(99, default_pool()));
    SEE(cuMemPoolSetAccess(default_pool(), &access, 1));
    SEE(cuMemPoolGetAccess(OUT(CUmemAccess_flags), default_pool(), &access.location));
    SEE(cuMemPoolSetAccess(default_pool(), NULL, 0));
}

CASE(advice_ignores_or_checks_its_device)
{
    CUdeviceptr memory = managed(PAGE);
    for (int advice = 1; advice <= 6; advice++) {
        SEE(cuMemAdvise(memory, PAGE, (CUmem_advise)advice, CU_DEVICE_INVALID));
    }
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_INVALID, NULL));
}

CASE(hints_about_pageable_memory)
{
    CUdeviceptr memory = ADDRESS(pageable(PAGE));
    SEE(cuMemPrefetchAsync(memory, PAGE, 0, NULL));
    SEE(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemRangeGetAttribute(OUT(int), 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory, PAGE));
    SEE(cuStreamAttachMemAsync(new_stream(), memory, PAGE, CU_MEM_ATTACH_SINGLE));
}

CASE_ALONE(limits_beyond_the_first_seven)
{
    for (int limit = 7; limit <= 10; limit++) {
        GET(size_t, cuCtxGetLimit(&out, (CUlimit)limit));
        SEE(cuCtxSetLimit((CUlimit)limit, 0));
    }
}

CASE_ALONE(odd_limits)
{
    static const size_t values[] = {0, 1, 100, 5000000};
    for (int limit = 1; limit <= 5; limit++) {
        for (size_t i = 0; i < COUNT(values) - (limit == 4); i++) {
            SEE(cuCtxSetLimit((CUlimit)limit, values[i]));
            GET(size_t, cuCtxGetLimit(&out, (CUlimit)limit));
        }
    }
}

CASE_ALONE(shared_memory_configuration)
{
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(2));
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(BAD_ENUM));
    SEE(cuFuncSetSharedMemConfig(kernel("noop"), BAD_ENUM));
    SEE(cuFuncSetCacheConfig(NULL, 0));
    SEE(cuFuncSetAttribute(NULL, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0));
}

CASE(rare_device_queries)
{
    char luid[8];
    SEE(cuDeviceGetLuid(luid, OUT(unsigned), 0));
    GET(size_t, cuDeviceGetTexture1DLinearMaxWidth(&out, CU_AD_FORMAT_FLOAT, 1, 0));
    GET(int, cuDeviceGetExecAffinitySupport(&out, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    SEE(cuDeviceGraphMemTrim(0));
    SEE(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, OUT(cuuint64_t)));
}

CASE_ALONE(attaching_to_a_context)
{
    CUcontext context = new_context(), same;
    SEE(cuCtxAttach(&same, 0));
    VALUE(same == context);
    SEE(cuCtxDetach(context));
    SEE(cuCtxSynchronize());
    SEE(cuCtxDetach(context));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE(copy_between_overlapping_ranges)
{
    CUdeviceptr memory = device(64);
    SEE(cuMemcpyDtoD(memory + 8, memory, 32));
    SEE(cuMemcpyPeer(memory, NULL, memory + 32, NULL, 8));
    SEE(cuMemcpyPeer(memory, current_context(), memory + 32, current_context(), 33));
    SEE(cuMemcpy(0, memory, 8));
    SEE(cuMemcpy(memory, 0, 8));
    SEE(cuMemcpy3D(NULL));
    SEE(cuMemcpy3DAsync(NULL, NULL));
}

CASE(event_of_an_idle_stream)
{
    CUstream stream = nonblocking_stream();
    CUevent event = recorded_event(stream);
    SEE(cuStreamSynchronize(stream));
    SEE(cuEventQuery(event));
    SEE(cuEventElapsedTime(OUT(float), event, NULL));
    SEE(cuEventElapsedTime(OUT(float), NULL, event));
    SEE(cuEventRecord(event, CU_STREAM_PER_THREAD));
    SEE(cuEventSynchronize(event));
}

CASE(quick_work_is_done_after_a_pause)
{
    CUdeviceptr memory = device(8);
    CUstream stream = nonblocking_stream();
    MUST(cuMemsetD8Async(memory, 1, 8, stream));
    usleep(700000);
    SEE(cuStreamQuery(stream));
}

CASE(second_launch_of_an_unfreed_allocation)
{
    CUdeviceptr memory;
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuGraphExecDestroy(executable));
    SEE(cuGraphDestroy(graph));
    SEE(cuMemsetD8(memory, 0, 8));
    SEE(cuMemFreeAsync(memory, stream));
}

CASE(device_launch_flag)
{
    CUgraph graph = new_graph();
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
    memset_node(graph, NULL, device(8), 0, 8);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
    empty_node(graph, NULL);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
}

CASE(drawing_a_graph)
{
    SEE(cuGraphDebugDotPrint(new_graph(), "/dev/null", 0));
    SEE(cuGraphDebugDotPrint(new_graph(), NULL, 0));
    SEE(cuGraphDebugDotPrint(NULL, "/dev/null", 0));
    SEE(cuGraphDebugDotPrint(new_graph(), "/absent/graph.dot", 0));
}

CASE(changing_the_shape_of_a_memset)
{
    CUdeviceptr memory = device(64);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 0, 8);
    CUgraphExec executable = instantiate(graph);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 1, 16);
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    p.height = 2;
    p.pitch = 16;
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    SEE(cuGraphAddMemsetNode(&node, graph, NULL, 0, &p, NULL));
    p.value = 256;
    SEE(cuGraphAddMemsetNode(&node, graph, NULL, 0, &p, current_context()));
}

CASE(external_calls_with_null)
{
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC range = {.size = 8};
    SEE(cuDestroyExternalMemory(NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
    SEE(cuExternalMemoryGetMappedBuffer(OUT(CUdeviceptr), NULL, &range));
}

CASE(freeing_the_wrong_way)
{
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFreeAsync(mapped(GRANULE), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pageable(8)), NULL));
    SEE(cuMemFree(reserve(GRANULE)));
    SEE(cuMemFreeHost(registered(PAGE)));
    SEE(cuMemUnmap(device(GRANULE), GRANULE));
    SEE(cuMemAddressFree(0, 0));
    SEE(cuMemRelease(0));
    SEE(cuIpcCloseMemHandle(0));
}

CASE(registering_read_only_memory)
{
    static const char constant[PAGE] = "read only";
    SEE(cuMemHostRegister(POINTER(constant), 8, CU_MEMHOSTREGISTER_READ_ONLY));
    SEE(cuMemcpyHtoD(device(8), constant, 8));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(constant)));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, ADDRESS(constant)));
    SEE(cuMemHostUnregister(POINTER(constant)));
}

CASE(occupancy_at_each_carveout)
{
    CUfunction noop = kernel("noop");
    static const int percents[] = {1, 3, 4, 7, 8, 14, 15, 28, 29, 43, 44, 57, 58, 71, 72, 85, 86};
    for (size_t i = 0; i < COUNT(percents); i++) {
        MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percents[i]));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 32, 6144));
    }
    for (int preference = 0; preference <= 3; preference++) {
        noop = kernel("noop");
        MUST(cuFuncSetCacheConfig(noop, (CUfunc_cache)preference));
        GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, noop, 32, 6144));
    }
}
