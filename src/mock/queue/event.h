/* Events. */
#pragma once

#include "mock/queue/counter.h"
#include "mock/queue/stream.h"

struct event {
    struct object object;
    unsigned flags;
    bool recorded, polled;
    struct point point;
    uint64_t time;
    struct counter *counter; /* NULL unless another process can see the event */
    int fd;                  /* of the counter, if this process made it; otherwise -1 */
    uint64_t capture_id;     /* if the last record was captured, that capture's id; otherwise 0 */
    struct list frontier;    /* the nodes that such a record came after */
};

CUresult cushim_mock_event(CUevent handle, struct event **event);
CUresult cushim_mock_create_event(unsigned flags, struct event **event);

/* Both are for a stream that is not capturing. */
CUresult cushim_mock_record(struct event *event, struct stream *stream);
CUresult cushim_mock_await(struct event *event, struct stream *stream);
