/* Host memory that the driver allocates, its flags and its device address. */
#include "scene_queries.h"

CASE(pinned_round_trip)
{
    void *memory = NULL;
    SEE(cuMemAllocHost(&memory, 100));
    VALUE(ADDRESS(memory) % 512);
    SEE(cuMemFreeHost(memory));
    SEE(cuMemFreeHost(memory));
}

CASE(pinning_nothing)
{
    SAME(void *, cuMemAllocHost(&out, 0), NULL);
    SAME(void *, cuMemHostAlloc(&out, 0, 0), NULL);
    SEE(cuMemAllocHost(NULL, 8));
    SEE(cuMemHostAlloc(NULL, 8, 0));
}

CASE(pinning_nothing_into_a_null_output)
{
    SAME(void *, cuMemHostAlloc(&out, 0, 0), NULL);
    SAME(void *, cuMemAllocHost(&out, 0), NULL);
    SEE(cuMemHostAlloc(NULL, 0, 0));
}

CASE(pinning_too_much)
{
    SEE(cuMemAllocHost(OUT(void *), TOO_MUCH));
    SEE(cuMemHostAlloc(OUT(void *), SIZE_MAX, 0));
}

CASE(pinned_flags_are_reported)
{
    GET(unsigned, cuMemHostGetFlags(&out, pinned(8)));
    for (unsigned flags = 0; flags <= 8; flags++) {
        void *memory;
        if (SEE(cuMemHostAlloc(&memory, 64, flags)) == CUDA_SUCCESS)
            GET(unsigned, cuMemHostGetFlags(&out, memory));
    }
    SEE(cuMemHostAlloc(OUT(void *), 64, BAD_FLAGS));
}

CASE_ALONE(flags_of_pinned_memory)
{
    void *memory;
    SEE(cuMemHostAlloc(&memory, 100, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_WRITECOMBINED));
    GET(unsigned, cuMemHostGetFlags(&out, (char *)memory + 50));
    SEE(cuMemHostAlloc(&memory, 100, 8));
}

CASE(flags_of_other_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, pinned(100) + 50));
    GET(unsigned, cuMemHostGetFlags(&out, pageable(8)));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(device(8))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(managed(8))));
    GET(unsigned, cuMemHostGetFlags(&out, NULL));
    SEE(cuMemHostGetFlags(NULL, pinned(8)));
}

CASE(flags_of_registered_managed_and_device_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, registered(PAGE)));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(managed(8))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(device(8))));
}

CASE(host_flags_of_pool_and_mapped_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(pooled(8, NULL))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(mapped(GRANULE))));
}

CASE(freeing_null)
{
    SEE(cuMemFreeHost(NULL));
}

CASE(freeing_from_the_middle)
{
    char *memory = pinned(1000);
    SEE(cuMemFreeHost(memory + 8));
    SEE(cuMemFreeHost(memory));
}

CASE(freeing_other_memory)
{
    SEE(cuMemFreeHost(pageable(8)));
    SEE(cuMemFreeHost(POINTER(device(8))));
    SEE(cuMemFreeHost(POINTER(managed(8))));
    SEE(cuMemFreeHost(registered(PAGE)));
}

CASE(device_pointer_of_pinned_memory)
{
    char *memory = pinned(1000);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory, 0), memory);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory + 999, 0), memory + 999);
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory + 1000, 0));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 1));
    SEE(cuMemHostGetDevicePointer(NULL, memory, 0));
}

CASE(device_pointer_inside_pinned_memory)
{
    char *memory = pinned(100);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory + 9, 0), memory + 9);
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 2));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), POINTER(managed(8)), 0));
}

CASE(device_pointer_of_other_memory)
{
    char *kinds[] = {registered(PAGE), pageable(8), POINTER(device(8)), POINTER(managed(8)), NULL};
    for (size_t i = 0; i < COUNT(kinds); i++)
        SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, kinds[i], 0), kinds[i]);
}

CASE(kernel_writes_pinned_and_registered_memory)
{
    char *kinds[] = {pinned(16), registered(16)};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        CUdeviceptr address;
        MUST(cuMemHostGetDevicePointer(&address, kinds[i], 0));
        SEE(apply(kernel("fill"), address, 0x05050505, 2, NULL));
        SEE(cuCtxSynchronize());
        see_host_bytes(kinds[i], 16);
    }
}

CASE(write_combined_memory_as_a_source)
{
    void *host;
    CUdeviceptr memory = device(8);
    MUST(cuMemHostAlloc(&host, 8, CU_MEMHOSTALLOC_WRITECOMBINED));
    memset(host, 2, 8);
    SEE(cuMemcpyHtoD(memory, host, 8));
    see_bytes(memory, 8);
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, host, 0), host);
    see_type(ADDRESS(host));
}
