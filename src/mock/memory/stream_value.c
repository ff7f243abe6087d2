/* Values in memory that a stream writes or waits for. */
#include <stdatomic.h>

#include "mock/memory/written.h"
#include "mock/queue/queue.h"
#include "os/generation.h"

struct value {
    uintptr_t address;
    uint64_t value;
    unsigned flags, size;
};

static bool is_there(const struct value *value, bool write)
{
    return cushim_mock_can_reach(cushim_mock_resident_at(value->address), value->address, value->size, write);
}

static bool has_come(const struct value *value)
{
    bool wide = value->size == sizeof(uint64_t);
    uint64_t wanted = value->value;
    uint64_t seen =
        wide ? atomic_load((_Atomic uint64_t *)value->address) : atomic_load((_Atomic uint32_t *)value->address);
    switch (value->flags) {
    case CU_STREAM_WAIT_VALUE_GEQ:
        return wide ? (int64_t)(seen - wanted) >= 0 : (int32_t)(seen - wanted) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ:
        return seen == wanted;
    case CU_STREAM_WAIT_VALUE_AND:
        return seen & wanted;
    default:
        return ~(seen | wanted) & (wide ? UINT64_MAX : UINT32_MAX);
    }
}

/* If the memory is gone, the wait ends so that run_wait can report the fault. */
static bool try_pass(const struct work *work)
{
    return !is_there(work->details, false) || has_come(work->details);
}

static CUresult run_wait(const struct stream *stream, const struct work *work)
{
    (void)stream;
    return is_there(work->details, false) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult run_write(const struct stream *stream, const struct work *work)
{
    (void)stream;
    const struct value *value = work->details;
    REQUIRE(is_there(value, true), CUDA_ERROR_ILLEGAL_ADDRESS);
    cushim_mock_mark_written(cushim_mock_resident_at(value->address), value->address, value->size);
    if (value->size == sizeof(uint64_t))
        atomic_store((_Atomic uint64_t *)value->address, value->value);
    else
        atomic_store((_Atomic uint32_t *)value->address, (uint32_t)value->value);
    return CUDA_SUCCESS;
}

static uintptr_t address_in(const struct work *work, size_t index)
{
    (void)index;
    const struct value *value = work->details;
    return value->address;
}

static const struct work_kind wait_work = {
    .details_size = sizeof(struct value),
    .node_type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
    .try_pass = try_pass,
    .run = run_wait,
    .address_count = cushim_mock_one_address,
    .address = address_in,
    .waits_for_any_stream = true,
};

static const struct work_kind write_work = {
    .details_size = sizeof(struct value),
    .node_type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
    .run = run_write,
    .address_count = cushim_mock_one_address,
    .address = address_in,
    .signals = true,
};

static CUresult submit_value(CUstream handle, const struct work_kind *kind, CUdeviceptr address, uint64_t value,
                             unsigned flags, unsigned size)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    bool write = kind == &write_work;
    REQUIRE(write || !(flags & CU_STREAM_WAIT_VALUE_FLUSH), CUDA_ERROR_NOT_SUPPORTED);
    ARGUMENT(flags <= (write ? (unsigned)CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER : (unsigned)CU_STREAM_WAIT_VALUE_NOR));
    ARGUMENT(address % size == 0 && cushim_mock_can_reach(cushim_mock_memory_at(address), address, size, write));
    return cushim_mock_submit(stream, cushim_mock_new_work(kind, &(struct value){address, value, flags, size}, 0));
}

CUresult cushim_mock_cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_value(stream, &wait_work, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_value(stream, &wait_work, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_value(stream, &write_work, address, value, flags, sizeof value);
}

CUresult cushim_mock_cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_value(stream, &write_work, address, value, flags, sizeof value);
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
