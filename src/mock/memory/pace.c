#include "mock/memory/pace.h"

#include "mock/memory/heap.h"
#include "mock/queue/stream_capture.h"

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
