#include "mock/queue/stream_capture.h"

bool cushim_mock_join_capture(struct stream *stream, struct capture *capture)
{
    if (!cushim_mock_list_add(&capture->streams, stream))
        return false;
    stream->capture = capture;
    return true;
}

static void release(struct stream *stream)
{
    stream->capture = NULL;
    cushim_mock_list_clear(&stream->frontier);
}

void cushim_mock_leave_capture(struct stream *stream)
{
    if (!stream->capture)
        return;
    if (stream->capture->origin == stream) {
        stream->capture->recorder->abandon(stream->capture);
    } else {
        cushim_mock_list_remove(&stream->capture->streams, stream);
        release(stream);
    }
}

void cushim_mock_release_captured_streams(struct capture *capture)
{
    for (size_t i = 0; i < capture->streams.count; i++)
        release(capture->streams.items[i]);
    cushim_mock_list_clear(&capture->streams);
}

CUresult cushim_mock_refuse_capture(const struct stream *stream)
{
    return stream->capture ? cushim_mock_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

CUresult cushim_mock_refuse_implicit(const struct stream *stream, bool invalidate)
{
    CUresult result = CUDA_SUCCESS;
    for (struct chain_link *link = cushim_mock_captures.first; link && stream->legacy; link = link->next) {
        struct capture *capture = CUSHIM_ITEM(link, struct capture, among_captures);
        for (size_t j = 0; j < capture->streams.count; j++) {
            const struct stream *member = capture->streams.items[j];
            if (member->context == stream->context && !(member->flags & CU_STREAM_NON_BLOCKING)) {
                capture->invalid |= invalidate;
                result = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
            }
        }
    }
    return result;
}

CUresult cushim_mock_spoil_capture(const struct stream *stream, CUresult result)
{
    return result != CUDA_SUCCESS && stream->capture ? cushim_mock_invalidate(stream->capture, result) : result;
}
