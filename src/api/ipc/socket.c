/* Handles over Unix sockets. A message is the handle's bytes, with the descriptor attached to the first of them. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/ipc/ipc.h"
#include "api/stream/wait.h"
#include "base/cancellation.h"
#include "base/descriptors.h"

/* Older headers lack it. With SO_PASSPIDFD set, each message brings one more descriptor. */
#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

enum {
    MOST_DESCRIPTORS = 253, /* in one message */
    /* How long part of a message is left in the socket. Not for ever, since a sender may need the room. */
    PATIENCE_MS = 250
};

struct transfer {
    const char *call;
    int socket;
    bool stream;
    int timeout_ms;
    int64_t start_ns;
    size_t done;
    int callers_cancellation;
    cushim_ipc_handle *arriving; /* NULL for a send */
};

static int elapsed_ms(const struct transfer *transfer)
{
    int64_t elapsed = (cushim_now_ns() - transfer->start_ns) / 1000000;
    return elapsed < INT32_MAX ? (int)elapsed : INT32_MAX;
}

static int socket_option(int socket, int name)
{
    int value;
    socklen_t size = sizeof value;
    return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

static cushim_status fail_socket(const struct transfer *transfer)
{
    return cushim_fail(transfer->call, CUSHIM_ERROR_ARGUMENT,
                       "descriptor %d is not a connected Unix socket: use one from socketpair, accept or connect",
                       transfer->socket);
}

static cushim_status fail_hung_up(const struct transfer *transfer)
{
    return cushim_fail(transfer->call, CUSHIM_ERROR_PEER_GONE, "the other end of the socket has hung up");
}

static cushim_status fail_errno(const struct transfer *transfer, const char *system_call)
{
    int error = errno;
    if (error == EPIPE || error == ECONNRESET || error == ECONNREFUSED)
        return fail_hung_up(transfer);
    if (error == ENOTCONN || error == EINVAL)
        return fail_socket(transfer);
    return cushim_fail(transfer->call, CUSHIM_ERROR_SYSTEM, "%s failed: %s", system_call, strerror(error));
}

/* Turns cancellation off, whatever it gives, until the call restores it. */
static cushim_status begin(const char *call, int socket, int timeout_ms, struct transfer *transfer)
{
    pthread_testcancel();
    *transfer = (struct transfer){.call = call,
                                  .socket = socket,
                                  .timeout_ms = timeout_ms,
                                  .start_ns = cushim_now_ns(),
                                  .callers_cancellation = cushim_cancellation_off()};
    int family = socket_option(socket, SO_DOMAIN), type = family < 0 ? -1 : socket_option(socket, SO_TYPE);
    if (type < 0 && errno != EBADF && errno != ENOTSOCK)
        return fail_errno(transfer, "getsockopt");
    /* Any other family would drop the descriptor without a word. */
    if (family != AF_UNIX)
        return fail_socket(transfer);
    transfer->stream = type == SOCK_STREAM;
    return cushim_check_timeout(call, timeout_ms);
}

static void close_handle(void *handle)
{
    cushim_ipc_close(handle);
}

/* Returns when it is worth trying again. */
static cushim_status await(const struct transfer *transfer, short events)
{
    int left_ms = -1;
    if (transfer->timeout_ms != CUSHIM_FOREVER && (left_ms = transfer->timeout_ms - elapsed_ms(transfer)) <= 0) {
        cushim_fail(transfer->call, CUSHIM_ERROR_TIMEOUT, "%s within %d ms",
                    events == POLLOUT ? "the peer made no room for the handle" : "no whole handle came",
                    transfer->timeout_ms);
        if (transfer->done > 0)
            cushim_fail_append(": %zu of its %d bytes went through, so the stream is out of step: close it",
                               transfer->done, CUSHIM_HANDLE_SIZE);
        return CUSHIM_ERROR_TIMEOUT;
    }
    struct pollfd watched = {.fd = transfer->socket, .events = events};
    struct cushim_way_out way_out = {transfer->callers_cancellation, close_handle, transfer->arriving};
    return cushim_poll(&watched, left_ms * INT64_C(1000000), way_out) >= 0 || errno == EINTR
               ? CUSHIM_OK
               : fail_errno(transfer, "poll");
}

static cushim_status send_more(struct transfer *transfer, const cushim_ipc_handle *handle)
{
    struct iovec rest = {(void *)(handle->bytes + transfer->done), CUSHIM_HANDLE_SIZE - transfer->done};
    struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    if (handle->has_fd && transfer->done == 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control, &rights, sizeof rights);
        memcpy(control + CMSG_LEN(0), &handle->fd, sizeof(int));
    }
    ssize_t sent = sendmsg(transfer->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
        transfer->done += (size_t)sent;
        return CUSHIM_OK;
    }
    if (errno == EBADF)
        return cushim_fail(transfer->call, CUSHIM_ERROR_BAD_HANDLE,
                           "the handle's descriptor, %d, is not open: close a handle only after sending it",
                           handle->fd);
    return errno == EAGAIN || errno == EINTR ? await(transfer, POLLOUT) : fail_errno(transfer, "sendmsg");
}

cushim_status cushim_ipc_send(int unix_socket, const cushim_ipc_handle *handle, int timeout_ms)
{
    struct transfer transfer;
    struct cushim_handle_fields fields;
    cushim_status status = begin(__func__, unix_socket, timeout_ms, &transfer);
    if (status == CUSHIM_OK)
        status = cushim_handle_decode_whole(__func__, handle, &fields);
    while (status == CUSHIM_OK && transfer.done < CUSHIM_HANDLE_SIZE)
        status = send_more(&transfer, handle);
    cushim_cancellation_restore(transfer.callers_cancellation);
    return status;
}

/* 1 if the peer has hung up, 0 if not, and -1 if the system would not say. */
static int poll_hang_up(int socket, int within_ms)
{
    struct pollfd watched = {.fd = socket, .events = POLLRDHUP};
    int ready = poll(&watched, 1, within_ms);
    return ready < 0 && errno == EINTR ? poll(&watched, 1, 0) : ready;
}

/* So that a short timeout loses nothing, and can simply be repeated. */
static cushim_status await_whole_message(const struct transfer *transfer)
{
    int queued;
    while (ioctl(transfer->socket, FIONREAD, &queued) == 0 && queued < CUSHIM_HANDLE_SIZE &&
           poll_hang_up(transfer->socket, queued > 0 && transfer->timeout_ms > 0 ? 1 : 0) != 1) {
        if (transfer->timeout_ms > PATIENCE_MS && queued > 0 && elapsed_ms(transfer) >= PATIENCE_MS)
            break;
        cushim_status status = await(transfer, POLLIN);
        if (status != CUSHIM_OK)
            return status;
    }
    return CUSHIM_OK;
}

struct arrival {
    cushim_ipc_handle handle;
    size_t descriptors;
    bool descriptors_lost;
};

/* Keeps the first descriptor that the peer sent, and closes every other. */
static void take_descriptors(const struct msghdr *message, struct arrival *arrival)
{
    const char *control = message->msg_control;
    struct cmsghdr header;
    for (size_t at = 0; at + sizeof header <= message->msg_controllen; at += CMSG_ALIGN(header.cmsg_len)) {
        memcpy(&header, control + at, sizeof header);
        if (header.cmsg_len < sizeof header)
            break;
        if (header.cmsg_level != SOL_SOCKET || (header.cmsg_type != SCM_RIGHTS && header.cmsg_type != SCM_PIDFD))
            continue;
        for (size_t used = CMSG_LEN(0); used + sizeof(int) <= header.cmsg_len; used += sizeof(int)) {
            int fd;
            memcpy(&fd, control + at + used, sizeof fd);
            if (header.cmsg_type == SCM_RIGHTS && arrival->descriptors++ == 0) {
                arrival->handle.fd = cushim_descriptor_move_up(fd);
                arrival->handle.has_fd = arrival->handle.fd >= 0;
                arrival->descriptors_lost |= !arrival->handle.has_fd;
            } else {
                close(fd);
            }
        }
    }
    arrival->descriptors_lost |= (message->msg_flags & MSG_CTRUNC) != 0;
}

static cushim_status receive_more(struct transfer *transfer, struct arrival *arrival)
{
    struct iovec rest = {arrival->handle.bytes + transfer->done, CUSHIM_HANDLE_SIZE - transfer->done};
    /* With room for credentials and a security label, should the caller have asked for those. */
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int)) + 1024];
    struct msghdr message = {
        .msg_iov = &rest, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t got = recvmsg(transfer->socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* A peer that closed with data unread is reported once, ahead of the messages that it had sent. */
    if (got < 0 && errno == ECONNRESET)
        got = recvmsg(transfer->socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? await(transfer, POLLIN) : fail_errno(transfer, "recvmsg");

    take_descriptors(&message, arrival);
    transfer->done += (size_t)got;
    /* Outside a stream, no bytes may also be an empty message. */
    int hung_up = transfer->done > 0 ? 0 : transfer->stream ? 1 : poll_hang_up(transfer->socket, 0);
    if (hung_up)
        return hung_up > 0 ? fail_hung_up(transfer) : fail_errno(transfer, "poll");
    if (message.msg_flags & MSG_TRUNC)
        return cushim_fail(transfer->call, CUSHIM_ERROR_BAD_HANDLE,
                           "the message is longer than a handle's %d bytes: send each with cushim_ipc_send",
                           CUSHIM_HANDLE_SIZE);
    if (transfer->done < CUSHIM_HANDLE_SIZE && (got == 0 || !transfer->stream))
        return cushim_fail(transfer->call, CUSHIM_ERROR_BAD_HANDLE,
                           "the message is truncated: %s after %zu of a handle's %d bytes",
                           transfer->stream ? "the peer hung up" : "it ends", transfer->done, CUSHIM_HANDLE_SIZE);
    return CUSHIM_OK;
}

static cushim_status check_arrival(const char *call, const struct arrival *arrival)
{
    if (arrival->descriptors > 1)
        return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                           "the message came with %zu descriptors, and a handle has one at most: send it with "
                           "cushim_ipc_send",
                           arrival->descriptors);
    if (arrival->descriptors_lost && !arrival->handle.has_fd)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                           "the system dropped the handle's descriptor: close some of this process's, or raise its "
                           "limit (ulimit -n), and have the handle sent again");
    struct cushim_handle_fields fields;
    return cushim_handle_decode_whole(call, &arrival->handle, &fields);
}

cushim_status cushim_ipc_receive(int unix_socket, cushim_ipc_handle *handle, int timeout_ms)
{
    if (!handle)
        return cushim_fail_null(__func__, "the place for the handle");
    struct transfer transfer;
    struct arrival arrival = {.handle.fd = -1};
    cushim_status status = begin(__func__, unix_socket, timeout_ms, &transfer);
    transfer.arriving = &arrival.handle;
    if (status == CUSHIM_OK && transfer.stream && timeout_ms != CUSHIM_FOREVER)
        status = await_whole_message(&transfer);
    while (status == CUSHIM_OK && transfer.done < CUSHIM_HANDLE_SIZE)
        status = receive_more(&transfer, &arrival);
    if (status == CUSHIM_OK)
        status = check_arrival(__func__, &arrival);
    if (status != CUSHIM_OK)
        cushim_ipc_close(&arrival.handle);
    *handle = arrival.handle;
    cushim_cancellation_restore(transfer.callers_cancellation);
    return status;
}
