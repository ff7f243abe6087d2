/*
 * Kills one of two sharing processes at a random moment, round after round. The survivor is the same throughout, and
 * is the exporter and the importer in turn. It must hear PEER_GONE, read no wrong byte, and be left holding nothing.
 */
#include <cushim/mock.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "faults.h"
#include "harness.h"
#include "os/clock.h"

enum {
    SIZE = 4096,
    MOST_CALLS_IN_AN_EXPORT = 100,
    /* By the end of these rounds, everything that is made once and kept has been made. */
    WARM_UP_ROUNDS = 2
};

struct listener {
    int type, socket;
    struct sockaddr_un address;
    socklen_t address_size;
};

static struct listener listeners[] = {{.type = SOCK_STREAM}, {.type = SOCK_SEQPACKET}};
static cushim_device *device;
static cushim_stream stream;
static cushim_pool *pool;
/* In a victim that is to die with its event pending: where it reports that it is ready. Otherwise -1. */
static int report_once_stalled = -1;
static unsigned long deaths_in_socket, deaths_in_import, deaths_in_event;

static bool survivor_exports(unsigned long round)
{
    return round % 2;
}

static const struct listener *listener_of(unsigned long round)
{
    return &listeners[round / 2 % 2];
}

static void sleep_ns(int64_t ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static bool tell(int socket)
{
    return send(socket, "", 1, MSG_NOSIGNAL) == 1;
}

static bool hear(int socket)
{
    char byte;
    return read(socket, &byte, 1) == 1;
}

/* Any failure but the peer's death ends the run. */
#define LIVES(call, deaths) peer_lives(call, &(deaths), __LINE__)
static bool peer_lives(cushim_status status, unsigned long *deaths, int line)
{
    if (status != CUSHIM_ERROR_PEER_GONE)
        require_status(status, CUSHIM_OK, __FILE__, line);
    *deaths += status != CUSHIM_OK;
    return status == CUSHIM_OK;
}

/* On the mock, an event that a peer could wait for stays pending only behind work that blocks. */
static void stall(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

static unsigned char byte_of(unsigned frame)
{
    return (unsigned char)(frame % 255 + 1);
}

static bool export_frame(int socket, unsigned frame, uint64_t *random)
{
    cushim_buffer *buffer;
    cushim_event *event;
    cushim_ipc_handle handles[2];
    cushim_memory_kind kind = random_below(random, 3) ? CUSHIM_MEMORY_DEVICE : CUSHIM_MEMORY_SHAREABLE;
    bool is_pooled = random_below(random, 3) == 0;
    MUST(is_pooled ? cushim_buffer_create_async(pool, SIZE, stream, &buffer)
                   : cushim_buffer_create(device, kind, SIZE, &buffer));
    MUST(cushim_event_create(device, CUSHIM_EVENT_SHAREABLE, &event));
    MUST(cushim_buffer_export(buffer, &handles[0]));
    MUST(cushim_event_export(event, &handles[1]));
    if (report_once_stalled >= 0)
        MUST(cushim_stream_call(device, stream, stall, NULL));
    MUST(cushim_buffer_fill(buffer, 0, SIZE, byte_of(frame), stream));
    MUST(cushim_event_record(event, stream));
    REQUIRE(report_once_stalled < 0 || tell(report_once_stalled));
    bool lives = LIVES(cushim_ipc_send(socket, &handles[0], CUSHIM_FOREVER), deaths_in_socket) &&
                 LIVES(cushim_ipc_send(socket, &handles[1], CUSHIM_FOREVER), deaths_in_socket) && hear(socket);
    cushim_ipc_close(&handles[0]);
    MUST(cushim_event_destroy(event));
    MUST(cushim_buffer_destroy_async(buffer, stream));
    return lives;
}

static bool import_frame(int socket, unsigned frame, uint64_t *random)
{
    cushim_buffer *buffer = NULL;
    cushim_event *event = NULL;
    cushim_ipc_handle handles[2] = {0};
    int timeout_ms = random_below(random, 2) ? CUSHIM_FOREVER : INT32_MAX;
    bool lives = LIVES(cushim_ipc_receive(socket, &handles[0], timeout_ms), deaths_in_socket) &&
                 LIVES(cushim_buffer_import(device, &handles[0], 0, &buffer), deaths_in_import) &&
                 LIVES(cushim_ipc_receive(socket, &handles[1], timeout_ms), deaths_in_socket) &&
                 LIVES(cushim_event_import(device, &handles[1], &event), deaths_in_import) &&
                 LIVES(cushim_event_sync(event, timeout_ms), deaths_in_event);
    if (lives) {
        unsigned char bytes[SIZE];
        MUST(cushim_buffer_read(buffer, 0, bytes, SIZE, stream));
        for (size_t i = 0; i < SIZE; i++)
            if (bytes[i] != byte_of(frame))
                FAIL("byte %zu of frame %u is %u", i, frame, bytes[i]);
    }
    cushim_ipc_close(&handles[0]);
    MUST(cushim_event_destroy(event));
    MUST(cushim_buffer_destroy(buffer));
    return lives && tell(socket);
}

static void share_until_the_end(int socket, bool exports, uint64_t random)
{
    for (unsigned frame = 0; (exports ? export_frame : import_frame)(socket, frame, &random); frame++)
        continue;
}

static void open_device(void)
{
    start_driver("");
    MUST(cushim_device_open(0, &device));
    MUST(cushim_stream_create(device, NULL, &stream));
    MUST(cushim_pool_create(device, &(cushim_pool_config){.flags = CUSHIM_POOL_SHAREABLE}, &pool));
}

static void be_the_victim(int supervisor, unsigned long round, uint64_t random)
{
    const struct listener *listener = listener_of(round);
    int peer = socket(AF_UNIX, listener->type, 0);
    open_device();
    REQUIRE(connect(peer, (const struct sockaddr *)&listener->address, listener->address_size) == 0);
    if (!survivor_exports(round) && random_below(&random, 4) == 0)
        report_once_stalled = supervisor;
    else
        REQUIRE(tell(supervisor));
    share_until_the_end(peer, !survivor_exports(round), random);
    FAIL("the survivor hung up on a live peer");
}

static void be_the_survivor(int supervisor, uint64_t random)
{
    open_device();
    size_t objects = cushim_mock_leaks();
    long blocks = library_blocks();
    struct holdings holdings = {SIZE_MAX, SIZE_MAX};
    for (unsigned long round = 0; round < run.rounds; round++) {
        int peer = accept(listener_of(round)->socket, NULL, NULL);
        REQUIRE(peer >= 0);
        share_until_the_end(peer, survivor_exports(round), random + round);
        close(peer);
        MUST(cushim_stream_sync(device, stream, CUSHIM_FOREVER));
        if (cushim_mock_leaks() != objects || library_blocks() != blocks)
            FAIL("round %lu left %ld heap blocks, and\n%s", round, library_blocks() - blocks,
                 cushim_mock_leak_report());
        if (round + 1 == WARM_UP_ROUNDS)
            holdings = count_holdings();
        note_progress();
        REQUIRE(tell(supervisor));
    }
    require_holdings(holdings);
    printf("deaths seen by a send or receive: %lu, by an import: %lu, by a wait for an event: %lu\n", deaths_in_socket,
           deaths_in_import, deaths_in_event);
    MUST(cushim_pool_destroy(pool));
    MUST(cushim_stream_destroy(device, stream));
    MUST(cushim_device_close(device));
    exit(0);
}

/* The kernel picks a name that is in no folder. */
static void start_listening(struct listener *listener)
{
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    listener->socket = socket(AF_UNIX, listener->type, 0);
    listener->address.sun_family = AF_UNIX;
    listener->address_size = sizeof listener->address;
    REQUIRE(bind(listener->socket, address, sizeof(sa_family_t)) == 0 && listen(listener->socket, 1) == 0);
    REQUIRE(getsockname(listener->socket, address, &listener->address_size) == 0);
}

static pid_t kill_a_victim(int survivor, unsigned long round, uint64_t *random)
{
    int socket, status;
    int64_t start_ns = cushim_now_ns();
    pid_t victim = fork_watched(&socket);
    if (victim == 0)
        be_the_victim(socket, round, *random);
    REQUIRE(hear(socket));
    /* The victim's start-up time shows how fast this machine is. The delay is scaled by it, so that the kill falls
     * within the first few frames. */
    static int64_t quickest_start_ns = INT64_MAX;
    int64_t took_ns = cushim_now_ns() - start_ns;
    quickest_start_ns = took_ns < quickest_start_ns ? took_ns : quickest_start_ns;
    sleep_ns((int64_t)random_below(random, 1000) * (quickest_start_ns + 3000000) / 1000);
    REQUIRE(kill(victim, SIGKILL) == 0);

    bool stays_a_zombie = random_below(random, 2);
    REQUIRE(!stays_a_zombie || hear(survivor));
    REQUIRE(waitpid(victim, &status, 0) == victim && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    REQUIRE(stays_a_zombie || hear(survivor));
    close(socket);
    return victim;
}

/* A first export makes the ledger, too quickly for a random kill to hit. So this kills the process at its nth call to
 * libc. Gives 0 if the export makes fewer calls. */
static pid_t kill_within_a_first_export(unsigned nth_call)
{
    int socket, status;
    pid_t victim = fork_watched(&socket);
    if (victim == 0) {
        cushim_event *event;
        open_device();
        MUST(cushim_event_create(device, CUSHIM_EVENT_SHAREABLE, &event));
        plan_libc_fault(FAULT_DEATH, nth_call);
        MUST(cushim_event_export(event, &(cushim_ipc_handle){0}));
        _exit(0);
    }
    close(socket);
    REQUIRE(waitpid(victim, &status, 0) == victim && (status == 0 || WTERMSIG(status) == SIGKILL));
    return status == 0 ? 0 : victim;
}

static void require_no_segment_of(const pid_t *victims, size_t count)
{
    FILE *segments = fopen("/proc/sysvipc/shm", "re");
    char line[512], creator[16], users[16];
    while (segments && fgets(line, sizeof line, segments)) {
        /* A segment that is still attached belongs to a later process with the same pid. */
        if (sscanf(line, "%*s %*s %*s %*s %15s %*s %15s", creator, users) != 2 || strcmp(users, "0") != 0)
            continue;
        for (size_t i = 0; i < count; i++)
            if (victims[i] == strtol(creator, NULL, 10))
                FAIL("victim %zu left a shared memory segment:\n%s", i, line);
    }
    if (segments)
        fclose(segments);
}

int main(int argc, char **argv)
{
    start_run(argc, argv, 1000);
    REQUIRE(!run.on_gpu);
    char scratch[] = "/tmp/cushim-kill-XXXXXX";
    REQUIRE(mkdtemp(scratch) && chdir(scratch) == 0 && setenv("TMPDIR", scratch, 1) == 0);
    long files = count_entries("/dev/shm");
    start_listening(&listeners[0]);
    start_listening(&listeners[1]);

    uint64_t random = run.seed;
    int socket;
    pid_t survivor = fork_watched(&socket);
    if (survivor == 0)
        be_the_survivor(socket, ~random);
    pid_t *victims = calloc(run.rounds + MOST_CALLS_IN_AN_EXPORT, sizeof *victims);
    REQUIRE(victims);
    for (unsigned long round = 0; round < run.rounds; round++) {
        victims[round] = kill_a_victim(socket, round, &random);
        note_progress();
    }
    require_clean_exit(survivor);

    /* The last of these processes survives, and so removes any segment that the one before it left. */
    unsigned calls = 0;
    while ((victims[run.rounds + calls] = kill_within_a_first_export(calls + 1)))
        REQUIRE(++calls < MOST_CALLS_IN_AN_EXPORT);
    REQUIRE(calls > 0);
    require_no_segment_of(victims, run.rounds + calls);
    free(victims);
    /* Other programs use the folder too, so allow one new file for every ten rounds. */
    REQUIRE(count_entries("/dev/shm") <= files + (long)(run.rounds / 10));
    /* Only an empty folder can be removed. */
    REQUIRE(chdir("/") == 0 && rmdir(scratch) == 0);
    return 0;
}
