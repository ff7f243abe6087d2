/* Cooperative launches, whose whole grid must be resident at once. */
#include "scene_launch.h"

static unsigned blocks_that_fit(CUfunction function, int threads, size_t shared)
{
    int each, multiprocessors;
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, threads, shared));
    MUST(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    return (unsigned)(each * multiprocessors);
}

CASE(cooperative_launch_runs)
{
    CUdeviceptr memory = device(7);
    SEE(cuLaunchCooperativeKernel(kernel("geometry"), 2, 3, 4, 5, 6, 7, 8, new_stream(), (void *[]){&memory}));
    see_bytes(memory, 7);
}

CASE(cooperative_grid_must_fit)
{
    CUfunction noop = kernel("noop");
    for (unsigned shared = 0; shared <= 40 * KIB; shared += 40 * KIB) {
        unsigned most = blocks_that_fit(noop, 128, shared);
        see_cooperative(noop, most, 128, shared);
        see_cooperative(noop, most + 1, 128, shared);
    }
    SEE(cuCtxSynchronize());
}

CASE(cooperative_attribute_must_fit)
{
    CUfunction noop = kernel("noop");
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    unsigned most = blocks_that_fit(noop, 1024, 0);
    see_extended(noop, most, 1024, together);
    see_extended(noop, most + 1, 1024, together);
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

CASE(cooperative_grid_of_several_dimensions)
{
    CUfunction noop = kernel("noop");
    SEE(cuLaunchCooperativeKernel(noop, 4, 4, 4, 1024, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(noop, 8, 8, 8, 1024, 1, 1, 0, NULL, NULL));
    SEE(cuLaunchCooperativeKernel(noop, 1, 65536, 1, 1, 1, 1, 0, NULL, NULL));
}

CASE(cooperative_launch_with_a_bad_shape)
{
    CUfunction noop = kernel("noop");
    see_cooperative(noop, 0, 1, 0);
    see_cooperative(noop, 1, 0, 0);
    see_cooperative(noop, 1, 1025, 0);
    see_cooperative(noop, 1, 1, 49 * KIB);
    see_cooperative(kernel("bounded"), 1, 256, 0);
}
