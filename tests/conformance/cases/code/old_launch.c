/* The launch calls from before cuLaunchKernel, which keep the block, shared size and arguments in the function. */
#include "scene_ptx.h"

/* What is set in a function stays there, so each case needs its own. */
static CUfunction fresh(const char *name)
{
    CUfunction function;
    MUST(cuModuleGetFunction(&function, new_module(), name));
    return function;
}

static CUfunction geometry_into(CUdeviceptr out)
{
    CUfunction function = fresh("geometry");
    MUST(cuParamSetv(function, 0, &out, sizeof out));
    MUST(cuParamSetSize(function, sizeof out));
    return function;
}

CASE(shapes_reach_the_kernel)
{
    CUdeviceptr out = device(7);
    CUfunction function = geometry_into(out);
    SEE(cuFuncSetBlockShape(function, 4, 5, 6));
    SEE(cuFuncSetSharedSize(function, 64));
    SEE(cuLaunch(function));
    see_bytes(out, 7);
    SEE(cuLaunchGrid(function, 2, 3));
    see_bytes(out, 7);
    SEE(cuLaunchGridAsync(function, 3, 2, new_stream()));
    see_bytes(out, 7);
}

CASE(arguments_of_each_kind)
{
    CUdeviceptr out = device(16);
    CUfunction function = fresh("fill");
    MUST(cuFuncSetBlockShape(function, 4, 1, 1));
    SEE(cuParamSetv(function, 0, &out, sizeof out));
    SEE(cuParamSetf(function, 8, 2.0F));
    SEE(cuParamSeti(function, 12, 3));
    SEE(cuParamSetSize(function, 16));
    SEE(cuLaunch(function));
    see_bytes(out, 16);
}

CASE(arguments_are_copied_at_the_launch)
{
    CUdeviceptr out = device(7), other = device(7);
    CUfunction function = geometry_into(out);
    CUstream stream = new_stream();
    MUST(cuFuncSetBlockShape(function, 2, 1, 1));
    MUST(cuLaunch(function));
    MUST(cuMemsetD8(out, 0, 7));
    atomic_int *gate = hold(stream);
    SEE(cuLaunchGridAsync(function, 1, 1, stream));
    SEE(cuParamSetv(function, 0, &other, sizeof other));
    let_go(gate);
    see_bytes(out, 7);
    see_bytes(other, 7);
}

CASE(launch_with_no_block_shape)
{
    CUdeviceptr out = device(7);
    SEE(cuLaunch(geometry_into(out)));
    see_bytes(out, 7);
}

CASE(block_shapes_out_of_range)
{
    static const int shapes[][3] = {{0, 1, 1},    {1, 1, 0},  {-1, 1, 1}, {1024, 1, 1},
                                    {1025, 1, 1}, {1, 1, 65}, {32, 33, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        CUfunction function = fresh("noop");
        MUST(cuFuncSetBlockShape(function, 1, 1, 1));
        SEE(cuFuncSetBlockShape(function, shapes[i][0], shapes[i][1], shapes[i][2]));
        SEE(cuLaunch(function));
    }
}

CASE(block_that_the_kernel_forbids)
{
    CUfunction bounded = fresh("bounded"), exact = fresh("exact");
    SEE(cuFuncSetBlockShape(bounded, 256, 1, 1));
    SEE(cuLaunch(bounded));
    SEE(cuFuncSetBlockShape(exact, 8, 1, 1));
    SEE(cuLaunch(exact));
}

CASE(shared_sizes_out_of_range)
{
    static const unsigned sizes[] = {48 * KIB, 48 * KIB + 1, MIB};
    CUfunction function = fresh("noop");
    MUST(cuFuncSetBlockShape(function, 1, 1, 1));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        SEE(cuFuncSetSharedSize(function, sizes[i]));
        SEE(cuLaunch(function));
    }
}

CASE(grids_out_of_range)
{
    CUfunction function = fresh("noop");
    MUST(cuFuncSetBlockShape(function, 1, 1, 1));
    SEE(cuLaunchGrid(function, 0, 1));
    SEE(cuLaunchGrid(function, 1, 0));
    SEE(cuLaunchGrid(function, -1, 1));
    SEE(cuLaunchGrid(function, 65536, 1));
    SEE(cuLaunchGrid(function, 1, 65536));
}

CASE(sizes_of_the_arguments)
{
    static const unsigned sizes[] = {0, 12, 16, 17, 4096, 4097, 4352, 4353, 32764, 32765, MIB};
    CUfunction function = compiled(HEAD ".visible .entry k(.param .u64 a, .param .u64 b) { ret; }");
    MUST(cuFuncSetBlockShape(function, 1, 1, 1));
    SEE(cuLaunch(function));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (SEE(cuParamSetSize(function, sizes[i])) == CUDA_SUCCESS)
            SEE(cuLaunch(function));
    }
}

CASE_ALONE(offsets_of_the_arguments)
{
    static const int offsets[] = {1, 12, 13, 16, 4092, 4093, 4348, 4349, 32760, 32761, MIB};
    CUfunction function = fresh("fill");
    for (size_t i = 0; i < COUNT(offsets); i++)
        SEE(cuParamSeti(function, offsets[i], 0));
}

CASE_ALONE(negative_offset)
{
    SEE(cuParamSeti(fresh("fill"), -8, 0));
}

CASE(argument_with_no_bytes)
{
    CUfunction function = fresh("fill");
    SEE(cuParamSetv(function, 0, OUT(int), 0));
    SEE(cuParamSetv(function, 0, NULL, 0));
}

CASE(argument_from_null)
{
    SEE(cuParamSetv(fresh("fill"), 0, NULL, 4));
}

CASE(arguments_past_their_size)
{
    CUdeviceptr out = device(4);
    CUfunction function = fresh("fill");
    MUST(cuFuncSetBlockShape(function, 1, 1, 1));
    MUST(cuParamSetv(function, 0, &out, sizeof out));
    MUST(cuParamSeti(function, 8, 9));
    MUST(cuParamSeti(function, 12, 1));
    SEE(cuParamSetSize(function, 8));
    SEE(cuLaunch(function));
    see_bytes(out, 4);
}

CASE(null_function)
{
    SEE(cuFuncSetBlockShape(NULL, 1, 1, 1));
    SEE(cuFuncSetSharedSize(NULL, 0));
    SEE(cuParamSetSize(NULL, 0));
    SEE(cuParamSeti(NULL, 0, 0));
    SEE(cuParamSetf(NULL, 0, 0));
    SEE(cuParamSetv(NULL, 0, OUT(int), 4));
    SEE(cuLaunch(NULL));
    SEE(cuLaunchGrid(NULL, 1, 1));
    SEE(cuLaunchGridAsync(NULL, 1, 1, NULL));
}

CASE(new_launch_between_old_ones)
{
    CUdeviceptr out = device(7), other = device(7);
    CUfunction function = geometry_into(out);
    MUST(cuFuncSetBlockShape(function, 2, 3, 4));
    MUST(cuFuncSetSharedSize(function, 8));
    MUST(launch(function, 1, 9, 16, NULL, (void *[]){&other}));
    MUST(cuMemsetD8(other, 0, 7));
    SEE(cuLaunch(function));
    see_bytes(out, 7);
    see_bytes(other, 7);
}

CASE_ALONE(old_launch_during_capture)
{
    CUfunction function = fresh("noop");
    CUstream stream = capturing(GLOBAL);
    SEE(cuFuncSetBlockShape(function, 1, 1, 1));
    SEE(cuLaunchGridAsync(function, 1, 1, stream));
    see_capture_end(stream);
}

CASE(old_launch_of_a_librarys_kernel)
{
    CUlibrary library;
    CUkernel found;
    CUfunction function;
    MUST(cuLibraryLoadData(&library, ".version 7.0 .target sm_70 .address_size 64 .visible .entry k() { ret; }", NULL,
                           NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&found, library, "k"));
    MUST(cuKernelGetFunction(&function, found));
    SEE(cuFuncSetBlockShape(function, 2, 1, 1));
    SEE(cuLaunch(function));
    SEE(cuCtxSynchronize());
}
