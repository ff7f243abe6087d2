/* Pinned and registered host memory. */
#include "../scene.h"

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

CASE(flags_of_other_memory)
{
    GET(unsigned, cuMemHostGetFlags(&out, pinned(100) + 50));
    GET(unsigned, cuMemHostGetFlags(&out, pageable(8)));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(device(8))));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(managed(8))));
    GET(unsigned, cuMemHostGetFlags(&out, NULL));
    SEE(cuMemHostGetFlags(NULL, pinned(8)));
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

CASE(registering_keeps_the_content)
{
    char *memory = pattern(PAGE);
    SEE(cuMemHostRegister(memory, PAGE, 0));
    see_host_bytes(memory, 4);
    SEE(cuMemHostUnregister(memory));
    see_host_bytes(memory, 4);
    SEE(cuMemHostUnregister(memory));
    SEE(cuMemHostRegister(memory, PAGE, 0));
}

CASE(registering_nothing)
{
    SEE(cuMemHostRegister(NULL, PAGE, 0));
    SEE(cuMemHostRegister(pageable(8), 0, 0));
    SEE(cuMemHostRegister(NULL, 0, 0));
}

CASE(registered_flags_are_reported)
{
    static const unsigned flags[] = {0, 1, 2, 3, 16, BAD_FLAGS};
    for (size_t i = 0; i < COUNT(flags); i++) {
        char *memory = pageable(PAGE);
        if (SEE(cuMemHostRegister(memory, PAGE, flags[i])) == CUDA_SUCCESS)
            GET(unsigned, cuMemHostGetFlags(&out, memory));
    }
}

CASE(registering_twice)
{
    char *memory = registered(2 * PAGE);
    SEE(cuMemHostRegister(memory, 2 * PAGE, 0));
    SEE(cuMemHostRegister(memory + PAGE, 8, 0));
}

CASE(registering_an_overlap)
{
    char *memory = pageable(4 * PAGE);
    MUST(cuMemHostRegister(memory + PAGE, 2 * PAGE, 0));
    SEE(cuMemHostRegister(memory, 2 * PAGE, 0));
    SEE(cuMemHostRegister(memory + 2 * PAGE, 2 * PAGE, 0));
    SEE(cuMemHostRegister(memory, 4 * PAGE, 0));
    SEE(cuMemHostRegister(memory, PAGE, 0));
    SEE(cuMemHostRegister(memory + 3 * PAGE, PAGE, 0));
}

CASE(registering_parts_of_one_page)
{
    char *memory = pageable(PAGE);
    SEE(cuMemHostRegister(memory + 3, 100, 0));
    SEE(cuMemHostRegister(memory + 1000, 100, 0));
    SEE(cuMemHostGetFlags(OUT(unsigned), memory));
    SEE(cuMemHostGetFlags(OUT(unsigned), memory + 102));
    SEE(cuMemHostGetFlags(OUT(unsigned), memory + 103));
    SEE(cuMemHostUnregister(memory));
    SEE(cuMemHostUnregister(memory + 3));
}

CASE(registering_the_drivers_own_memory)
{
    SEE(cuMemHostRegister(pinned(PAGE), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(device(PAGE)), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(managed(PAGE)), PAGE, 0));
}

CASE(registering_unmapped_memory)
{
    SEE(cuMemHostRegister(POINTER(NOWHERE), PAGE, 0));
}

CASE(unregistering_the_wrong_address)
{
    char *memory = registered(2 * PAGE);
    SEE(cuMemHostUnregister(memory + 1));
    SEE(cuMemHostUnregister(memory + PAGE));
    SEE(cuMemHostUnregister(NULL));
    SEE(cuMemHostUnregister(pageable(8)));
    SEE(cuMemHostUnregister(memory));
}

CASE(unregistering_other_memory)
{
    SEE(cuMemHostUnregister(pinned(8)));
    SEE(cuMemHostUnregister(POINTER(device(8))));
    SEE(cuMemHostUnregister(POINTER(managed(8))));
}

CASE(copying_past_the_end_of_locked_memory)
{
    CUdeviceptr memory = device(2 * PAGE);
    SEE(cuMemcpyHtoD(memory, pinned(100), 101));
    SEE(cuMemcpyDtoH(pinned(100), memory, 101));
    SEE(cuMemcpyHtoD(memory, registered(PAGE), PAGE + 1));
    SEE(cuMemcpyHtoD(memory, registered(PAGE) - 8, 16));
}
