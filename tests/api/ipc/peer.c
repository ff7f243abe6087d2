#include "peer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct peer peer_start(void (*body)(int socket))
{
    int socket;
    pid_t pid = fork_with_socket(SOCK_STREAM, &socket);
    if (pid > 0)
        return (struct peer){pid, socket};

    /* cmocka would otherwise go on with the other tests in this process too. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    signal(SIGSEGV, SIG_DFL);
    body(socket);
    _exit(0);
}

static struct peer spares[24];
static size_t spare_count;

struct order {
    void (*body)(int socket);
    bool on_gpu;
    int chosen_version;
};

static void await_order(int socket)
{
    struct order order;
    if (read(socket, &order, sizeof order) != sizeof order)
        return;
    rig.on_gpu = order.on_gpu;
    rig.chosen_version = order.chosen_version;
    rig_set_up(NULL);
    order.body(socket);
    rig_tear_down(NULL);
    rig_close();
    /* Not _exit: the driver has threads to end, and a leak checker runs now. */
    exit(0);
}

int run_with_peers(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    while (spare_count < sizeof spares / sizeof *spares)
        spares[spare_count++] = peer_start(await_order);
    int status = rig_run(argc, argv, tests, count);
    while (spare_count > 0)
        peer_finish(spares[--spare_count]);
    return status;
}

struct peer peer_with_rig(void (*body)(int socket))
{
    assert_true(spare_count > 0);
    struct peer peer = spares[--spare_count];
    struct order order;
    memset(&order, 0, sizeof order);
    order.body = body;
    order.on_gpu = rig.on_gpu;
    order.chosen_version = rig.chosen_version;
    assert_int_equal(write(peer.socket, &order, sizeof order), sizeof order);
    return peer;
}

void peer_finish(struct peer peer)
{
    int status;
    shutdown(peer.socket, SHUT_WR);
    assert_int_equal(waitpid(peer.pid, &status, 0), peer.pid);
    close(peer.socket);
    assert_int_equal(status, 0);
}

void peer_kill_unreaped(struct peer peer)
{
    siginfo_t end;
    assert_int_equal(kill(peer.pid, SIGKILL), 0);
    assert_int_equal(waitid(P_PID, (id_t)peer.pid, &end, WEXITED | WNOWAIT), 0);
    assert_int_equal(end.si_status, SIGKILL);
}

void peer_kill(struct peer peer)
{
    peer_kill_unreaped(peer);
    assert_int_equal(waitpid(peer.pid, NULL, 0), peer.pid);
    close(peer.socket);
}

void step_done(int socket)
{
    assert_int_equal(send(socket, "", 1, MSG_NOSIGNAL), 1);
}

void step_await(int socket)
{
    char byte;
    assert_int_equal(read(socket, &byte, 1), 1);
}

void await_hang_up(int socket)
{
    char byte;
    assert_int_equal(read(socket, &byte, 1), 0);
}

void handle_send(int socket, cushim_ipc_handle *handle)
{
    assert_ok(cushim_ipc_send(socket, handle, CUSHIM_FOREVER));
    cushim_ipc_close(handle);
}

cushim_ipc_handle handle_receive(int socket)
{
    cushim_ipc_handle handle;
    assert_ok(cushim_ipc_receive(socket, &handle, 60 * 1000));
    return handle;
}

long milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_ms(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}
