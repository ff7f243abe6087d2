#include "mock/queue/counter.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "mock/queue/stream.h"
#include "os/memory.h"

struct counter *cushim_mock_open_counter(int fd)
{
    struct counter *counter = malloc(sizeof *counter);
    struct label *label = counter ? cushim_mock_map_label(fd) : NULL;
    if (!label) {
        free(counter);
        return NULL;
    }
    *counter = (struct counter){label, 1, label->kind == DESCRIPTOR_BINARY};
    return counter;
}

struct counter *cushim_mock_open_semaphore(int fd)
{
    struct label label;
    bool is_semaphore =
        cushim_mock_read_label(fd, &label) && (label.kind == DESCRIPTOR_BINARY || label.kind == DESCRIPTOR_TIMELINE);
    return is_semaphore ? cushim_mock_open_counter(fd) : NULL;
}

void cushim_mock_release_counter(struct counter *counter)
{
    if (counter && --counter->references == 0) {
        cushim_pages_unmap((uintptr_t)counter->label, sizeof(struct label));
        free(counter);
    }
}

void cushim_mock_raise_counter(const struct counter *counter, uint64_t value)
{
    struct label *label = counter->label;
    if (counter->binary)
        value = 1;
    uint64_t seen = atomic_load(&label->reached);
    while (seen < value && !atomic_compare_exchange_weak(&label->reached, &seen, value))
        continue;
}

static void hold(const struct work *work)
{
    const struct count *count = work->details;
    count->counter->references++;
}

static void release(const struct work *work)
{
    const struct count *count = work->details;
    cushim_mock_release_counter(count->counter);
}

static CUresult run_raise(const struct stream *stream, const struct work *work)
{
    (void)stream;
    const struct count *count = work->details;
    cushim_mock_raise_counter(count->counter, count->value);
    return CUDA_SUCCESS;
}

static bool try_pass(const struct work *work)
{
    const struct count *count = work->details;
    struct label *label = count->counter->label;
    if (count->counter->binary)
        return atomic_exchange(&label->reached, 0) != 0;
    return atomic_load(&label->reached) >= count->value;
}

const struct work_kind cushim_mock_raise_counter_work = {
    .details_size = sizeof(struct count),
    .node_type = CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL,
    .hold = hold,
    .release = release,
    .run = run_raise,
    .signals = true,
};

const struct work_kind cushim_mock_await_counter_work = {
    .details_size = sizeof(struct count),
    .node_type = CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT,
    .hold = hold,
    .release = release,
    .try_pass = try_pass,
};
