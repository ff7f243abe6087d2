/* How the driver reads CUDA_VISIBLE_DEVICES. */
#include "../../scene.h"

static void see_visible(const char *list)
{
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    SEE(cuInit(0));
    GET(int, cuDeviceGetCount(&out));
    GET(CUdevice, cuDeviceGet(&out, 0));
}

CASE_BARE(no_visible_devices)
{
    see_visible("");
    SEE(cuInit(0));
    SEE(cuCtxGetCurrent(OUT(CUcontext)));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 1));
    SEE(cuDriverGetVersion(OUT(int)));
}

CASE_BARE(visible_devices_negative)
{
    see_visible("-1");
}

CASE_BARE(visible_devices_out_of_range)
{
    see_visible("99");
}

CASE_BARE(visible_devices_valid_then_invalid)
{
    see_visible("0,99");
}

CASE_BARE(visible_devices_invalid_then_valid)
{
    see_visible("99,0");
}

CASE_BARE(visible_devices_repeated)
{
    see_visible("0,0");
}

CASE_BARE(visible_devices_not_a_number)
{
    see_visible("none");
}

CASE_BARE(visible_devices_with_trailing_text)
{
    see_visible("0abc");
}

CASE_BARE(visible_devices_with_spaces)
{
    see_visible(" 0 ,");
}

CASE_BARE(visible_devices_unknown_uuid)
{
    see_visible("GPU-ffffffff-ffff-ffff-ffff-fffffffffffe");
}

CASE_BARE(visible_devices_changed_after_initialisation)
{
    see_visible("0");
    see_visible("");
}

CASE_BARE(visible_devices_changed_after_a_failure)
{
    see_visible("");
    see_visible("0");
}
