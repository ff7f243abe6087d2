/* The driver in a forked child, and in the parent afterwards. */
#include "scene_context.h"

static void see_child(void *unused)
{
    (void)unused;
    SEE(cuInit(0));
    GET(int, cuDeviceGetCount(&out));
    SEE(cuDevicePrimaryCtxRetain(OUT(CUcontext), 0));
    SEE(cuCtxGetCurrent(OUT(CUcontext)));
    SEE(cuDriverGetVersion(OUT(int)));
    SEE(cuGetErrorName(1, OUT(const char *)));
}

CASE_BARE(child_forked_before_initialisation)
{
    MUST(cuDriverGetVersion(OUT(int)));
    in_forked_child(see_child, NULL);
    SEE(cuInit(0));
}

CASE_INITIALISED(child_forked_after_initialisation)
{
    in_forked_child(see_child, NULL);
    see_state();
}

CASE_ALONE(parent_is_unharmed_by_its_child)
{
    CUdeviceptr memory = device_pattern(8);
    in_forked_child(see_child, NULL);
    see_bytes(memory, 8);
    see_use();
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
