/* Launching a kernel: its arguments, its grid and its shared memory. */
#include "scene_function.h"
#include "scene_launch.h"

static void see_block(CUfunction function, unsigned x, unsigned y, unsigned z)
{
    SEE(cuLaunchKernel(function, 1, 1, 1, x, y, z, 0, NULL, NULL, NULL));
}

static void see_packed(size_t size, void **arguments)
{
    struct {
        CUdeviceptr memory;
        unsigned value, words;
        char spare[8 * KIB];
    } packed = {device(8), 0x04040404, 0, ""};
    packed.words = size >= 16;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    SEE(cuLaunchKernel(kernel("fill"), 1, 1, 1, 1, 1, 1, 0, NULL, arguments, extra));
    if (size >= 16)
        see_bytes(packed.memory, 8);
}

CASE(kernels_run_in_order)
{
    CUdeviceptr memory = device(1000);
    CUstream stream = new_stream();
    SEE(apply(kernel("fill"), memory, 0x01010101, 200, stream));
    SEE(apply(kernel("increase"), memory, 0x02020202, 100, stream));
    see_bytes(memory, 1000);
}

CASE(kernel_sees_its_geometry)
{
    CUdeviceptr memory = device(7);
    SEE(cuLaunchKernel(kernel("geometry"), 2, 3, 4, 5, 6, 7, 80, NULL, (void *[]){&memory}, NULL));
    see_bytes(memory, 7);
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

CASE(arguments_of_mixed_sizes)
{
    CUdeviceptr memory = device(8);
    SEE(launch(kernel("mixed"), 1, 1, 0, NULL,
               (void *[]){&(char){9}, &memory, &(short){0x0506}, pattern(24), &(float){1}}));
    see_bytes(memory, 8);
}

CASE(arguments_are_copied_at_the_call)
{
    CUdeviceptr memory = device(4);
    CUfunction fill = kernel("fill");
    unsigned value = 0x01010101, words = 1;
    atomic_int *gate = hold(NULL);
    SEE(launch(fill, 1, 1, 0, NULL, (void *[]){&memory, &value, &words}));
    memset(&value, 2, sizeof value);
    let_go(gate);
    see_bytes(memory, 4);
}

CASE(null_function)
{
    see_grid(NULL, 1, 1, 1);
    see_grid(NULL, 0, 1, 1);
    see_cooperative(NULL, 1, 1, 0);
    see_extended(NULL, 1, 1, cluster(1, 1, 1));
}

CASE(no_arguments_for_a_kernel_that_takes_some)
{
    see_grid(kernel("fill"), 1, 1, 1);
    see_cooperative(kernel("fill"), 1, 1, 0);
}

CASE(arguments_for_a_kernel_that_takes_none)
{
    SEE(launch(kernel("noop"), 1, 1, 0, NULL, (void *[]){OUT(int)}));
}

CASE(packed_arguments)
{
    see_packed(16, NULL);
}

CASE(packed_arguments_too_short)
{
    see_packed(12, NULL);
}

CASE(packed_arguments_too_long)
{
    see_packed(17, NULL);
    see_packed(32, NULL);
    see_packed(8 * KIB, NULL);
}

CASE(arguments_given_both_ways)
{
    see_packed(16, (void *[]){OUT(CUdeviceptr), OUT(int), OUT(int)});
}

CASE(arguments_given_both_ways_one_way_and_not_at_all)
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

CASE(malformed_extra_options)
{
    CUfunction noop = kernel("noop");
    SEE(cuLaunchKernel(noop, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, (void *[]){CU_LAUNCH_PARAM_END}));
    SEE(cuLaunchKernel(noop, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, (void *[]){POINTER(9), NULL, CU_LAUNCH_PARAM_END}));
    SEE(cuLaunchKernel(noop, 1, 1, 1, 1, 1, 1, 0, NULL, NULL,
                       (void *[]){CU_LAUNCH_PARAM_BUFFER_POINTER, OUT(int), CU_LAUNCH_PARAM_END}));
}

CASE(empty_grid_or_block)
{
    CUfunction noop = kernel("noop");
    see_grid(noop, 0, 1, 1);
    see_grid(noop, 1, 0, 1);
    see_grid(noop, 1, 1, 0);
    see_block(noop, 0, 1, 1);
    see_block(noop, 1, 0, 1);
    see_block(noop, 1, 1, 0);
}

CASE(grid_limits)
{
    CUfunction noop = kernel("noop");
    see_grid(noop, 1 << 20, 1, 1);
    see_grid(noop, 1U << 31, 1, 1);
    see_grid(noop, 1, 65535, 1);
    see_grid(noop, 1, 65536, 1);
    see_grid(noop, 1, 1, 65535);
    see_grid(noop, 1, 1, 65536);
}

CASE(grid_dimensions_at_their_limits)
{
    CUfunction function = kernel("noop");
    SEE(cuLaunchKernel(function, 1, 1, 65535, 1, 1, 1, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 65536, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    SEE(launch(function, 1U << 31, 1, 0, NULL, NULL));
    SEE(cuCtxSynchronize());
}

CASE(block_limits)
{
    CUfunction noop = kernel("noop");
    see_block(noop, 1024, 1, 1);
    see_block(noop, 1025, 1, 1);
    see_block(noop, 1, 1024, 1);
    see_block(noop, 1, 1, 64);
    see_block(noop, 1, 1, 65);
    see_block(noop, 32, 33, 1);
    see_block(noop, 65536, 65536, 1);
    SEE(cuCtxSynchronize());
}

CASE(block_dimensions_at_their_limits)
{
    CUfunction function = kernel("noop");
    SEE(cuLaunchKernel(function, 1, 1, 1, 4, 4, 64, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 65, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 33, 32, 1, 0, NULL, NULL, NULL));
    SEE(cuLaunchKernel(function, 1, 1, 1, 1, 0, 1, 0, NULL, NULL, NULL));
}

CASE(thread_bound)
{
    CUfunction bounded = kernel("bounded");
    see_block(bounded, 128, 1, 1);
    see_block(bounded, 129, 1, 1);
    see_block(bounded, 2, 64, 1);
    see_block(bounded, 1025, 1, 1);
}

CASE(required_block)
{
    CUfunction exact = kernel("exact");
    see_block(exact, 32, 2, 1);
    see_block(exact, 64, 1, 1);
    see_block(exact, 32, 1, 1);
    see_block(exact, 32, 4, 1);
    see_block(exact, 1, 1, 1);
}

CASE(declared_block_bounds)
{
    SEE(cuLaunchKernel(kernel("bounded"), 1, 1, 1, 8, 16, 1, 0, NULL, NULL, NULL));
    SEE(launch(kernel("bounded"), 1, 129, 0, NULL, NULL));
    SEE(launch(kernel("exact"), 1, 64, 0, NULL, NULL));
    ASK(MAX_THREADS_PER_BLOCK, kernel("exact"));
}

CASE(shared_memory_needs_an_opt_in)
{
    CUfunction noop = kernel("noop"), tiled = kernel("tiled");
    SEE(launch(noop, 1, 1, 48 * KIB, NULL, NULL));
    SEE(launch(noop, 1, 1, 48 * KIB + 1, NULL, NULL));
    SEE(launch(tiled, 1, 1, 32 * KIB, NULL, NULL));
    SEE(launch(tiled, 1, 1, 32 * KIB + 1, NULL, NULL));
    SEE(launch(noop, 1, 1, UINT_MAX, NULL, NULL));
}

CASE(opt_in_raises_and_lowers_the_limit)
{
    CUfunction noop = kernel("noop");
    static const unsigned limits[] = {227 * KIB, 100};
    for (size_t i = 0; i < COUNT(limits); i++) {
        MUST(cuFuncSetAttribute(noop, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)limits[i]));
        SEE(launch(noop, 1, 1, limits[i], NULL, NULL));
        SEE(launch(noop, 1, 1, limits[i] + 1, NULL, NULL));
    }
}

CASE(opt_in_belongs_to_one_load)
{
    CUfunction first = kernel("noop"), second = kernel("noop");
    MUST(cuFuncSetAttribute(first, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    SEE(launch(first, 1, 1, 100000, NULL, NULL));
    SEE(launch(second, 1, 1, 100000, NULL, NULL));
}

CASE(extended_launch_runs)
{
    CUdeviceptr memory = device(7);
    CUlaunchAttribute pairs = cluster(2, 1, 1);
    CUlaunchConfig config = configuration(4, 3, &pairs);
    SEE(cuLaunchKernelEx(&config, kernel("geometry"), (void *[]){&memory}, NULL));
    see_bytes(memory, 7);
}

CASE(extended_launch_with_a_bad_configuration)
{
    CUfunction noop = kernel("noop");
    CUlaunchConfig config = configuration(1, 1, NULL);
    SEE(cuLaunchKernelEx(&config, noop, NULL, NULL));
    SEE(cuLaunchKernelEx(NULL, noop, NULL, NULL));
    SEE(cuLaunchKernelEx(OUT(CUlaunchConfig), noop, NULL, NULL));
    config.numAttrs = 1;
    SEE(cuLaunchKernelEx(&config, noop, NULL, NULL));
}

CASE(extended_launch_with_each_zeroed_attribute)
{
    CUfunction noop = kernel("noop");
    for (int id = 0; id <= 10; id++)
        see_extended(noop, 1, 1, (CUlaunchAttribute){.id = (CUlaunchAttributeID)id});
    see_extended(noop, 1, 1, (CUlaunchAttribute){.id = BAD_ENUM});
}
