/* Looking up entry points with cuGetProcAddress. */
#include "../../scene.h"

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

static void see_symbol(const char *name, int version, cuuint64_t flags)
{
    void *address = NULL;
    GET(CUdriverProcAddressQueryResult, cuGetProcAddress(name, &address, version, flags, &out));
    VALUE(address != NULL);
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
