/* Loading modules, asking about their kernels and launching them. */
#include "../scene.h"

#define HEAD ".version 8.0\n.target sm_90\n.address_size 64\n"
#define ENTRY ".visible .entry k() { ret; }\n"
#define ASK(name, function) GET(int, cuFuncGetAttribute(&out, CU_FUNC_ATTRIBUTE_##name, function))
#define SET(name, function, value) SEE(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_##name, value))

static void see_load(const char *text)
{
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

static CUfunction only_kernel(const char *text)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, text));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

static void see_blocks(CUfunction function, int threads, size_t shared)
{
    GET(int, cuOccupancyMaxActiveBlocksPerMultiprocessor(&out, function, threads, shared));
}

static void see_extended(CUfunction function, unsigned blocks, CUlaunchAttribute attribute)
{
    SEE(cuLaunchKernelEx(&(CUlaunchConfig){blocks, 1, 1, 32, 1, 1, 0, NULL, &attribute, 1}, function, NULL, NULL));
}

static CUlaunchAttribute cluster(unsigned size)
{
    return (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {size, 1, 1}};
}

CASE(text_that_is_not_ptx)
{
    see_load("");
    see_load("__global__ void k() {}");
    see_load("\n\n");
    see_load("// nothing\n");
}

CASE(header_lines_left_out)
{
    see_load(".target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n" ENTRY);
    see_load(HEAD);
}

CASE(versions_and_targets)
{
    see_load(".version 9.9\n.target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 7.0\n.target sm_90\n.address_size 64\n" ENTRY);
    see_load(".version 6.3\n.target sm_75\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90a\n.address_size 64\n" ENTRY);
}

CASE(unusual_targets)
{
    see_load(".version 8.0\n.target sm_91\n.address_size 64\n" ENTRY);
    see_load(".version 4.0\n.target sm_30\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target compute_80\n.address_size 64\n" ENTRY);
    see_load(".version 8.0\n.target sm_90\n.address_size 32\n" ENTRY);
}

CASE(stray_bytes)
{
    see_load(HEAD ENTRY "\x01");
    see_load(HEAD "// caf\xc3\xa9\n" ENTRY);
    see_load(HEAD ENTRY "trailing");
    see_load("\r\n\t" HEAD ENTRY);
}

CASE(broken_bodies)
{
    see_load(HEAD ".visible .entry k() { ret;\n");
    see_load(HEAD ".visible .entry k() { ret }\n");
    see_load(HEAD ".visible .entry k() { frobnicate; }\n");
    see_load(HEAD ENTRY ENTRY);
}

CASE(undeclared_names)
{
    see_load(HEAD ".visible .entry k() { mov.u32 %r1, 0; ret; }\n");
    see_load(HEAD ".visible .entry k() { bra missing; }\n");
}

CASE(kernel_in_a_comment)
{
    CUmodule module;
    SEE(cuModuleLoadData(&module, HEAD "/* .entry hidden() { ret; } */\n.entry plain() { ret; }\n"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "hidden"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "plain"));
}

CASE(names_of_the_wrong_kind)
{
    CUmodule module = new_module();
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "answer"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, "Noop"));
    SEE(cuModuleGetFunction(OUT(CUfunction), module, ""));
    SEE(cuModuleGetGlobal(OUT(CUdeviceptr), NULL, module, "noop"));
    SEE(cuModuleGetGlobal(OUT(CUdeviceptr), NULL, module, ""));
}

CASE(null_module_arguments)
{
    SEE(cuModuleGetFunction(OUT(CUfunction), NULL, "noop"));
    SEE(cuModuleGetGlobal(NULL, NULL, new_module(), "answer"));
    SEE(cuModuleGetGlobal(OUT(CUdeviceptr), NULL, new_module(), NULL));
    SEE(cuModuleUnload(NULL));
    SEE(cuModuleLoadFatBinary(OUT(CUmodule), NULL));
}

CASE(files_that_are_not_modules)
{
    SEE(cuModuleLoad(OUT(CUmodule), "/no/such/file.ptx"));
    SEE(cuModuleLoad(OUT(CUmodule), ""));
    SEE(cuModuleLoad(OUT(CUmodule), "/dev/null"));
    SEE(cuModuleLoad(OUT(CUmodule), NULL));
}

CASE(each_module_has_its_own_globals)
{
    CUdeviceptr first, second;
    MUST(cuModuleGetGlobal(&first, NULL, new_module(), "answer"));
    MUST(cuModuleGetGlobal(&second, NULL, new_module(), "answer"));
    SEE(cuMemsetD32(first, 1, 1));
    see_bytes(second, 4);
    SEE(cuMemcpyHtoD(first, "abcdefg", 8));
    SEE(cuMemFree(first));
}

CASE(initial_values_of_globals)
{
    CUmodule module;
    CUdeviceptr address;
    MUST(cuModuleLoadData(&module,
                          HEAD ".global .f32 real = 0f3FC00000;\n.global .s16 grid[2][3] = {{1, -2}, {0x10}};\n"));
    GET(size_t, cuModuleGetGlobal(&address, &out, module, "real"));
    see_bytes(address, 4);
    GET(size_t, cuModuleGetGlobal(&address, &out, module, "grid"));
    see_bytes(address, 12);
}

CASE(log_of_a_failed_load)
{
    char log[256] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, POINTER(sizeof log)};
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD "junk", 2, options, values));
    VALUE(log[0] != 0);
    VALUE(values[1] != POINTER(sizeof log));
}

CASE(options_that_are_wrong)
{
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, NULL, NULL));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, &(CUjit_option){999}, OUT(void *)));
    SEE(cuModuleLoadDataEx(OUT(CUmodule), HEAD ENTRY, 1, &(CUjit_option){CU_JIT_OPTIMIZATION_LEVEL},
                           &(void *){POINTER(2)}));
}

CASE(attributes_of_an_older_kernel)
{
    CUfunction function = only_kernel(".version 7.0\n.target sm_80\n.address_size 64\n" ENTRY);
    ASK(PTX_VERSION, function);
    ASK(BINARY_VERSION, function);
    ASK(CONST_SIZE_BYTES, function);
    ASK(LOCAL_SIZE_BYTES, function);
}

CASE(attributes_beside_static_shared_memory)
{
    CUfunction function = kernel("tiled");
    ASK(MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 211 * 1024);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 211 * 1024 + 1);
    SEE(launch(function, 1, 1, 211 * 1024, NULL, NULL));
}

CASE(lowering_the_shared_limit)
{
    CUfunction function = kernel("noop");
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, 100);
    SEE(launch(function, 1, 1, 101, NULL, NULL));
    see_blocks(function, 32, 101);
    SET(MAX_DYNAMIC_SHARED_SIZE_BYTES, function, -1);
}

CASE(attributes_that_cannot_be_set)
{
    CUfunction function = kernel("noop");
    SET(NUM_REGS, function, 32);
    SET(MAX_THREADS_PER_BLOCK, function, 32);
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, 101);
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, -1);
    SEE(cuFuncSetCacheConfig(function, 7));
}

CASE(null_functions)
{
    ASK(NUM_REGS, NULL);
    SEE(cuFuncSetCacheConfig(NULL, 0));
    see_blocks(NULL, 32, 0);
    SEE(launch(NULL, 1, 1, 0, NULL, NULL));
    SEE(cuFuncGetModule(OUT(CUmodule), NULL));
}

CASE(occupancy_by_block_size)
{
    CUfunction function = kernel("noop");
    see_blocks(function, 1, 0);
    see_blocks(function, 97, 0);
    see_blocks(function, 700, 0);
    see_blocks(function, 1025, 0);
    see_blocks(function, 0, 0);
}

CASE(occupancy_by_shared_memory)
{
    see_blocks(kernel("noop"), 64, 10000);
    see_blocks(kernel("noop"), 64, 48 * KIB);
    see_blocks(kernel("tiled"), 64, 5000);
    see_blocks(kernel("bounded"), 256, 0);
}

CASE(occupancy_with_a_carveout)
{
    CUfunction function = kernel("noop");
    SET(PREFERRED_SHARED_MEMORY_CARVEOUT, function, 25);
    see_blocks(function, 64, 8 * KIB);
    see_blocks(function, 64, 0);
}

CASE(suggested_block_sizes)
{
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, 0, 300));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("bounded"), NULL, 0, 0));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, MIB, 0));
    GET(int, cuOccupancyMaxPotentialBlockSize(OUT(int), &out, kernel("noop"), NULL, 0, -1));
}

CASE(shared_memory_left_per_block)
{
    CUfunction function = kernel("noop");
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 8, 128));
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 1, 128));
    GET(size_t, cuOccupancyAvailableDynamicSMemPerBlock(&out, function, 3, 1024));
}

CASE(block_dimensions_at_their_limits)
{
    CUfunction function = kernel("noop");
    SEE(cuLaunchKernel(function, 1, 1, 1, 4, 4, 64, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 65, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 33, 32, 1, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 0, 1, 0, NULL, NULL, NULL));
}

CASE(grid_dimensions_at_their_limits)
{
    CUfunction function = kernel("noop");
    SEE(cuLaunchKernel(function, 1, 1, 65535, 1, 1, 1, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 65536, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    SEE(launch(function, 1U << 31, 1, 0, NULL, NULL));
    SEE(cuCtxSynchronize());
}

CASE(declared_block_bounds)
{
    SEE(cuLaunchKernel(kernel("bounded"), 1, 1, 1, 8, 16, 1, 0, NULL, NULL, NULL));
    SEE(launch(kernel("bounded"), 1, 129, 0, NULL, NULL));
    SEE(launch(kernel("exact"), 1, 64, 0, NULL, NULL));
    ASK(MAX_THREADS_PER_BLOCK, kernel("exact"));
}

CASE(arguments_given_both_ways)
{
    size_t size = 16;
    char packed[16] = {0};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CUfunction function = kernel("fill");
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){packed, packed, packed}, extra));
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    SEE(launch(function, 1, 1, 0, NULL, NULL));
    MUST(cuCtxSynchronize());
}

CASE(kernel_writes_host_memory)
{
    char *memory = registered(8);
    CUdeviceptr address;
    MUST(cuMemHostGetDevicePointer(&address, memory, 0));
    SEE(apply(kernel("fill"), address, 5, 2, CU_STREAM_PER_THREAD));
    SEE(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    see_host_bytes(memory, 8);
}

CASE(cluster_sizes)
{
    CUfunction function = kernel("noop");
    see_extended(function, 6, cluster(3));
    see_extended(function, 6, cluster(4));
    see_extended(function, 16, cluster(16));
    see_extended(function, 4, cluster(0));
}

CASE(large_clusters_after_opting_in)
{
    CUfunction function = kernel("noop");
    SET(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, function, 1);
    see_extended(function, 16, cluster(16));
    see_extended(function, 32, cluster(32));
}

CASE(declared_cluster_size)
{
    CUfunction function = kernel("paired");
    SEE(launch(function, 3, 1, 0, NULL, NULL));
    see_extended(function, 4, cluster(4));
    ASK(REQUIRED_CLUSTER_WIDTH, function);
    SET(REQUIRED_CLUSTER_WIDTH, function, 4);
}

CASE(other_launch_attributes)
{
    CUfunction function = kernel("noop");
    see_extended(function, 1, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_IGNORE});
    see_extended(function, 1, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -100});
    see_extended(function, 1, (CUlaunchAttribute){.id = 500});
    see_extended(function, 100000, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1});
    SEE(cuLaunchKernelEx(NULL, function, NULL, NULL));
}

CASE(cooperative_grid_that_just_fits)
{
    CUfunction function = kernel("noop");
    int count;
    MUST(cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    SEE(cuLaunchCooperativeKernel(function, (unsigned)count, 4, 1, 512, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(function, (unsigned)count * 4 + 1, 1, 1, 512, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(function, 0, 1, 1, 512, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(function, 1, 1, 1, 2048, 1, 1, 0, NULL, NULL));
}

CASE_ALONE(fault_is_seen_by_later_calls)
{
    CUevent event = new_event(0);
    char *host = pinned(8);
    provoke_fault(NULL);
    SEE(cuStreamSynchronize(NULL));
    SEE(cuEventQuery(event));
    SEE(cuMemFreeHost(host));
    SEE(cuCtxGetDevice(OUT(CUdevice)));
    SEE(cuDeviceTotalMem(OUT(size_t), 0));
}
