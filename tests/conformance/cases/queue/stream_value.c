/* Streams that write a value to memory or wait for one. */
#include "../../scene.h"

CASE(writing_values)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory, 0x01010101, 0));
    SEE(cuStreamWriteValue64(NULL, memory + 8, 0x0202020202020202, 0));
    see_bytes(memory, 16);
}

CASE(value_written_by_a_stream)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory, 5, 0));
    SEE(cuStreamWaitValue32(NULL, memory, 5, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamWriteValue64(NULL, memory + 4, 5, 0));
    see_bytes(memory, 16);
}

CASE(writing_values_with_bad_arguments)
{
    CUdeviceptr memory = device(16);
    SEE(cuStreamWriteValue32(NULL, memory + 1, 1, 0));
    SEE(cuStreamWriteValue64(NULL, memory + 4, 1, 0));
    SEE(cuStreamWriteValue32(NULL, 0, 1, 0));
    SEE(cuStreamWriteValue32(NULL, memory, 1, BAD_FLAGS));
    SEE(cuStreamWaitValue32(NULL, memory + 1, 0, 0));
    SEE(cuStreamWaitValue32(NULL, 0, 0, 0));
}

CASE(waiting_for_a_value_from_the_host)
{
    CUstream stream = nonblocking_stream();
    atomic_int *flag = (void *)pinned(4);
    SEE(cuStreamWaitValue32(stream, ADDRESS(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamQuery(stream));
    atomic_store(flag, 1);
    SEE(cuStreamSynchronize(stream));
}

CASE(one_stream_waits_for_a_value_from_another)
{
    CUstream waiting = nonblocking_stream(), writing = nonblocking_stream();
    CUdeviceptr flag = device(8);
    SEE(cuStreamWriteValue32(writing, flag, 5, 0));
    SEE(cuStreamWaitValue32(waiting, flag, 3, CU_STREAM_WAIT_VALUE_GEQ));
    SEE(cuStreamWaitValue32(waiting, flag, 4, CU_STREAM_WAIT_VALUE_AND));
    SEE(cuStreamWaitValue64(waiting, flag, 5, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamSynchronize(waiting));
}
