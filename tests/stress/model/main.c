/*
 * A round starts the mock afresh, lets the workers loose in bursts with one driver fault each, destroys everything,
 * and checks that nothing is left. model.h has the model.
 */
#include <cuda.h>
#include <cushim/mock.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../faults.h"
#include "api/kernels.h"
#include "model.h"

enum {
    BURSTS = 25,
    STEPS_IN_A_BURST = 8,
    /* About as many as the workers make in a burst. */
    DRIVER_CALLS_IN_A_BURST = 12 * STEPS_IN_A_BURST * WORKERS
};

struct foreign foreign;
int driver_version;

static pthread_barrier_t barrier;
static uint64_t planner_random;
/* In every other round the host holds the primary contexts too. Otherwise the last release would free whatever had
 * leaked, and so hide it. */
static CUcontext host_contexts[GPUS];

/* The workers all stop, and one of them plans the next driver fault. */
static void pause_together(const struct worker *worker, size_t calls_to_come)
{
    pthread_barrier_wait(&barrier);
    if (worker->lane == 0)
        plan_driver_fault(calls_to_come ? 1 + (unsigned)random_below(&planner_random, calls_to_come) : 0,
                          random_below(&planner_random, 2) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN);
    pthread_barrier_wait(&barrier);
}

static void *work(void *data)
{
    struct worker *worker = data;
    CUcontext own_context = host_contexts[0] && draw(worker, 2) ? host_contexts[draw(worker, GPUS)] : NULL;
    if (own_context)
        MUST(cuCtxSetCurrent(own_context));
    pause_together(worker, 40 * WORKERS);
    start_worker(worker);
    for (int burst = 0; burst < BURSTS; burst++) {
        pause_together(worker, DRIVER_CALLS_IN_A_BURST);
        for (int i = 0; i < STEPS_IN_A_BURST; i++)
            take_a_step(worker);
    }
    pause_together(worker, 40 * WORKERS);
    clear_shelves(worker);
    pause_together(worker, 40 * WORKERS);
    stop_worker(worker);
    pause_together(worker, 0);

    CUcontext current;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    MUST(cuCtxGetCurrent(&current));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    REQUIRE(current == own_context && mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
    return NULL;
}

static void start_mock(int version)
{
    char settings[64];
    snprintf(settings, sizeof settings, "devices=%d,version=%d", GPUS, version);
    /* This also fails if any device is still held. */
    start_driver(settings);
    driver_version = version;
    MUST(cushim_driver_init());
}

static void play_round(unsigned long round)
{
    static const int versions[] = {13000, 11000, 13000, 12020, 12040};
    planner_random = run.seed << 32 ^ round;
    start_mock(versions[round % (sizeof versions / sizeof *versions)]);
    for (int gpu = 0; gpu < GPUS; gpu++) {
        host_contexts[gpu] = NULL;
        if (round % 2)
            MUST(cuDevicePrimaryCtxRetain(&host_contexts[gpu], gpu));
    }
    size_t objects = cushim_mock_leaks();
    long blocks = library_blocks();

    struct worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = (struct worker){.lane = i, .random = random_below(&planner_random, SIZE_MAX)};
    for (size_t i = 0; i < WORKERS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);

    if (cushim_mock_leaks() != objects || library_blocks() != blocks)
        FAIL("round %lu left %ld heap blocks, and\n%s", round, library_blocks() - blocks, cushim_mock_leak_report());
    forget_records();
}

static void be_the_foreign_exporter(int socket)
{
    start_mock(13000);
    cushim_device *device;
    cushim_pool *pool;
    cushim_event *event;
    cushim_ipc_handle handle;
    MUST(cushim_device_open(0, &device));
    MUST(cushim_pool_create(device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
    for (size_t i = 0; i < FOREIGN_MEMORIES; i++) {
        cushim_buffer *buffer;
        MUST(i < 2 ? cushim_buffer_create(device, i ? CUSHIM_MEMORY_SHAREABLE : CUSHIM_MEMORY_DEVICE, MEMORY_SIZE,
                                          &buffer)
                   : cushim_buffer_create_async(pool, MEMORY_SIZE, NULL, &buffer));
        MUST(cushim_buffer_write(buffer, 0, foreign.memories[i].bytes, MEMORY_SIZE, NULL));
        MUST(cushim_buffer_export(buffer, &handle));
        MUST(cushim_ipc_send(socket, &handle, CUSHIM_FOREVER));
    }
    MUST(cushim_event_create(device, CUSHIM_EVENT_SHAREABLE, &event));
    MUST(cushim_event_export(event, &handle));
    MUST(cushim_ipc_send(socket, &handle, CUSHIM_FOREVER));
    alarm(0);
    MUST_GIVE(cushim_ipc_receive(socket, &handle, CUSHIM_FOREVER), CUSHIM_ERROR_PEER_GONE);
    _exit(0);
}

int main(int argc, char **argv)
{
    start_run(argc, argv, 20);
    REQUIRE(!run.on_gpu);
    int socket;
    pid_t exporter = fork_watched(&socket);
    if (exporter == 0)
        be_the_foreign_exporter(socket);
    for (size_t i = 0; i < FOREIGN_MEMORIES; i++)
        MUST(cushim_ipc_receive(socket, &foreign.memory_handles[i], CUSHIM_FOREVER));
    MUST(cushim_ipc_receive(socket, &foreign.event_handle, CUSHIM_FOREVER));

    pthread_barrier_init(&barrier, NULL, WORKERS);
    struct holdings holdings = {SIZE_MAX, SIZE_MAX};
    for (unsigned long round = 0; round < run.rounds; round++) {
        play_round(round);
        require_holdings(holdings);
        /* Only now has the first export made the ledger, which stays. */
        if (round == 0)
            holdings = count_holdings();
        note_progress();
    }
    print_verdicts();
    close(socket);
    require_clean_exit(exporter);
    return 0;
}
