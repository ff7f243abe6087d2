/* Registering the program's own host memory. */
#include "scene_queries.h"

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

CASE(registering_with_bad_arguments)
{
    SEE(cuMemHostRegister(pageable(8), 0, 0));
    SEE(cuMemHostRegister(NULL, PAGE, 0));
    SEE(cuMemHostRegister(pageable(8), 8, 0x10));
    SEE(cuMemHostUnregister(NULL));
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

CASE(registering_overlaps)
{
    char *memory = pageable(4 * PAGE);
    SEE(cuMemHostRegister(memory + PAGE, PAGE, 0));
    SEE(cuMemHostRegister(memory, 4 * PAGE, 0));
    SEE(cuMemHostRegister(memory + 2 * PAGE, PAGE, 0));
    SEE(cuMemHostRegister(memory + PAGE + 8, 8, 0));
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

CASE(registering_two_parts_of_a_page)
{
    char *memory = pageable(PAGE);
    SEE(cuMemHostRegister(memory, 100, 0));
    SEE(cuMemHostRegister(memory + 200, 100, 0));
    SEE(cuMemHostUnregister(memory));
    SEE(cuMemHostUnregister(memory + 200));
}

CASE(registering_beside_a_registration)
{
    char *memory = pageable(PAGE);
    SEE(cuMemHostRegister(memory, 100, 0));
    SEE(cuMemHostRegister(memory + 99, 100, 0));
    SEE(cuMemHostRegister(memory + 100, 100, 0));
    SEE(cuMemcpyHtoD(device(200), memory, 200));
}

CASE(registering_the_drivers_own_memory)
{
    SEE(cuMemHostRegister(pinned(PAGE), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(device(PAGE)), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(managed(PAGE)), PAGE, 0));
}

CASE(registering_the_drivers_memory)
{
    SEE(cuMemHostRegister(pinned(PAGE), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(managed(PAGE)), PAGE, 0));
    SEE(cuMemHostRegister(POINTER(device(PAGE)), PAGE, 0));
}

CASE(registering_unmapped_memory)
{
    SEE(cuMemHostRegister(POINTER(NOWHERE), PAGE, 0));
}

CASE(registering_a_constant)
{
    static const char constant[PAGE] = "read only";
    SEE(cuMemHostRegister(POINTER(constant), 8, 0));
}

CASE(registering_read_only_memory)
{
    static const char constant[PAGE] = "read only";
    SEE(cuMemHostRegister(POINTER(constant), 8, CU_MEMHOSTREGISTER_READ_ONLY));
    SEE(cuMemcpyHtoD(device(8), constant, 8));
    GET(unsigned, cuMemHostGetFlags(&out, POINTER(constant)));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, ADDRESS(constant)));
    SEE(cuMemHostUnregister(POINTER(constant)));
}

CASE(registering_ordinary_memory_as_device_memory)
{
    SEE(cuMemHostRegister(pageable(PAGE), PAGE, CU_MEMHOSTREGISTER_IOMEMORY));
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

CASE(unregistering_inside_pinned_memory)
{
    SEE(cuMemHostUnregister(pinned(100) + 8));
    SEE(cuMemHostUnregister(POINTER(NOWHERE)));
    SEE(cuMemHostUnregister(POINTER(mapped(GRANULE))));
}

CASE(unregistered_memory_is_unknown_again)
{
    char *memory = registered(PAGE);
    MUST(cuMemHostUnregister(memory));
    see_type(ADDRESS(memory));
    SEE(cuMemHostGetDevicePointer(OUT(CUdeviceptr), memory, 0));
    SEE(cuMemsetD8(ADDRESS(memory), 0, 1));
    SEE(cuMemcpyHtoD(device(8), memory, 8));
}

CASE(registering_again_after_unregistering)
{
    char *memory = registered(PAGE);
    SEE(cuMemHostUnregister(memory));
    ASK(unsigned, MEMORY_TYPE, ADDRESS(memory));
    SEE(cuMemHostRegister(memory, PAGE, 3));
    GET(unsigned, cuMemHostGetFlags(&out, memory));
}

CASE(copying_past_the_end_of_a_registration)
{
    char *memory = pattern(3 * PAGE);
    CUdeviceptr target = device(3 * PAGE);
    CUstream stream = nonblocking_stream();
    MUST(cuMemHostRegister(memory + PAGE, PAGE, 0));
    SEE(cuMemcpyHtoDAsync(target, memory + PAGE, 2 * PAGE, stream));
    SEE(cuMemcpyDtoHAsync(memory + PAGE, target, 2 * PAGE, stream));
    SEE(cuMemcpyHtoDAsync(target, memory, 3 * PAGE, stream));
    SEE(cuMemcpyDtoHAsync(memory, target, 3 * PAGE, stream));
    MUST(cuMemHostRegister(memory + 2 * PAGE, PAGE, 0));
    SEE(cuMemcpyHtoDAsync(target, memory + PAGE, 2 * PAGE, stream));
    SEE(cuStreamSynchronize(stream));
}

CASE_ALONE(unregistering_waits_for_a_busy_stream)
{
    char *memory = registered(PAGE);
    CUstream stream = nonblocking_stream();
    atomic_int *gate = hold(stream);
    SEE(cuMemHostUnregister(memory));
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE_ALONE(writing_to_a_read_only_registration)
{
    char *memory = pattern(PAGE);
    CUdeviceptr other = device(PAGE);
    if (SEE(cuMemHostRegister(memory, PAGE, CU_MEMHOSTREGISTER_READ_ONLY)) != CUDA_SUCCESS)
        return;
    SEE(cuMemcpyHtoD(other, memory, PAGE));
    see_bytes(other, 4);
    SEE(cuMemcpyDtoH(memory, other, PAGE));
}
