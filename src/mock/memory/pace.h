/* When a copy or a memset returns. A plain call, which has no Async in its name, uses the default stream, and returns
 * before its work is done only if the host cannot see the memory. */
#pragma once

#include "mock/queue/queue.h"

struct pace {
    CUstream stream;
    bool async;
};
#define PLAIN ((struct pace){NULL, false})
#define ON(stream) ((struct pace){stream, true})

CUresult cushim_mock_open_paced(struct pace pace, struct stream **stream);
/* Takes the work even on failure. @p target is the address that the work writes to. */
CUresult cushim_mock_submit_paced(struct stream *stream, struct work *work, struct pace pace, bool wait,
                                  uintptr_t target);
