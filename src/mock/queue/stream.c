#include "mock/graph/graph.h"
#include "mock/memory/allocation.h"

#define LONG_PAUSE (100 * MILLISECOND)

static struct chain lingering; /* streams that were destroyed while something held them */

static void free_stream(struct stream *stream)
{
    chain_remove(&lingering, &stream->among_lingering);
    free(stream);
}

void cushim_mock_free_lingering_streams(void)
{
    for (struct chain_link *link = lingering.first, *next; link; link = next) {
        next = link->next;
        free_stream(CUSHIM_ITEM(link, struct stream, among_lingering));
    }
}

void cushim_mock_release_stream(struct stream *stream)
{
    if (stream && --stream->references == 0)
        free_stream(stream);
}

/* Its queued work still runs, and keeps it allocated. */
static void destroy_stream(void *pointer)
{
    struct stream *stream = pointer;
    cushim_mock_leave_capture(stream);
    chain_add(&lingering, &stream->among_lingering);
    cushim_mock_release_stream(stream);
}

CUresult cushim_mock_new_stream(struct context *context, struct stream **stream)
{
    ALLOCATED(*stream = cushim_mock_new(KIND_STREAM, sizeof **stream, context, destroy_stream));
    (*stream)->context = context;
    (*stream)->references = 1;
    (*stream)->id = ++cushim_mock_state.last_id;
    (*stream)->policy.syncPolicy = (CUsynchronizationPolicy)-1;
    return CUDA_SUCCESS;
}

/* Thread 0 has the legacy stream. */
static CUresult default_stream(uint64_t thread, struct stream **stream)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    size_t hash = cushim_hash_number(thread);
    for (struct cushim_link *link = cushim_index_first(&context->default_streams, hash); link;
         link = cushim_index_next(link)) {
        *stream = CUSHIM_ITEM(link, struct stream, by_thread);
        if ((*stream)->thread == thread)
            return CUDA_SUCCESS;
    }
    TRY(cushim_mock_new_stream(context, stream));
    cushim_index_add(&context->default_streams, &(*stream)->by_thread, hash);
    (*stream)->object.internal = true;
    (*stream)->thread = thread;
    (*stream)->legacy = !thread;
    if (!thread)
        context->legacy_stream = *stream;
    return CUDA_SUCCESS;
}

static void delete_default_stream(struct cushim_link *link)
{
    cushim_mock_delete(CUSHIM_ITEM(link, struct stream, by_thread));
}

void cushim_mock_delete_default_streams(struct context *context)
{
    cushim_index_clear(&context->default_streams, delete_default_stream);
    context->legacy_stream = NULL;
}

struct context *cushim_mock_green_of(const struct stream *stream)
{
    return stream->legacy || stream->thread ? cushim_mock_current_green() : stream->green;
}

CUresult cushim_mock_stream(CUstream handle, struct stream **stream)
{
    if (handle == CU_STREAM_PER_THREAD || (!handle && cushim_mock_caller()->entry->per_thread))
        return default_stream(cushim_mock_caller()->id, stream);
    if (!handle || handle == CU_STREAM_LEGACY)
        return default_stream(0, stream);
    *stream = cushim_mock_find(KIND_STREAM, handle);
    REQUIRE(*stream,
            cushim_mock_is_kind(KIND_STREAM, handle) ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_HANDLE);
    return (*stream)->context->fault;
}

CUresult cushim_mock_open_stream(CUstream handle, struct stream **stream)
{
    TRY(cushim_mock_stream(handle, stream));
    REQUIRE(!(*stream)->capture || !(*stream)->capture->invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    return cushim_mock_refuse_implicit(*stream, true);
}

CUresult cushim_mock_open_paced(struct pace pace, struct stream **stream)
{
    TRY(cushim_mock_open_stream(pace.stream, stream));
    return pace.async ? CUDA_SUCCESS : cushim_mock_refuse_capture(*stream);
}

CUresult cushim_mock_submit_paced(struct stream *stream, struct work *work, struct pace pace, bool wait,
                                  uintptr_t target)
{
    TRY(cushim_mock_submit(stream, work));
    if (stream->capture)
        return CUDA_SUCCESS;
    if (wait)
        return cushim_mock_finish(cushim_mock_end_of(stream));
    if (!pace.async) {
        const struct memory *memory = cushim_mock_memory_at(target);
        stream->last_plain = stream->submitted;
        if (memory && (memory->shared || memory->kind == MEMORY_MAPPED))
            stream->awaited = stream->submitted;
    }
    return CUDA_SUCCESS;
}

static int clamp_priority(int priority)
{
    return priority > 0 ? 0 : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
}

CUresult cushim_mock_cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    struct context *context;
    struct stream *stream;
    ARGUMENT(handle);
    TRY(cushim_mock_current(&context));
    ARGUMENT(flags <= CU_STREAM_NON_BLOCKING);
    TRY(cushim_mock_new_stream(context, &stream));
    stream->green = cushim_mock_current_green();
    stream->flags = flags;
    stream->priority = clamp_priority(priority);
    *handle = stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamCreate(CUstream *handle, unsigned flags)
{
    return cushim_mock_cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cushim_mock_cuStreamDestroy_v2(CUstream handle)
{
    struct stream *stream;
    HANDLE(handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD);
    TRY(cushim_mock_ready());
    TRY(cushim_mock_stream(handle, &stream));
    cushim_mock_delete(stream);
    return CUDA_SUCCESS;
}

static CUresult open_for_wait(CUstream handle, struct stream **stream)
{
    TRY(cushim_mock_stream(handle, stream));
    TRY(cushim_mock_refuse_implicit(*stream, true));
    TRY(cushim_mock_refuse_capture(*stream));
    TRY(cushim_mock_refuse_unsafe_call());
    return (*stream)->legacy ? cushim_mock_order_with_legacy(*stream) : CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamSynchronize(CUstream handle)
{
    struct stream *stream;
    TRY(open_for_wait(handle, &stream));
    return cushim_mock_finish(cushim_mock_end_of(stream));
}

CUresult cushim_mock_poll(struct point point, bool again)
{
    if (cushim_mock_has_passed(point))
        return CUDA_SUCCESS;
    struct point held = {0};
    cushim_mock_keep_point(&held, point);
    if (again || cushim_mock_now() - point.stream->last_submission > LONG_PAUSE)
        cushim_mock_hurry(point);
    CUresult fault = point.stream->context->fault;
    bool passed = cushim_mock_has_passed(point);
    cushim_mock_release_stream(held.stream);
    return fault ? fault : passed ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cushim_mock_cuStreamQuery(CUstream handle)
{
    struct stream *stream;
    TRY(open_for_wait(handle, &stream));
    bool again = stream->polled > stream->done;
    stream->polled = stream->submitted;
    return cushim_mock_poll(cushim_mock_end_of(stream), again);
}

/* Even these questions are refused during a capture. */
static CUresult open_uncaptured(CUstream handle, struct stream **stream)
{
    TRY(cushim_mock_open_stream(handle, stream));
    return cushim_mock_refuse_capture(*stream);
}

CUresult cushim_mock_cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    struct stream *stream;
    TRY(open_uncaptured(handle, &stream));
    ARGUMENT(flags);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetPriority(CUstream handle, int *priority)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(priority);
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetId(CUstream handle, unsigned long long *id)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    TRY(cushim_mock_refuse_capture(stream));
    ARGUMENT(id);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(context);
    const struct context *green = cushim_mock_green_of(stream);
    *context = (green ? green : stream->context)->object.handle;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
CUresult cushim_mock_cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(context);
    *context = stream->context->object.handle;
    return green ? cushim_mock_cuStreamGetGreenCtx(handle, green) : CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12080
CUresult cushim_mock_cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    struct stream *stream;
    TRY(open_uncaptured(handle, &stream));
    ARGUMENT(device);
    *device = stream->context->device->ordinal;
    return CUDA_SUCCESS;
}
#endif

CUresult cushim_mock_cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        value->accessPolicyWindow = stream->window.accessPolicyWindow;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY)
        value->syncPolicy = stream->policy.syncPolicy;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = stream->priority;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN)
        value->memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute, const CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
        stream->window.accessPolicyWindow = value->accessPolicyWindow;
    } else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
        ARGUMENT(value->syncPolicy >= CU_SYNC_POLICY_AUTO && value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC);
        stream->policy.syncPolicy = value->syncPolicy;
    } else {
        ARGUMENT(attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY);
        stream->priority = clamp_priority(value->priority);
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamCopyAttributes(CUstream to_handle, CUstream from_handle)
{
    struct stream *to, *from;
    TRY(cushim_mock_stream(to_handle, &to));
    TRY(cushim_mock_stream(from_handle, &from));
    to->window = from->window;
    to->policy = from->policy;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(function);
    return cushim_mock_submit(
        stream, cushim_mock_new_work(&(struct work){.kind = WORK_HOST, .host = {.function = function, .data = data}}));
}

CUresult cushim_mock_cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data, unsigned flags)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(callback && flags == 0);
    TRY(cushim_mock_refuse_capture(stream));
    return cushim_mock_submit(
        stream, cushim_mock_new_work(&(struct work){.kind = WORK_HOST, .host = {NULL, callback, handle, data}}));
}
