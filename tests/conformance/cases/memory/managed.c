/* Allocating managed memory and attaching it to a stream. */
#include "scene_queries.h"

CASE(attach_flags)
{
    for (unsigned flags = 0; flags <= 4; flags++)
        SEE(cuMemAllocManaged(OUT(CUdeviceptr), 64, flags));
}

CASE(managed_flags)
{
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, 0));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, CU_MEM_ATTACH_HOST));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, CU_MEM_ATTACH_SINGLE));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 8, 3));
}

CASE(allocating_nothing)
{
    SAME(CUdeviceptr, cuMemAllocManaged(&out, 0, CU_MEM_ATTACH_GLOBAL), 0);
    SEE(cuMemAllocManaged(NULL, 8, CU_MEM_ATTACH_GLOBAL));
}

CASE(freeing)
{
    CUdeviceptr memory = managed(1000);
    VALUE(memory % 512);
    SEE(cuMemFree(memory + 8));
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
}

CASE(host_and_kernel_take_turns)
{
    CUdeviceptr memory = managed(16);
    memset(POINTER(memory), 1, 16);
    SEE(apply(kernel("increase"), memory, 0x01010101, 3, NULL));
    SEE(cuCtxSynchronize());
    see_host_bytes(POINTER(memory), 16);
}

CASE(managed_memory_attached_to_the_host)
{
    CUdeviceptr memory;
    MUST(cuMemAllocManaged(&memory, 8, CU_MEM_ATTACH_HOST));
    see_type(memory);
    SEE(cuMemPrefetchAsync(memory, 8, 0, NULL));
    SEE(apply(kernel("fill"), memory, 0x01010101, 2, NULL));
    SEE(cuCtxSynchronize());
    see_host_bytes(POINTER(memory), 8);
}

CASE(attaching_to_a_stream)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    for (unsigned flags = 1; flags <= 4; flags++)
        SEE(cuStreamAttachMemAsync(stream, memory, 0, flags));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_GLOBAL));
}

CASE(attaching_to_a_single_stream)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    SEE(cuStreamAttachMemAsync(stream, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(stream, memory, 8, CU_MEM_ATTACH_GLOBAL));
    SEE(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_SINGLE));
    SEE(cuStreamAttachMemAsync(stream, device(8), 0, CU_MEM_ATTACH_HOST));
}

CASE(attaching_the_wrong_range)
{
    CUdeviceptr memory = managed(2 * PAGE);
    CUstream stream = new_stream();
    SEE(cuStreamAttachMemAsync(stream, memory, 2 * PAGE, 1));
    SEE(cuStreamAttachMemAsync(stream, memory, PAGE, 1));
    SEE(cuStreamAttachMemAsync(stream, memory + PAGE, 0, 1));
    SEE(cuStreamAttachMemAsync(stream, device(8), 0, 1));
    SEE(cuStreamAttachMemAsync(stream, 0, 0, 1));
}
