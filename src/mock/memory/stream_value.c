/* Values in memory that a stream writes or waits for. */
#include "mock/memory/allocation.h"
#include "mock/queue/work.h"

static CUresult submit_value(CUstream handle, enum work_kind kind, CUdeviceptr address, uint64_t value, unsigned flags,
                             unsigned size)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    bool write = kind == WORK_WRITE_VALUE;
    REQUIRE(write || !(flags & CU_STREAM_WAIT_VALUE_FLUSH), CUDA_ERROR_NOT_SUPPORTED);
    ARGUMENT(flags <= (write ? (unsigned)CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER : (unsigned)CU_STREAM_WAIT_VALUE_NOR));
    ARGUMENT(address % size == 0 && cushim_mock_can_reach(cushim_mock_memory_at(address), address, size, write));
    return cushim_mock_submit(
        stream, cushim_mock_new_work(&(struct work){.kind = kind, .value = {address, value, flags, size}}));
}

CUresult cushim_mock_cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_value(stream, WORK_AWAIT_VALUE, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_value(stream, WORK_AWAIT_VALUE, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_value(stream, WORK_WRITE_VALUE, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_value(stream, WORK_WRITE_VALUE, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamBatchMemOp_v2(CUstream stream, unsigned count, CUstreamBatchMemOpParams *steps,
                                           unsigned flags)
{
    ARGUMENT((steps || !count) && flags == 0);
    for (unsigned i = 0; i < count; i++) {
        const struct CUstreamMemOpWaitValueParams_st *wait = &steps[i].waitValue;
        const struct CUstreamMemOpWriteValueParams_st *write = &steps[i].writeValue;
        if (steps[i].operation == CU_STREAM_MEM_OP_WAIT_VALUE_32)
            TRY(cushim_mock_cuStreamWaitValue32_v2(stream, wait->address, wait->value, wait->flags));
        else if (steps[i].operation == CU_STREAM_MEM_OP_WAIT_VALUE_64)
            TRY(cushim_mock_cuStreamWaitValue64_v2(stream, wait->address, wait->value64, wait->flags));
        else if (steps[i].operation == CU_STREAM_MEM_OP_WRITE_VALUE_32)
            TRY(cushim_mock_cuStreamWriteValue32_v2(stream, write->address, write->value, write->flags));
        else if (steps[i].operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            TRY(cushim_mock_cuStreamWriteValue64_v2(stream, write->address, write->value64, write->flags));
        else
            ARGUMENT(steps[i].operation == CU_STREAM_MEM_OP_BARRIER);
    }
    return CUDA_SUCCESS;
}
