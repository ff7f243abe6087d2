/* A worker's own objects, and its choice of steps. */
#include <sys/socket.h>
#include <unistd.h>

#include "../faults.h"
#include "model.h"

static const struct {
    step *take;
    size_t weight;
} steps[] = {
    {open_device, 2},     {create_buffer, 4},        {slice_buffer, 2},   {wrap_buffer, 1},
    {write_bytes, 6},     {read_bytes, 10},          {fill_bytes, 4},     {copy_bytes, 6},
    {copy_rows, 3},       {give_hints, 2},           {load_module, 2},    {read_global, 1},
    {launch_kernel, 6},   {create_event, 2},         {use_event, 5},      {create_graph, 1},
    {replay_own_work, 3}, {launch_graph, 4},         {lend_an_object, 2}, {share_buffer, 5},
    {share_event, 2},     {import_foreign, 1},       {map_external, 1},   {import_external, 1},
    {pass_semaphore, 1},  {clear_a_place, 2},        {finish_work, 1},    {overstep_a_buffer, 1},
    {create_pool, 1},     {create_pooled_buffer, 2}, {trim_pool, 1},      {pass_through_a_temporary, 4},
};

size_t draw(struct worker *worker, size_t bound)
{
    return random_below(&worker->random, bound);
}

void start_worker(struct worker *worker)
{
    for (int gpu = 0; gpu < GPUS; gpu++) {
        INSIST(cushim_device_open(gpu, &worker->devices[gpu]));
        cushim_stream_config config = {.priority = -(int)draw(worker, 2), .blocking = draw(worker, 2)};
        INSIST(cushim_stream_create(worker->devices[gpu], &config, &worker->streams[gpu]));
        INSIST(cushim_event_create(worker->devices[gpu], CUSHIM_EVENT_PLAIN, &worker->handovers[gpu]));
    }
    REQUIRE(socketpair(AF_UNIX, draw(worker, 2) ? SOCK_STREAM : SOCK_SEQPACKET, 0, worker->sockets) == 0);
}

void stop_worker(struct worker *worker)
{
    finish_work(worker);
    for (int gpu = 0; gpu < GPUS; gpu++) {
        WORKED(cushim_stream_destroy(worker->devices[gpu], worker->streams[gpu]));
        WORKED(cushim_device_close(worker->devices[gpu]));
        WORKED(cushim_event_destroy(worker->handovers[gpu]));
    }
    close(worker->sockets[0]);
    close(worker->sockets[1]);
}

void take_a_step(struct worker *worker)
{
    size_t total = 0, chosen = 0;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        total += steps[i].weight;
        chosen = draw(worker, total) < steps[i].weight ? i : chosen;
    }
    plan_libc_fault(FAULT_ONCE, draw(worker, 4) ? 0 : 1 + (unsigned)draw(worker, draw(worker, 2) ? 3 : 16));
    /* The mock's lock orders most of what the workers do, so ThreadSanitizer sees a race only where they overlap. */
    yield_in_libc(draw(worker, 4) == 0);
    steps[chosen].take(worker);
    give_back_all(worker);
    plan_libc_fault(FAULT_ONCE, 0);
}

cushim_stream stream_on(struct worker *worker, int gpu)
{
    if (gpu != worker->gpu) {
        INSIST(cushim_event_record(worker->handovers[worker->gpu], worker->streams[worker->gpu]));
        INSIST(cushim_event_wait(worker->handovers[worker->gpu], worker->streams[gpu]));
        worker->gpu = gpu;
    }
    return worker->streams[gpu];
}

void finish_work(struct worker *worker)
{
    int timeout_ms = draw(worker, 2) ? CUSHIM_FOREVER : INT32_MAX;
    INSIST(cushim_stream_sync(worker->devices[worker->gpu], worker->streams[worker->gpu], timeout_ms));
}

cushim_device *some_device(struct worker *worker, int *gpu)
{
    struct item *item = borrow(worker, DEVICES);
    *gpu = item ? item->gpu : (int)draw(worker, GPUS);
    return item ? item->device : worker->devices[*gpu];
}
