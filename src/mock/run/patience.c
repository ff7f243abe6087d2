#include "mock/run/patience.h"

#include "mock/memory/heap.h"
#include "mock/queue/queue.h"

#define SHORT_PATIENCE (1000 * MILLISECOND)
#define LONG_PATIENCE (20000 * MILLISECOND)
#define LONGEST_SLEEP (10 * MILLISECOND)

bool cushim_mock_keep_waiting(struct patience *patience, const struct stream *stream, uint64_t round, uintptr_t address)
{
    if (round == 0) {
        *patience = (struct patience){.last_at = cushim_mock_now()};
        cushim_mock_notify(); /* another kernel may be polling for what this one has just written */
    }
    uint64_t sleep = smaller(POLL_INTERVAL + patience->spent / 8, LONGEST_SLEEP);
    enum prospect prospect = cushim_mock_let_others_run(stream, cushim_mock_now() + sleep);
    uint64_t now = cushim_mock_now();
    if (prospect == OTHERS_HAVE_PROGRESSED)
        patience->spent = 0;
    else if (prospect != OTHERS_ARE_WORKING)
        patience->spent += now - patience->last_at;
    patience->last_at = now;

    const struct memory *memory = cushim_mock_resident_at(address);
    bool may_change = memory && (prospect == MORE_WORK_MAY_COME || cushim_mock_can_change_unseen(memory));
    return patience->spent < (may_change ? LONG_PATIENCE : SHORT_PATIENCE);
}
