/* Initialisation, error names and the look-up of entry points. */
#include "../scene.h"

#include <cushim/driver.h>
#include <fcntl.h>
#include <sys/resource.h>

static void see_lookup(const char *name, int version, cuuint64_t flags)
{
    void *function = POINTER(UNTOUCHED);
    CUdriverProcAddressQueryResult status = UNTOUCHED;
    SEE(cuGetProcAddress(name, &function, version, flags, &status));
    note_identity((uintptr_t)function, 0);
    note(":%d", (int)status);
}

static void *look_up(const char *name, int version, cuuint64_t flags)
{
    void *function;
    MUST(cuGetProcAddress(name, &function, version, flags, NULL));
    return function;
}

static void see_error_names(int first, int last)
{
    for (int code = first; code <= last; code++) {
        const char *name;
        if (cuGetErrorName((CUresult)code, &name) == CUDA_SUCCESS)
            note(" %d=%s", code, name);
    }
}

static void see_visible(const char *list)
{
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    SEE(cuInit(0));
    GET(int, cuDeviceGetCount(&out));
    GET(CUdevice, cuDeviceGet(&out, 0));
}

CASE_BARE(initialising_twice)
{
    SEE(cuInit(0));
    SEE(cuInit(0));
    GET(int, cuDeviceGetCount(&out));
    SAME(CUcontext, cuCtxGetCurrent(&out), NULL);
}

CASE_BARE(initialising_with_flags)
{
    SEE(cuInit(1));
    GET(int, cuDeviceGetCount(&out));
    SEE(cuInit(0));
    SEE(cuInit(1));
    SEE(cuInit(BAD_FLAGS));
    GET(int, cuDeviceGetCount(&out));
}

CASE_BARE(version_needs_no_initialisation)
{
    int version = 0;
    SEE(cuDriverGetVersion(&version));
    VALUE(version >= 11000);
    SEE(cuDriverGetVersion(NULL));
}

CASE_BARE(names_of_general_errors)
{
    see_error_names(0, 35);
    see_error_names(100, 299);
}

CASE_BARE(names_of_resource_and_launch_errors)
{
    see_error_names(300, 799);
}

CASE_BARE(names_of_system_and_capture_errors)
{
    see_error_names(800, 812);
    see_error_names(900, 913);
    see_error_names(990, 1100);
}

CASE_BARE(name_of_an_unknown_error)
{
    SAME(const char *, cuGetErrorName(BAD_ENUM, &out), NULL);
    SAME(const char *, cuGetErrorString(BAD_ENUM, &out), NULL);
    SAME(const char *, cuGetErrorName((CUresult)-1, &out), NULL);
}

CASE_BARE(description_of_a_known_error)
{
    SAME(const char *, cuGetErrorString(CUDA_SUCCESS, &out), NULL);
    SAME(const char *, cuGetErrorString(CUDA_ERROR_UNKNOWN, &out), NULL);
}

CASE_BARE(lookup_needs_no_initialisation)
{
    see_lookup("cuInit", 12000, 0);
    see_lookup("cuMemAlloc", 12000, 0);
    see_lookup("cuGetProcAddress", 12000, 0);
}

CASE_BARE(lookup_of_an_unknown_name)
{
    see_lookup("cuNoSuchCall", 12000, 0);
    see_lookup("", 12000, 0);
    see_lookup("cuinit", 12000, 0);
    see_lookup("malloc", 12000, 0);
}

CASE_BARE(lookup_of_a_name_with_its_ending)
{
    see_lookup("cuMemAlloc_v2", 12000, 0);
    see_lookup("cuStreamQuery_ptsz", 12000, 0);
}

CASE_BARE(lookup_for_a_version_before_the_call)
{
    see_lookup("cuMemAllocAsync", 11010, 0);
    see_lookup("cuMemAllocAsync", 11020, 0);
    see_lookup("cuLaunchKernelEx", 11000, 0);
    see_lookup("cuFuncGetParamInfo", 12030, 0);
    see_lookup("cuFuncGetParamInfo", 12040, 0);
    see_lookup("cuUserObjectCreate", 11020, 0);
    see_lookup("cuGraphCreate", 9020, 0);
}

CASE_BARE(lookup_for_an_impossible_version)
{
    see_lookup("cuInit", 0, 0);
    see_lookup("cuInit", -1, 0);
    see_lookup("cuInit", 1999, 0);
    see_lookup("cuInit", 2000, 0);
    see_lookup("cuInit", 99000, 0);
}

CASE_BARE(lookup_flags)
{
    for (unsigned flags = 0; flags <= 4; flags++)
        see_lookup("cuStreamQuery", 12000, flags);
    see_lookup("cuInit", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

CASE_BARE(lookup_without_a_status)
{
    SAME(void *, cuGetProcAddress("cuInit", &out, 12000, 0, NULL), NULL);
    SAME(void *, cuGetProcAddress("cuNoSuchCall", &out, 12000, 0, NULL), NULL);
}

CASE_BARE(lookup_picks_the_variant_by_version)
{
    VALUE(look_up("cuMemAlloc", 3010, 0) == look_up("cuMemAlloc", 3020, 0));
    VALUE(look_up("cuMemAlloc", 3020, 0) == look_up("cuMemAlloc", 12000, 0));
    VALUE(look_up("cuCtxCreate", 11030, 0) == look_up("cuCtxCreate", 11040, 0));
    VALUE(look_up("cuMemAdvise", 12010, 0) == look_up("cuMemAdvise", 12020, 0));
    VALUE(look_up("cuGetProcAddress", 11080, 0) == look_up("cuGetProcAddress", 12000, 0));
}

CASE_BARE(lookup_picks_the_variant_by_stream_flag)
{
    VALUE(look_up("cuStreamQuery", 12000, 0) == look_up("cuStreamQuery", 12000, 1));
    VALUE(look_up("cuStreamQuery", 12000, 0) == look_up("cuStreamQuery", 12000, 2));
    VALUE(look_up("cuMemAlloc", 12000, 0) == look_up("cuMemAlloc", 12000, 2));
}

CASE(looked_up_function_can_be_called)
{
    CUresult (*allocate)(CUdeviceptr *, size_t);
    void *found = look_up("cuMemAlloc", 12000, 0);
    memcpy(&allocate, &found, sizeof found);
    CUdeviceptr memory = 0;
    SEE(allocate(&memory, 100));
    SEE(cuMemFree(memory));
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

/* cushim's own cuInit keeps a driver from a shortage that it would not survive, so this asks the driver for its. */
static void see_init_with_descriptors(int left)
{
    __typeof__(cuInit) *init = (__typeof__(cuInit) *)cushim_driver_symbol("cuInit");
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    rlim_t limit = 0;
    for (int unused = 0; unused < left; limit++)
        unused += fcntl((int)limit, F_GETFD) < 0;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, before.rlim_max});
    SEE(init(0));
    setrlimit(RLIMIT_NOFILE, &before);
    SEE(init(0));
}

CASE_BARE(with_almost_no_descriptors_it_fails_for_good)
{
    see_init_with_descriptors(2);
}

CASE_BARE(with_too_few_descriptors_it_sees_no_gpu_for_now)
{
    see_init_with_descriptors(10);
}
