/* Points in streams that a stream-ordered free must follow. The caller keeps these calls from running at the same time
 * on one list, and is in a relaxed scope. */
#pragma once

#include "api/stream/capture.h"

struct cushim_mark {
    cushim_stream stream;
    struct cushim_capture capture;
    CUevent event;
    struct cushim_mark *next;
};

/* Marks the work that the stream has now. A list has one mark for each stream. */
cushim_status cushim_marks_add(const char *call, struct cushim_mark **marks, cushim_stream stream,
                               const struct cushim_capture *capture);

/* Makes the stream wait for the marks that are in the same capture as it is, or likewise in none. */
cushim_status cushim_marks_await(const char *call, const struct cushim_mark *marks, cushim_stream stream,
                                 const struct cushim_capture *capture);

/* Whether the mark is in a capture that has not ended. Only then is its graph known to exist. */
cushim_status cushim_mark_is_in_open_capture(const char *call, const struct cushim_mark *mark, bool *is_open);

/* Destroys the events. */
cushim_status cushim_marks_release(const char *call, const struct cushim_mark *marks);

/* Frees the list. It needs no scope. */
void cushim_marks_free(struct cushim_mark *marks);
