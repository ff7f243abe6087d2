/* Asking about the driver, its device and its contexts, as programs do when they start. */
#include "../scene.h"

#define ATTRIBUTE(name) GET(int, cuDeviceGetAttribute(&out, CU_DEVICE_ATTRIBUTE_##name, 0))

static void see_name(CUresult code)
{
    const char *name = "unset";
    SEE(cuGetErrorName(code, &name));
    note(":%s", name ? name : "null");
}

static void see_symbol(const char *name, int version, cuuint64_t flags)
{
    void *address = NULL;
    GET(CUdriverProcAddressQueryResult, cuGetProcAddress(name, &address, version, flags, &out));
    VALUE(address != NULL);
}

CASE(names_of_rare_errors)
{
    see_name(226);
    see_name(811);
    see_name(914);
    see_name(46);
}

CASE(names_of_gaps_between_errors)
{
    see_name(9);
    see_name(203);
    see_name(706);
    see_name(1000);
}

CASE(description_of_an_unknown_error)
{
    const char *text = "";
    SEE(cuGetErrorString(12345, &text));
    VALUE(text == NULL);
    SEE(cuGetErrorString(801, &text));
}

CASE(initialising_again_with_flags)
{
    SEE(cuInit(0));
    SEE(cuInit(2));
    GET(int, cuDeviceGetCount(&out));
}

CASE(symbol_older_than_its_call)
{
    see_symbol("cuMemAllocAsync", 11010, 0);
    see_symbol("cuMemAllocAsync", 11020, 0);
}

CASE(symbol_with_a_suffix)
{
    see_symbol("cuMemcpyHtoD_v2", 12000, 0);
    see_symbol("cuLaunchKernel_ptsz", 12000, 0);
}

CASE(symbol_for_the_per_thread_stream)
{
    see_symbol("cuStreamQuery", 12000, 2);
    see_symbol("cuDeviceGet", 12000, 2);
}

CASE(symbol_with_both_stream_flags)
{
    see_symbol("cuStreamQuery", 12000, 3);
    see_symbol("cuStreamQuery", 12000, 4);
}

CASE(symbol_of_the_runtime)
{
    see_symbol("cudaMalloc", 12000, 0);
    see_symbol("cuinit", 12000, 0);
}

CASE(symbol_for_odd_versions)
{
    see_symbol("cuInit", 0, 0);
    see_symbol("cuInit", 99000, 0);
}

CASE(texture_limits)
{
    ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH);
    ATTRIBUTE(MAXIMUM_SURFACE3D_DEPTH);
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT);
    ATTRIBUTE(MAX_PITCH);
}

CASE(multiprocessor_limits)
{
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR);
    ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
}

CASE(attribute_out_of_range)
{
    GET(int, cuDeviceGetAttribute(&out, 0, 0));
    GET(int, cuDeviceGetAttribute(&out, 500, 7));
    SEE(cuDeviceGetAttribute(NULL, 1, 7));
}

CASE(queries_of_a_missing_device)
{
    char text[64];
    SEE(cuDeviceGetName(text, 64, 9));
    SEE(cuDeviceTotalMem(OUT(size_t), -2));
    SEE(cuDeviceGetUuid(OUT(CUuuid), 9));
    SEE(cuDeviceGetPCIBusId(text, 64, 9));
}

CASE(name_cut_short)
{
    char text[16] = "xxxxxxxxxxxxxxx";
    SEE(cuDeviceGetName(text, 5, 0));
    see_host_bytes(text, 8);
}

CASE(bus_id_round_trip)
{
    char text[32];
    SEE(cuDeviceGetPCIBusId(text, 13, 0));
    VALUE(strlen(text));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, text));
}

CASE(bus_id_that_is_wrong)
{
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, "gpu"));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, "00ff:fe:1f.0"));
    GET(CUdevice, cuDeviceGetByPCIBusId(&out, ""));
}

CASE(peer_of_itself)
{
    GET(int, cuDeviceCanAccessPeer(&out, 0, 0));
    GET(int, cuDeviceGetP2PAttribute(&out, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
    SEE(cuCtxEnablePeerAccess(current_context(), 0));
    SEE(cuCtxDisablePeerAccess(current_context()));
}

CASE(peer_that_is_missing)
{
    GET(int, cuDeviceCanAccessPeer(&out, -1, 0));
    GET(int, cuDeviceGetP2PAttribute(&out, 1, 0, 5));
    SEE(cuCtxEnablePeerAccess(NULL, 0));
    SEE(cuCtxEnablePeerAccess(current_context(), 1));
}

CASE(old_capability_queries)
{
    int minor = 7;
    GET(int, cuDeviceComputeCapability(&out, &minor, 0));
    VALUE(minor);
    CUdevprop properties;
    SEE(cuDeviceGetProperties(&properties, 0));
    VALUE(properties.SIMDWidth);
}

CASE(affinity_support)
{
    GET(int, cuDeviceGetExecAffinitySupport(&out, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    GET(size_t, cuDeviceGetTexture1DLinearMaxWidth(&out, CU_AD_FORMAT_FLOAT, 1, 0));
}

CASE(pushing_the_current_context)
{
    CUcontext context = current_context();
    SEE(cuCtxPushCurrent(context));
    SAME(CUcontext, cuCtxPopCurrent(&out), context);
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE(setting_null_pops_one)
{
    CUcontext context = current_context();
    MUST(cuCtxPushCurrent(context));
    SEE(cuCtxSetCurrent(NULL));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE(retaining_again)
{
    SAME(CUcontext, cuDevicePrimaryCtxRetain(&out, 0), current_context());
    SEE(cuDevicePrimaryCtxRelease(0));
    GET(int, cuDevicePrimaryCtxGetState(0, OUT(unsigned), &out));
}

CASE(primary_of_a_missing_device)
{
    SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), -1));
    SEE(cuDevicePrimaryCtxRelease(4));
    SEE(cuDevicePrimaryCtxSetFlags(4, 0));
    SEE(cuDevicePrimaryCtxReset(4));
}

CASE(creating_with_clashing_flags)
{
    SEE(cuCtxCreate(OUT(CUcontext), 3, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 0x1000, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 0, -1));
}

CASE(context_queries_into_null)
{
    SEE(cuCtxGetDevice(NULL));
    SEE(cuCtxGetFlags(NULL));
    SEE(cuCtxGetLimit(NULL, CU_LIMIT_STACK_SIZE));
    SEE(cuCtxGetStreamPriorityRange(NULL, NULL));
}

CASE(version_and_id_of_the_current_context)
{
    GET(unsigned, cuCtxGetApiVersion(NULL, &out));
    unsigned long long id;
    SEE(cuCtxGetId(NULL, &id));
    SAME(unsigned long long, cuCtxGetId(current_context(), &out), id);
}

CASE_ALONE(limits_are_rounded)
{
    SEE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1030));
    GET(size_t, cuCtxGetLimit(&out, CU_LIMIT_STACK_SIZE));
    SEE(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 * MIB));
    GET(size_t, cuCtxGetLimit(&out, CU_LIMIT_MALLOC_HEAP_SIZE));
}

CASE(unknown_settings)
{
    SEE(cuCtxSetLimit(77, 1));
    SEE(cuCtxSetCacheConfig(9));
    SEE(cuCtxSetSharedMemConfig(9));
    SEE(cuCtxResetPersistingL2Cache());
}

CASE_INITIALISED(context_settings_without_a_context)
{
    SEE(cuCtxGetCacheConfig(OUT(CUfunc_cache)));
    SEE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    SEE(cuCtxGetStreamPriorityRange(OUT(int), OUT(int)));
    SEE(cuCtxGetApiVersion(NULL, OUT(unsigned)));
    SEE(cuCtxPopCurrent(NULL));
}

CASE_INITIALISED(null_outputs_without_a_context)
{
    SEE(cuMemAlloc(NULL, 16));
    SEE(cuStreamCreate(NULL, 0));
    SEE(cuEventCreate(NULL, 0));
    SEE(cuCtxGetDevice(NULL));
    SEE(cuModuleLoadData(NULL, kernels_ptx));
}

CASE_INITIALISED(zero_sizes_without_a_context)
{
    SEE(cuMemAlloc(OUT(CUdeviceptr), 0));
    SEE(cuMemcpyHtoD(0, NULL, 0));
    SEE(cuMemsetD8(0, 0, 0));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 0, 1));
    SEE(cuMemFreeHost(NULL));
}

CASE_INITIALISED(primary_flags_before_use)
{
    SEE(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    GET(unsigned, cuDevicePrimaryCtxGetState(0, &out, OUT(int)));
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuDevicePrimaryCtxReset(0));
}

CASE_INITIALISED(created_context_keeps_its_flags)
{
    CUcontext context;
    SEE(cuCtxCreate(&context, CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST, 0));
    GET(unsigned, cuCtxGetFlags(&out));
    GET(int, cuDevicePrimaryCtxGetState(0, OUT(unsigned), &out));
    SEE(cuCtxDestroy(context));
    SEE(cuCtxSynchronize());
}

CASE_ALONE(memory_outlives_the_context_above_it)
{
    CUdeviceptr memory = device_pattern(8);
    CUcontext upper = new_context();
    SEE(cuMemsetD8(memory, 3, 4));
    SEE(cuCtxSynchronize());
    SEE(cuCtxDestroy(upper));
    see_bytes(memory, 8);
}

CASE_ALONE(work_after_the_last_release)
{
    CUdeviceptr memory = device(8);
    SEE(cuDevicePrimaryCtxRelease(0));
    SEE(cuMemFree(memory));
    SEE(cuMemGetInfo(OUT(size_t), OUT(size_t)));
    SEE(cuCtxGetDevice(OUT(CUdevice)));
    SEE(cuStreamQuery(NULL));
}

CASE_BARE(null_outputs_before_init)
{
    SEE(cuDeviceGetCount(NULL));
    SEE(cuDriverGetVersion(NULL));
    SEE(cuCtxGetCurrent(NULL));
    SEE(cuMemAlloc(NULL, 0));
}

CASE_BARE(rare_calls_before_init)
{
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, 0));
    SEE(cuGraphCreate(OUT(CUgraph), 0));
    SEE(cuDeviceCanAccessPeer(OUT(int), 0, 0));
}

static void ask_without_a_context(void *memory)
{
    SAME(CUcontext, cuCtxGetCurrent(&out), NULL);
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ADDRESS(memory)));
    SEE(cuMemGetAddressRange(OUT(CUdeviceptr), OUT(size_t), ADDRESS(memory)));
    SEE(cuMemcpyDtoH(OUT(int), ADDRESS(memory), 4));
}

CASE(new_thread_with_device_memory)
{
    on_thread(ask_without_a_context, POINTER(device(16)));
}

static void use_pinned_without_a_context(void *memory)
{
    SEE(cuMemHostGetFlags(OUT(unsigned), memory));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 0));
    SEE(cuMemFreeHost(memory));
}

CASE(new_thread_with_pinned_memory)
{
    on_thread(use_pinned_without_a_context, pinned(16));
}

static void ask_in_a_child(void *unused)
{
    (void)unused;
    SEE(cuInit(0));
    SEE(cuDeviceGetAttribute(OUT(int), 1, 0));
    SEE(cuDriverGetVersion(OUT(int)));
    SEE(cuMemAllocHost(OUT(void *), 8));
}

CASE_ALONE(forked_child_starting_over)
{
    in_forked_child(ask_in_a_child, NULL);
    SEE(cuCtxSynchronize());
}
