/* Putting work into streams, and getting it done. Only the calls that wait or hurry can drop the lock. */
#pragma once

#include "mock/base/lock.h"
#include "mock/queue/stream.h"
#include "mock/queue/work.h"

/* How often a wait looks for what another process has done, since that wakes no thread here. */
#define POLL_INTERVAL (MILLISECOND / 5)

/* Queues the work, or captures it. It takes the work even on failure, and takes NULL for a lack of memory. */
CUresult cushim_mock_submit(struct stream *stream, struct work *work);
CUresult cushim_mock_submit_wait(struct stream *stream, struct point point);
/* Makes a stream wait for all that its context has queued. */
CUresult cushim_mock_order_with_context(struct stream *stream);
/* Makes the legacy stream wait for the blocking ones, or a blocking stream for the legacy one. */
CUresult cushim_mock_order_with_legacy(struct stream *stream);

/* Both wait until the work is done, and give the context's fault. */
CUresult cushim_mock_finish(struct point point);
CUresult cushim_mock_finish_context(struct context *context);
/* Gets the work going, but never blocks for long. */
void cushim_mock_hurry(struct point point);
/* Hurries the legacy stream as far as its last plain copy or memset. */
void cushim_mock_hurry_legacy(const struct context *context);
/* Answers a query. The first one finds the work pending, as it may on a GPU. A query that comes again, or after a long
 * pause, hurries the work. */
CUresult cushim_mock_poll(struct point point, bool again);
/* For the end of each call. Hurries or finishes what the call has submitted, if that cannot be left for later. */
void cushim_mock_settle(void);

enum prospect {
    OTHERS_HAVE_PROGRESSED, /* some work was finished meanwhile */
    OTHERS_ARE_WORKING,     /* another kernel, a body or a host function is running, and not polling */
    MORE_WORK_MAY_COME,     /* a stream waits for something outside, or no caller is waiting for any stream */
    ALL_IS_STUCK
};

/* For a stream's running kernel that polls memory. Starts the work of all other streams, any of which might write it.
 * Unless some is done at once, it then drops the lock until the deadline or a notification. */
enum prospect cushim_mock_let_others_run(const struct stream *poller, uint64_t deadline);

/* Throws away the work of a context that is ending, and deletes all that it owns. */
void cushim_mock_empty_context(struct context *context);
/* For a reset. Throws away the work of every stream. */
void cushim_mock_drop_all_work(void);
