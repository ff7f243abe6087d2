/* Two processes create, share and destroy, round after round. Neither may end with less free GPU memory. */
#include <cuda.h>
#include <cushim/mock.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

enum {
    /* A whole block of the driver's, so that one leak shows. */
    SIZE = 2 << 20,
    LAST_WORD = SIZE - sizeof(unsigned long),
    /* The driver makes some things at their first use, and keeps them. */
    WARM_UP_ROUNDS = 20,
    REPORTS = 10
};

struct side {
    const char *name;
    void (*play)(const struct side *, unsigned long round);
    int socket;
    cushim_device *device;
    cushim_stream stream;
    cushim_pool *pool;
};

/* Returns once the other side has come as far. */
static void meet(const struct side *side)
{
    char byte = 0;
    REQUIRE(send(side->socket, &byte, 1, MSG_NOSIGNAL) == 1);
    REQUIRE(read(side->socket, &byte, 1) == 1);
}

static cushim_pool *new_pool(const struct side *side)
{
    cushim_pool *pool;
    MUST(cushim_pool_create(side->device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
    return pool;
}

static void export_round(const struct side *side, unsigned long round)
{
    cushim_buffer *buffer;
    cushim_event *event;
    cushim_ipc_handle handles[2];
    cushim_memory_kind kind = round % 2 ? CUSHIM_MEMORY_SHAREABLE : CUSHIM_MEMORY_DEVICE;
    /* Every other pooled buffer has a pool of its own, which goes with it. */
    cushim_pool *pool = round % 10 == 0 ? new_pool(side) : NULL;
    MUST(round % 5 == 0 ? cushim_buffer_create_async(pool ? pool : side->pool, SIZE, side->stream, &buffer)
                        : cushim_buffer_create(side->device, kind, SIZE, &buffer));
    MUST(cushim_pool_destroy(pool));
    MUST(cushim_event_create(side->device, CUSHIM_EVENT_SHAREABLE, &event));
    MUST(cushim_buffer_write_async(buffer, LAST_WORD, &round, sizeof round, side->stream));
    MUST(cushim_event_record(event, side->stream));
    MUST(cushim_buffer_export(buffer, &handles[0]));
    MUST(cushim_event_export(event, &handles[1]));
    for (size_t i = 0; i < 2; i++) {
        MUST(cushim_ipc_send(side->socket, &handles[i], CUSHIM_FOREVER));
        cushim_ipc_close(&handles[i]);
    }
    meet(side);
    MUST(cushim_event_destroy(event));
    MUST(cushim_buffer_destroy(buffer));
}

static void import_round(const struct side *side, unsigned long round)
{
    cushim_buffer *buffer;
    cushim_event *event;
    cushim_ipc_handle handle;
    unsigned long word = 0;
    MUST(cushim_ipc_receive(side->socket, &handle, CUSHIM_FOREVER));
    MUST(cushim_buffer_import(side->device, &handle, 0, &buffer));
    cushim_ipc_close(&handle);
    MUST(cushim_ipc_receive(side->socket, &handle, CUSHIM_FOREVER));
    MUST(cushim_event_import(side->device, &handle, &event));
    MUST(cushim_event_wait(event, side->stream));
    MUST(cushim_buffer_read(buffer, LAST_WORD, &word, sizeof word, side->stream));
    if (word != round)
        FAIL("round %lu read %lu", round, word);
    MUST(cushim_event_destroy(event));
    MUST(cushim_buffer_destroy(buffer));
    meet(side);
}

/* The GPU's free memory is shared by all processes, so both sides pause while it is read. */
static size_t free_memory(const struct side *side)
{
    size_t free_bytes, total;
    meet(side);
    MUST(cuCtxPushCurrent(cushim_device_native(side->device)));
    MUST(cuMemGetInfo(&free_bytes, &total));
    MUST(cuCtxPopCurrent(&(CUcontext){NULL}));
    meet(side);
    return free_bytes;
}

static void soak(struct side *side)
{
    for (unsigned long round = 1; round <= WARM_UP_ROUNDS; round++)
        side->play(side, round);
    size_t before = free_memory(side), objects = cushim_mock_leaks();
    struct holdings holdings = count_holdings();
    time_t start = time(NULL);
    for (unsigned long round = 1; round <= run.rounds; round++) {
        side->play(side, WARM_UP_ROUNDS + round);
        note_progress();
        if (side->play == export_round && round % (run.rounds / REPORTS + 1) == 0)
            printf("%lu rounds in %.0f s\n", round, difftime(time(NULL), start));
    }
    size_t after = free_memory(side);
    printf("%s: %zu bytes free before %lu rounds, and %zu after\n", side->name, before, run.rounds, after);
    REQUIRE(after >= before);
    REQUIRE(cushim_mock_leaks() == objects);
    require_holdings(holdings);
}

int main(int argc, char **argv)
{
    start_run(argc, argv, 10000);
    /* A real driver does not survive fork. */
    int socket;
    pid_t importer = fork_watched(&socket);
    struct side side = {
        .name = importer ? "exporter" : "importer", .play = importer ? export_round : import_round, .socket = socket};
    start_driver("");
    MUST(cushim_device_open(0, &side.device));
    MUST(cushim_stream_create(side.device, NULL, &side.stream));
    side.pool = new_pool(&side);
    soak(&side);
    MUST(cushim_pool_destroy(side.pool));
    MUST(cushim_stream_destroy(side.device, side.stream));
    MUST(cushim_device_close(side.device));
    if (importer)
        require_clean_exit(importer);
    return 0;
}
