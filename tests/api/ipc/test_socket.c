/* Sending and receiving handles. None of this needs a driver. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "own_handle.h"
#include "peer.h"

enum {
    SIZE = CUSHIM_HANDLE_SIZE
};

static int near, far, pipe_ends[2];
static size_t descriptors_before;
static cushim_ipc_handle plain, with_fd, got;
static bool stream;

static int connect_pair(void **state)
{
    int type = (int)(intptr_t)*state, ends[2];
    descriptors_before = open_descriptors();
    if (socketpair(AF_UNIX, type, 0, ends) != 0 || pipe(pipe_ends) != 0)
        return -1;
    near = ends[0];
    far = ends[1];
    stream = (type & ~SOCK_NONBLOCK) == SOCK_STREAM;
    plain = own_handle(-1);
    with_fd = own_handle(pipe_ends[1]);
    return 0;
}

static int check_nothing_leaked(void **state)
{
    (void)state;
    cushim_ipc_close(&got);
    close(near);
    close(far);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    assert_int_equal(open_descriptors(), descriptors_before);
    return 0;
}

static void hang_up(void)
{
    close(far);
    far = -1;
}

static void send_bytes(int socket, const void *bytes, size_t size, size_t descriptors)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(200 * sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};
    if (descriptors > 0) {
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(descriptors * sizeof(int));
        *CMSG_FIRSTHDR(&message) = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(descriptors * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        for (size_t i = 0; i < descriptors; i++)
            memcpy(control + CMSG_LEN(i * sizeof(int)), &pipe_ends[1], sizeof(int));
    }
    assert_int_equal(sendmsg(socket, &message, 0), size);
}

static void assert_receives(int socket, const cushim_ipc_handle *expected, int timeout_ms)
{
    cushim_ipc_close(&got);
    assert_ok(cushim_ipc_receive(socket, &got, timeout_ms));
    assert_memory_equal(got.bytes, expected->bytes, SIZE);
    assert_int_equal(got.has_fd, expected->has_fd);
    if (!got.has_fd)
        return;
    assert_int_equal(fcntl(got.fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(write(got.fd, "", 1), 1);
    step_await(pipe_ends[0]);
}

static void assert_receive_fails(int timeout_ms, cushim_status status, const char *words)
{
    static const cushim_ipc_handle empty;
    cushim_ipc_handle handle = plain;
    assert_fails(cushim_ipc_receive(near, &handle, timeout_ms), status, words);
    assert_memory_equal(&handle, &empty, sizeof handle);
}

DEFINE_TEST(each_handle_arrives_with_its_own_descriptor_and_no_more)
{
    int flags = fcntl(near, F_GETFL);
    const cushim_ipc_handle *order[] = {&plain, &with_fd, &with_fd, &plain};
    for (size_t i = 0; i < 4; i++)
        assert_ok(cushim_ipc_send(far, order[i], 0));
    step_done(far);
    for (size_t i = 0; i < 4; i++)
        assert_receives(near, order[i], i % 2 ? 0 : CUSHIM_FOREVER);
    step_await(near);
    assert_int_equal(fcntl(near, F_GETFL), flags);
}

DEFINE_TEST(credentials_that_the_caller_asked_for_do_no_harm)
{
    enum {
        PASS_PIDFD = 76 /* from Linux 6.5 */
    };
    assert_int_equal(setsockopt(near, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)), 0);
    setsockopt(near, SOL_SOCKET, PASS_PIDFD, &(int){1}, sizeof(int));
    assert_ok(cushim_ipc_send(far, &with_fd, 0));
    assert_receives(near, &with_fd, 0);
}

DEFINE_TEST(a_peer_that_hung_up_is_gone_and_raises_no_signal)
{
    assert_ok(cushim_ipc_send(near, &plain, 0));
    assert_ok(cushim_ipc_send(far, &with_fd, 0));
    hang_up();
    assert_receives(near, &with_fd, 0);
    assert_receive_fails(CUSHIM_FOREVER, CUSHIM_ERROR_PEER_GONE, "hung up");
    assert_receive_fails(60 * 1000, CUSHIM_ERROR_PEER_GONE, "hung up");
    assert_fails(cushim_ipc_send(near, &with_fd, CUSHIM_FOREVER), CUSHIM_ERROR_PEER_GONE, "hung up");
}

static volatile sig_atomic_t interruptions;

static void count_interruption(int signal_number)
{
    (void)signal_number;
    interruptions++;
}

static void interrupt_every(suseconds_t microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_interruption}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

DEFINE_TEST(signals_neither_shorten_nor_restart_a_timeout)
{
    interruptions = 0;
    interrupt_every(2000);
    long start = milliseconds_now();
    assert_receive_fails(60, CUSHIM_ERROR_TIMEOUT, "within 60 ms");
    assert_true(milliseconds_now() - start >= 60);

    while (cushim_ipc_send(far, &plain, 0) == CUSHIM_OK)
        continue;
    start = milliseconds_now();
    assert_fails(cushim_ipc_send(far, &with_fd, 60), CUSHIM_ERROR_TIMEOUT, "no room");
    assert_true(milliseconds_now() - start >= 60);
    interrupt_every(0);
    assert_true(interruptions > 0);
}

static void send_many(int socket)
{
    (void)socket;
    assert_int_equal(setsockopt(far, SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)), 0);
    interrupt_every(500);
    for (int i = 0; i < 300; i++)
        assert_ok(cushim_ipc_send(far, i % 2 ? &plain : &with_fd, i % 3 ? 60 * 1000 : CUSHIM_FOREVER));
}

DEFINE_TEST(a_full_socket_is_waited_for)
{
    struct peer sender = peer_start(send_many);
    sleep_ms(20);
    for (int i = 0; i < 300; i++)
        assert_receives(near, i % 2 ? &plain : &with_fd, 60 * 1000);
    peer_finish(sender);
}

static void send_byte_by_byte(int socket)
{
    assert_int_equal(setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)), 0);
    for (size_t i = 0; i < 2 * SIZE; i++)
        send_bytes(socket, with_fd.bytes + i % SIZE, 1, i % SIZE == 0);
}

DEFINE_TEST(a_handle_may_come_a_byte_at_a_time_from_a_sender_with_no_room)
{
    struct peer sender = peer_start(send_byte_by_byte);
    assert_receives(sender.socket, &with_fd, CUSHIM_FOREVER);
    assert_receives(sender.socket, &with_fd, 60 * 1000);
    peer_finish(sender);
}

DEFINE_TEST(a_short_timeout_takes_no_part_of_a_message)
{
    send_bytes(far, with_fd.bytes, 100, 1);
    assert_receive_fails(0, CUSHIM_ERROR_TIMEOUT, "no whole handle");
    assert_receive_fails(20, CUSHIM_ERROR_TIMEOUT, "no whole handle");
    send_bytes(far, with_fd.bytes + 100, SIZE - 100, 0);
    assert_receives(near, &with_fd, 0);
}

DEFINE_TEST(a_long_timeout_says_that_it_took_part_of_one)
{
    send_bytes(far, with_fd.bytes, 100, 1);
    assert_receive_fails(300, CUSHIM_ERROR_TIMEOUT, "100 of its 192 bytes");
}

DEFINE_TEST(a_truncated_message_is_named)
{
    send_bytes(far, with_fd.bytes, SIZE - 1, 1);
    if (stream)
        hang_up();
    assert_receive_fails(60 * 1000, CUSHIM_ERROR_BAD_HANDLE, "truncated");
}

DEFINE_TEST(packets_of_the_wrong_size_spoil_only_themselves)
{
    send_bytes(far, &with_fd, SIZE + 1, 1);
    send_bytes(far, "", 0, 1);
    assert_ok(cushim_ipc_send(far, &plain, 0));
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "longer");
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "truncated");
    assert_receives(near, &plain, 0);
}

DEFINE_TEST(wrong_descriptors_are_refused_and_closed)
{
    send_bytes(far, with_fd.bytes, SIZE, 200);
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "200 descriptors");
    send_bytes(far, with_fd.bytes, SIZE, 0);
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "has no descriptor");
    send_bytes(far, plain.bytes, SIZE, 1);
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "has a descriptor");
    with_fd.bytes[SIZE / 2] ^= 1;
    send_bytes(far, with_fd.bytes, SIZE, 1);
    assert_receive_fails(0, CUSHIM_ERROR_BAD_HANDLE, "damaged");
}

static void receive_with_no_free_descriptor(int socket)
{
    int lowest_free = dup(socket);
    close(lowest_free);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = (rlim_t)lowest_free;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_receive_fails(0, CUSHIM_ERROR_SYSTEM, "ulimit");
}

DEFINE_TEST(running_out_of_descriptors_is_not_blamed_on_the_peer)
{
    assert_ok(cushim_ipc_send(far, &with_fd, 0));
    peer_finish(peer_start(receive_with_no_free_descriptor));
}

DEFINE_TEST(bad_arguments_send_nothing)
{
    int unconnected = socket(AF_UNIX, stream ? SOCK_STREAM : SOCK_SEQPACKET, 0);
    int others[] = {-1, pipe_ends[1], unconnected};
    for (size_t i = 0; i < 3; i++) {
        assert_fails(cushim_ipc_send(others[i], &plain, 0), CUSHIM_ERROR_ARGUMENT, "Unix socket");
        assert_fails(cushim_ipc_receive(others[i], &got, 0), CUSHIM_ERROR_ARGUMENT, "Unix socket");
    }
    close(unconnected);
    assert_fails(cushim_ipc_send(far, NULL, 0), CUSHIM_ERROR_ARGUMENT, "");
    assert_fails(cushim_ipc_send(far, &plain, -2), CUSHIM_ERROR_ARGUMENT, "");
    assert_fails(cushim_ipc_receive(near, NULL, 0), CUSHIM_ERROR_ARGUMENT, "");
    assert_fails(cushim_ipc_send(far, &(cushim_ipc_handle){0}, 0), CUSHIM_ERROR_BAD_HANDLE, "empty");
    with_fd.fd = unconnected;
    assert_fails(cushim_ipc_send(far, &with_fd, 0), CUSHIM_ERROR_BAD_HANDLE, "not open");
    assert_receive_fails(0, CUSHIM_ERROR_TIMEOUT, "within 0 ms");
}

/* clang-format off */
#define OVER(type, test) {#test " over " #type, test, connect_pair, check_nothing_leaked, (void *)(intptr_t)(type)}
/* clang-format on */
#define OVER_BOTH(test) OVER(SOCK_STREAM, test), OVER(SOCK_SEQPACKET, test)
#define OVER_ALL(test) \
    OVER_BOTH(test), OVER(SOCK_STREAM | SOCK_NONBLOCK, test), OVER(SOCK_SEQPACKET | SOCK_NONBLOCK, test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        OVER_ALL(each_handle_arrives_with_its_own_descriptor_and_no_more),
        OVER_BOTH(credentials_that_the_caller_asked_for_do_no_harm),
        OVER_ALL(a_peer_that_hung_up_is_gone_and_raises_no_signal),
        OVER_ALL(signals_neither_shorten_nor_restart_a_timeout),
        OVER_ALL(a_full_socket_is_waited_for),
        OVER(SOCK_STREAM, a_handle_may_come_a_byte_at_a_time_from_a_sender_with_no_room),
        OVER(SOCK_STREAM, a_short_timeout_takes_no_part_of_a_message),
        OVER(SOCK_STREAM, a_long_timeout_says_that_it_took_part_of_one),
        OVER_BOTH(a_truncated_message_is_named),
        OVER(SOCK_SEQPACKET, packets_of_the_wrong_size_spoil_only_themselves),
        OVER_BOTH(wrong_descriptors_are_refused_and_closed),
        OVER_BOTH(running_out_of_descriptors_is_not_blamed_on_the_peer),
        OVER_BOTH(bad_arguments_send_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
