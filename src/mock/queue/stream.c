#include "mock/queue/stream.h"

#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/base/state.h"
#include "mock/queue/stream_capture.h"

static struct chain lingering; /* the streams that have been destroyed, but are still held */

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

void cushim_mock_keep_stream(struct stream **kept, struct stream *stream)
{
    if (stream)
        stream->references++;
    cushim_mock_release_stream(*kept);
    *kept = stream;
}

void cushim_mock_keep_point(struct point *kept, struct point point)
{
    cushim_mock_keep_stream(&kept->stream, point.stream);
    kept->position = point.position;
}

/* The stream's queued work still runs, and keeps the stream allocated until then. */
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

/* A thread id of 0 gives the legacy stream. */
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
