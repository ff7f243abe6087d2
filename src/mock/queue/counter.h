/* Counters that several processes can raise and wait for. Semaphores and shared events are made of them. */
#pragma once

#include "mock/base/labelled_file.h"
#include "mock/queue/work.h"

struct counter {
    struct label *label; /* mapped */
    unsigned references;
    bool binary; /* it only ever reaches 1, and a wait that passes puts it back to 0 */
};

/* NULL on failure. The second also fails unless the descriptor is a semaphore's. Neither needs the lock. */
struct counter *cushim_mock_open_counter(int fd);
struct counter *cushim_mock_open_semaphore(int fd);
/* NULL is allowed. */
void cushim_mock_release_counter(struct counter *counter);
void cushim_mock_raise_counter(const struct counter *counter, uint64_t value);

/* The details of both kinds of work. */
struct count {
    struct counter *counter;
    uint64_t value;
};

extern const struct work_kind cushim_mock_raise_counter_work, cushim_mock_await_counter_work;
