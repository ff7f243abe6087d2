/* User objects, which have counted references and a destructor that runs on a helper. */
#pragma once

#include "base/index.h"
#include "mock/queue/stream.h"

/* The references that one graph holds. Zeroed, there are none. */
struct holdings {
    struct chain in_order;
    struct cushim_index by_object;
};

/* Both check their arguments as the cuGraph calls do. */
CUresult cushim_mock_hold_object(struct holdings *holdings, CUuserObject object, unsigned count, unsigned flags);
CUresult cushim_mock_release_held_object(struct holdings *holdings, CUuserObject object, unsigned count);

/* False when out of memory. */
bool cushim_mock_copy_holdings(struct holdings *to, const struct holdings *from);
void cushim_mock_release_holdings(struct holdings *holdings);
/* Makes the stream hold each of the objects until it has done the work that it has now. */
CUresult cushim_mock_submit_holdings(const struct holdings *holdings, struct stream *stream);

/* For the end of each call. If the call has set off any destructors, this gives them a moment to finish. */
void cushim_mock_await_destructors(void);
/* For a reset or a forked child. Drops the objects whose destructors no thread is left to run. */
void cushim_mock_forget_destructors(void);
