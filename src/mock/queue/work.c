/* One piece of work: what it holds, what it waits for, and what it does. */
#include "mock/code/module.h"
#include "mock/graph/graph.h"
#include "mock/memory/allocation.h"

struct work *cushim_mock_new_work(const struct work *model)
{
    struct work *work = model->payload_size <= SIZE_MAX / 2 ? malloc(sizeof *work + model->payload_size) : NULL;
    if (!work)
        return NULL;
    memcpy(work, model, sizeof *work);
    work->next = NULL;
    struct memory *memory;
    if (work->kind == WORK_WAIT)
        work->wait.stream->references++;
    else if (work->kind == WORK_AWAIT_COUNTER || work->kind == WORK_RAISE_COUNTER)
        work->count.counter->references++;
    else if (work->kind == WORK_HOLD_MEMORY && (memory = cushim_mock_find(KIND_MEMORY, work->held)))
        memory->holds++;
    else if (work->kind == WORK_HOLD_OBJECT)
        cushim_mock_retain_object(work->held, 1);
    return work;
}

struct work *cushim_mock_clone_work(const struct work *work)
{
    struct work *clone = cushim_mock_new_work(work);
    if (clone)
        memcpy(clone->payload, work->payload, work->payload_size);
    return clone;
}

void cushim_mock_free_work(struct work *work)
{
    if (!work)
        return;
    if (work->kind == WORK_WAIT)
        cushim_mock_release_stream(work->wait.stream);
    else if (work->kind == WORK_AWAIT_COUNTER || work->kind == WORK_RAISE_COUNTER)
        cushim_mock_release_counter(work->count.counter);
    else if (work->kind == WORK_HOLD_MEMORY)
        cushim_mock_release_memory(work->held);
    else if (work->kind == WORK_HOLD_OBJECT)
        cushim_mock_release_object(work->held, 1);
    free(work);
}

static bool is_there(const struct work *work)
{
    uintptr_t address = work->value.address;
    return cushim_mock_can_reach(cushim_mock_resident_at(address), address, work->value.size,
                                 work->kind == WORK_WRITE_VALUE);
}

static bool value_has_come(const struct work *work)
{
    bool wide = work->value.size == sizeof(uint64_t);
    uint64_t wanted = work->value.value;
    uint64_t seen = wide ? atomic_load((_Atomic uint64_t *)work->value.address)
                         : atomic_load((_Atomic uint32_t *)work->value.address);
    switch (work->value.flags) {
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

bool cushim_mock_try_pass(const struct work *work)
{
    if (work->kind == WORK_AWAIT_VALUE)
        return !is_there(work) || value_has_come(work);
    if (work->kind != WORK_AWAIT_COUNTER)
        return true;
    struct label *label = work->count.counter->label;
    if (work->count.counter->binary)
        return atomic_exchange(&label->reached, 0) != 0;
    return atomic_load(&label->reached) >= work->count.value;
}

struct callback {
    const struct work *work;
    CUresult status;
};

static void call_with_status(void *pointer)
{
    const struct callback *call = pointer;
    call->work->host.callback(call->work->host.stream, call->status, call->work->host.data);
}

static CUresult perform(const struct stream *stream, const struct work *work)
{
    switch (work->kind) {
    case WORK_COPY:
        return cushim_mock_run_copy(work);
    case WORK_FILL:
        return cushim_mock_run_fill(&work->fill);
    case WORK_KERNEL:
        return cushim_mock_run_kernel(stream->context, work);
    case WORK_HOST:
        cushim_mock_call_back(work->host.function, work->host.data);
        break;
    case WORK_RAISE_COUNTER:
        cushim_mock_raise_counter(work->count.counter, work->count.value);
        break;
    case WORK_USE_FREED:
        return cushim_mock_log(CUDA_ERROR_ILLEGAL_ADDRESS,
                               "a graph uses the memory at %#llx, which was freed after its node was made",
                               (unsigned long long)work->value.address);
    case WORK_AWAIT_VALUE:
        return is_there(work) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
    case WORK_WRITE_VALUE:
        REQUIRE(is_there(work), CUDA_ERROR_ILLEGAL_ADDRESS);
        if (work->value.size == sizeof(uint64_t))
            atomic_store((_Atomic uint64_t *)work->value.address, work->value.value);
        else
            atomic_store((_Atomic uint32_t *)work->value.address, (uint32_t)work->value.value);
        break;
    default:
        break;
    }
    return CUDA_SUCCESS;
}

void cushim_mock_execute(struct stream *stream, const struct work *work)
{
    struct context *context = stream->context;
    struct event *event = work->kind == WORK_RECORD ? cushim_mock_find(KIND_EVENT, work->record) : NULL;
    if (event && event->point.stream == stream && event->point.position == stream->done + 1) {
        event->time = cushim_mock_now();
    } else if (work->kind == WORK_HOST && work->host.callback) {
        /* The only work that still runs after a fault, to be told of it. */
        cushim_mock_call_back(call_with_status, &(struct callback){work, context->fault});
    } else if (!context->fault) {
        CUresult fault = perform(stream, work);
        if (fault)
            context->fault = context->device->fault = fault;
    }
}
